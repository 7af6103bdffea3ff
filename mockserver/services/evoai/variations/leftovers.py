"""EvoAI's records as two runs of a test are compared by them."""

from collections.abc import Iterable, Iterator
from typing import Any

from mockserver.runtime.table import Table
from mockserver.runtime.variations.variation import Leftover
from mockserver.services.evoai.model import Chunk, Conversation, Document, Feedback, File, KnowledgeBase, Tag

KIND_CREATED_BY = {
    "createKnowledgeBase": "knowledge base",
    "createTextDocument": "document",
    "createFileDocument": "document",
    "createChunk": "chunk",
    "createTag": "tag",
    "uploadFile": "file",
    "previousUploadFile": "file",
}


def leftovers_in(tables: Iterable[Table[Any]]) -> Iterator[Leftover]:
    for table in tables:
        for record in table.rows:
            if stored := _as_leftover(record, "/".join(table.key)):
                yield stored


def _as_leftover(record: object, place: str) -> Leftover | None:
    match record:
        case KnowledgeBase():
            tags = sorted(tag.name for tag in record.tags)
            return Leftover("knowledge base", record.name, f"{record.description} {tags} {record.retrieval}", place)
        case Document():
            return Leftover("document", record.name, f"{record.size} {record.enabled}", place)
        case Chunk():
            return Leftover("chunk", record.content[:200], f"{record.keywords} {record.enabled}", place)
        case Tag():
            return Leftover("tag", record.name, "", place)
        case File():  # no route lists files
            return Leftover("file", record.name, str(record.size), f"{place}/{record.user}", is_avoidable=False)
        case Conversation():  # a second one is judged as paying twice
            return Leftover("conversation", record.name, "", None, is_avoidable=False)
        case Feedback():
            return Leftover("feedback", record.rating, record.content, None)
    return None
