"""What may vary in EvoAI, and what it takes to judge a client of it."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from mockserver.openapi.contract import UUID, Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.events import SplitEverywhere
from mockserver.runtime.faults.failures import ServiceError
from mockserver.runtime.report import frames_of
from mockserver.runtime.table import Table
from mockserver.runtime.variations import common
from mockserver.runtime.variations.variation import Leftover, Variability, Variation
from mockserver.services.evoai.handlers import faults
from mockserver.services.evoai.model import LISTED, Chunk, Conversation, Document, Feedback, File, KnowledgeBase
from mockserver.services.evoai.state import State

_USERS_OWN = ("inputs",)
_DIFFERS_BY_RUN = re.compile("id|order|.*_id|.*_at")
_RETRY_AFTER_SECONDS = 3
_FINAL_REFUSALS = ("api_disabled", "credits_exhausted", "document_limit_reached", "storage_limit_reached")


def _envelope_of(event: dict[str, Any]) -> dict[str, Any]:
    """Its ids and times."""
    return {name: value for name, value in event.items() if UUID.fullmatch(str(value)) or name.endswith("_at")}


VARIATIONS = (
    Variation("short_pages", "sent pages of one item", [faults.ShortPages()], harmless=True),
    Variation(
        "slow_indexing",
        f"was still indexing a document for the next {faults.READS_WHILE_INDEXING} reads",
        [faults.SlowIndexing()],
        harmless=True,
        by_operation=False,
        changes_data=True,
    ),
    common.unknown_fields(_USERS_OWN),
    common.optional_fields_absent(_USERS_OWN, kept=("items", "data", "error", "answer", *faults.PAGING_FIELDS)),
    common.of_fields(
        "other_error_messages",
        "reworded the `message` of its errors, as the vendor says it may",
        faults.OtherErrorMessages(),
    ),
    common.CLOSED_CONNECTIONS,
    common.unknown_events(("event", "type"), _envelope_of),
    *common.EVENT_STREAM_VARIATIONS,
    Variation(
        "awkward_answer",
        'answered with Cyrillic, CJK, an emoji, "data: " and a backslash, and cut inside letters',
        [faults.AwkwardAnswer(), SplitEverywhere()],
        family="text",
        builds_on=("split_frames",),
    ),
    *common.COMMON_FAILURES,
    Variation("rate_limited", "answered 429 rate_limited", [ServiceError("rate_limited")]),
    Variation(
        "stays_rate_limited",
        "answered 429 rate_limited, however often it was asked",
        [ServiceError("rate_limited")],
        lasts=True,
        follows="rate_limited",
    ),
    Variation(
        "retry_after",
        f"answered 429 rate_limited, with Retry-After: {_RETRY_AFTER_SECONDS}",
        [ServiceError("rate_limited", retry_after=_RETRY_AFTER_SECONDS)],
        follows="rate_limited",
    ),
    common.final_refusal("credits_exhausted", "answered 429 credits_exhausted", "credits_exhausted"),
    common.final_refusal("document_limit_reached", "answered 403 document_limit_reached", "document_limit_reached"),
    common.final_refusal("bad_request", "answered 400 invalid_request", "invalid_request"),
    common.final_refusal("unauthorized", "answered 401 invalid_api_key", "invalid_api_key"),
    Variation(
        "indexing_error",
        "accepted a document, and its indexing ended in an error",
        [faults.IndexingError()],
        family="indexing",
        changes_data=True,
    ),
    Variation(
        "endless_indexing",
        "accepted a document, and never finished indexing it",
        [faults.EndlessIndexing()],
        family="polling",
        lasts=True,
    ),
    Variation(
        "lost_conversation",
        "had lost the conversation that the request names, and answered 404",
        [faults.LostConversation()],
        is_final=True,
        changes_data=True,
    ),
)


class EvoAIVariability(Variability):
    variations = VARIATIONS

    def cannot_clear(self, refusal: Exchange) -> bool:
        if refusal.status == 404:
            return "lost_conversation" in refusal.varied
        return super().cannot_clear(refusal) or refusal.error in ("invalid_request", *_FINAL_REFUSALS)

    def is_paid(self, operation: Operation) -> bool:
        return operation.is_paid

    def streamed_answer(self, exchange: Exchange) -> str | None:
        events = [each for each in frames_of(exchange) or () if isinstance(each, dict)]
        return "".join(str(each.get("answer", "")) for each in events)

    def has_faults(self, state: State) -> bool:
        return any(workspace.indexing.error for workspace in state.workspaces().rows)

    def touched(self, state: State) -> tuple[list[Leftover], list[Leftover]]:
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


def _as_leftover(record: Any, place: str) -> Leftover | None:
    match record:
        case KnowledgeBase():
            tags = sorted(tag.name for tag in record.tags)
            return Leftover("knowledge base", record.name, f"{record.description} {tags} {record.retrieval}", place)
        case Document():
            return Leftover("document", record.name, f"{record.size} {record.enabled}", place)
        case Chunk():
            return Leftover("chunk", record.content[:200], f"{record.keywords} {record.enabled}", place)
        case File():  # no route lists files
            return Leftover("file", record.name, str(record.size), f"{place}/{record.user}", is_avoidable=False)
        case Conversation():  # a second one is judged as paying twice
            return Leftover("conversation", record.name, "", None, is_avoidable=False)
        case Feedback():
            return Leftover("feedback", record.rating, record.content, None)
    if type(record) not in LISTED.values():
        return None
    fields = [value for name, value in record._asdict().items() if not _DIFFERS_BY_RUN.fullmatch(name)]
    return Leftover(type(record).__name__.lower(), str(fields[0]), " ".join(map(str, fields[1:])), place)
