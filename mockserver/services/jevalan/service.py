"""Jevalan, as the pipeline sees it."""

from collections.abc import Awaitable, Collection, Mapping

from mockserver.documents.document import UserDocument
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.service import Service
from mockserver.services.jevalan.configuration.secret import Secret
from mockserver.services.jevalan.fixtures import load_fixtures
from mockserver.services.jevalan.handlers.checks import MAX_BODY_BYTES, admit
from mockserver.services.jevalan.handlers.faults import fault_reply
from mockserver.services.jevalan.handlers.operations import operation
from mockserver.services.jevalan.state import Daemon, Setup
from mockserver.services.jevalan.steps import finish
from mockserver.wire.reply import Reply


class JevalanService(Service[Daemon]):
    name = "jevalan"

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
