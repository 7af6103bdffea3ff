"""What may vary in Jevalan, and which of its refusals cannot clear."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.variations.failures import COMMON_FAILURES, Refused
from mockserver.runtime.variations.fields import ClosedConnections, OptionalFieldsAbsent, UnknownFields
from mockserver.runtime.variations.streams import DroppedWebSocket, UnknownEvents
from mockserver.runtime.variations.variation import Variability, Variation
from mockserver.services.jevalan.state import Daemon

_USERS_OWN = ("data", "decision", "cassette")
_ALWAYS_SENT = ("client_trace_id", "cassette", "instructions", "when")  # wherever they have a meaning
_FLOWS_DECIDE = "Jevalan sends these fields if the flow gives rise to them, so a client may rely on its own flows"


class BackendDown(Variation):
    name = "backend_down"
    deed = "could reach none of its backends and providers"
    family = "backend"

    def suits(self, operation: Operation, exchange: Exchange) -> bool:
        return operation.id in ("passthrough", "passthroughDefault", "decide", "runDraft", "askHub")

    @contextmanager
    def during(self, state: Daemon, exchange: Exchange) -> Iterator[None]:
        conditions = state.upstreams.conditions
        arranged, conditions.down = conditions.down, {*state.config.backends, *state.catalog.specialists}
        try:
            yield
        finally:
            conditions.down = arranged


def _envelope_of(event: dict[str, Any]) -> dict[str, Any]:
    """It gets a trace of its own, so that no other trace's numbering has a gap or a repeat."""
    trace_id = f"later:{event['id']}"
    return event | {"id": f"{trace_id}-1", "trace_id": trace_id, "seq": 1, "payload": {}}


class JevalanVariability(Variability):
    variations = (
        UnknownFields(_USERS_OWN),
        OptionalFieldsAbsent(_USERS_OWN, kept=_ALWAYS_SENT, doubt=_FLOWS_DECIDE),
        ClosedConnections(),
        UnknownEvents(("type",), _envelope_of),
        *COMMON_FAILURES,
        Refused("bad_request", "answered 400", "invalid_json", "invalid_envelope", "backend_refused"),
        Refused("unauthorized", "answered 401"),
        BackendDown(),
        DroppedWebSocket(),
    )

    def cannot_clear(self, refusal: Exchange) -> bool:
        return super().cannot_clear(refusal) or refusal.status == 422 or refusal.error == "invalid_input"

    def has_faults(self, state: Daemon) -> bool:
        return bool(state.upstreams.conditions.down)
