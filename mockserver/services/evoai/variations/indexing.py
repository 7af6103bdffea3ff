"""Indexing that takes a while, or fails."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.variations.variation import Variation
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.model import Document
from mockserver.services.evoai.state import IndexingStep, State

READS_WHILE_INDEXING = 3
_ONE_DAY = 86400


def _starts_indexing(operation: Operation) -> bool:
    return operation.spec.get("x-bound-to", operation.id) in (
        "createTextDocument",
        "createFileDocument",
        "updateDocument",
    )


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


class SlowIndexing(Variation):
    """A document is `waiting` at the first read and `indexing` at the next two. Any GET counts as a read."""

    name = "slow_indexing"
    deed = f"was still indexing a document for the next {READS_WHILE_INDEXING} reads"
    harmless = True
    by_operation = False
    changes_data = True

    def __init__(self) -> None:
        self._reads: dict[IndexingStep, int] = {}  # since each step was put off

    def would_show(self, exchange: Exchange) -> bool:
        return exchange.operation is not None and _starts_indexing(exchange.operation)

    def suits(self, operation: Operation, exchange: Exchange) -> bool:
        return _starts_indexing(operation) or bool(self._reads)

    @contextmanager
    def during(self, state: State, exchange: Exchange) -> Iterator[None]:
        if exchange.method == "GET":
            self._count_read(state)
        since = state.next_order()
        yield
        for step, document in _newly_queued(state, since):
            if document.job and not document.job.ends_at:  # or else the test has said how long it takes
                self._reads[_reschedule(state, step, exchange.at + _ONE_DAY)] = 0

    def _count_read(self, state: State) -> None:
        for step in list(self._reads):
            self._reads[step] += 1
            document = state.documents(step[2]).by_id.get(step[3])
            if document is None or self._reads[step] > READS_WHILE_INDEXING:
                _reschedule(state, step, 0)
                del self._reads[step]
            elif self._reads[step] > 1 and document.indexing_status == "waiting":
                knowledge.save_document(state, document._replace(indexing_status="indexing"))


class IndexingError(Variation):
    name = "indexing_error"
    deed = "accepted a document, and its indexing ended in an error"
    family = "indexing"
    changes_data = True

    def __init__(self) -> None:
        self._ids: list[str] = []  # of the document and its base
        self._after = 0

    def suits(self, operation: Operation, exchange: Exchange) -> bool:
        return _starts_indexing(operation)

    @contextmanager
    def during(self, state: State, exchange: Exchange) -> Iterator[None]:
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
