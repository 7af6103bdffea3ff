"""The calls that make a copy of a stored object through EvoAI's API. A value that is the default is left out."""

from collections.abc import Iterator, Sequence

from mockserver.har.model import Prerequisite
from mockserver.services.evoai.chunking import split
from mockserver.services.evoai.model import Chunk, Chunking, Document, KnowledgeBase, Retrieval, Tag

_PLACEHOLDER = "ffffffff-ffff-4fff-bfff-ffffffffffff"  # the id of a chunk that is deleted at once, and its text


def tag(record: Tag) -> Prerequisite:
    return Prerequisite("createTag", {"name": record.name}, {"id": record.id})


def base(record: KnowledgeBase) -> Iterator[Prerequisite]:
    """Copies a base without its documents, which are made only when a request is about them."""
    fields: dict[str, object] = {"name": record.name}
    if record.description:
        fields["description"] = record.description
    fields |= _beyond_defaults("retrieval", record.retrieval)
    unlike = [name for name in Retrieval._fields if f"retrieval.{name}" not in fields]  # the server's own defaults
    unlike += ["document_count"] if record.document_count else []
    yield Prerequisite("createKnowledgeBase", fields, {"id": record.id}, unlike)
    for each in record.tags:
        yield Prerequisite("attachTag", {"knowledge_base_id": record.id, "tag_id": each.id})


def document(record: Document, chunks: Sequence[Chunk]) -> Iterator[Prerequisite]:
    """Copies a document from the text of its chunks, since the original text or file is not kept."""
    contents, path = [chunk.content for chunk in chunks], _path(record)
    text = record.chunking.separator.join(contents)
    is_split_alike = bool(contents) and split(text, record.chunking) == contents
    fields: dict[str, object] = {"knowledge_base_id": record.base_id, "name": record.name}
    fields["text"] = text if is_split_alike else _PLACEHOLDER
    fields |= _beyond_defaults("chunking", record.chunking)
    yield Prerequisite("createTextDocument", fields, {"id": record.id}, ["source"] if record.source != "text" else [])
    if not is_split_alike:
        yield chunk_at(record, 0, _PLACEHOLDER)
        yield Prerequisite("deleteChunk", path | {"chunk_id": _PLACEHOLDER})
        for chunk in chunks:
            yield Prerequisite("createChunk", path | {"content": chunk.content}, {"id": chunk.id})
    for index, chunk in enumerate(chunks):
        changes: dict[str, object] = {} if chunk.enabled else {"enabled": False}
        if chunk.keywords:
            changes["keywords"] = list(chunk.keywords)
        if changes:
            yield chunk_at(record, index, chunk.id)
            yield Prerequisite("updateChunk", path | {"chunk_id": chunk.id} | changes)
    if not record.enabled:
        yield Prerequisite("updateDocument", path | {"enabled": False})


def chunk_at(record: Document, index: int, chunk_id: str) -> Prerequisite:
    """Finds the id that indexing gave to a chunk."""
    paging = {"page": index + 1, "limit": 1} if index else {}
    return Prerequisite("listChunks", _path(record) | paging, {"items.0.id": chunk_id})


def _beyond_defaults(name: str, settings: Retrieval | Chunking) -> dict[str, object]:
    defaults = settings._field_defaults
    return {f"{name}.{key}": value for key, value in settings._asdict().items() if value != defaults[key]}


def _path(record: Document) -> dict[str, object]:
    return {"knowledge_base_id": record.base_id, "document_id": record.id}
