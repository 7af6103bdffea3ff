"""Jevalan, as the pipeline sees it."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any

from mockserver.documents.document import UserDocument
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.service import Service
from mockserver.services.jevalan.configuration.secret import Secret
from mockserver.services.jevalan.definition import DEFINITION
from mockserver.services.jevalan.fixtures import load_fixtures
from mockserver.services.jevalan.handlers.checks import MAX_BODY_BYTES, admit
from mockserver.services.jevalan.handlers.faults import fault_reply
from mockserver.services.jevalan.handlers.operations import operation
from mockserver.services.jevalan.state import Daemon, Setup
from mockserver.services.jevalan.steps import finish
from mockserver.wire.reply import Reply


class JevalanService(Service[Daemon]):
    definition = DEFINITION

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        """The token is looked up in `environment`: `mockserver serve` passes its own, and tests pass none."""
        self._secret = Secret(environment or {})
        self.contract.require_handlers(operation)

    def load(self, document: UserDocument) -> Setup:
        return load_fixtures(document, self.fixtures_schema, self._secret)

    def body_limit(self, exchange: Exchange) -> int:
        return MAX_BODY_BYTES

    def respond(self, state: Daemon, exchange: Exchange) -> Reply | Awaitable[Reply]:
        answer = operation[admit(state.tokens, self.contract, exchange).id](state, exchange)
        return answer if isinstance(answer, Reply) else finish(answer)

    def error_reply(self, state: Daemon, exchange: Exchange, error: str | int) -> Reply:
        return fault_reply(state, exchange, error)

    def path_values(self, state: Daemon, parameter: str) -> Collection[str]:
        return state.catalog.flows.served if parameter == "flow" else state.config.backends

    def export_later(self, state: Daemon) -> Callable[[], dict[str, Any]]:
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
        return None
