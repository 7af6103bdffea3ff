"""Which requests are a client's mistakes, whatever answered them, each beside a correct twin."""

from types import SimpleNamespace

import pytest

from mockserver import MockServerError
from tests.support import NOBODY, Caller

CHAT = {"query": "a", "user": "anna"}
ANNA = {"params": {"user": "anna"}}


def mistakes(sandbox):
    """Takes the reasons out of the verdict."""
    found = [each.text for each in sandbox.problems() if each.kind != "unmet"]
    sandbox.start_from("arranged", keep_problems=False)
    return found


@pytest.fixture
def ids(mockserver, evoai, agent, kb):
    base = evoai.add_knowledge_base("Own")
    document = evoai.add_document(base, "a.md", "text")
    message = agent.chat()
    found = SimpleNamespace(
        base=base,
        document=document,
        chunk=kb.get(f"/knowledge-bases/{base}/documents/{document}/chunks")["items"][0]["id"],
        tag=kb.get("/tags")["items"][0]["id"],
        message=message["id"],
        conversation=message["conversation_id"],
    )
    mockserver.save_starting_point("arranged")
    yield found
    mockserver.start_from(keep_problems=False)
    mockserver.remove_starting_point("arranged")


def wrong_requests(ids, agent, kb):
    base = f"/knowledge-bases/{ids.base}"
    overlap = {"name": "a", "text": "a", "chunking": {"max_tokens": 50, "overlap": 50}}
    return [
        (kb, "GET", "/knowledge-bases/None", {}, "not a UUID"),
        (kb, "PUT", "/tags", {}, "this path takes"),
        (agent, "GET", base, {}, "needs a knowledge key"),
        (kb, "GET", f"{base}/documents?limt=1", {}, 'did you mean "limit"'),
        (kb, "POST", f"{base}/documents/text", {"json": overlap}, "chunking.overlap"),
        (kb, "POST", f"/knowledge-bases/{NOBODY}/documents/text", {"json": overlap}, "chunking.overlap"),
        (kb, "POST", f"{base}/documents/file", {"files": {"file": ("a.exe", b"a")}}, "does not end in"),
        (kb, "DELETE", f"/knowledge-bases/{ids.document}", {}, "id of a document, where the id of a knowledge base"),
        (kb, "DELETE", f"{base}/documents/{ids.chunk.upper()}", {}, "id of a chunk"),
        (kb, "GET", f"/knowledge-bases/{NOBODY}/documents/{ids.tag}", {}, "id of a tag"),
        (kb, "GET", f"/knowledge-bases?tag_id={ids.base}", {}, "id of a knowledge base"),
        (agent, "POST", "/chat", {"json": {"query": "a"}}, 'missing key "user"'),
        (agent, "POST", "/chat", {"json": CHAT | {"inputs": {"langauge": "ru"}}}, 'did you mean "language"'),
        (agent, "POST", "/chat", {"json": CHAT | {"conversation_id": ids.message}}, "id of a message"),
        (agent, "POST", "/chat", {"json": CHAT | {"file_ids": [ids.document]}}, "id of a document"),
        (agent, "POST", "/chat-messages", {"json": CHAT | {"query": ""}}, "query"),
        (agent, "GET", f"/conversations?user=anna&cursor={ids.message}", {}, "id of a message"),
        (agent, "DELETE", f"/messages/{ids.conversation}/feedback", ANNA, "id of a conversation"),
    ]


def right_requests(ids, agent, kb):
    base = f"/knowledge-bases/{ids.base}"
    document = f"{base}/documents/{ids.document}"
    return [
        (kb, "GET", f"/knowledge-bases/{NOBODY}", {}),
        (kb, "DELETE", f"{base}/documents/{NOBODY}", {}),
        (kb, "POST", "/knowledge-bases", {"json": {"name": "a"}}),
        (kb, "POST", f"{base}/documents/file", {"files": {"file": ("a.md", b"a")}}),
        (kb, "PATCH", document, {"json": {"text": "new"}}),
        (kb, "PUT", f"{base}/tags/{ids.tag}", {}),
        (kb, "DELETE", f"/tags/{ids.tag}", {}),
        (kb, "DELETE", f"{document}/chunks/{ids.chunk}", {}),
        (kb, "DELETE", document, {}),
        (kb, "DELETE", base, {}),
        (kb, "DELETE", base, {}),
        (agent, "POST", "/chat", {"json": CHAT | {"conversation_id": ids.conversation}}),
        (agent, "POST", "/chat", {"json": CHAT | {"conversation_id": NOBODY}}),
        (agent, "PUT", f"/messages/{ids.message}/feedback", {"json": {"user": "anna", "rating": "like"}}),
        (agent, "GET", f"/conversations/{ids.conversation}", {"params": {"user": "boris"}}),
        (agent, "DELETE", f"/conversations/{ids.conversation}", ANNA),
    ]


