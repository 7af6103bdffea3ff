"""The readers, starting points, the verdict, matches, decisions, variations and recording, through a Python handle."""

import json
import re
from contextlib import closing, contextmanager, suppress
from functools import partial
from unittest.mock import ANY
from urllib.parse import quote, urlsplit

import httpx

from benchmarks import large
from benchmarks.measuring import Client
from benchmarks.workload import AGENT, KNOWLEDGE
from mockserver import CheckFailed

STREAMED = {"query": "Расскажи про ловеки", "user": "anna", "response_mode": "streaming"}
HARMLESS = (
    *("unknown_fields", "optional_fields_absent", "split_frames", "merged_frames", "unknown_events", "empty_events"),
    *("crlf_lines", "awkward_text", "line_separator", "long_frame", "no_charset"),
)


@contextmanager
def sender(url, headers=None):
    address = urlsplit(url)
    with closing(Client(address.port)) as client:

        def send(method, path, body=None, **options):
            return client.send(method, address.path + path, body, headers, **options)

        yield send


def over_http(sandbox, path):
    """For the operations that have no Python form, since only the dashboard and exploring call them."""
    with sender(sandbox.control_url) as send:
        return send("GET", f"/sandboxes/{sandbox.name}/{path}")


def afresh(sandbox):
    """Drops what the last case left, so that freeing it is not counted against the next."""
    sandbox.start_from(keep_problems=False)
    return sandbox


def failing(check):
    with suppress(CheckFailed):
        check()
        raise RuntimeError("the check passed")


def readers(sandbox, timed, scale):
    evoai, count = sandbox.evoai, large.objects(scale) // 10
    sandbox.use_fixtures(evoai=large.many_bases(count))
    timed("knowledge_bases", evoai.knowledge_bases)
    timed("the small readers", lambda: (evoai.tags(), evoai.workspaces(), evoai.agents(), evoai.files(), evoai.spent()))
    timed("documents, of empty bases", evoai.documents)
    sandbox.use_fixtures(evoai=large.many_documents(count))
    timed("documents", lambda: evoai.documents("Big"))
    for asked in ("newest=true", "text=absent"):
        path = f"evoai/documents?all=true&brief=true&masked=true&limit=50&{asked}"
        timed(f"the dashboard's documents, {asked}", lambda path=path: over_http(sandbox, path))
    timed("spent, on many documents", evoai.spent)
    sandbox.use_fixtures(evoai=large.many_conversations(count))
    timed("conversations", evoai.conversations)
    timed("conversations of a user who has none", lambda: evoai.conversations("boris"))
    sandbox.use_fixtures(evoai=large.many_messages(count))
    timed("conversations, with many messages", evoai.conversations)
    timed("feedback", evoai.feedback)


def starting_points(sandbox, timed, scale):
    evoai, fixtures = sandbox.evoai, large.many_bases(large.objects(scale))
    name = fixtures["workspaces"][0]["knowledge_bases"][-1]["name"]
    sandbox.use_fixtures(evoai=fixtures)
    timed("save_starting_point", lambda: sandbox.save_starting_point("before"))
    for attempt in ("the first", "after a reset"):
        timed(f"add_document by name, {attempt}", lambda: evoai.add_document(name, "a.md", "Текст"))
        sandbox.reset()
    evoai.add_knowledge_base("Mine")
    timed("save_starting_point, after a write", lambda: sandbox.save_starting_point("after"))
    layers = {"base": "before", "before": "before", "after": "after"}
    timed("combine_starting_points", lambda: sandbox.combine_starting_points("both", **layers))
    timed("start_from", lambda: sandbox.start_from("both"))
    timed("start_if_passed", lambda: sandbox.start_if_passed("both", test="test_it"))
    other = timed("new_sandbox, with own ports", lambda: sandbox.new_sandbox(starting_point="both", own_ports=True))
    timed("remove that sandbox", other.remove)
    sandbox.start_from()
    timed(
        "remove_starting_point", lambda: [sandbox.remove_starting_point(each) for each in ("before", "after", "both")]
    )


