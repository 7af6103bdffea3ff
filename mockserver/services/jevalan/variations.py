"""What may vary in Jevalan, and which of its refusals cannot clear."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson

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

# A flow names its own outcomes, so these are only the usual words.
_REFUSING = re.compile(
    r"den(y|ied)|(block|reject|ban+|disallow)(ed)?|(remove|refuse|decline|quarantine)d?|forbid(den)?|hold|held|unsafe",
    re.I,
)
_PERMITTING = re.compile(r"(is_)?(allow(ed)?|permit(ted)?|approved?|safe)", re.I)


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


def _refusal_in(fields: object) -> str | None:
    for name, value in fields.items() if isinstance(fields, dict) else ():
        if isinstance(value, str) and _REFUSING.fullmatch(re.split("[-_ ]", value)[0]):
            return value
        if value is False and _PERMITTING.fullmatch(name):
            return f"{name}: false"
        if value is True and _REFUSING.fullmatch(name):
            return str(name)
    return None


def _json_in(body: bytes) -> dict[str, object]:
    with suppress(orjson.JSONDecodeError):
        if isinstance(value := orjson.loads(body), dict):
            return value
    return {}


class JevalanVariability(Variability):
    variations = (
        common.unknown_fields(_USERS_OWN),
        common.optional_fields_absent(_USERS_OWN, kept=_ALWAYS_SENT, doubt=_FLOWS_DECIDE),
        common.CLOSED_CONNECTIONS,
        common.unknown_events(("type",), _envelope_of),
        *common.COMMON_FAILURES,
        common.final_refusal("bad_request", "answered 400", "invalid_json", "invalid_envelope", "backend_refused"),
        common.final_refusal("unauthorized", "answered 401", "unauthorized"),
        Variation(
            "backend_down",
            "could reach none of its backends and providers",
            [BackendsDown()],
            family="backend",
            for_each_test=True,
        ),
        common.of_streams("dropped_websocket", "dropped the WebSocket after its first message", WebSocketDrop(1)),
    )

    def cannot_clear(self, refusal: Exchange) -> bool:
        return super().cannot_clear(refusal) or refusal.status == 422 or refusal.error == "invalid_input"

    def subject_of(self, exchange: Exchange) -> str | None:
        capability = _json_in(exchange.body).get("capability")
        return exchange.params.get("flow") or (capability if isinstance(capability, str) else None)

    def refusing_decision(self, exchange: Exchange) -> str | None:
        if exchange.operation is None or exchange.operation.action != "run":
            return None
        reply = _json_in(exchange.reply_body)
        parts = {"outcome": reply.get("outcome")}, reply.get("decision"), reply.get("data")
        return next(filter(None, map(_refusal_in, parts)), None)

    def has_faults(self, state: Daemon) -> bool:
        return bool(state.upstreams.conditions.down)
