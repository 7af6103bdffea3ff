"""Changes to bases, documents, chunks and tags, keeping every count right."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from mockserver.services.evoai.chunking import IndexingFailed, split_lazily, text_of_file
from mockserver.services.evoai.model import (
    CHARACTERS_PER_SLICE,
    MAX_POSITION,
    Chunk,
    Document,
    Job,
    KnowledgeBase,
    Tag,
    effort_of,
    make_chunk,
)
from mockserver.services.evoai.state import State


def save_base(state: State, base: KnowledgeBase) -> KnowledgeBase:
    state.search_index(base.workspace_id).note_change()
    return state.store.put(state.bases(base.workspace_id), base)


def remove_base(state: State, base: KnowledgeBase) -> None:
    documents, usage = state.documents(base.id), state.usage(base.workspace_id)
    for document in documents.rows:
        usage.documents -= 1
        usage.storage_bytes -= document.size
        _clear_chunks(state, document)
    state.store.remove(state.bases(base.workspace_id), base)
    state.store.clear(documents)


def save_document(state: State, document: Document) -> Document:
    documents = state.documents(document.base_id)
    _recount(state, document, documents.by_id.get(document.id), document)
    state.search_index(document.workspace_id).note_change()
    return state.store.put(documents, document)


def remove_document(state: State, document: Document) -> None:
    _recount(state, document, document, None)
    _clear_chunks(state, document)
    state.store.remove(state.documents(document.base_id), document)


def _clear_chunks(state: State, document: Document) -> None:
    state.store.clear(state.chunks(document.id))
    state.search_index(document.workspace_id).forget_document(document.id)


def _recount(state: State, document: Document, old: Document | None, new: Document | None) -> None:
    documents = (new is not None) - (old is not None)
    words = (new.word_count if new else 0) - (old.word_count if old else 0)
    usage = state.usage(document.workspace_id)
    usage.documents += documents
    usage.storage_bytes += (new.size if new else 0) - (old.size if old else 0)
    if documents or words:
        base = state.bases(document.workspace_id).by_id[document.base_id]
        save_base(
            state, base._replace(document_count=base.document_count + documents, word_count=base.word_count + words)
        )


def next_position(state: State, document: Document) -> int:
    rows = state.chunks(document.id).rows
    return rows[-1].order + 1 if rows else 1


def save_chunks(state: State, document: Document, chunks: Sequence[Chunk]) -> Document:
    words, total = document.word_count, document.chunk_count
    for chunk in chunks:
        table = state.chunks(document.id)
        old = table.by_id.get(chunk.id)
        words += chunk.word_count - (old.word_count if old else 0)
        total += old is None
        state.store.put(table, chunk)
    base = state.bases(document.workspace_id).by_id[document.base_id]
    state.search_index(document.workspace_id).add(base, document, chunks)
    return save_document(state, document._replace(word_count=words, chunk_count=total))


def remove_chunk(state: State, document: Document, chunk: Chunk) -> None:
    state.store.remove(state.chunks(document.id), chunk)
    state.search_index(document.workspace_id).forget_chunk(chunk)
    words = document.word_count - chunk.word_count
    save_document(state, document._replace(word_count=words, chunk_count=document.chunk_count - 1))


def replace_tag(state: State, workspace_id: str, tag: Tag, new: Tag | None) -> None:
    """Renames or removes a tag, on every base that has it too."""
    if new:
        state.store.put(state.tags(workspace_id), new)
    else:
        state.store.remove(state.tags(workspace_id), tag)
    for base in [base for base in state.bases(workspace_id).rows if tag in base.tags]:
        tags = [new if each == tag else each for each in base.tags]
        save_base(state, base._replace(tags=tuple(each for each in tags if each is not None)))


def without_chunks(state: State, document: Document) -> Document:
    _clear_chunks(state, document)
    return document._replace(word_count=0, chunk_count=0)


def job_for_file(name: str, content: bytes, job: Job) -> Job:
    """The job with the file's text, or with the reason why it has none."""
    try:
        return job._replace(text=text_of_file(name, content))
    except IndexingFailed as failure:
        return job._replace(error=str(failure))


def queue_indexing(state: State, document: Document, job: Job) -> Document:
    """The document is `waiting` until the next request, and then `indexing` until the job ends."""
    heapq.heappush(state.indexing_steps, (0, state.next_order(), document.base_id, document.id))
    return save_document(state, document._replace(indexing_status="waiting", error=None, job=job))


def advance_indexing(state: State, now: float) -> None:
    while not index_a_while(state, now):
        pass


def index_a_while(state: State, now: float) -> bool:
    """Works for a few milliseconds, and says whether all that is due is done. Until then, data is half made."""
    steps = state.indexing_steps
    while state.half_indexed or (steps and steps[0][0] <= now):
        if state.half_indexed is None:
            state.half_indexed = _take_step(state, now)
        for _ in state.half_indexed:
            return False
        state.half_indexed = None
    return True


def index_at_once(state: State, document: Document, job: Job) -> Document:
    for _ in _finish_indexing(state, document, job):
        pass
    return state.documents(document.base_id).by_id[document.id]


def _take_step(state: State, now: float) -> Iterator[None]:
    _, order, base_id, document_id = heapq.heappop(state.indexing_steps)
    document = state.documents(base_id).by_id.get(document_id)
    if document is None or document.job is None:
        return
    if document.job.ends_at <= now:
        yield from _finish_indexing(state, document, document.job)
    elif document.indexing_status == "waiting":
        save_document(state, document._replace(indexing_status="indexing"))
        heapq.heappush(state.indexing_steps, (document.job.ends_at, order, base_id, document_id))


def _finish_indexing(state: State, document: Document, job: Job) -> Iterator[None]:
    """Yields where a large document's work can pause."""
    first_position, at = next_position(state, document), max(job.ends_at, document.updated_at)
    pieces: list[str] = []
    error = job.error
    try:
        if not error:
            for batch in _in_slices(split_lazily(job.text, document.chunking)):
                if pieces:
                    yield
                pieces += batch
            _require_room(state, pieces, first_position)
    except IndexingFailed as failure:
        pieces, error = [], str(failure)
    positions = count(first_position)
    for number, batch in enumerate(_in_slices(pieces)):
        if number:
            yield
        chunks = [make_chunk(state.new_id(), next(positions), document.id, content, at, at) for content in batch]
        document = save_chunks(state, document, chunks)
    status = "error" if error else "completed"
    save_document(state, document._replace(indexing_status=status, error=error, job=None, updated_at=at))


def _in_slices(pieces: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    spent = 0
    for piece in pieces:
        batch.append(piece)
        spent += effort_of(piece)
        if spent > CHARACTERS_PER_SLICE:
            yield batch
            batch, spent = [], 0
    if batch:
        yield batch


def _require_room(state: State, pieces: list[str], first_position: int) -> None:
    if not state.storage.has_room(sum(map(len, pieces))):  # an overlap makes far more text than was sent
        raise IndexingFailed("mockserver: the process holds as much as it may")
    if first_position + len(pieces) - 1 > MAX_POSITION:
        raise IndexingFailed(f"mockserver: a chunk's position is at most {MAX_POSITION}")