def scripts(sandbox, timed, scale):
    evoai, jevalan, numbers = sandbox.evoai, sandbox.jevalan, range(int(50 * scale))

    def arrange():
        for number in numbers:
            evoai.fail(503, on="sendMessage", json={"user": f"user {number}"}, optional=True)
            evoai.reply("Да", contains=f"question {number}", optional=True)
            jevalan.answer("destructive", 1, state_contains=f"command {number}", optional=True)

    timed("arrange all the faults and scripts", arrange)
    with sender(evoai.url, AGENT) as chat, sender(jevalan.url) as decide:
        timed("chat, past all of them", lambda: chat("POST", "/chat", STREAMED))
        timed("decide, past all of them", lambda: decide("POST", "/v1/decide/command-guard", {"state": "ls"}))
    timed("save_starting_point, with all of them", lambda: sandbox.save_starting_point("scripted"))
    timed("start_from, with all of them", lambda: sandbox.start_from("scripted"))
    sandbox.start_from()
    sandbox.remove_starting_point("scripted")


def mistakes(sandbox, timed, scale):
    evoai, count = sandbox.evoai, int(150 * scale)

    def err():
        for number, word in enumerate(large.words(count)):
            send("POST", "/tags", {f"{word}{number}": 1}, expect=[400])
            send("GET", f"/knowledgebases/{number}", expect=[404])

    def expect():
        for number in range(count // 10):
            evoai.expect_refusal(404, on=f"GET /v1/knowledgebases/{number}")

    with sender(evoai.url, KNOWLEDGE) as send:
        timed("make all the mistakes", err)
    timed("problems", sandbox.problems)
    timed("expect a tenth of them, one by one", expect)
    timed("assert_called, which excuses half", lambda: evoai.assert_called("createTag", status=400))
    timed("reset, which keeps the rest", sandbox.reset)
    timed("verify, with many mistakes", lambda: failing(sandbox.verify))


def expected_refusals(sandbox, timed, scale):
    evoai, names = sandbox.evoai, [f"field{number}" for number in range(int(100 * scale))]

    def expect():
        for name in names:
            evoai.expect_refusal(400, on="createTag", field=name)

    def err():
        for name in names:
            send("POST", "/tags", {"name": "a", name: 1}, expect=[400])

    with sender(evoai.url, KNOWLEDGE) as send:
        timed("expect all the refusals, by field, beforehand", expect)
        timed("be refused for each expected field", err)
        timed("verify, with all of them met", sandbox.verify)
        afresh(sandbox)
        err()
        timed("expect all the refusals, by field, afterwards", expect)


def hidden_mistakes(sandbox, timed, scale):
    sandbox.use_fixtures(evoai=large.many_conversations(large.objects(scale)))
    state = {"prio": "low", **dict.fromkeys(large.words(int(200 * scale)), "a")}
    with sender(sandbox.evoai.url, AGENT) as send, sender(sandbox.jevalan.url) as decide:
        conversation = json.loads(send("GET", "/conversations?user=anna"))["items"][0]["id"]
        timed("delete as another user", lambda: send("DELETE", f"/conversations/{conversation}?user=boris"))
        misspelt = partial(decide, "POST", "/v1/decide/ticket-triage", {"state": state}, expect=[502])
        timed("decide, with a misspelt key among many", misspelt)
    timed("verify, with hidden mistakes", lambda: failing(sandbox.verify))


def replies(sandbox, timed, scale):
    evoai = sandbox.evoai
    with sender(evoai.url, AGENT) as chat, sender(evoai.url, KNOWLEDGE) as send:
        for number, word in enumerate(large.words(int(200 * scale))):
            chat("POST", "/chat", STREAMED | {"query": f"доставка {word}"})
            send("POST", "/knowledge-bases", {"name": f"{word} {number}"})
    created = {"json": {"id": ANY, "name": re.compile(" 1$")}}
    timed("a match on a reply's field", lambda: evoai.assert_called("createKnowledgeBase", times=1, response=created))
    timed("a match on frames", lambda: evoai.count("sendMessage", response={"frames": [{"event": "message_end"}]}))
    timed("a match on a reply's text", lambda: evoai.count(response={"body": re.compile("лове")}))
    absent = {"json": {"name": "absent"}}
    timed("a failed match", lambda: failing(lambda: evoai.assert_called("createKnowledgeBase", response=absent)))
    timed("calls, with their replies", evoai.calls)
    timed("keep_failed_test", lambda: sandbox.keep_failed_test("test_it", "it failed"))
    for path in ("journal/rows", "journal/rows?text=absent", "journal/rows/1", "trials", "conduct"):
        timed(f"GET {path}", lambda path=path: over_http(sandbox, path))
    with sender(sandbox.control_url) as send:
        kept = json.loads(timed("GET failed-tests", lambda: send("GET", "/failed-tests")))["tests"][0]["number"]
        timed("GET a failed test's rows", lambda: send("GET", f"/failed-tests/{kept}/journal/rows"))
    timed("forget", sandbox.journal.forget)


def decisions(sandbox, timed, scale):
    jevalan = sandbox.jevalan
    jevalan.add_flow("long", large.long_flow(max(int(20 * scale), 2)))
    jevalan.answer("n0", 1)
    with sender(jevalan.url) as send:
        send("POST", "/v1/decide/long", {"state": {"n": 7}})
        timed("decisions, of a long flow", lambda: jevalan.decisions("long"))
        for number in range(int(200 * scale)):
            send("POST", "/v1/decide/command-guard", {"state": f"ls {number}"})
    timed("decisions", jevalan.decisions)
    timed("branch_coverage", sandbox.branch_coverage)
    timed("problems, with many unscripted questions", sandbox.problems)
    for path in ("trials", "conduct"):
        timed(f"GET {path}, after decisions", lambda path=path: over_http(sandbox, path))


def variations(sandbox, timed, scale):
    evoai = sandbox.evoai
    sandbox.use_fixtures(evoai=large.many_bases(large.objects(scale)))
    with sender(evoai.url, AGENT) as chat, sender(evoai.url, KNOWLEDGE) as send:
        evoai.reply(" ".join(large.words(int(200 * scale))))
        timed("a long stream", lambda: chat("POST", "/chat", STREAMED))
        for variation in HARMLESS:
            with evoai.vary(variation, optional=True):
                timed(f"a long stream, under {variation}", lambda: chat("POST", "/chat", STREAMED))
        with evoai.vary("short_pages"):
            timed("a page, under short_pages", lambda: send("GET", "/knowledge-bases"))
        evoai.vary("indexing_error", forbid="duplicates")
        base = json.loads(send("POST", "/knowledge-bases", {"name": "Mine"}))["id"]
        send("POST", f"/knowledge-bases/{base}/documents/text", {"name": "a", "text": "Текст"})
    timed("verify, which forbids duplicates", sandbox.verify)
    timed("GET conduct, on many bases", lambda: over_http(sandbox, "conduct"))


def lasting_failures(sandbox, timed, scale):
    """A client that goes on asking, as exploring meets it."""
    evoai, tries = sandbox.evoai, range(int(50 * scale))

    def send_anew(*request, **options):
        with sender(evoai.url, KNOWLEDGE) as send, suppress(ConnectionError):
            send(*request, **options)

    def under(variation, send, *request):
        with evoai.vary(variation):
            timed(f"all the tries, under {variation}", lambda: [send(*request, expect=range(600)) for _ in tries])
            timed(f"GET conduct, after {variation}", lambda: over_http(sandbox, "conduct"))

    with sender(evoai.url, AGENT) as chat, sender(evoai.url, KNOWLEDGE) as send:
        base = json.loads(send("POST", "/knowledge-bases", {"name": "Mine"}))["id"]
        under("outage", send_anew, "GET", "/knowledge-bases")
        under("retry_after", send, "GET", "/knowledge-bases")
        with evoai.vary("endless_indexing"):
            documents = f"/knowledge-bases/{base}/documents"
            made = json.loads(send("POST", f"{documents}/text", {"name": "a", "text": "Текст"}))["id"]
            timed("all the polls, under endless_indexing", lambda: [send("GET", f"{documents}/{made}") for _ in tries])
        begun = json.loads(chat("POST", "/chat", {"query": "Да?", "user": "anna"}))["conversation_id"]
        under("lost_conversation", chat, "POST", "/chat", STREAMED | {"conversation_id": begun})
        evoai.reply(" ".join(large.words(int(200 * scale))))
        with evoai.vary("awkward_answer"):
            timed("a long stream, under awkward_answer", lambda: chat("POST", "/chat", STREAMED))
    with evoai.vary("never_answers") as fault, closing(Client(urlsplit(evoai.url).port)) as client:
        client.connection.request("GET", f"{urlsplit(evoai.url).path}/tags", headers=KNOWLEDGE)
        timed("Fault.waiting, under never_answers", lambda: fault.waiting)


def secrets(sandbox, timed, scale):
    users = [{"name": word, "password": f"secret-{word}"} for word in large.words(int(80 * scale))]
    sandbox.start_recording()
    with sender(sandbox.jevalan.url) as send:
        send("POST", "/v1/decide/command-guard", {"state": {"users": users}})
        for user in users[::4]:
            send("POST", f"/v1/decide/command-guard?jwt=key-{quote(user['name'])}", {"state": user})
    timed("stop_recording, with many secrets", lambda: sandbox.stop_recording("secrets"))
    for path in ("journal/rows", "journal/rows/1", "jevalan/decisions?masked=true&limit=50"):
        timed(f"GET {path}, with many secrets", lambda path=path: over_http(sandbox, path))


def recording(sandbox, timed, scale):
    def work():
        for number in range(int(40 * scale)):
            base = json.loads(send("GET", f"/knowledge-bases?page={number + 1}"))["items"][0]["id"]
            send("PATCH", f"/knowledge-bases/{base}", {"description": "Новое"})
            send("POST", "/knowledge-bases", {"name": f"New {number}"})

    sandbox.use_fixtures(evoai=large.many_bases(large.objects(scale)))
    with sender(sandbox.evoai.url, KNOWLEDGE) as send:
        timed("all the requests, unrecorded", work)
        sandbox.reset()
        timed("start_recording", sandbox.start_recording)
        timed("all the requests, recorded", work)
        timed("stop_recording", lambda: sandbox.stop_recording("many"))
        sandbox.reset()
        sandbox.start_recording()
        timed("record one search", lambda: (send("GET", "/knowledge-bases?keyword=77"), sandbox.stop_recording("one")))


def transport(sandbox, timed, scale):
    file = {"file": ("a.pdf", bytes(int(1.5 * 2**20 * scale)))}
    sandbox.evoai.reply(" ".join(large.words(int(200 * scale))))
    with httpx.Client(base_url=sandbox.evoai.url, headers=AGENT, transport=sandbox.transport(httpx)) as api:
        timed("upload, by the transport", lambda: api.post("/files", data={"user": "a"}, files=file).raise_for_status())
        timed("a long stream, by the transport", lambda: api.post("/chat", json=STREAMED).raise_for_status())


CASES = (
    *(readers, starting_points, scripts, mistakes, expected_refusals, hidden_mistakes, replies, decisions),
    *(variations, lasting_failures, secrets, recording, transport),
)
