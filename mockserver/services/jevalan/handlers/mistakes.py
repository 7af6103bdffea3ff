"""Which refusals no correct client meets, and which names a match on the journal may hold."""

from mockserver.errors import did_you_mean
from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.catalog import Catalog, Registry, T
from mockserver.services.jevalan.values import Json, member
from mockserver.wire.reply import Reply

# The other errors can come from state or from a script, so their handlers blame the client when they do not.
_ALWAYS_MISTAKES = frozenset(
    {"unauthorized", "too_large", "invalid_url", "bad_handshake", "unknown_backend", "unknown_transport"}
    | {"invalid_json", "missing_state", "bad_client_trace_id"}
    | {"invalid_envelope", "bad_protocol_version", "bad_request_id", "invalid_input"}
)


def is_mistake(exchange: Exchange, refusal: Reply) -> bool:
    return exchange.operation is None or refusal.error in _ALWAYS_MISTAKES


def why_absent(registry: Registry[T], name: str) -> str:
    """Gives the tail of the reason for a request that names a flow or a capability which is not served."""
    if name in registry.invalid:
        return f"; it is invalid: {registry.invalid[name]}"
    if name in registry.names():
        return "; it was removed"
    return did_you_mean(name, registry.served)


def narrower_body(catalog: Catalog, operation: Operation | None) -> dict[str, Json] | None:
    """Gives a schema of the names that a correct request's body can hold."""
    capability = {"enum": sorted(catalog.capabilities.names())}
    if operation is None:
        return {"properties": {"capability": capability}}
    if operation.id == "askHub":
        return {"properties": {"capability": capability, "input": _any_input(catalog)}}
    if operation.id == "decide":
        return {"properties": {"flow": {"enum": []}}}  # the flow is named in the path
    return None


def _any_input(catalog: Catalog) -> dict[str, Json]:
    """Gives a schema of what some capability takes. It allows anything unless all of them list their fields."""
    capabilities = catalog.capabilities
    schemas = [capability.entry["input_schema"] for capability in capabilities.served.values()]
    if len(schemas) == len(capabilities.names()) and all(member(schema, "properties") for schema in schemas):
        return {"anyOf": schemas}
    return {}
