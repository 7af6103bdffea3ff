"""EvoAI's documented rules, E1 to E14, and its streams."""

import math
import re
from typing import NotRequired, TypedDict

from mockserver.conformance.client import Answer, Client, expect
from mockserver.conformance.privacy import form_of
from mockserver.conformance.profile import Fields, rule
from mockserver.conformance.target import CannotCheck, NotInContract
from mockserver.conformance.wire import as_reply
from mockserver.openapi.contract import UUID
from mockserver.services.evoai.conformance.support import (
    TEXT,
    largest_page,
    limit_of,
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
_MOST_PAGES = 5


def _read_as_agent(client: Client, key: str | None = None, authorization: str | None = None) -> Answer:
    return client.call("listConversations", {"user": client.label}, key=key, authorization=authorization)


def _chat(client: Client, key: str) -> Answer:
    return client.call("sendMessage", {"query": TEXT, "user": client.label}, key=key)


def _add_document(client: Client, key: str) -> Answer:
    return client.call("createTextDocument", {**new_base(client, key), "name": "a.txt", "text": TEXT}, key=key)


@rule("E1")
def key_required(client: Client) -> None:
    """A missing or unknown key gives 401 invalid_api_key"""
    for authorization in ("", "Bearer evo_kb_unknown", "Bearer evo_agent_unknown"):
        refused(client.call("listKnowledgeBases", authorization=authorization), 401, "invalid_api_key")
        refused(_read_as_agent(client, authorization=authorization), 401, "invalid_api_key")


@rule("E1")
def agent_key(client: Client) -> None:
    """An agent key opens only agent routes"""
    succeeded(_read_as_agent(client))
    refused(client.call("listKnowledgeBases", key="EVOAI_AGENT_KEY"), 401, "invalid_api_key")


@rule("E1")
def knowledge_key(client: Client) -> None:
    """A knowledge key opens only knowledge routes"""
    succeeded(client.call("listKnowledgeBases"))
    refused(_read_as_agent(client, "EVOAI_KB_KEY"), 401, "invalid_api_key")


@rule("E1")
def unprefixed_keys(client: Client) -> None:
    """Older keys without a prefix work, each on its own routes"""
    succeeded(_read_as_agent(client, "EVOAI_UNPREFIXED_AGENT_KEY"))
    succeeded(client.call("listKnowledgeBases", key="EVOAI_UNPREFIXED_KB_KEY"))
    refused(_read_as_agent(client, "EVOAI_UNPREFIXED_KB_KEY"), 401, "invalid_api_key")


@rule("E2")
def agent_switch(client: Client) -> None:
    """An agent with its API off gives 403 api_disabled"""
    refused(_read_as_agent(client, "EVOAI_DISABLED_AGENT_KEY"), 403, "api_disabled")


@rule("E2")
def base_switch(client: Client) -> None:
    """A knowledge base with its API off gives 403 api_disabled"""
    for base in client.get("listKnowledgeBases", {"limit": 100})["items"][::-1][:25]:
        ids = {"knowledge_base_id": base["id"]}
        if (answer := client.call("getKnowledgeBase", ids)).status != 200:
            refused(answer, 403, "api_disabled")
            refused(client.call("listDocuments", ids), 403, "api_disabled")
            return
    raise CannotCheck("found no knowledge base with its API off")


@rule("E12", expects_429=True)
def concurrent_chats(client: Client) -> None:
    """A message beyond the limit of concurrent requests gives 429 rate_limited"""
    refused(_chat(client, "EVOAI_BUSY_AGENT_KEY"), 429, "rate_limited")


@rule("E12", expects_429=True)
def chat_runs(client: Client) -> None:
    """A message beyond the plan's runs gives 429 rate_limited"""
    refused(_chat(client, "EVOAI_THROTTLED_AGENT_KEY"), 429, "rate_limited")


@rule("E12", expects_429=True)
def knowledge_changes(client: Client) -> None:
    """A change beyond the plan's rate gives 429 rate_limited, and reading goes on"""
    key = "EVOAI_THROTTLED_KB_KEY"
    before = client.get("listKnowledgeBases", key=key)["total"]
    refused(client.call("createKnowledgeBase", {"name": client.label}, key=key), 429, "rate_limited")
    expect(succeeded(client.call("listKnowledgeBases", key=key))["total"] == before, "a refused change to add nothing")


@rule("E13", expects_429=True)
def credits(client: Client) -> None:
    """With no credits left, a message gives 429 credits_exhausted and the time when access returns"""
    error = refused(_chat(client, "EVOAI_NO_CREDITS_AGENT_KEY"), 429, "credits_exhausted")
    expect(re.search(r"\d:\d\d", error["message"]), "the message to name the time when access returns")


@rule("E14")
def document_limit(client: Client) -> None:
    """A document beyond the plan's number gives 403 document_limit_reached"""
    refused(_add_document(client, "EVOAI_DOCUMENTS_FULL_KB_KEY"), 403, "document_limit_reached")


@rule("E14")
def storage_limit(client: Client) -> None:
    """A document beyond the plan's storage gives 403 storage_limit_reached"""
    refused(_add_document(client, "EVOAI_STORAGE_FULL_KB_KEY"), 403, "storage_limit_reached")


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


class _Listed(TypedDict):
    id: str


class _Page(TypedDict):
    """A page as the contract has it. Reading one of another shape raises, and that fails the rule."""

    items: list[_Listed]
    total: NotRequired[int]
    has_more: bool


def _ids(page: _Page) -> list[str]:
    return [item["id"] for item in page["items"]]


def _largest(client: Client, name: str) -> int:
    return (largest_page(client, name) or 100) // _MOST_PAGES * _MOST_PAGES


def _whole(client: Client, name: str, fields: Fields) -> tuple[_Page, int]:
    """Gives a list's largest page, and a page size that splits its items into a few pages."""
    whole = client.get(name, {**fields, "limit": _largest(client, name)})
    if len(whole["items"]) < 2:
        raise CannotCheck(f"{name} has fewer than two items to page through")
    return whole, math.ceil(len(whole["items"]) / _MOST_PAGES)


def _walk_numbers(client: Client, name: str, fields: Fields) -> None:
    whole, size = _whole(client, name, fields)
    ids, total = _ids(whole), whole["total"]
    expect(len(ids) == min(total, _largest(client, name)), f"a total that counts the {len(ids)} items")
    for number, start in enumerate(range(0, len(ids), size), 1):
        page = succeeded(client.call(name, {**fields, "page": number, "limit": size}))
        expect(_ids(page) == ids[start : start + size], f"page {number} to go on where the one before ended")
        more = start + size < total
        expect(page["total"] == total and page["has_more"] is more, f"total {total} and has_more {str(more).lower()}")


def _walk_cursor(client: Client, name: str, fields: Fields) -> None:
    whole, size = _whole(client, name, fields)
    ids = _ids(whole)
    cursor: Fields = {}
    for start in range(0, len(ids), size):
        page = succeeded(client.call(name, {**fields, **cursor, "limit": size}))
        expect(_ids(page) == ids[start : start + size], "the cursor neither to skip nor to repeat an item")
        more = start + size < len(ids) or whole["has_more"]
        expect(page["has_more"] is more, f"has_more {str(more).lower()}")
        expect(not more or page["next_cursor"], "a next_cursor")
        cursor = {"cursor": page.get("next_cursor")}


@rule("E9")
def bases(client: Client) -> None:
    """Knowledge bases are paged by number, with items, total and has_more"""
    _walk_numbers(client, "listKnowledgeBases", {})


@rule("E9")
def documents_and_chunks(client: Client) -> None:
    """Documents and chunks are paged by number"""
    base = new_base(client)
    new_document(client, base)
    document = new_document(client, base)
    _walk_numbers(client, "listDocuments", base)
    new_chunk(client, document)
    new_chunk(client, document)
    _walk_numbers(client, "listChunks", document)


@rule("E9")
def feedback(client: Client) -> None:
    """Feedback is paged by number"""
    for message in (new_message(client), new_message(client)):
        client.get("setFeedback", {"message_id": message["message_id"], "user": message["user"], "rating": "like"})
    _walk_numbers(client, "listFeedback", {})


@rule("E10")
def conversations(client: Client) -> None:
    """Conversations are paged by cursor, with items, has_more and next_cursor"""
    _walk_cursor(client, "listConversations", {"user": client.target.settings["user"]})


@rule("E10")
def messages(client: Client) -> None:
    """Messages are paged by cursor"""
    conversation = {"conversation_id": new_message(client)["conversation_id"], "user": client.label}
    new_message(client, **conversation)
    new_message(client, **conversation)
    _walk_cursor(client, "listMessages", conversation)


@rule("E10")
def limit_bounds(client: Client) -> None:
    """limit runs from 1 to 100"""
    user = {"user": client.target.settings["user"]}
    for limit in (1, 100):
        succeeded(client.call("listConversations", {**user, "limit": limit}))
    for limit in (0, 101):
        refused_for(client, "listConversations", {**user, "limit": limit}, "limit")


@rule("E10")
def default_limit(client: Client) -> None:
    """Without a limit, a page has 20 items"""
    user = {"user": client.target.settings["user"]}
    limit = limit_of(client, "listConversations")
    if limit.get("default", 20) != 20:
        raise NotInContract(f"the contract's default is {limit['default']!s:.20}")
    if len(client.get("listConversations", {**user, "limit": 100})["items"]) <= 20:
        raise CannotCheck("the user has no more than 20 conversations; name another with --evoai-user")
    expect(len(succeeded(client.call("listConversations", user))["items"]) == 20, "20 items")


@rule("chat", basis="inferred")
def stream(client: Client) -> None:
    """A stream's pieces add up to the stored answer, and one message_end closes it"""
    events = client.get("sendMessage", {"query": TEXT, "user": client.label, "response_mode": "streaming"})
    # A vendor's stream may also have events of other kinds, and data that is not JSON.
    frames = [each for each in events if isinstance(each, dict) and each["event"] != "other"]
    kinds = [frame["event"] for frame in frames]
    expect(kinds[-1:] == ["message_end"] and kinds.count("message_end") == 1, "one message_end, at the end")
    answer = "".join(frame["answer"] for frame in frames if frame["event"] == "message")
    stored = client.get("listMessages", {"conversation_id": frames[-1]["conversation_id"], "user": client.label})
    answers = [message["answer"] for message in stored["items"] if message.get("role") != "user"]
    expect(answers == [answer], "the answer that was streamed")
