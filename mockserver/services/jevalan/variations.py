"""What may vary in Jevalan, and which of its refusals cannot clear."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.fault import Fault, Strike
from mockserver.runtime.faults.streams import WebSocketDrop
from mockserver.runtime.variations import common
from mockserver.runtime.variations.variation import Variability, Variation
from mockserver.services.jevalan.state import Daemon

_USERS_OWN = ("data", "decision", "cassette")
_ALWAYS_SENT = ("client_trace_id", "cassette", "instructions", "when")  # wherever they have a meaning
_FLOWS_DECIDE = "Jevalan sends these fields if the flow gives rise to them, so a client may rely on its own flows"


class BackendsDown(Fault):
    def suits(self, operation: Operation | None) -> bool:
        return operation is not None and operation.action == "run"

    @contextmanager
    def around_handler(self, strike: Strike) -> Iterator[None]:
        state: Daemon = strike.state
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
        common.unknown_fields(_USERS_OWN),
        common.optional_fields_absent(_USERS_OWN, kept=_ALWAYS_SENT, doubt=_FLOWS_DECIDE),
        common.CLOSED_CONNECTIONS,
        common.unknown_events(("type",), _envelope_of),
        *common.COMMON_FAILURES,
        common.final_refusal("bad_request", "answered 400", "invalid_json", "invalid_envelope", "backend_refused"),
        common.final_refusal("unauthorized", "answered 401", "unauthorized"),
        Variation("backend_down", "could reach none of its backends and providers", [BackendsDown()], family="backend"),
        common.of_streams("dropped_websocket", "dropped the WebSocket after its first message", WebSocketDrop(1)),
    )

    def cannot_clear(self, refusal: Exchange) -> bool:
        return super().cannot_clear(refusal) or refusal.status == 422 or refusal.error == "invalid_input"

    def has_faults(self, state: Daemon) -> bool:
        return bool(state.upstreams.conditions.down)