def switch_off(evoai):
    evoai.set_api(False)
    evoai.set_api(False, knowledge_base="Own")


NONE_LEFT = {"limit": 0, "per_seconds": 60}
OBSTACLES = {
    "nothing": lambda evoai: None,
    "a fault": lambda evoai: evoai.fail(503),
    "a delay": lambda evoai: evoai.delay(0.001),
    "a switch": switch_off,
    "a fault and a switch": lambda evoai: (switch_off(evoai), evoai.fail(503)),
    "the plan": lambda evoai: evoai.set_plan(chat_runs=NONE_LEFT, knowledge_writes=NONE_LEFT),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_mistake_is_blamed_behind(obstacle, mockserver, evoai, agent, kb, ids):
    for caller, method, path, options, reason in wrong_requests(ids, agent, kb):
        OBSTACLES[obstacle](evoai)
        caller.request(method, path, **options)
        [text] = mistakes(mockserver)
        assert reason in text


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_correct_request_is_not_blamed_behind(obstacle, mockserver, evoai, agent, kb, ids):
    OBSTACLES[obstacle](evoai)
    for caller, method, path, options in right_requests(ids, agent, kb):
        caller.request(method, path, **options)
    assert mistakes(mockserver) == []


def test_judging_a_request_that_a_fault_answers_changes_nothing(mockserver, evoai, agent, kb, ids):
    mockserver.clock.freeze()
    evoai.set_plan(chat_runs={"limit": 9, "per_seconds": 60}, knowledge_writes={"limit": 9, "per_seconds": 60})
    evoai.reply("once", times=1)
    before = mockserver.snapshot()
    with evoai.fail(503):
        for caller, method, path, options in right_requests(ids, agent, kb):
            assert caller.request(method, path, **options).status_code == 503
    assert mockserver.snapshot() == before
    assert agent.chat()["answer"] == "once"


def test_a_stop_that_a_fault_answers_leaves_the_stream_running(evoai, agent):
    stall = evoai.fail("stream_stall", on="POST /v1/chat", after_frames=1)
    evoai.fail(503, on="stopMessage")
    with agent.stream("возврат") as events:
        assert agent.request("POST", f"/chat/{next(events)['message_id']}/stop", json={"user": "anna"}).is_server_error
        stall.release()
        assert len(list(events)) == 4


def test_an_id_of_the_wrong_kind_can_be_sent_on_purpose(evoai, kb, ids):
    evoai.expect_refusal(204, on="deleteKnowledgeBase")
    assert kb.request("DELETE", f"/knowledge-bases/{ids.document}").status_code == 204


def test_a_match_that_no_request_could_meet_raises(evoai, ids):
    for inputs, message in [({"langauge": "ru"}, 'did you mean "language"'), ({"language": "de"}, "has no value")]:
        for on in ("POST /v1/chat", "POST /v1/chat-messages"):
            with pytest.raises(MockServerError, match=message):
                evoai.assert_not_called(on, json={"inputs": inputs})
    with pytest.raises(MockServerError, match="id of a document"):
        evoai.assert_not_called(f"DELETE /v1/knowledge-bases/{ids.document}")
    Caller(evoai.url, evoai.add_agent("Other", inputs=[{"variable": "language"}, {"variable": "city"}]).key).chat()
    evoai.assert_not_called("POST /v1/chat", json={"inputs": {"language": "de", "city": "Тверь"}})
    evoai.assert_not_called(f"DELETE /v1/knowledge-bases/{NOBODY}")
