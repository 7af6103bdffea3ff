"""EvoAI's paging, E9 and E10, and its streams."""

import math
from typing import NotRequired, TypedDict

from mockserver.conformance.client import Client, expect
from mockserver.conformance.profile import Fields, rule
from mockserver.conformance.target import CannotCheck, NotInContract
from mockserver.services.evoai.conformance.support import (
    TEXT,
    largest_page,
    limit_of,
    new_base,
    new_chunk,
    new_document,
    new_message,
    refused_for,
    succeeded,
)

_MOST_PAGES = 5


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
