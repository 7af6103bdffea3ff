"""EvoAI's formats, statuses, validation and errors: E3 to E8, and E11."""

import re

from mockserver.conformance.client import Answer, Client, expect
from mockserver.conformance.profile import rule
from mockserver.conformance.target import CannotCheck
from mockserver.conformance.wire import as_reply, form_of
from mockserver.openapi.contract import UUID
from mockserver.services.evoai.conformance.support import (
    TEXT,
    new_base,
    new_chunk,
    new_document,
    new_message,
    refused,
    refused_for,
    succeeded,
)

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_UNKNOWN = "conform_unknown"


def _has_no_body(answer: Answer) -> None:
    # A vendor's contract may give it another status, and a body with that.
    expect(
        answer.status == 204 and not (answer.response.status_code == 204 and answer.response.content), "204 and no body"
    )


@rule("E3")
def ids_and_times(client: Client) -> None:
    """Replies are UTF-8 JSON, ids are UUIDs, and times look like 2026-09-24T10:15:00Z"""
    answer = client.call("listKnowledgeBases")
    bases = succeeded(answer)["items"]
    declared = client.operation("listKnowledgeBases").reply_media
    expect(as_reply(answer.response).media_type == declared.lower(), f"the content type {declared}")
    if not bases:
        raise CannotCheck("there is no knowledge base to read")
    for base in bases:
        expect(UUID.fullmatch(base["id"]), f"items[].id to be a UUID, not {form_of(base['id'])}")
        time = base["created_at"]
        expect(_TIME.fullmatch(str(time)), f"items[].created_at to be in whole seconds and UTC, not {form_of(time)}")


@rule("E3")
def text_and_uploads(client: Client) -> None:
    """Text survives as UTF-8, and uploads are multipart/form-data"""
    base = new_base(client, description=TEXT)
    expect(client.get("getKnowledgeBase", base)["description"] == TEXT, f'the description "{TEXT}"')
    succeeded(client.call("createFileDocument", {**base, "file": ("a.txt", TEXT.encode())}), 201)


@rule("E4")
def create_and_delete(client: Client) -> None:
    """Creating gives 201 and the object; deleting gives 204 and no body"""
    name = client.new_name()
    made = succeeded(client.call("createKnowledgeBase", {"name": name}), 201)
    expect(made["name"] == name, "the object that was created")
    base = {"knowledge_base_id": made["id"]}
    expect(succeeded(client.call("getKnowledgeBase", base))["name"] == name, "to read back what was created")
    succeeded(client.call("createTextDocument", {**base, "name": "a.txt", "text": TEXT}), 201)
    _has_no_body(client.call("deleteKnowledgeBase", base))
    refused(client.call("getKnowledgeBase", base), 404, "not_found")


@rule("E4")
def action(client: Client) -> None:
    """An action without a result gives 204 and no body"""
    message = new_message(client)
    _has_no_body(client.call("stopMessage", {"message_id": message["message_id"], "user": message["user"]}))


@rule("E5")
def strict_query(client: Client) -> None:
    """An unknown, mistyped or out-of-bounds query parameter gives 400 invalid_request"""
    refused_for(client, "listKnowledgeBases", {_UNKNOWN: "1"}, _UNKNOWN, named=False)
    refused_for(client, "listKnowledgeBases", {"limit": "many"}, "limit")
    refused_for(client, "listKnowledgeBases", {"page": 0}, "page")


@rule("E5")
def strict_body(client: Client) -> None:
    """An unknown, missing, mistyped or out-of-bounds field gives 400 invalid_request"""
    refused_for(client, "createKnowledgeBase", {"name": client.label, _UNKNOWN: 1}, _UNKNOWN, named=False)
    for fields in ({}, {"name": 5}, {"name": "x" * 5000}):
        refused_for(client, "createKnowledgeBase", fields, "name")


@rule("E6")
def partial_change(client: Client) -> None:
    """PATCH changes only what is sent"""
    base = new_base(client, description=TEXT)
    changed = succeeded(client.call("updateKnowledgeBase", {**base, "name": "renamed"}))
    for seen in (changed, client.get("getKnowledgeBase", base)):
        expect((seen["name"], seen["description"]) == ("renamed", TEXT), "the new name and the old description")


@rule("E6")
def null(client: Client) -> None:
    """null clears a base's description, and is invalid elsewhere"""
    base = new_base(client, description=TEXT)
    cleared = succeeded(client.call("updateKnowledgeBase", {**base, "description": None}))
    expect(cleared["description"] == "", 'the description ""')
    refused_for(client, "updateKnowledgeBase", {**base, "name": None}, "name")


@rule("E7")
def malformed_id(client: Client) -> None:
    """A path id that is not a UUID gives 404 not_found"""
    for name in ("getKnowledgeBase", "listDocuments"):
        # A vendor's list may have the id in the query.
        if name == "getKnowledgeBase" or client.operation(name).path_schemas:
            refused(client.call(name, {"knowledge_base_id": "not-a-uuid"}), 404, "not_found")


@rule("E8")
def repeated_delete(client: Client) -> None:
    """Deleting a chunk, document or base that is already gone gives 204"""
    base = new_base(client)
    document = new_document(client, base)
    chunk = new_chunk(client, document)
    for name, ids in (("deleteChunk", chunk), ("deleteDocument", document), ("deleteKnowledgeBase", base)):
        client.get(name, ids)
        expect(client.call(name, ids).status == 204, "204 from the second DELETE")


@rule("E8")
def repeated_conversation_delete(client: Client) -> None:
    """Deleting a conversation that is already gone gives 204"""
    message = new_message(client)
    conversation = {"conversation_id": message["conversation_id"], "user": message["user"]}
    client.get("deleteConversation", conversation)
    expect(client.call("deleteConversation", conversation).status == 204, "204 from the second DELETE")


@rule("E11")
def error_shape(client: Client) -> None:
    """An error is {"error": {code, message}}, and only invalid_request has details"""
    for name, fields, authorization, status, code in (
        ("listKnowledgeBases", {}, "", 401, "invalid_api_key"),
        ("getKnowledgeBase", {"knowledge_base_id": "not-a-uuid"}, None, 404, "not_found"),
        ("listKnowledgeBases", {"limit": 0}, None, 400, "invalid_request"),
    ):
        answer = client.call(name, fields, authorization=authorization)
        error = refused(answer, status, code)
        keys = {"code", "message", "details"} if status == 400 else {"code", "message"}
        expect(set(answer.data) == {"error"} and set(error) == keys, f"only an error with {', '.join(sorted(keys))}")
        expect(isinstance(error["message"], str) and error["message"], "a message")
