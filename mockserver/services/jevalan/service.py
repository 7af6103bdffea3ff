"""Jevalan, as the pipeline sees it."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from copy import copy
from functools import cached_property
from typing import ClassVar

from mockserver.documents.document import UserDocument
from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.service import Service
from mockserver.runtime.variations.variation import Variability
from mockserver.services.jevalan.backends.outcome import Steps, finish, finish_without_calling
from mockserver.services.jevalan.catalog import Catalog
from mockserver.services.jevalan.config import Secret
from mockserver.services.jevalan.definition import DEFINITION
from mockserver.services.jevalan.fixtures import load_fixtures
from mockserver.services.jevalan.handlers.checks import MAX_BODY_BYTES, admit
from mockserver.services.jevalan.handlers.operations import operation
from mockserver.services.jevalan.handlers.replies import fault_reply
from mockserver.services.jevalan.state import Daemon, FrozenDaemon, Setup
from mockserver.services.jevalan.values import Json, member
from mockserver.wire.reply import Reply

# The other errors can come from state or from a script, so their handlers blame the client when they do not.
_ALWAYS_MISTAKES = frozenset(
    {"unauthorized", "too_large", "invalid_url", "bad_handshake", "unknown_backend", "unknown_transport"}
    | {"invalid_json", "missing_state", "bad_client_trace_id"}
    | {"invalid_envelope", "bad_protocol_version", "bad_request_id", "invalid_input"}
)


class JevalanService(Service[Daemon]):
    definition = DEFINITION
    credentials: ClassVar = {"bearer": "token", "queryToken": "token"}
    has_warnings = True

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        """Takes the token from `environment`. `mockserver serve` passes its own, and tests pass none."""
        self._secret = Secret(environment or {})
        self.contract.require_handlers(operation)

    @cached_property
    def variability(self) -> Variability:
        from mockserver.services.jevalan.variations import JevalanVariability

        return JevalanVariability()

    def load(self, document: UserDocument) -> Setup:
        return load_fixtures(document, self.fixtures_schema, self._secret)

    def body_limit(self, exchange: Exchange) -> int:
        return MAX_BODY_BYTES

    def respond(self, state: Daemon, exchange: Exchange) -> Reply | Awaitable[Reply]:
        answer = self._handle(state, exchange)
        return answer if isinstance(answer, Reply) else finish(answer)

    def dry_run(self, state: Daemon, exchange: Exchange) -> Reply | None:
        # Whether a backend would refuse the request shows only by running the flow, so a copy of the daemon does.
        trial = copy(exchange)
        try:
            answer = self._handle(state.copy(), trial)
            reply = answer if isinstance(answer, Reply) else finish_without_calling(answer)
        finally:
            if trial.mistake:
                exchange.blame(trial.mistake, trial.hidden_refusal, trial.fields_at_fault)
        return reply if reply and (reply.error or reply.status >= 400) else None

    def _handle(self, state: Daemon, exchange: Exchange) -> Reply | Steps[Reply]:
        return operation[admit(state.tokens, self.contract, exchange).id](state, exchange)

    def is_mistake(self, state: Daemon, exchange: Exchange, refusal: Reply) -> bool:
        return exchange.operation is None or refusal.error in _ALWAYS_MISTAKES

    def freeze(self, state: Daemon) -> FrozenDaemon:
        return state.freeze()

    def error_reply(self, state: Daemon, exchange: Exchange, error: str | int) -> Reply:
        return fault_reply(state, exchange, error)

    def path_values(self, state: Daemon, parameter: str) -> Collection[str]:
        return sorted(state.catalog.flows.names()) if parameter == "flow" else state.config.backends

    def narrower_body(self, state: Daemon, operation: Operation | None) -> Mapping[str, Json] | None:
        capability = {"enum": sorted(state.catalog.capabilities.names())}
        if operation is None:
            return {"properties": {"capability": capability}}
        if operation.id == "askHub":
            return {"properties": {"capability": capability, "input": _any_of(state.catalog, "input_schema")}}
        if operation.id == "decide":
            return {"properties": {"flow": {"enum": []}}}  # the flow is named in the path
        return None

    def narrower_reply(self, state: Daemon, operation: Operation) -> Mapping[str, Json]:
        if operation.id == "askHub":
            return {"decision": _any_of(state.catalog, "decision_schema")}
        if operation.id == "decide":
            flows = state.catalog.flows
            outcomes = {output.outcome for flow in flows.served.values() for output in flow.outputs.values()}
            return {"flow": {"enum": sorted(flows.names())}, "outcome": {"enum": sorted(outcomes)}}
        return {}

    def export_later(self, state: Daemon) -> Callable[[], dict[str, Json]]:
        return state.export().copy  # it is small, and shares nothing that changes

    def describe_access(self, state: Daemon) -> str:
        token = state.access()["token"]
        if token and token not in state.public_credentials():
            token = "from the environment"
        return f"token: {token or 'none needed'}"

    def request_to_try(self, state: Daemon, url: str) -> str:
        return f"curl {url}/healthz"

    def other_file(self, keys: Collection[str]) -> str | None:
        if "nodes" in keys or "manifest_version" in keys:
            return "is a flow or a capability; check the jevalan.yaml that names its folder"
        if "type" in keys and ("when" in keys or "instructions" in keys):
            return "is a signal; check the jevalan.yaml that names its folder"
        if "version" not in keys and not {"backends", "flows_dir", "default_backend"}.isdisjoint(keys):
            return 'is the daemon\'s own configuration; check a jevalan.yaml that names it under "daemon"'
        return None


def _any_of(catalog: Catalog, schema_key: str) -> dict[str, Json]:
    """Gives a schema of some capability's input or decision. It allows anything unless all list their fields."""
    capabilities = catalog.capabilities
    schemas = [capability.entry[schema_key] for capability in capabilities.served.values()]
    if len(schemas) == len(capabilities.names()) and all(member(schema, "properties") for schema in schemas):
        return {"anyOf": schemas}
    return {}
