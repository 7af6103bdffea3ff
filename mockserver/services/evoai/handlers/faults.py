"""Faults that reach into EvoAI's pages and data."""

import heapq
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

import orjson

from mockserver.openapi.contract import UUID, Operation
from mockserver.openapi.schemas import Declared
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.events import AWKWARD_ANSWER
from mockserver.runtime.faults.fault import Fault, Strike
from mockserver.runtime.faults.fields import FieldFault
from mockserver.runtime.faults.streams import StreamFault
from mockserver.services.evoai import chat, knowledge
from mockserver.services.evoai.model import Conversation, Document
from mockserver.services.evoai.state import IndexingStep, State
from mockserver.wire.reply import Reply

PAGING_FIELDS = ("has_more", "hasMore", "next_cursor", "nextCursor", "next_page", "next", "total")
READS_WHILE_INDEXING = 3
_LARGEST_PAGE = 100  # by EvoAI's own page, for a contract that states the cap only in prose
_NEVER = math.inf
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]+Z")


def _page_size_parameter(operation: Operation) -> str | None:
    if "x-bound-to" in operation.spec or "x-unbound" in operation.spec:
        return operation.spec.get("x-page-size")
    return "limit" if "limit" in operation.query.properties else None


class ShortPages(Fault):
    def suits_request(self, exchange: Exchange, state: State) -> bool:
        operation = exchange.operation
        if operation is None or (name := _page_size_parameter(operation)) is None:
            return False
        named = [value for key, value in _query_of(exchange) if key == name]
        largest = operation.query.properties[name].get("maximum", math.inf)
        # A client that asks for a few items wants just so many. One that asks for the most wants them all.
        return all(value.isdecimal() and min(largest, _LARGEST_PAGE) <= float(value) <= largest for value in named)

    def would_show(self, exchange: Exchange) -> bool:
        return exchange.reply_clipped or any(len(items) > 1 for _, items in _lists_in(exchange))

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        return [*(name for name, _ in _lists_in(exchange)), *PAGING_FIELDS]

    @contextmanager
    def around_handler(self, strike: Strike) -> Iterator[None]:
        exchange = strike.exchange
        assert exchange.operation is not None
        name, sent = str(_page_size_parameter(exchange.operation)), exchange.query
        smallest = max(exchange.operation.query.properties[name].get("minimum", 1), 1)
        others = [part for part in sent.split(b"&") if part and part.partition(b"=")[0] != name.encode()]
        exchange.query = b"&".join([*others, urlencode({name: smallest}).encode()])
        try:
            yield
        finally:
            exchange.query = sent


def _query_of(exchange: Exchange) -> list[tuple[str, str]]:
    return parse_qsl(exchange.query.decode(errors="replace"), keep_blank_values=True)


def _lists_in(exchange: Exchange) -> list[tuple[str, list[Any]]]:
    """The lists of a page, by name. A vendor may wrap the page in an envelope."""
    page = None
    with suppress(orjson.JSONDecodeError):
        page = orjson.loads(exchange.reply_body)
    if not isinstance(page, dict):
        return []
    levels = [page, *(each for each in page.values() if isinstance(each, dict))]
    return [(name, value) for level in levels for name, value in level.items() if isinstance(value, list)]


def _starts_indexing(operation: Operation | None) -> bool:
    return operation is not None and operation.kind == "document" and operation.action in ("create", "update")


def _newly_queued(state: State, since: int) -> Iterator[tuple[IndexingStep, Document]]:
    for step in list(state.indexing_steps):
        _, order, base_id, document_id = step
        if order > since and (document := state.documents(base_id).by_id.get(document_id)):
            yield step, document


def _reschedule(state: State, step: IndexingStep, due: float) -> IndexingStep:
    moved = (due, *step[1:])
    if step in state.indexing_steps:
        state.indexing_steps[state.indexing_steps.index(step)] = moved
        heapq.heapify(state.indexing_steps)
    return moved


