"""Finds the chunks that match a query: by the share of its words that they hold."""

import re
from operator import attrgetter, itemgetter

from mockserver.services.evoai.model import Agent, Chunk, Document, KnowledgeBase, Source
from mockserver.services.evoai.state import State

MAX_SOURCES = 20
MAX_TERMS = 32

_STEM = re.compile(r"(\w{3,5})\w*")  # so that "доставка" finds "доставку"
_SCORE_OF_MATCH, _SCORE_OF_SOURCE = itemgetter(0), attrgetter("score")


def search(state: State, agent: Agent, query: str) -> tuple[Source, ...]:
    """Best first, and in the order of the data among equals."""
    terms = [*dict.fromkeys(_STEM.findall(query[:2000].lower()))][:MAX_TERMS]
    table = state.bases(agent.workspace_id)
    bases = table.rows if agent.base_ids is None else filter(None, map(table.by_id.get, agent.base_ids))
    sources = []
    for base in bases:
        if base.word_count:
            for score, document, chunk in _matches(state, base, terms)[: base.retrieval.top_k]:
                sources.append(Source(base.id, document.id, document.name, chunk.id, chunk.content, score, base.name))
    sources.sort(key=_SCORE_OF_SOURCE, reverse=True)
    return tuple(sources[:MAX_SOURCES])


def _matches(state: State, base: KnowledgeBase, terms: list[str]) -> list[tuple[float, Document, Chunk]]:
    matches, threshold = [], base.retrieval.score_threshold
    for document in state.documents(base.id).rows:
        for chunk in state.chunks(document.id).rows if document.enabled else ():
            text, hits = chunk.searchable, 0
            for term in terms:
                if term in text:
                    hits += _starts_a_word(term, text)
            if hits and chunk.enabled and (score := hits * 10_000 // len(terms) / 10_000) >= threshold:
                matches.append((score, document, chunk))
    matches.sort(key=_SCORE_OF_MATCH, reverse=True)
    return matches


def _starts_a_word(term: str, text: str) -> bool:
    at = text.find(term)
    return at == 0 or not text[at - 1].isalnum() or re.search(rf"\b{term}", text) is not None
