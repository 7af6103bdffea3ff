"""Habits of other products' files that would be misread, or could not be bound at all."""

import pytest

from mockserver.errors import MockServerError
from tests.services.evoai.adoption.support import (
    ANSWER,
    BINARY,
    COUNT,
    TEXT,
    bound,
    fields,
    form,
    many,
    operation,
    write_contract,
)

THING = fields(id=TEXT, name=TEXT)
NAMED = fields("name", name=TEXT)


def wrapped(data):
    return fields(code=COUNT, message=TEXT, data=data)


def shown_by(request, reply):
    bodies = [{"content": {"application/json": {"example": each}}} for each in (request, reply)]
    return {"requestBody": bodies[0], "responses": {"200": bodies[1]}}


def test_chats_that_hold_sessions_are_not_taken_for_conversations(tmp_path):
    operations = {"DELETE /chats/{id}": operation(), "POST /chats/{id}/sessions": operation(NAMED, THING)}
    assert list(bound(write_contract(tmp_path, operations)).values()) == ["sendMessage", None, None]


def test_an_envelope_with_a_message_and_an_upload_that_answers_with_a_list(serve):
    upload = form(fields("file", file=BINARY), wrapped(many(THING)))
    _, agent, kb = serve(
        {
            "POST /datasets": operation(NAMED, wrapped(THING)),
            "POST /datasets/{id}/documents": upload,
            "POST /chat/completions": operation(),
            "GET /sessions": operation(reply=wrapped(many(THING))),
        }
    )
    base = kb.post("/datasets", name="a")["data"]["id"]
    added = kb.ok("POST", f"/datasets/{base}/documents", files={"file": ("a.txt", b"1")})
    assert [each["name"] for each in added["data"]] == ["a.txt"]
    assert all(each.keys() == {"id", "name"} for each in agent.get("/sessions")["data"])


def test_a_request_that_only_an_example_shows_is_served_once_confirmed(serve):
    chat = shown_by({"message": "Hi", "mode": "a | b"}, {"id": "7", "textResponse": "Hello", "error": "null | a text"})
    operations = {"POST /chat": None, "POST /rooms/{slug}/chat": chat}
    _, agent, _ = serve(operations)
    _, message = agent.not_served("POST", "/rooms/a/chat", json={"message": "возврат"})
    assert "message: query" in message
    lines = (
        'operations: {"POST /v1/rooms/{slug}/chat": {operation: sendMessage, request: {message: query, "{slug}": }}}'
    )
    _, agent, _ = serve(operations, lines)
    said = agent.post("/rooms/a/chat", message="возврат")
    assert (said["textResponse"], "error" in said) == (ANSWER, False)


def test_an_empty_id_in_the_example_of_a_request_is_taken(serve):
    chat = operation(fields("query", "user", query=TEXT, user=TEXT, conversation_id=TEXT), fields(answer=TEXT))
    chat["requestBody"]["content"]["application/json"]["example"] = {"query": "a", "user": "b", "conversation_id": ""}
    _, agent, _ = serve({"POST /chat": chat})
    assert agent.post("/chat", query="возврат", user="b", conversation_id="") == {"answer": ANSWER}


def test_a_field_of_a_form_that_is_an_object_or_a_text(serve):
    upload = fields("file", file=BINARY, user=TEXT, notes={"anyOf": [fields("a", a=COUNT), TEXT]})
    _, agent, _ = serve({"POST /files": form(upload, THING)})
    file = {"file": ("a.txt", b"1")}
    for notes in ("", "plain", "7", '{"a": 1}'):
        assert agent.ok("POST", "/files", data={"notes": notes}, files=file)["name"] == "a.txt"
    assert agent.refusal("POST", "/files", data={"notes": '{"a": "x"}'}, files=file)[0] == 400


def test_json_is_not_sent_for_a_reply_of_another_media_type(serve):
    creation = operation(NAMED) | {"responses": {"201": {"content": {"application/xml": {"schema": THING}}}}}
    _, _, kb = serve({"POST /tags": creation}, "operations: {POST /v1/tags: createTag}")
    code, message = kb.not_served("POST", "/tags", json={"name": "a"})
    assert (code, "is application/xml" in message) == ("unfit_reply", True)


def test_a_large_file_is_refused_by_its_paths_and_a_parameter_names_no_chat(tmp_path):
    operations = {f"POST /labels{number}/{{chat_id}}": operation({"type": "str"}) for number in range(201)}
    with pytest.raises(MockServerError, match="none of its 201 operations posts to a chat"):
        bound(write_contract(tmp_path, operations | {"POST /chat": None}))


@pytest.mark.parametrize(
    ("url", "own_url", "saved_under"),
    [("https://a.example", None, "/v1"), ("/v0.1", "/v1", "/v0.1"), ("api/v2", None, "/v2"), ("/v2", "/", "/v2")],
)
def test_bindings_that_were_saved_under_another_reading_of_the_base_path(tmp_path, url, own_url, saved_under):
    removal = operation(servers=[{"url": own_url}] if own_url else [])
    contract = write_contract(tmp_path, {"DELETE /jars/{id}": removal}, servers=[{"url": url}])
    lines = [f"  POST {saved_under}/chat: sendMessage", f"  DELETE {saved_under}/jars/{{id}}: deleteTag"]
    (tmp_path / "b.yaml").write_text("\n".join(["version: 1", "operations:", *lines]))
    assert list(bound(contract, tmp_path / "b.yaml").values()) == ["sendMessage", "deleteTag"]
