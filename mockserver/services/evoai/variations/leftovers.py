"""EvoAI's records as two runs of a test are compared by them."""

from collections.abc import Collection, Iterator
from typing import Any

from mockserver.runtime.table import Table
from mockserver.runtime.variations.variation import Leftover
from mockserver.services.evoai.model import Chunk, Conversation, Document, Feedback, File, KnowledgeBase, Tag
from mockserver.services.evoai.state import State


def touched_in(state: State) -> tuple[list[Leftover], list[Leftover]]:
    """The records that have changed, and those of the same names: as they were, and as they are."""
    earlier, current = state.store.written_tables()
    origins = {table.key: table for table in earlier}
    then: list[Leftover] = []
    now: list[Leftover] = []
    for table in current:
        origin = origins.get(table.key) or Table(table.key)
        changed = [row for row in table.rows if origin.by_id.get(row.id) is not row]
        changed += [row for row in origin.rows if table.by_id.get(row.id) is not row]
        names = {getattr(row, "name", None) for row in changed}
        then += _leftovers_in(origin, names)
        now += _leftovers_in(table, names)
    return then, now


def _leftovers_in(table: Table[Any], names: Collection[str | None]) -> Iterator[Leftover]:
    for record in table.rows:
        if getattr(record, "name", None) in names and (leftover := _as_leftover(record, "/".join(table.key))):
            yield leftover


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
