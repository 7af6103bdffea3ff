"""Which requests may go to a Jevalan daemon whose models cost money."""

from collections.abc import Collection
from typing import Any
from urllib.parse import unquote

from mockserver.conformance.guard import Guard, Routed
from mockserver.conformance.target import Target
from mockserver.conformance.wire import NOT_JSON, Response, body_of, parse
from mockserver.services.jevalan.values import member

ABSENT = "mockserver-conform-absent"  # the name of no flow, backend or capability


class JevalanGuard(Guard):
    """No route changes the daemon, but several call a model or a provider."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._flows_of_rules: set[str] = set()
        self._flows: Collection[str] | None = None

    def is_paid(self, call: Routed) -> bool:
        return super().is_paid(call) and not self._is_free(call)

    def _problem_with_write(self, call: Routed) -> str | None:
        return self._problem_with_paying(call, "models") if self.is_paid(call) else None

    def observe(self, call: Routed, response: Response, *, is_over: bool) -> None:
        if call.name == "listFlows" and response.status_code == 200:
            listing = parse(response.content)
            self._flows_of_rules = set(flows_of_rules(listing))
            self._flows = flows if isinstance(flows := member(listing, "flows"), dict) else None

    def _is_free(self, call: Routed) -> bool:
        """Whether a call of a paid operation is known to reach no model and no provider."""
        body = parse(body_of(call.request))
        fields = body if isinstance(body, dict) else {}
        match call.name:
            case "decide":
                flow = unquote(call.path["flow"])
                is_absent = self._flows is not None and flow not in self._flows
                return is_absent or flow in (ABSENT, *self._flows_of_rules)
            case "passthrough":
                return call.path["backend"] == ABSENT
            case "runDraft":  # an array is read as the fields in order
                return not isinstance(body, list) and fields.get("transport") not in ("live", "record")
            case "askHub":
                return body is NOT_JSON or fields.get("capability") == ABSENT
        return False


def flows_of_rules(listing: Any) -> list[str]:
    """Names the flows in a listing that ask no model."""
    try:
        flows = listing["flows"].items()
        return [name for name, flow in flows if {node["type"] for node in flow["nodes"].values()} == {"rule"}]
    except (AttributeError, LookupError, TypeError):
        return []
