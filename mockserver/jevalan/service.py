"""Jevalan, as the pipeline sees it."""

from collections.abc import Awaitable, Collection, Mapping

from mockserver.core.document import Document
from mockserver.core.exchange import Exchange
from mockserver.core.reply import Reply
from mockserver.core.service import Service
from mockserver.jevalan.checks import MAX_BODY_BYTES, admit
from mockserver.jevalan.faults import fault_reply
from mockserver.jevalan.fixtures import load_fixtures
from mockserver.jevalan.handlers import operation
from mockserver.jevalan.secret import Secret
from mockserver.jevalan.state import Daemon, Setup
from mockserver.jevalan.steps import finish


class Jevalan(Service[Daemon]):
    name = "jevalan"

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        """The token is looked up in `environment`: `mockserver serve` passes its own, and tests pass none."""
        self._secret = Secret(environment or {})
        self.contract.require_handlers(operation)

    def load(self, document: Document) -> Setup:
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