class SlowIndexing(Fault):
    """A document is `waiting` at the first read and `indexing` at the next two. Any GET counts as a read."""

    def __init__(self) -> None:
        self._reads: dict[IndexingStep, int] = {}  # since each step was put off

    def would_show(self, exchange: Exchange) -> bool:
        return _starts_indexing(exchange.operation)

    def suits(self, operation: Operation | None) -> bool:
        return _starts_indexing(operation) or bool(self._reads)

    @contextmanager
    def around_handler(self, strike: Strike) -> Iterator[None]:
        state, exchange = strike.state, strike.exchange
        since = state.next_order()
        yield
        if exchange.method == "GET":
            self._count_read(state)
        for step, document in _newly_queued(state, since):
            if document.job and not document.job.ends_at:  # or else the test has said how long it takes
                self._reads[_reschedule(state, step, _NEVER)] = 0

    def _count_read(self, state: State) -> None:
        for step in list(self._reads):
            self._reads[step] += 1
            document = state.documents(step[2]).by_id.get(step[3])
            if document is None or self._reads[step] >= READS_WHILE_INDEXING:
                _reschedule(state, step, 0)
                del self._reads[step]
            elif document.indexing_status == "waiting":
                knowledge.save_document(state, document._replace(indexing_status="indexing"))


class EndlessIndexing(Fault):
    def suits(self, operation: Operation | None) -> bool:
        return _starts_indexing(operation)

    @contextmanager
    def around_handler(self, strike: Strike) -> Iterator[None]:
        state = strike.state
        since = state.next_order()
        yield
        for step, document in _newly_queued(state, since):
            _reschedule(state, step, _NEVER)
            knowledge.save_document(state, document._replace(indexing_status="indexing"))


class IndexingError(Fault):
    def __init__(self) -> None:
        self._ids: list[str] = []  # of the document and its base
        self._after = 0

    def suits(self, operation: Operation | None) -> bool:
        return _starts_indexing(operation)

    @contextmanager
    def around_handler(self, strike: Strike) -> Iterator[None]:
        state, exchange = strike.state, strike.exchange
        since = state.next_order()
        yield
        for _, document in _newly_queued(state, since):
            if document.job:
                job = document.job._replace(error="Не удалось обработать документ")
                knowledge.save_document(state, document._replace(job=job))
                if not job.ends_at:  # or else polling is still in order for a while
                    self._ids.append(document.id)
                    self._after = exchange.number

    def is_polled_in_vain(self, exchange: Exchange) -> bool:
        if exchange.method != "GET" or exchange.number <= self._after:
            return False
        return any(each in exchange.path or each.encode() in exchange.reply_body for each in self._ids)


class OtherErrorMessages(FieldFault):
    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return status >= 400

    def edit(self, value: Any, declared: Declared) -> None:
        for error in (value, value.get("error")) if isinstance(value, dict) else ():
            if isinstance(error, dict) and isinstance(error.get("message"), str):
                # The vendor promises that the message names the time when credits return.
                error["message"] = " ".join(["Запрос не выполнен.", *_TIME.findall(error["message"])])


class AwkwardAnswer(StreamFault):
    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        state: State = strike.state
        if run := next(reversed(state.runs.values()), None):  # the newest, which has not said a word yet
            run.message = run.message._replace(answer=AWKWARD_ANSWER)
        return reply


class LostConversation(Fault):
    """Deletes the conversation that a request names, so that every later request for it is refused too."""

    def suits(self, operation: Operation | None) -> bool:
        return operation is not None and operation.action != "delete"

    def suits_request(self, exchange: Exchange, state: State) -> bool:
        return any(_conversations_named(state, exchange))

    def would_show(self, exchange: Exchange) -> bool:
        """Only a message has reason to be sent again. To a read, 404 is a plain answer."""
        return exchange.operation is not None and exchange.operation.action == "send"

    @contextmanager
    def around_handler(self, strike: Strike) -> Iterator[None]:
        for agent_id, conversation in _conversations_named(strike.state, strike.exchange):
            chat.remove_conversation(strike.state, agent_id, conversation)
        yield


def _conversations_named(state: State, exchange: Exchange) -> Iterator[tuple[str, Conversation]]:
    """Gives each with its agent's id. A listing's cursor is such an id too, but only marks a place."""
    operation = exchange.operation
    if operation is None or (operation.kind, operation.action) == ("conversation", "list"):
        return
    request = f"{exchange.path} {(exchange.query + b' ' + exchange.body).decode(errors='replace')}"
    for record_id in UUID.findall(request.lower()):
        home = state.store.home_of(record_id)
        if home and isinstance(record := state.store.table(home).by_id.get(record_id), Conversation):
            yield home[1], record
