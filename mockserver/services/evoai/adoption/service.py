"""EvoAI, routed, validated and shaped by a vendor's contract."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Problem, Schema
from mockserver.openapi.contract import FORM, Contract, Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.fixtures import VendorBounds, VendorNames, entries_in
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.theirs import WITH_FILE
from mockserver.services.evoai.adoption.notices import notices
from mockserver.services.evoai.adoption.serving.contract import apply_rules, certain_ids, content_type, served_contract
from mockserver.services.evoai.adoption.serving.endpoints import Bound, Unbound
from mockserver.services.evoai.adoption.serving.refusals import Nouns, Refusals, error_body
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.handlers.checks import media_of
from mockserver.services.evoai.service import EvoAIService
from mockserver.services.evoai.state import State
from mockserver.wire.reply import Reply


class VendorEvoAI(EvoAIService):
    def __init__(self, contract: Path, bindings: Path | None = None, saved_streams: Sequence[Path] = ()) -> None:
        self.adoption = adoption = Adoption(contract, bindings, saved_streams)
        self.base_path = adoption.description.base_path
        self._endpoints: dict[str, Bound | Unbound] = {}
        self._bindings = {each.endpoint.label: each for each in adoption.bindings if not each.served_by}
        self._nouns = Nouns(adoption.proposer.collections())
        self._names, self._bounds = VendorNames(adoption), VendorBounds(adoption)
        for label, binding in self._bindings.items():
            target = binding.target
            apply_rules(binding, adoption.replies[binding].whole, certain_ids(binding, adoption))
            self._endpoints[label] = (
                Bound(binding, target, adoption, self._bounds) if target else Unbound(binding, adoption)
            )
        self.notices = notices(adoption)

    @cached_property
    def contract(self) -> Contract:
        return served_contract(self.adoption)

    def adapt(self, data: object, schema: Schema, *, is_typed: bool = False) -> list[Problem]:
        problems: list[Problem] = []
        for entry in entries_in(data, schema.definition):
            problems += self._names.rename(entry, is_typed=is_typed)
            self._bounds.fit_defaults(entry)
        return problems

    def load(self, document: UserDocument) -> State:
        for entry in entries_in(document.data, self.fixtures_schema.definition):
            self._bounds.fit_defaults(entry)
        return super().load(document)

    def load_file(self, path: Path | None) -> State:
        """The bundled fixtures are made to fit the contract. Whatever still does not fit is added to the notices."""
        document = UserDocument.read(path or self.bundled_fixtures, self.fixtures_schema, self.adapt)
        misfits: dict[tuple[str, str], list[str]] = {}
        for entry in entries_in(document.data, self.fixtures_schema.definition):
            if path is None:
                self._bounds.fit_all(entry)
            for name, reason in self._bounds.misfits(entry):
                found = misfits.setdefault((entry.kind, name), [])
                found.append("" if found else document.located((*entry.at, *name.split(".")), reason))
        for first, *others in misfits.values():
            more = f" (and {len(others)} more like it)" if others else ""
            advice = "" if path else "; write fixtures of your own, starting from `mockserver init`"
            self.notices = [*self.notices, printable(f"  fixtures that do not fit the contract: {first}{more}{advice}")]
        return self.load(document)

    def respond(self, state: State, exchange: Exchange) -> Reply:
        was_blamed = exchange.mistake is not None
        reply = super().respond(state, exchange)
        if exchange.mistake and not was_blamed:
            exchange.mistake = self._nouns(exchange.mistake)
        if reply.reason and exchange.operation and reply.status not in (400, 401):  # those name fields and keys
            reply.reason = self._nouns(reply.reason)
        return reply

    def perform(self, state: State, exchange: Exchange, operation: Operation) -> Reply:
        if operation.label not in self._endpoints:
            return super().perform(state, exchange, operation)
        endpoint = self._endpoints[operation.label]
        if media_of(exchange) == FORM and (operation.media != FORM or b"; filename" in exchange.body):
            endpoint = self._endpoints.get(operation.label + WITH_FILE, endpoint)
        return endpoint.respond(state, exchange)

    def impossible_path_value(self, state: State, parameter: str, value: str) -> str | None:
        meanings = {each.ids.get(parameter) for label, each in self._endpoints.items() if f"{{{parameter}}}" in label}
        own = meanings.pop() if len(meanings) == 1 else None  # `id` may name another kind in each path
        reason = super().impossible_path_value(state, own, value) if own else None
        return reason and self._nouns(reason)

    def narrower_body(self, state: State, operation: Operation | None) -> Mapping[str, Any] | None:
        if operation and operation.label not in self._bindings:
            return super().narrower_body(state, operation)
        leaf = self._bindings[operation.label].leaf_for("inputs") if operation else None
        schema = self.inputs_schema(state, operation)
        if leaf is None or schema is None:
            return None
        for name in reversed(leaf.path):
            schema = {"properties": {name: schema}}
        return schema

    def error_reply(self, state: State, exchange: Exchange, error: str | int) -> Reply:
        binding = self._binding_of(exchange)
        refusals = Refusals(binding) if binding else None
        if refusals and isinstance(error, str) and error in refusals.own:
            return self.refusal(exchange, refusals.error(error, "a fault"))
        return super().error_reply(state, exchange, error)

    def refusal(self, exchange: Exchange, error: ApiError) -> Reply:
        """The platform's envelope with whatever else the file requires of an error, or else only what it requires."""
        reply = super().refusal(exchange, error)
        binding = self._binding_of(exchange)
        endpoint = binding.endpoint if binding else None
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

    def _binding_of(self, exchange: Exchange) -> Binding | None:
        return self._bindings.get(exchange.operation.label) if exchange.operation else None
