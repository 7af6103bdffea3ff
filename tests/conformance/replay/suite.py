"""A client's tests in several styles. `conftest.py` records them in a pytest run of their own."""

import json
import uuid

import httpx2
import pytest
from websockets.sync.client import connect

from tests.support import NOBODY, Caller, http

DRAFT = """
start: a
nodes:
  a: {type: rule, when: input.x == 1, out: {"true": y, "false": n}}
outputs:
  y: {outcome: "yes"}
  n: {outcome: "no"}
"""
STRANGERS_KEY = "sk-live-of-a-stranger"


@pytest.fixture
def kb(evoai):
    return Caller(evoai.url, evoai.kb_key)


@pytest.fixture
def agent(evoai):
    return Caller(evoai.url, evoai.agent_key)


def test_a_base_from_birth_to_death(kb):
    base = kb.post("/knowledge-bases", name="Prices", description="What things cost", retrieval={"top_k": 5})
    path = f"/knowledge-bases/{base['id']}"
    kb.patch(path, name="x" * 40, description=None)
    assert kb.get("/knowledge-bases", limit=100)["total"] == 26
    kb.delete(path)
    kb.get("/knowledge-bases", limit=100)
    kb.delete(path)
    assert kb.refusal("GET", path) == (404, "not_found")


def test_documents_and_chunks(kb):
    base = "/knowledge-bases/" + kb.post("/knowledge-bases", name=f"kb {uuid.uuid4()}")["id"]
    made = kb.post(f"{base}/documents/text", name="a.txt", text="One.\n\nTwo.")
    document = f"{base}/documents/{made['id']}"
    assert kb.get(document)["indexing_status"] == "completed"
    first, second = kb.get(f"{document}/chunks")["items"]
    kb.patch(f"{document}/chunks/{second['id']}", enabled=False, keywords=["two"])
    kb.delete(f"{document}/chunks/{first['id'].upper()}")
    kb.get(f"{document}/chunks")
    kb.ok("POST", f"{base}/documents/file", files={"file": ("scan.pdf", b"%PDF\xff\x00\r\n")}, data={"name": "Scan"})
    kb.get(f"{base}/documents", page=2, limit=1)
    kb.get(base)


def test_tags(kb):
    base, tag = kb.post("/knowledge-bases", name="FAQ"), kb.post("/tags", name="Поддержка")
    kb.put(f"/knowledge-bases/{base['id']}/tags/{tag['id']}")
    assert kb.get("/knowledge-bases", tag_id=tag["id"])["total"] == 1
    kb.get("/tags")


def test_the_fixtures_base(kb):
    faq = kb.get("/knowledge-bases", keyword="faq")["items"][0]
    documents = f"/knowledge-bases/{faq['id']}/documents"
    returns, delivery = kb.get(documents)["items"]
    kb.get(f"{documents}/{returns['id']}/chunks")
    kb.delete(f"{documents}/{delivery['id']}")
    kb.get(documents)


def test_arranged_data(evoai, kb):
    base = evoai.add_knowledge_base("Manuals", description="Old", retrieval={"top_k": 7})
    kb.patch(f"/knowledge-bases/{base}", description="New")
    evoai.add_document(base, "empty.txt")
    assert kb.get(f"/knowledge-bases/{base}")["document_count"] == 1
    chunks = [{"content": "A\n\nB", "keywords": ["a"]}, {"id": NOBODY, "content": "C", "enabled": False}]
    document = evoai.add_document(base, "odd.txt", chunks=chunks, enabled=False, source="file")
    kb.get(f"/knowledge-bases/{base}/documents/{document}/chunks/{NOBODY}")
    kb.get(f"/knowledge-bases/{base}/documents/{document}/chunks")
    kb.get(f"/knowledge-bases/{base}/documents")


def test_only_reads(kb, agent):
    kb.get("/knowledge-bases")
    kb.get("/knowledge-bases", page=2)
    kb.get("/knowledge-bases", keyword="FAQ")
    kb.get("/knowledge-bases", keyword="ар")
    kb.get("/tags")
    agent.get("/agent")
    agent.get("/feedbacks")


@pytest.mark.parametrize("number", [1, 2])
def test_the_same_requests(kb, number):
    kb.post("/tags", name="Twice")


def test_a_conversation_is_paged_and_rated(agent):
    first = agent.chat("Как оформить возврат?", inputs={"language": "ru"})
    agent.chat("Спасибо", conversation_id=first["conversation_id"])
    path = f"/conversations/{first['conversation_id']}"
    page = agent.get(f"{path}/messages", user="anna", limit=1)
    agent.put(f"/messages/{first['id']}/feedback", user="anna", rating="like")
    agent.get(f"{path}/messages", user="anna", limit=1, cursor=page["next_cursor"])
    agent.get("/conversations", user="anna")
    agent.patch(path, user="anna", name="Returns")
    assert agent.refusal("GET", path, params={"user": "boris"}) == (404, "not_found")


