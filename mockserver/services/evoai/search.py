"""Finds the chunks that match a query: by the share of its words that they hold."""

import math
from collections.abc import Iterator
from operator import itemgetter

from mockserver.services.evoai.model import Agent, KnowledgeBase, Source
from mockserver.services.evoai.search_index import STEM, Segment
from mockserver.services.evoai.state import State

MAX_SOURCES = 20
MAX_TERMS = 32
MAX_QUERY_LENGTH = 2000  # the rest of a query is not searched for

# The negated score, and then the places of the base, the document and the chunk.
Rank = tuple[float, int, int, int]
Found = tuple[Rank, KnowledgeBase, Source]

_RANK = itemgetter(0)


def search(state: State, agent: Agent, query: str) -> tuple[Source, ...]:
    """Gives the sources for a query, best first, and in the order of the data among equals."""
    terms = [*dict.fromkeys(STEM.findall(query[:MAX_QUERY_LENGTH].lower()))][:MAX_TERMS]
    index = state.search_index(agent.workspace_id)
    while not index.work_a_while(state.is_stored):
        pass
    found = [each for segment in index.segments for each in _best_in(segment, state, agent, terms)]
    found.sort(key=_RANK)
    sources = []
    taken: dict[str, int] = {}
    for _, base, source in found:
        taken[base.id] = taken.get(base.id, 0) + 1
        if taken[base.id] <= base.retrieval.top_k:
            sources.append(source)
    return tuple(sources[:MAX_SOURCES])


def _best_in(segment: Segment, state: State, agent: Agent, terms: list[str]) -> Iterator[Found]:
    """Gives all of the segment's chunks that can be among the sources, and few others."""
    walk = _Walk(segment, state, agent)
    for hits, chunks in segment.by_hits(terms):
        yield from walk.take(chunks, score=hits * 10_000 // len(terms) / 10_000)
        if walk.total >= MAX_SOURCES or not walk.open:
            return


class _Walk:
    """One query's way through a segment, from the best score down."""

    __slots__ = ("_agent", "_barred", "_index", "_segment", "_state", "_taken", "open", "total")

    def __init__(self, segment: Segment, state: State, agent: Agent) -> None:
        self.total = 0
        self._index = index = state.search_index(agent.workspace_id)
        self.open = (1 << len(segment.chunks)) - 1 - index.gone.get(segment, 0)  # the chunks that may still be taken
        self._segment = segment
        self._state = state
        self._agent = agent
        self._taken: dict[str, int] = {}
        self._barred = index.barred.setdefault((segment, agent.id), {})

    def take(self, chunks: int, score: float) -> Iterator[Found]:
        """Goes through the chunks that have this score."""
        segment, state, chosen = self._segment, self._state, self._agent.base_ids
        bases = state.bases(self._agent.workspace_id).by_id
        for threshold, barred in self._barred.items():
            if score < threshold:
                self.open &= ~barred
        # An agent that lists its bases has an order of its own, so any of the equal chunks may come first.
        while (chunks := chunks & self.open) and (self.total < MAX_SOURCES or chosen is not None):
            place = chunks.bit_length() - 1
            chunk = segment.chunks[place]
            base_id = segment.batches[chunk.document_id].base_id
            base, document = bases.get(base_id), state.documents(base_id).by_id.get(chunk.document_id)
            if base is None or (chosen is not None and base_id not in chosen):
                self._bar(segment.span(base_id))
            elif score < base.retrieval.score_threshold:
                self._bar(segment.span(base_id), below=base.retrieval.score_threshold)
            elif document is None or not document.enabled:
                self._bar(segment.span(chunk.document_id))
            elif not chunk.enabled or not state.is_stored(chunk):  # an edit makes a new chunk, so this is for good
                self._index.gone[segment] = self._index.gone.get(segment, 0) | 1 << place
                self.open ^= 1 << place
            else:
                rank = -score, base.order if chosen is None else chosen.index(base_id), document.order, chunk.order
                yield rank, base, Source(base_id, document.id, document.name, chunk.id, chunk.content, score, base.name)
                chunks ^= 1 << place
                self._count(base)

    def _count(self, base: KnowledgeBase) -> None:
        self.total += 1
        self._taken[base.id] = self._taken.get(base.id, 0) + 1
        if self._taken[base.id] == base.retrieval.top_k:
            self.open &= ~self._segment.span(base.id)

    def _bar(self, chunks: int, below: float = math.inf) -> None:
        self._barred[below] = self._barred.get(below, 0) | chunks
        self.open &= ~chunks
