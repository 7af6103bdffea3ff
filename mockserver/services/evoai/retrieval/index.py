"""Keeps a workspace's chunks in a few segments, so that a change does not mean indexing everything again."""

from collections.abc import Callable, Iterable

from mockserver.services.evoai.model import Chunk, Document, KnowledgeBase
from mockserver.services.evoai.retrieval.segment import Batch, Segment

Barred = dict[float, int]  # chunks that searches have found to be of no use below each score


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
