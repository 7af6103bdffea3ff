"""A word index of a workspace's chunks, in a few segments, so that a change does not mean indexing everything again."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from operator import attrgetter
from typing import NamedTuple

from mockserver.services.evoai.model import CHARACTERS_PER_SLICE, Chunk, Document, KnowledgeBase, effort_of

STEM = re.compile(r"(\w{3,5})\w*")  # so that "доставка" finds "доставку"

_AFTER_UNDERSCORE = re.compile(r"_(?=(\w{3,5}))")
_MOST_REMEMBERED_TERMS = 4096
_MOST_REMEMBERED_BITS = 128 * 1024 * 1024

Barred = dict[float, int]  # chunks that searches have found to be of no use below each score


class Batch(NamedTuple):
    """Some chunks of one document."""

    base_order: int
    document_order: int
    base_id: str
    document_id: str
    chunks: dict[str, Chunk]


class _Words:
    """The places of the chunks in which each stem occurs."""

    def __init__(self) -> None:
        self._places: dict[str, list[int]] = {}
        self._stems_by_start: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, stems: list[str], place: int) -> None:
        places = self._places
        for stem in set(stems):
            if stem in places:
                places[stem].append(place)
            else:
                places[stem] = [place]
                self._stems_by_start[stem[:3]].append(stem)

    def places_of(self, term: str) -> Iterator[int]:
        for stem in self._stems_by_start.get(term[:3], ()):
            if stem.startswith(term):
                yield from self._places[stem]


class Segment:
    """An index of chunks that never change, so sandboxes share it. The highest bit is the first chunk."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self.batches = {each.document_id: each for each in sorted(batches, key=_DATA_ORDER, reverse=True)}
        self.chunks: list[Chunk] = []
        self._spans: dict[str, tuple[int, int]] = {}  # of each base and document
        for batch in self.batches.values():
            start = len(self.chunks)
            self.chunks += sorted(batch.chunks.values(), key=attrgetter("order"), reverse=True)
            self._spans[batch.document_id] = start, len(self.chunks)
            self._spans[batch.base_id] = self._spans.get(batch.base_id, (start, 0))[0], len(self.chunks)
        self._words = _Words()
        self._inner_words = _Words()  # those that follow an underscore
        self._read = 0
        remembered = min(_MOST_REMEMBERED_TERMS, _MOST_REMEMBERED_BITS // (len(self.chunks) + 1))
        # A bound method would make a cycle, which only a full collection frees.
        self._holding = lru_cache(remembered)(partial(_holders, self.chunks, self._words, self._inner_words))

    def read_some(self) -> bool:
        """Indexes its next chunks, for a few milliseconds, and says whether all are done."""
        room = CHARACTERS_PER_SLICE
        while room > 0 and self._read < len(self.chunks):
            chunk = self.chunks[self._read]
            self._words.add(STEM.findall(chunk.searchable), self._read)
            if "_" in chunk.searchable:
                self._inner_words.add(_AFTER_UNDERSCORE.findall(chunk.searchable), self._read)
            room -= effort_of(chunk.searchable)
            self._read += 1
        return self._read == len(self.chunks)

    def span(self, owner_id: str) -> int:
        """The chunks of a base or of a document."""
        start, end = self._spans[owner_id]
        return (1 << end) - (1 << start)

    def by_hits(self, terms: Iterable[str]) -> Iterator[tuple[int, int]]:
        """Gives each number of terms that some chunks hold, the greatest first, with those chunks."""
        digits: list[int] = []  # each chunk's number of terms in binary, so that one operation adds to all of them
        left = 0
        for term in terms:
            carry = self._holding(term)
            left |= carry
            for place, digit in enumerate(digits):
                if not carry:
                    break
                digits[place], carry = digit ^ carry, digit & carry
            if carry:
                digits.append(carry)
        while left:
            hits, best = 0, left
            for digit in reversed(digits):
                hits *= 2
                if better := best & digit:
                    hits, best = hits + 1, better
            yield hits, best
            left ^= best


_DATA_ORDER = attrgetter("base_order", "document_order")


def _holders(chunks: list[Chunk], words: _Words, inner_words: _Words, term: str) -> int:
    """The chunks in which the term begins a word, or first occurs just after an underscore."""
    inner = [each for each in inner_words.places_of(term) if _follows_underscore(term, chunks[each])]
    bits = bytearray(len(chunks) // 8 + 1)
    for place in (*words.places_of(term), *inner):
        bits[place >> 3] |= 1 << (place & 7)
    return int.from_bytes(bits, "little")


def _follows_underscore(term: str, chunk: Chunk) -> bool:
    return chunk.searchable[chunk.searchable.find(term) - 1] == "_"


class SearchIndex:
    """A workspace's segments. They may hold chunks that have since changed, so a search checks what it finds."""

    def __init__(self, shared: tuple[Segment, ...] = ()) -> None:
        self.segments = shared
        self.barred: dict[tuple[Segment, str], Barred] = {}  # also by agent
        self.gone: dict[Segment, int] = {}  # chunks that searches have found to be removed, replaced or disabled
        self._shared = len(shared)  # so many of the segments came from the origin, and are never merged
        self._new: dict[str, Batch] = {}

    def frozen(self) -> "SearchIndex":
        batches = [batch._replace(chunks=dict(batch.chunks)) for batch in self._new.values()]
        return SearchIndex((*self.segments, Segment(batches)) if batches else self.segments)

    def note_change(self) -> None:
        """Drops what searches have learnt about the workspace's knowledge as it was."""
        self.barred.clear()

    def add(self, base: KnowledgeBase, document: Document, chunks: Iterable[Chunk]) -> None:
        batch = self._new.setdefault(document.id, Batch(base.order, document.order, base.id, document.id, {}))
        batch.chunks.update((chunk.id, chunk) for chunk in chunks)

    def forget_chunk(self, chunk: Chunk) -> None:
        if batch := self._new.get(chunk.document_id):
            batch.chunks.pop(chunk.id, None)

    def forget_document(self, document_id: str) -> None:
        self._new.pop(document_id, None)
        self.note_change()

    def work_a_while(self, is_stored: Callable[[Chunk], bool]) -> bool:
        """Works for a few milliseconds, and says whether the index is ready for a search."""
        if self._new:
            self._seal(is_stored)
        return all(map(Segment.read_some, self.segments))

    def _seal(self, is_stored: Callable[[Chunk], bool]) -> None:
        """Makes a segment of the new chunks. Each own segment stays over twice the size of the next, so few exist."""
        batches, self._new = self._new, {}
        size = sum(len(batch.chunks) for batch in batches.values())
        while len(self.segments) > self._shared and len(self.segments[-1].chunks) <= 2 * size:
            for old in self.segments[-1].batches.values():
                if kept := {chunk.id: chunk for chunk in old.chunks.values() if is_stored(chunk)}:
                    batches.setdefault(old.document_id, old._replace(chunks={})).chunks.update(kept)
                    size += len(kept)
            self.gone.pop(self.segments[-1], None)
            self.segments = self.segments[:-1]
        if size:
            self.segments += (Segment(batches.values()),)
        self.barred.clear()
