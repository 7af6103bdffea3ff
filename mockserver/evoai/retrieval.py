"""Finds the chunks that match a query: by the share of its words that they hold."""

import heapq
import re
from collections.abc import Iterator

from mockserver.evoai.model import Agent, Chunk, Document, KnowledgeBase, Source
from mockserver.evoai.state import State

MAX_SOURCES = 20
MAX_TERMS = 32
STEM_LENGTH = 5  # so that "доставка" finds "доставку"

_WORD = re.compile(r"\w{3,}")


def search(state: State, agent: Agent, query: str) -> tuple[Source, ...]:
    """Best first, and in the order of the data among equals."""
    terms = list(dict.fromkeys(word[:STEM_LENGTH] for word in _WORD.findall(query[:2000].lower())))[:MAX_TERMS]
    table = state.bases(agent.workspace_id)
    bases = table.rows if agent.base_ids is None else filter(None, map(table.by_id.get, agent.base_ids))
    sources = []
    for base in bases:
        if base.word_count and (matches := list(_matches(state, base, terms))):
            for score, document, chunk in heapq.nlargest(base.retrieval.top_k, matches, key=lambda match: match[0]):
                sources.append(Source(base.id, document.id, document.name, chunk.id, chunk.content, score))
    return tuple(sorted(sources, key=lambda source: -source.score)[:MAX_SOURCES])


def _matches(state: State, base: KnowledgeBase, terms: list[str]) -> Iterator[tuple[float, Document, Chunk]]:
    for document in state.documents(base.id).rows:
        for chunk in state.chunks(document.id).rows if document.enabled else ():
            text = chunk.searchable
            hits = sum([_starts_a_word(term, text) for term in terms if term in text])
            if hits and chunk.enabled and (score := round(hits / len(terms), 4)) >= base.retrieval.score_threshold:
                yield score, document, chunk


def _starts_a_word(term: str, text: str) -> bool:
    at = text.find(term)
    while at > 0 and text[at - 1].isalnum():
        at = text.find(term, at + 1)
    return at >= 0
