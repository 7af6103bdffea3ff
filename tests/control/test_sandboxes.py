"""Isolation, the clock, arranging and snapshots."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from mockserver import MockServer, MockServerError, connect
from tests.support import NOBODY, Caller, Sidecar, http


def test_eight_workers_each_see_exact_totals(mockserver):
    def work(count):
        with mockserver.new_sandbox() as sandbox:
            kb = Caller(sandbox.evoai.url, sandbox.evoai.kb_key)
            for _ in range(count):
                kb.post("/knowledge-bases", name="A")
            return kb.get("/knowledge-bases")["total"], len(sandbox.journal)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [(25 + count, count + 1) for count in range(8)]


def test_a_removed_sandbox_cannot_pass_for_a_service(mockserver):
    with mockserver.new_sandbox(own_ports=False) as sandbox, pytest.raises(MockServerError, match="exists"):
        mockserver.new_sandbox(sandbox.name)
    response = http().get(f"{sandbox.jevalan.url}/healthz")
    assert (response.status_code, response.json()["mockserver_error"]["code"]) == (421, "unknown_sandbox")
    with pytest.raises(MockServerError, match="there is no sandbox"):
        sandbox.verify()


def test_the_clock_is_frozen_set_advanced_and_resumed(mockserver, agent):
    clock = mockserver.clock
    clock.freeze("2030-01-01T03:00:00+03:00")
    clock.advance(timedelta(minutes=1))
    assert (clock.now(), agent.chat()["created_at"]) == (datetime(2030, 1, 1, 0, 1, tzinfo=UTC), "2030-01-01T00:01:00Z")
    clock.set(datetime(2020, 5, 5))
    assert agent.request("GET", "/agent").headers["date"] == "Tue, 05 May 2020 00:00:00 GMT"
    with pytest.raises(MockServerError, match="between 1970 and 2200"):
        clock.set("9999-01-01")
    clock.resume()
    assert (clock.now().year, mockserver.snapshot()["clock"]["frozen"]) == (2020, False)


def traffic(sandbox):
    """The bytes of replies that use ids, times and every kind of record."""
    kb, agent = Caller(sandbox.evoai.url, "evo_kb_test"), Caller(sandbox.evoai.url, "evo_agent_test")
    replies = [
        kb.request("POST", "/knowledge-bases", json={"name": "A"}),
        agent.request("POST", "/chat", json={"query": "доставка", "user": "anna", "response_mode": "streaming"}),
        agent.request("POST", "/chat", json={"query": "скрипт", "user": "anna"}),
        http().post(f"{sandbox.jevalan.url}/v1/decide/ticket-triage", json={"state": {"priority": "high"}}),
        agent.request("GET", "/agent"),
        agent.request("GET", "/feedbacks"),
        kb.request("GET", "/tags"),
    ]

    def listed(caller, path, query=""):
        replies.append(caller.request("GET", f"{path}?limit=100{query}"))
        return [f"{path}/{item['id']}" for item in replies[-1].json().get("items", ())]

    for base in listed(kb, "/knowledge-bases")[:2]:
        for document in listed(kb, f"{base}/documents"):
            listed(kb, f"{document}/chunks")
    for conversation in listed(agent, "/conversations", "&user=anna"):
        listed(agent, f"{conversation}/messages", "&user=anna")
    return [(reply.status_code, reply.headers.raw, reply.content) for reply in replies]


def test_the_same_requests_under_a_frozen_clock_give_the_same_bytes(mockserver):
    def run():
        mockserver.reset()
        mockserver.clock.freeze("2027-01-01")
        return traffic(mockserver)

    assert run() == run()


@pytest.fixture
def busy(mockserver, evoai, agent, kb):
    mockserver.clock.freeze("2027-01-01T00:00:00.25Z")
    evoai.set_plan(credits={"limit": 5, "per_seconds": 3600})
    evoai.reply("по сценарию", contains="скрипт")
    file = agent.ok("POST", "/files", data={"user": "anna"}, files={"file": ("a.txt", b"a")})
    messages = [agent.chat("доставка", file_ids=[file["id"]], inputs={"name": "Аня"}), agent.chat()]
    for message in reversed(messages):
        agent.put(f"/messages/{message['id']}/feedback", user="anna", rating="like")
    documents = f"/knowledge-bases/{kb.get('/knowledge-bases')['items'][0]['id']}/documents"
    chunks = f"{documents}/{kb.get(documents)['items'][0]['id']}/chunks"
    kb.delete(f"{chunks}/{kb.get(chunks)['items'][0]['id']}")
    evoai.set_indexing(seconds=60)
    kb.post(f"{documents}/text", name="pending", text="a\n\nb")
    return mockserver


def two_rounds(sandbox):
    """Between them indexing ends, and in the second the credits run out."""
    first = traffic(sandbox)
    sandbox.clock.advance(60)
    return first + traffic(sandbox)


def test_a_snapshot_gives_the_same_replies_when_imported_or_started_from(busy, tmp_path):
    file = tmp_path / "snapshot.json"
    file.write_text(json.dumps(busy.snapshot()))
    expected = two_rounds(busy)
    assert 429 in [status for status, _, _ in expected]
    with busy.new_sandbox() as other:
        other.restore(file)
        assert two_rounds(other) == expected
    with MockServer(snapshot=file) as server:
        assert two_rounds(server) == expected


def test_new_ids_never_collide_with_imported_ones(mockserver, kb):
    before = [kb.post("/tags", name="a")["id"] for _ in range(3)]
    mockserver.use_fixtures(evoai=mockserver.snapshot()["evoai"])  # the ids, without the generator that made them
    assert kb.post("/tags", name="a")["id"] not in before
    assert len(kb.get("/tags")["items"]) == 6


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda snapshot: snapshot.update(version=2), "version: 1 was expected"),
        (lambda snapshot: snapshot["clock"].update(now="soon"), "clock.now"),
        (
            lambda snapshot: snapshot["evoai"]["workspaces"].append({"name": "b", "knowledge_keys": ["evo_kb_test"]}),
            "duplicate",
        ),
        (lambda snapshot: snapshot["jevalan"].update(forward=["ollama"]), "jevalan.forward: only a fixtures file"),
    ],
)
def test_a_bad_import_changes_nothing(busy, spoil, message):
    before, spoilt = busy.snapshot(), busy.snapshot()
    spoil(spoilt)
    with pytest.raises(MockServerError, match=message):
        busy.restore(spoilt)
    assert busy.snapshot() == before


def test_arranged_objects_are_served(evoai):
    workspace = evoai.add_workspace("second", tags=[{"name": "t"}])
    base = evoai.add_knowledge_base("Prices", workspace="second", tags=["t"])
    document = evoai.add_document("Prices", "p.md", "Слон стоит рубль", workspace=workspace.key)
    sales = evoai.add_agent("Sales", workspace=workspace.id)
    conversation = evoai.add_conversation("anna", [{"query": "q", "answer": "a"}], agent="Sales", id=NOBODY)
    kb, agent = Caller(evoai.url, workspace.key), Caller(evoai.url, sales.key)
    assert (kb.get(f"/knowledge-bases/{base}")["word_count"], conversation) == (3, NOBODY)
    assert agent.chat("слон", conversation_id=conversation)["sources"][0]["document_id"] == document
    evoai.set_api(False, agent=sales.key)
    evoai.set_api(False, knowledge_base=base, workspace="second")
    assert agent.refusal("GET", "/agent") == kb.refusal("GET", f"/knowledge-bases/{base}") == (403, "api_disabled")


@pytest.mark.parametrize(
    ("arrange", "message"),
    [
        (lambda evoai: evoai.add_document("FAQ!", "a"), 'did you mean "FAQ"'),
        (lambda evoai: evoai.reply("a", agent="Suport"), 'did you mean "Support"'),
        (lambda evoai: evoai.add_agent("A", api_enable=False), 'did you mean "api_enabled"'),
        (lambda evoai: evoai.add_agent("A", keys=["new", "evo_kb_test"]), "duplicate API key"),
        (
            lambda evoai: evoai.add_knowledge_base("A", documents=[{"name": "a"}, {"name": "b", "created_at": "?"}]),
            "ISO",
        ),
        (lambda evoai: evoai.add_conversation("a", id=evoai.calls()[0].path[-36:]), "duplicate id"),
        (lambda evoai: evoai.set_plan(document=1), 'did you mean "documents"'),
        (lambda evoai: evoai.set_api(False, workspace="demo"), "knowledge_base"),
    ],
)
def test_bad_usage_in_arranging_raises_and_changes_nothing(mockserver, evoai, kb, arrange, message):
    mockserver.clock.freeze()
    kb.get(f"/knowledge-bases/{evoai.add_knowledge_base('Mine')}")
    before = mockserver.snapshot()
    with pytest.raises(MockServerError, match=message):
        arrange(evoai)
    assert mockserver.snapshot() == before


def test_fractions_of_a_second_add_up(mockserver):
    mockserver.clock.freeze("2030-01-01T00:00:00Z")
    for _ in range(10):
        mockserver.clock.advance(0.1)
    assert mockserver.clock.now().isoformat() == "2030-01-01T00:00:01+00:00"


def test_a_control_token_is_trimmed_and_never_shown():
    with Sidecar("--quiet", "--control-token", "тайна") as sidecar:
        assert connect(sidecar.control_url, token="тайна\n").name == "default"
        with pytest.raises(MockServerError, match=r"^the control token holds a line break or a control character$"):
            connect(sidecar.control_url, token="тай\nна")