def test_a_stream_with_a_file(agent):
    file = agent.ok("POST", "/files", files={"file": ("a.png", b"\x89PNG\xff")}, data={"user": "anna"})
    with agent.stream("Что здесь?", file_ids=[file["id"]]) as events:
        end = list(events)[-1]
    agent.post(f"/chat/{end['message_id']}/stop", user="anna")
    agent.get(f"/conversations/{end['conversation_id']}/messages", user="anna")


def test_the_previous_version(agent):
    answer = agent.post("/chat-messages", query="Привет", user="anna", inputs={}, conversation_id="")
    agent.post("/chat-messages", query="Ещё", user="anna", conversation_id=answer["conversation_id"])


@pytest.mark.mockserver(strict=False)
def test_refusals(evoai, kb, agent):
    assert kb.refusal("POST", "/knowledge-bases", json={"name": "x" * 41}) == (400, "invalid_request", "name")
    assert kb.refusal("PATCH", f"/tags/{NOBODY}", json={"name": "a"}) == (404, "not_found")
    assert agent.refusal("GET", "/tags") == (401, "invalid_api_key")
    headers = {"Cookie": "session=cookie-crumbs", "X-Api-Key": STRANGERS_KEY, "X-Host-Name": "my-laptop"}
    assert Caller(evoai.url, STRANGERS_KEY).refusal("GET", "/tags?token=t0ken", headers=headers)[0] == 401


def test_a_reset_and_another_sandbox(mockserver, kb):
    kb.post("/tags", name="Before")
    mockserver.reset()
    kb.post("/tags", name="After")
    with mockserver.new_sandbox() as other:
        Caller(other.evoai.url, other.evoai.kb_key).post("/tags", name="Elsewhere")


def test_without_a_socket(mockserver, evoai):
    base = evoai.add_knowledge_base("Doomed")
    headers = {"Authorization": f"Bearer {evoai.kb_key}"}
    with httpx2.Client(base_url=evoai.url, headers=headers, transport=mockserver.transport(httpx2)) as client:
        assert client.patch(f"/knowledge-bases/{base}", json={"name": "Gone"}).status_code == 200
        assert client.delete(f"/knowledge-bases/{base}").status_code == 204


def test_the_clock(mockserver, kb):
    kb.get("/tags")
    mockserver.clock.advance(60)
    kb.get("/tags")


def test_a_huge_upload(agent):
    agent.ok("POST", "/files", files={"file": ("a.txt", b"a" * 2**21)}, data={"user": "anna"})


@pytest.fixture(scope="class")
def shared(mockserver_session):
    evoai = mockserver_session.evoai
    return Caller(evoai.url, evoai.kb_key).post("/knowledge-bases", name="Shared")["id"]


class TestWithWiderFixture:
    def test_it(self, shared, kb):
        kb.patch(f"/knowledge-bases/{shared}", description="Mine now")


def ask(jevalan, path, **body):
    return http().post(jevalan.url + path, json=body).json()


def test_a_flow_of_rules(jevalan):
    assert http().get(f"{jevalan.url}/healthz").text == "ok"
    http().get(f"{jevalan.url}/v1/flows")
    state = {"id": "T-1", "priority": "high"}
    assert ask(jevalan, "/v1/decide/ticket-triage", state=state, client_trace_id="c-1")["data"]["team"] == "oncall"


def test_scripted_answers(jevalan):
    jevalan.answer("destructive", 0.6, times=1)
    jevalan.answer("destructive", 0.01, times=1)
    outcomes = [ask(jevalan, "/v1/decide/command-guard", state="ls")["outcome"] for _ in range(2)]
    assert outcomes[0] != outcomes[1]


def test_drafts(jevalan):
    ask(jevalan, "/v1/flows/validate", flow="x", yaml=DRAFT)
    assert ask(jevalan, "/v1/flows/draft/run", flow="x", yaml=DRAFT, input={"x": 1}, transport="replay")["outcome"]


def test_a_flow_of_its_own(jevalan):
    jevalan.add_flow("mine", DRAFT)
    assert ask(jevalan, "/v1/decide/mine", state={"x": 2})["outcome"] == "no"


def test_the_hub_and_the_passthrough(jevalan):
    jevalan.answer("q", 0.8)
    http().get(f"{jevalan.url}/v1/hub/capabilities")
    envelope = {"protocol_version": "jev-hub/0.1", "request_id": "r-1", "capability_version": "1"}
    ask(jevalan, "/v1/hub", **envelope, capability="command.risk", input={"command": "rm -rf /"})
    ask(jevalan, "/v1/hub", **envelope, capability="text.language", input={"text": "Привет"})
    questions = {"q": {"type": "noul", "instructions": "Is it?"}}
    assert ask(jevalan, "/v1/systemone", model="nimble", state="ls", questions=questions)["answers"]["q"]


def test_events(jevalan):
    jevalan.require_token("the-tests-token")
    with connect(jevalan.url.replace("http", "ws", 1) + "/events?token=the-tests-token", proxy=None) as socket:
        with httpx2.Client(headers={"Authorization": "Bearer the-tests-token"}, trust_env=False) as client:
            client.post(f"{jevalan.url}/v1/decide/ticket-triage", json={"state": {"id": "T-2", "priority": "high"}})
        while json.loads(socket.recv())["type"] != "DECISION_MADE":
            pass
