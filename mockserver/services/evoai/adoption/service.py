"""EvoAI, routed, validated and shaped by a vendor's contract."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import orjson

from mockserver.openapi.contract import FORM, Contract, Operation
from mockserver.openapi.samples import completed
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.matching.adoption import Adoption
from mockserver.services.evoai.adoption.matching.endpoints import WITH_FILE
from mockserver.services.evoai.adoption.report import notices
from mockserver.services.evoai.adoption.serving.refusals import Refusals
from mockserver.services.evoai.adoption.serving.rules import apply_rules
from mockserver.services.evoai.adoption.serving.served import served_contract
from mockserver.services.evoai.adoption.serving.translation import Translation
from mockserver.services.evoai.adoption.serving.unbound import Unbound
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.handlers.checks import media_of
from mockserver.services.evoai.service import EvoAIService
from mockserver.services.evoai.state import State
from mockserver.wire.reply import Reply


class VendorEvoAI(EvoAIService):
    def __init__(self, contract: Path, bindings: Path | None = None) -> None:
        super().__init__()
        self.adoption = adoption = Adoption(contract, bindings)
        self.base_path = adoption.description.base_path
        self._endpoints: dict[str, Callable[[State, Exchange], Reply]] = {}
        self._bindings = {binding.endpoint.label: binding for binding in adoption.bindings}
        for binding in adoption.bindings:
            label, target = binding.endpoint.label, binding.target
            apply_rules(binding, adoption.replies[binding].whole, adoption.proposer.path_ids(binding.endpoint))
            self._endpoints[label] = Translation(binding, target, adoption) if target else Unbound(binding, adoption)
        self.notices = notices(adoption)

    @cached_property
    def contract(self) -> Contract:
        return served_contract(self.adoption)

    def perform(self, state: State, exchange: Exchange, operation: Operation) -> Reply:
        endpoint = self._endpoints[operation.label]
        if media_of(exchange) == FORM and (operation.media != FORM or b"; filename" in exchange.body):
            endpoint = self._endpoints.get(operation.label + WITH_FILE, endpoint)
        return endpoint(state, exchange)

    def error_reply(self, state: State, exchange: Exchange, error: str | int) -> Reply:
        refusals = Refusals(self._bindings[exchange.operation.label]) if exchange.operation else None
        if refusals and isinstance(error, str) and error in refusals.own:
            return self.refusal(exchange, refusals.error(error, "a fault"))
        return super().error_reply(state, exchange, error)

    def refusal(self, exchange: Exchange, error: ApiError) -> Reply:
        """The platform's envelope, and whatever else the file requires of an error."""
        reply = super().refusal(exchange, error)
        failure = exchange.operation and self._bindings[exchange.operation.label].endpoint.response(error.status)
        if failure and failure.schema:
            known = {"code": error.code, "message": error.message, "status": error.status}
            body = orjson.dumps(completed(orjson.loads(reply.body), failure.schema, known))
            return Reply(reply.status, body, reply.headers, error=reply.error, reason=reply.reason)
        return reply
