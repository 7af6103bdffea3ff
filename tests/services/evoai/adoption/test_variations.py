"""The variations of a chat, a list and indexing, by each of the routes that serve them."""

import json
from typing import NamedTuple

import pytest

from mockserver.documents.event_stream import read_events
from mockserver.runtime.faults.events import AWKWARD_ANSWER
from tests.services.evoai.adoption.support import ANSWER, COUNT, TEXT, callers, fields, operation, page
from tests.support import http


class Chat(NamedTuple):
    server: object
    path: str
    question: dict
    conversation_field: str
    text_field: str

    def send(self, timeout=5, **more):
        agent, _ = callers(self.server)
        request = {"json": self.question | more, "headers": agent.headers, "timeout": timeout}
        with http().stream("POST", agent.url + self.path, **request) as response:
            return response, list(response.iter_raw())

    def events(self, chunks):
        return [json.loads(event.data) for event in read_events(b"".join(chunks))]

    def answer(self, chunks):
        return "".join(event.get(self.text_field, "") for event in self.events(chunks))


@pytest.fixture(params=["ours", "previous", "vendor's"])
def chat(request):
    if request.param == "vendor's":
        question = {"prompt": "возврат", "endUserId": "anna", "delivery": "sse"}
        return Chat(request.getfixturevalue("collections"), "/chat", question, "threadId", "delta")
    path = "/chat" if request.param == "ours" else "/chat-messages"
    question = {"query": "возврат", "user": "anna", "response_mode": "streaming"}
    return Chat(request.getfixturevalue("mockserver"), path, question, "conversation_id", "answer")


def is_cut_inside(chunks, letter):
    return any(chunk.endswith(letter.encode()[:1]) for chunk in chunks)


SIGNS = {
    "empty_events": lambda response, chunks: chunks[0] == b"event: ping\n\n",
    "crlf_lines": lambda response, chunks: all(chunk.endswith(b"}\r\n\r\n") for chunk in chunks),
    "awkward_text": lambda response, chunks: all(is_cut_inside(chunks, letter) for letter in "П世🙂"),
    "line_separator": lambda response, chunks: "\u2028" in chunks[0].decode(),
    "long_frame": lambda response, chunks: max(map(len, b"".join(chunks).splitlines())) > 128 * 1024,
    "no_charset": lambda response, chunks: response.headers["content-type"] == "text/event-stream",
}


@pytest.mark.parametrize("variation", SIGNS)
def test_a_harmless_variation_shows_and_leaves_the_answer_alone(chat, variation):
    chat.server.evoai.vary(variation)

    response, chunks = chat.send()

    assert SIGNS[variation](response, chunks)
    assert chat.answer(chunks) == ANSWER


def test_the_harmless_variations_act_together(chat):
    for variation in (*SIGNS, "split_frames", "merged_frames", "comment_lines", "unknown_events", "unknown_fields"):
        chat.server.evoai.vary(variation)

    _, chunks = chat.send()

    assert all(is_cut_inside(chunks, letter) for letter in "П世🙂")
    assert any(chunk.count(b"\r\n\r\ndata: ") > 1 for chunk in chunks)
    assert chat.answer(chunks) == ANSWER


def test_one_answer_is_awkward(chat):
    chat.server.evoai.vary("awkward_answer")

    (_, first), (_, second) = chat.send(), chat.send()

    assert is_cut_inside(first, "🙂")
    assert (chat.answer(first), chat.answer(second)) == (AWKWARD_ANSWER, ANSWER)


def test_a_lost_conversation_stays_lost(chat):
    chat.server.evoai.vary("lost_conversation")
    named = {chat.conversation_field: chat.events(chat.send()[1])[-1][chat.conversation_field]}

    assert [chat.send(**more)[0].status_code for more in (named, named, {})] == [404, 404, 200]


def test_a_rate_limit_says_when_to_come_back(chat):
    chat.server.evoai.vary("retry_after")

    response, _ = chat.send()

    assert (response.status_code, response.headers["retry-after"]) == (429, "3")


def test_a_request_is_never_answered(chat):
    armed = chat.server.evoai.vary("never_answers")

    with pytest.raises(Exception, match="timed out"):
        chat.send(timeout=0.05)

    armed.release()
    assert chat.answer(chat.send()[1]) == ANSWER


def test_indexing_never_ends_under_a_vendors_contract(libraries):
    _, kb = callers(libraries)
    libraries.evoai.vary("endless_indexing")
    base = kb.post("/libraries", caption="Цены")["uuid"]
    kb.post(f"/libraries/{base}/articles", caption="Чай", raw_text="Пять")

    libraries.clock.advance(400 * 86400)
    kb.get("/libraries")

    assert [each.indexing_status for each in libraries.evoai.documents(base)] == ["indexing"]


@pytest.mark.parametrize(("limit", "size"), [(100, 1), (500, 1), (5, 5)])
def test_pages_are_short_where_the_cap_is_stated_only_in_prose(serve, limit, size):
    capped = COUNT | {"description": "The server caps it at 100."}
    listing = operation(reply=page(fields(id=TEXT, name=TEXT)), query={"page": COUNT, "limit": capped})
    server, _, kb = serve({"GET /knowledge-bases": listing})
    server.evoai.vary("short_pages", optional=True)

    assert len(kb.get("/knowledge-bases", limit=limit)["items"]) == size
