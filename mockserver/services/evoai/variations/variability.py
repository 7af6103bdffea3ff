"""EvoAI's variations, and which of its refusals cannot clear."""

import re
from collections.abc import Iterable
from typing import Any

from mockserver.openapi.contract import UUID, Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.variations.failures import COMMON_FAILURES, Refused
from mockserver.runtime.variations.fields import (
    ClosedConnections,
    FieldVariation,
    OptionalFieldsAbsent,
    SchemaNode,
    UnknownFields,
)
from mockserver.runtime.variations.streams import EVENT_STREAM_VARIATIONS, UnknownEvents
from mockserver.runtime.variations.variation import Leftover, Variability
from mockserver.services.evoai.state import State
from mockserver.services.evoai.variations.indexing import IndexingError, SlowIndexing
from mockserver.services.evoai.variations.leftovers import touched_in
from mockserver.services.evoai.variations.pages import PAGING_FIELDS, ShortPages

_USERS_OWN = ("inputs",)
_FINAL_REFUSALS = ("api_disabled", "credits_exhausted", "document_limit_reached", "storage_limit_reached")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]+Z")


class OtherErrorMessages(FieldVariation):
    name = "other_error_messages"
    deed = "reworded the `message` of its errors, as the vendor says it may"

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return status >= 400

    def edit(self, value: Any, schema: SchemaNode) -> None:
        for error in (value, value.get("error")) if isinstance(value, dict) else ():
            if isinstance(error, dict) and isinstance(error.get("message"), str):
                # The vendor promises that the message names the time when credits return.
                error["message"] = " ".join(["Запрос не выполнен.", *_TIME.findall(error["message"])])


class StaysRateLimited(Refused):
    lasts = True
    follows = "rate_limited"

    def __init__(self) -> None:
        deed = "answered 429 rate_limited, however often it was asked"
        super().__init__("stays_rate_limited", deed, "rate_limited", is_final=False)


def _envelope_of(event: dict[str, Any]) -> dict[str, Any]:
    """Its ids and times."""
    return {name: value for name, value in event.items() if UUID.fullmatch(str(value)) or name.endswith("_at")}


class EvoAIVariability(Variability):
    variations = (
        ShortPages(),
        SlowIndexing(),
        UnknownFields(_USERS_OWN),
        OptionalFieldsAbsent(_USERS_OWN, kept=("items", "data", "error", "answer", *PAGING_FIELDS)),
        OtherErrorMessages(),
        ClosedConnections(),
        UnknownEvents(("event", "type"), _envelope_of),
        *EVENT_STREAM_VARIATIONS,
        *COMMON_FAILURES,
        Refused("rate_limited", "answered 429 rate_limited", is_final=False),
        StaysRateLimited(),
        Refused("credits_exhausted", "answered 429 credits_exhausted"),
        Refused("document_limit_reached", "answered 403 document_limit_reached"),
        Refused("bad_request", "answered 400 invalid_request", "invalid_request"),
        Refused("unauthorized", "answered 401 invalid_api_key", "invalid_api_key"),
        IndexingError(),
    )

    def cannot_clear(self, refusal: Exchange) -> bool:
        return super().cannot_clear(refusal) or refusal.error in ("invalid_request", *_FINAL_REFUSALS)

    def is_paid(self, operation: Operation) -> bool:
        return operation.is_paid

    def creates(self, operation: Operation) -> str | None:
        return operation.created_kind

    def has_faults(self, state: State) -> bool:
        return any(workspace.indexing.error for workspace in state.workspaces().rows)

    def touched(self, state: State) -> tuple[Iterable[Leftover], Iterable[Leftover]]:
        return touched_in(state)
