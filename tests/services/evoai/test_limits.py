from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import NOBODY, Caller

CHAT = {"query": "a", "user": "anna"}


@pytest.fixture(autouse=True)
def frozen(mockserver):
    mockserver.clock.freeze("2027-03-01T10:00:00Z")


def test_credits_return_at_the_time_that_the_message_names(mockserver, evoai):
    evoai.set_plan(credits={"limit": 5, "per_seconds": 3600})
    agent = Caller(evoai.url, evoai.add_agent("Dear", credits_per_message=2).key)
    agent.chat()
    mockserver.clock.advance(600)
    agent.chat()
    error = agent.request("POST", "/chat", json=CHAT).json()["error"]
    assert (error["code"], error["message"].split()[-1]) == ("credits_exhausted", "2027-03-01T11:00:00Z")
    mockserver.clock.set("2027-03-01T10:59:59Z")
    assert agent.refusal("POST", "/chat", json=CHAT) == (429, "credits_exhausted")
    mockserver.clock.advance(1)
    assert agent.chat()["created_at"] == "2027-03-01T11:00:00Z"


def test_the_bundled_key_without_credits_gets_them_back(mockserver, evoai):
    agent = Caller(evoai.url, "evo_agent_no_credits")
    response = agent.request("POST", "/chat", json=CHAT)
    assert "retry-after" not in response.headers
    mockserver.clock.set(response.json()["error"]["message"].split()[-1])
    assert agent.chat()["status"] == "completed"


def test_a_refused_message_spends_nothing(mockserver, evoai, agent):
    evoai.set_plan(chat_runs={"limit": 2, "per_seconds": 3600}, credits={"limit": 1, "per_seconds": 60})
    assert agent.refusal("POST", "/chat", json=CHAT | {"conversation_id": NOBODY})[0] == 404
    agent.chat()
    assert agent.refusal("POST", "/chat", json=CHAT) == (429, "credits_exhausted")
    mockserver.clock.advance(60)
    agent.chat()
    assert agent.refusal("POST", "/chat", json=CHAT) == (429, "rate_limited")
    assert len(agent.get("/conversations", user="anna")["items"]) == 2


def test_every_change_to_knowledge_counts_and_reads_do_not(mockserver, evoai, kb):
    evoai.set_plan(knowledge_writes={"limit": 3, "per_seconds": 60})
    base = "/knowledge-bases/" + kb.post("/knowledge-bases", name="A")["id"]
    document = f"{base}/documents/" + kb.post(f"{base}/documents/text", name="a", text="a")["id"]
    chunk = f"{document}/chunks/" + kb.post(f"{document}/chunks", content="b")["id"]
    for path in (base, document, chunk):
        assert kb.refusal("PATCH", path, json={}) == kb.refusal("DELETE", path) == (429, "rate_limited")
        assert kb.get(path)["id"] == path[-36:]
    mockserver.clock.advance(60)
    kb.delete(base)


@pytest.mark.parametrize(
    ("plan", "refusal"),
    [
        ({"documents": 3 + 7}, "document_limit_reached"),
        ({"knowledge_writes": {"limit": 7, "per_seconds": 60}}, "rate_limited"),
    ],
)
def test_no_quota_overshoots_with_fifty_requests_at_once(evoai, kb, plan, refusal):
    path = f"/knowledge-bases/{evoai.add_knowledge_base('A')}/documents"
    evoai.set_plan(**plan)
    with ThreadPoolExecutor(50) as pool, evoai.hold(on="createTextDocument"):
        replies = [pool.submit(kb.request, "POST", f"{path}/text", json={"name": "a", "text": "a"}) for _ in range(50)]
        evoai.wait_for("createTextDocument", times=50, timeout=30)
    assert Counter(reply.result().status_code == 201 for reply in replies) == {True: 7, False: 43}
    assert (kb.get(path)["total"], evoai.count(error=refusal)) == (7, 43)


def test_a_blocking_reply_holds_its_slot_until_it_is_delivered(evoai, agent):
    evoai.set_plan(concurrent_chats=2)
    with ThreadPoolExecutor(10) as pool, evoai.hold(on="POST /v1/chat", when="after"):
        replies = [pool.submit(agent.request, "POST", "/chat", json=CHAT) for _ in range(10)]
        evoai.wait_for("POST /v1/chat", error="rate_limited", times=8, timeout=30)
    assert Counter(reply.result().status_code for reply in replies) == {200: 2, 429: 8}
    assert agent.chat()["status"] == "completed"
