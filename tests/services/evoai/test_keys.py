"""The bundled keys, the order of checks, and who sees what."""

import pytest

from tests.support import NOBODY, Caller, http

CHAT = {"query": "Привет", "user": "anna"}
TEXT = {"name": "a.md", "text": "один два"}


def test_keys_without_a_prefix_open_the_same_agent_and_workspace(evoai, agent, kb):
    assert (evoai.agent_key, evoai.kb_key) == ("evo_agent_test", "evo_kb_test")
    assert Caller(evoai.url, "legacy-agent-test").get("/agent") == agent.get("/agent")
    assert Caller(evoai.url, "legacy-kb-test").get("/knowledge-bases") == kb.get("/knowledge-bases")


@pytest.mark.parametrize(
    ("key", "refusal"),
    [
        ("evo_agent_disabled", (403, "api_disabled")),
        ("evo_agent_rate_limited", (429, "rate_limited")),
        ("evo_agent_no_credits", (429, "credits_exhausted")),
        ("evo_kb_test", (401, "invalid_api_key")),
        ("evo_agent_made_up", (401, "invalid_api_key")),
    ],
)
def test_a_bundled_key_refuses_a_message(evoai, key, refusal):
    if refusal[0] == 401:
        evoai.expect_refusal(401)
    assert Caller(evoai.url, key).refusal("POST", "/chat", json=CHAT) == refusal


@pytest.mark.parametrize(
    ("key", "refusal"),
    [
        ("evo_kb_rate_limited", (429, "rate_limited")),
        ("evo_kb_documents_full", (403, "document_limit_reached")),
        ("evo_kb_storage_full", (403, "storage_limit_reached")),
    ],
)
def test_a_bundled_key_refuses_a_document(evoai, key, refusal):
    caller = Caller(evoai.url, key)
    path = f"/knowledge-bases/{caller.get('/knowledge-bases')['items'][0]['id']}/documents"
    assert caller.refusal("POST", f"{path}/text", json=TEXT) == refusal
    assert caller.refusal("POST", f"{path}/file", files={"file": ("a.md", b"text")}) == refusal
    assert caller.get(path)["total"] == 0


def test_the_last_bundled_base_is_listed_but_switched_off(kb):
    page = kb.get("/knowledge-bases", limit=100)
    path = f"/knowledge-bases/{page['items'][-1]['id']}"
    assert page["total"] == 25
    for method, below in [("GET", ""), ("DELETE", ""), ("GET", "/documents"), ("DELETE", f"/documents/{NOBODY}")]:
        assert kb.refusal(method, path + below) == (403, "api_disabled")


@pytest.mark.parametrize("header", [None, "evo_kb_test", "Basic evo_kb_test", "Bearer  evo_kb_test", "Bearer"])
def test_a_key_must_come_as_a_bearer(evoai, header):
    evoai.expect_refusal(401)
    response = http().get(f"{evoai.url}/tags", headers={"Authorization": header} if header else {})
    assert response.status_code == 401
    assert response.json() == {"error": {"code": "invalid_api_key", "message": "Неверный API-ключ"}}


@pytest.mark.mockserver(strict=False)
def test_checks_come_in_order(evoai):
    evoai.set_plan(chat_runs={"limit": 0, "per_seconds": 60}, credits={"limit": 0, "per_seconds": 60})
    stranger, off, caller = (Caller(evoai.url, key) for key in ("x", "evo_agent_disabled", evoai.agent_key))
    assert stranger.refusal("PUT", "/conversations/7") == (404, "not_found")
    assert stranger.refusal("PUT", f"/conversations/{NOBODY}") == (405, "method_not_allowed")
    assert stranger.request("PUT", f"/conversations/{NOBODY}").headers["allow"] == "GET, PATCH, DELETE"
    assert stranger.refusal("POST", "/chat", json={}) == (401, "invalid_api_key")
    assert off.refusal("POST", "/chat", json={}) == (403, "api_disabled")
    assert caller.refusal("POST", "/chat", json={"user": "a", "conversation_id": NOBODY})[:2] == (
        400,
        "invalid_request",
    )
    assert caller.refusal("POST", "/chat", json=CHAT | {"conversation_id": NOBODY}) == (404, "not_found")
    assert caller.refusal("POST", "/chat", json=CHAT) == (429, "rate_limited")


