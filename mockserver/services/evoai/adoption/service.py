"""EvoAI, routed, validated and shaped by a vendor's contract."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from mockserver.openapi.contract import FORM, Contract, Operation
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.matching.theirs import WITH_FILE
from mockserver.services.evoai.adoption.report import notices
from mockserver.services.evoai.adoption.serving.contract import apply_rules, certain_ids, content_type, served_contract
from mockserver.services.evoai.adoption.serving.endpoints import Bound, Unbound
from mockserver.services.evoai.adoption.serving.refusals import Refusals, error_body
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.handlers.checks import media_of
from mockserver.services.evoai.service import EvoAIService
from mockserver.services.evoai.state import State
from mockserver.wire.reply import Reply


class VendorEvoAI(EvoAIService):
    def __init__(self, contract: Path, bindings: Path | None = None) -> None:
        self.adoption = adoption = Adoption(contract, bindings)
        self.base_path = adoption.description.base_path
        self._endpoints: dict[str, Bound | Unbound] = {}
        self._bindings = {binding.endpoint.label: binding for binding in adoption.bindings}
        for binding in adoption.bindings:
            label, target = binding.endpoint.label, binding.target
            apply_rules(binding, adoption.replies[binding].whole, certain_ids(binding, adoption))
            self._endpoints[label] = Bound(binding, target, adoption) if target else Unbound(binding, adoption)
        self.notices = notices(adoption)

    @cached_property
    def contract(self) -> Contract:
        return served_contract(self.adoption)

    def perform(self, state: State, exchange: Exchange, operation: Operation) -> Reply:
        endpoint = self._endpoints[operation.label]
        if media_of(exchange) == FORM and (operation.media != FORM or b"; filename" in exchange.body):
            endpoint = self._endpoints.get(operation.label + WITH_FILE, endpoint)
        return endpoint.respond(state, exchange)

    def impossible_path_value(self, state: State, parameter: str, value: str) -> str | None:
        meanings = {each.ids.get(parameter) for label, each in self._endpoints.items() if f"{{{parameter}}}" in label}
        own = meanings.pop() if len(meanings) == 1 else None  # `id` may name another kind in each path
        return super().impossible_path_value(state, own, value) if own else None

    def narrower_body(self, state: State, operation: Operation | None) -> Mapping[str, Any] | None:
        leaf = self._bindings[operation.label].leaf_for("inputs") if operation else None
        schema = self.inputs_schema(state, operation)
        if leaf is None or schema is None:
            return None
        for name in reversed(leaf.path):
            schema = {"properties": {name: schema}}
        return schema

    def error_reply(self, state: State, exchange: Exchange, error: str | int) -> Reply:
        refusals = Refusals(self._bindings[exchange.operation.label]) if exchange.operation else None
        if refusals and isinstance(error, str) and error in refusals.own:
            return self.refusal(exchange, refusals.error(error, "a fault"))
        return super().error_reply(state, exchange, error)

    def refusal(self, exchange: Exchange, error: ApiError) -> Reply:
        """The platform's envelope with whatever else the file requires of an error, or else only what it requires."""
        reply = super().refusal(exchange, error)
        endpoint = self._bindings[exchange.operation.label].endpoint if exchange.operation else None
        failure = endpoint.response(error.status) if endpoint else None
        if endpoint is None or failure is None or failure.schema is None:
            return reply
        known = {"code": error.code, "message": error.message, "status": error.status}
        bodies = [error_body(orjson.loads(reply.body), failure.schema, known), error_body({}, failure.schema, known)]
        body = next((each for each in bodies if not endpoint.reply_problems(error.status, each)), None)
        if body is None:
            body, problem = bodies[0], endpoint.reply_problems(error.status, bodies[0])[0]
            exchange.flag(f"the error {error.code} does not fit the contract's schema of {error.status} ({problem})")
        reply.body, reply.headers = orjson.dumps(body), content_type(endpoint, error.status)
        return reply
