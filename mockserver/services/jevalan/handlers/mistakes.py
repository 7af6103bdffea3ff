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
        return {"properties": {"capability": capability, "input": _any_of(catalog, "input_schema")}}
    if operation.id == "decide":
        return {"properties": {"flow": {"enum": []}}}  # the flow is named in the path
    return None


def narrower_reply(catalog: Catalog, operation: Operation) -> dict[str, Json]:
    """Gives schemas of the fields of a reply whose values the flows and the capabilities fix."""
    if operation.id == "askHub":
        return {"decision": _any_of(catalog, "decision_schema")}
    if operation.id == "decide":
        outcomes = {output.outcome for flow in catalog.flows.served.values() for output in flow.outputs.values()}
        return {"flow": {"enum": sorted(catalog.flows.names())}, "outcome": {"enum": sorted(outcomes)}}
    return {}


def _any_of(catalog: Catalog, schema_key: str) -> dict[str, Json]:
    """Gives a schema of some capability's input or decision. It allows anything unless all list their fields."""
    capabilities = catalog.capabilities
    schemas = [capability.entry[schema_key] for capability in capabilities.served.values()]
    if len(schemas) == len(capabilities.names()) and all(member(schema, "properties") for schema in schemas):
        return {"anyOf": schemas}
    return {}
