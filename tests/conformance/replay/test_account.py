"""Whatever happens to a replay, it keeps to its budget, and deletes or names all that it created."""

import json
import signal
import threading
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mockserver.embedded import MockServer
from mockserver.har.reading import read_har
from tests.conformance.replay.support import EVERYTHING, KEYS, OTHER_ACCOUNT, only, relayed
from tests.conformance.support import Reply, account_data, cut_short
from tests.services.evoai.adoption.support import TEXT, fields, many, operation, page, write_contract
from tests.support import Caller

TESTS = ("test_a_stream_with_a_file", "test_tags", "test_the_previous_version")
GATEWAY = Reply(504, b"<h1>Gateway Timeout</h1>", {"content-type": "text/html"})
# What the client gets in place of a reply. None is a closed connection.
FAILURES = {
    "504": lambda reply: GATEWAY,
    "408": lambda reply: replace(GATEWAY, status=408),
    "firewall": lambda reply: replace(GATEWAY, status=403),
    "bad-request-page": lambda reply: replace(GATEWAY, status=400),
    "reset": lambda reply: None,
    "cut": lambda reply: cut_short(reply, 0),
    "cut-late": lambda reply: cut_short(reply, len(reply.body) // 2),
    "page": lambda reply: replace(GATEWAY, status=200),
}
SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@pytest.fixture
def part(usage, tmp_path, monkeypatch):
    monkeypatch.setattr("mockserver.conformance.interrupts.GRACE_SECONDS", 0)
    monkeypatch.setattr("mockserver.conformance.interrupts._POLL_SECONDS", 0.002)
    return only(usage, tmp_path, *TESTS)


def objects(server):
    """For each object in the account, the words that would tell its owner which it is."""
    [workspace] = server.snapshot()["evoai"]["workspaces"]
    [agent] = workspace["agents"]
    named = [*workspace["knowledge_bases"], *workspace["tags"], *agent.get("files", ())]
    talks = [each for each in agent["conversations"] if not each.get("deleted")]
    return {each["id"]: each["name"] for each in named} | {each["id"]: each["user"] for each in talks}


def is_create(request):
    return request.method == "POST" and not request.path.endswith("/stop")


@given(
    position=st.integers(0, 22),
    mishap=st.sampled_from([*FAILURES, *SIGNALS]),
    arrives=st.booleans(),
    lasts=st.booleans(),
    most=st.integers(1, 2),
)
@example(position=5, mishap=signal.SIGINT, arrives=True, lasts=True, most=1)
@example(position=6, mishap="reset", arrives=True, lasts=True, most=1)
def test_whichever_request_fails_the_bound_holds_and_what_is_left_is_named(
    replay, part, other, position, mishap, arrives, lasts, most
):
    other.start_from(keep_problems=False)
    before, numbers, ended = objects(other), count(), threading.Event()

    def gateway(request, send):
        number = next(numbers)
        if number < position or (number > position and not lasts):
            return send(request)
        reply = send(request) if arrives else GATEWAY
        if mishap in FAILURES:
            return FAILURES[mishap](reply)
        signal.raise_signal(mishap)
        ended.wait()
        return None

    with relayed(other, "evoai", gateway) as url:
        outcome = replay(part, *url, *EVERYTHING, "--max-paid-calls", most)
        ended.set()
    for name in ("sendMessage", "previousSendMessage", "uploadFile"):
        assert other.evoai.count(name) <= most
    after = objects(other)
    assert after.items() >= before.items()
    for left in after.keys() - before.keys():
        for text in (outcome.output, json.dumps(outcome.report, ensure_ascii=False)):
            assert after[left] in text, outcome.output


@pytest.mark.parametrize("failure", FAILURES)
def test_what_a_lost_reply_created_is_found_and_deleted(replay, usage, other, tmp_path, failure):
    def gateway(request, send):
        reply = send(request)
        return FAILURES[failure](reply) if is_create(request) else reply

    before = account_data(other)
    part = only(usage, tmp_path, "test_it", "test_the_same_requests[1]", "test_a_question_is_answered")
    with relayed(other, "evoai", gateway) as url:
        outcome = replay(part, *url, *EVERYTHING)
    assert [other.evoai.count(name) for name in ("createKnowledgeBase", "createTag", "sendMessage")] == [1, 1, 1]
    assert (outcome.status, account_data(other)) == (1, before)
    assert "clean-up" not in outcome.output


@pytest.mark.parametrize("reply", [replace(GATEWAY, status=200), Reply(404, b'{"message": "no route"}', {})])
def test_a_gateways_reply_is_not_taken_for_a_deletion(replay, part, other, reply):
    before = objects(other)

    def gateway(request, send):
        return reply if request.method == "DELETE" else send(request)

    with relayed(other, "evoai", gateway) as url:
        outcome = replay(part, *url, *EVERYTHING)
    left = objects(other).keys() - before.keys()
    assert left
    assert [each for each in left if each not in outcome.output] == []


def test_a_key_that_is_someones_data_is_not_reported(replay, usage, other, tmp_path):
    def gateway(request, send):
        reply = send(request)
        return replace(reply, body=reply.body.replace(b'"name":', b'"+7 912 345":1,"new-field":1,"name":'))

    with relayed(other, "evoai", gateway) as url:
        outcome = replay(only(usage, tmp_path, "test_tags"), *url, *EVERYTHING)
    shown = outcome.output + json.dumps(outcome.report)
    assert ("new-field" in shown, "912 345" in shown) == (True, False)


def test_a_server_that_lists_everyones_conversations_loses_none(replay, usage, other, tmp_path):
    def gateway(request, send):
        if is_create(request):
            return GATEWAY
        return send(
            replace(request, path=request.path.partition("?user=")[0] + "?user=demo" * ("user=" in request.path))
        )

    with relayed(other, "evoai", gateway) as url:
        outcome = replay(only(usage, tmp_path, "test_a_question_is_answered"), *url, *EVERYTHING)
    assert other.evoai.count("deleteConversation") == 0
    assert "may remain: a conversation of the user" in outcome.output


@pytest.mark.parametrize("number", SIGNALS)
def test_an_interrupted_run_cleans_up_and_writes_its_files(replay, part, other, tmp_path, number):
    before, ended, handler, tags = account_data(other), threading.Event(), signal.getsignal(number), count()

    def gateway(request, send):
        reply = send(request)
        if (request.method, request.path) == ("POST", "/v1/tags") and next(tags) == 1:
            signal.raise_signal(number)
            ended.wait()
        return reply

    with relayed(other, "evoai", gateway) as url:
        outcome = replay(part, *url, *EVERYTHING, "--save", tmp_path / "real.har", "--junit", tmp_path / "junit.xml")
        ended.set()
    assert (outcome.status, outcome.report["passed"], account_data(other)) == (130, False, before)
    assert outcome.tests("skipped") == dict.fromkeys(TESTS[1:], "the run was interrupted")
    assert [len(page.entries) for page in read_har(tmp_path / "real.har").pages] == [4, 1]
    assert "the run was interrupted" in (tmp_path / "junit.xml").read_text()
    assert signal.getsignal(number) is handler


def test_a_tag_that_a_vendors_route_makes_by_name_is_deleted(replay, tmp_path):
    tag, labels = fields(id=TEXT, name=TEXT), {"labels": many(TEXT)}
    routes = {
        "GET /datasets": operation(reply=page(tag)),
        "POST /datasets": operation(fields("name", name=TEXT, **labels), fields(id=TEXT, name=TEXT, tags=many(tag))),
        "DELETE /datasets/{id}": operation(),
        "PUT /datasets/{id}/tags": operation(fields("labels", **labels)),
        "GET /tags": operation(reply=page(tag)),
        "DELETE /tags/{id}": operation(),
    }
    contract, usage, fixtures = write_contract(tmp_path, routes), tmp_path / "usage.har", tmp_path / "evoai.json"
    with MockServer(evoai_contract=contract) as server:
        server.start_recording()
        kb = Caller(server.evoai.url, server.evoai.kb_key)
        kb.put(f"/datasets/{kb.post('/datasets', name='A', labels=['new', 'Поддержка'])['id']}/tags", labels=["newer"])
        usage.write_text(json.dumps(server.stop_recording("test")))
    fixtures.write_text(json.dumps(OTHER_ACCOUNT))
    with MockServer(evoai_contract=contract, evoai_fixtures=fixtures, seed=7) as other:
        before = account_data(other)
        outcome = replay(usage, "--evoai-contract", contract, "--evoai-url", other.evoai.url, "--allow-writes")
        assert (outcome.status, account_data(other)) == (0, before), outcome.output
        assert len([call for call in other.evoai.calls() if call.method == "DELETE"]) == 4


def test_an_uploaded_file_is_named_and_fails_nothing(replay, usage, other, tmp_path):
    outcome = replay(only(usage, tmp_path, "test_a_stream_with_a_file"), "--evoai-url", other.evoai.url, *EVERYTHING)
    assert (outcome.status, 'the file "a.png"' in outcome.output) == (0, True)


def test_a_run_that_the_service_did_not_answer_keeps_the_old_recording(replay, part, other, tmp_path):
    saved = tmp_path / "real.har"
    saved.write_bytes(part.read_bytes())
    for reply in (None, GATEWAY, replace(GATEWAY, status=200), *(Reply(each, b"{}", {}) for each in (302, 401, 404))):
        with relayed(other, "evoai", lambda *_, reply=reply: reply) as url:
            assert replay(part, *url, *EVERYTHING, "--save", saved).status == 1
        assert saved.read_bytes() == part.read_bytes()


@pytest.mark.parametrize("flag", ["--save", "--json", "--junit"])
def test_a_file_of_another_kind_is_refused_before_anything_is_sent(replay, part, other, tmp_path, flag):
    precious = tmp_path / "package.json"
    precious.write_text('{"name": "shop"}')
    outcome = replay(part, "--evoai-url", other.evoai.url, flag, precious)
    assert (outcome.status, precious.read_text(), len(other.journal)) == (2, '{"name": "shop"}', 0)


def test_a_websocket_follows_no_redirect(replay, usage, other, tmp_path):
    def redirect(request, send):
        elsewhere = Reply(307, b"", {"location": other.jevalan.url.replace("http", "ws", 1) + request.path})
        return elsewhere if request.path.startswith("/events") else send(request)

    with relayed(other, "jevalan", redirect) as url:
        outcome = replay(only(usage, tmp_path, "test_events"), *url)
    assert ("the status", "101", "307") in outcome.differences(), outcome.output
    assert other.jevalan.count("streamEvents") == 0
    assert KEYS["JEVALAN_TOKEN"] not in outcome.output