def test_another_workspace_sees_and_changes_nothing(evoai, kb):
    evoai.expect_refusal(204)
    other = Caller(evoai.url, evoai.add_workspace("other").key)
    own = other.post("/knowledge-bases", name="Own")["id"]
    base, tag = kb.get("/knowledge-bases")["items"][0], kb.get("/tags")["items"][0]
    document = kb.get(f"/knowledge-bases/{base['id']}/documents")["items"][0]
    for path in (
        f"/knowledge-bases/{base['id']}",
        f"/knowledge-bases/{base['id']}/documents/{document['id']}",
        f"/knowledge-bases/{own}/documents/{document['id']}",
        f"/tags/{tag['id']}",
    ):
        assert other.refusal("PATCH", path, json={"name": "x"}) == (404, "not_found")
        other.delete(path)
    assert other.refusal("PUT", f"/knowledge-bases/{own}/tags/{tag['id']}") == (404, "not_found")
    assert kb.get(f"/knowledge-bases/{base['id']}") == base
    assert other.get("/tags") == {"items": []}


@pytest.mark.parametrize("intruder", ["another user", "another agent"])
def test_conversations_are_private(evoai, agent, intruder):
    evoai.expect_refusal(204)
    message = agent.chat(user="anna")
    agent.put(f"/messages/{message['id']}/feedback", user="anna", rating="like")
    file = agent.ok("POST", "/files", data={"user": "anna"}, files={"file": ("a.txt", b"a")})
    other, user = (
        (agent, "boris") if intruder == "another user" else (Caller(evoai.url, evoai.add_agent("B").key), "anna")
    )
    path, who = f"/conversations/{message['conversation_id']}", {"user": user}
    for method, target, options in [
        ("GET", path, {"params": who}),
        ("GET", f"{path}/messages", {"params": who}),
        ("GET", "/conversations", {"params": who | {"cursor": message["conversation_id"]}}),
        ("PATCH", path, {"json": who | {"name": "x"}}),
        ("POST", "/chat", {"json": CHAT | who | {"conversation_id": message["conversation_id"]}}),
        ("POST", "/chat", {"json": CHAT | who | {"file_ids": [file["id"]]}}),
        ("POST", f"/chat/{message['id']}/stop", {"json": who}),
        ("PUT", f"/messages/{message['id']}/feedback", {"json": who | {"rating": "dislike"}}),
    ]:
        assert other.refusal(method, target, **options) == (404, "not_found")
    other.delete(f"/messages/{message['id']}/feedback", **who)
    other.delete(path, **who)
    assert other.get("/conversations", **who)["items"] == []
    assert agent.get(f"{path}/messages", user="anna")["items"][0]["feedback"]["rating"] == "like"


@pytest.mark.parametrize(
    ("path", "key", "reason"),
    [
        ("/agent", "evo_agent_test", "the path lacks /v1"),
        ("/v1/v1/agent", "evo_agent_test", "has /v1 twice"),
        ("/v1/agent/", "evo_agent_test", "leave out the trailing slash"),
        ("/v1/knowledge_bases", "evo_kb_test", 'did you mean "/v1/knowledge-bases"?'),
        ("/v1/knowledge-bases/None", "evo_kb_test", "knowledge_base_id in the path is not a UUID"),
        ("/v1/agent", "evo_kb_test", "needs an agent key, but a knowledge key was sent"),
        ("/v1/knowledge-bases?limt=1", "evo_kb_test", 'did you mean "limit"?'),
    ],
)
@pytest.mark.mockserver(strict=False)
def test_the_reason_for_a_refusal_goes_to_the_journal_and_not_the_wire(evoai, path, key, reason):
    response = Caller(evoai.url.removesuffix("/v1"), key).request("GET", path)
    assert reason in evoai.calls()[0].reason
    assert reason not in response.text
