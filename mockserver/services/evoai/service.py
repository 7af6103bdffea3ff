"""EvoAI's order of checks, and its replies on the wire."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, ClassVar, cast
from urllib.parse import urljoin

import orjson

from mockserver.documents.document import UserDocument
from mockserver.openapi.contract import Contract, Operation
from mockserver.runtime.clock import iso_time
from mockserver.runtime.exchange import Exchange, Status
from mockserver.runtime.service import Service
from mockserver.runtime.variations.variation import Variability
from mockserver.services.evoai.definition import DEFINITION
from mockserver.services.evoai.errors import ApiError, invalid, invalid_parts
from mockserver.services.evoai.fixtures import loading
from mockserver.services.evoai.handlers import agent, bases, checks, documents, mistakes, previous, views
from mockserver.services.evoai.handlers.call import Result
from mockserver.services.evoai.handlers.previous import flat_error
from mockserver.services.evoai.handlers.stream import ChatReply
from mockserver.services.evoai.knowledge import advance_indexing, index_a_while
from mockserver.services.evoai.state import State
from mockserver.wire.reply import JSON_TYPE, Refusal, Reply

HANDLERS = agent.operation | bases.operation | documents.operation | previous.operation

_MISTAKES = (400, 401, 413, 415)  # the last two are for a bad file, in a vendor's contract that names them


class EvoAIService(Service[State]):
    definition = DEFINITION
    credentials: ClassVar = {"agentKey": "agent_key", "knowledgeKey": "kb_key"}

    @cached_property
    def contract(self) -> Contract:
        contract = super().contract
        contract.require_handlers(HANDLERS)
        return contract

    @cached_property
    def variability(self) -> Variability:
        from mockserver.services.evoai.variations import EvoAIVariability

        return EvoAIVariability()

    def load(self, document: UserDocument) -> State:
        return loading.load(document)

    def export_later(self, state: State) -> Callable[[], dict[str, object]]:
        from mockserver.services.evoai.fixtures.export import export

        advance_indexing(state, state.clock.now())
        return partial(export, state.frozen())

    def freeze(self, state: State) -> State:
        if state.half_indexed:
            advance_indexing(state, state.clock.now())
        return state.frozen()

    def describe_access(self, state: State) -> str:
        keys = state.access()
        return f"agent key: {keys['agent_key'] or 'none'}  knowledge key: {keys['kb_key'] or 'none'}"

    def request_to_try(self, state: State, url: str) -> str | None:
        key = state.access()["kb_key"]
        for operation in self.contract.operations.values():
            if key and operation.own_id == "listKnowledgeBases":
                query = "?limit=2" if "limit" in operation.query.properties else ""
                return shlex.join(["curl", urljoin(url, operation.path + query), "-H", f"Authorization: Bearer {key}"])
        return None

    def body_limit(self, exchange: Exchange) -> int:
        return checks.MAX_BODY_BYTES

    def catch_up(self, state: State, exchange: Exchange) -> bool:
        if (state.indexing_steps or state.half_indexed) and not index_a_while(state, exchange.at):
            return False
        if exchange.operation and exchange.operation.action == "send" and (key := checks.key_of(state, exchange)):
            return state.search_index(key.workspace_id).work_a_while(state.is_stored)
        return True

    def respond(self, state: State, exchange: Exchange) -> Reply:
        try:
            if exchange.operation is None:
                raise checks.unrouted(self.contract, exchange)
            return self.perform(state, exchange, exchange.operation)
        except ApiError as error:
            if error.sought and (reason := mistakes.wrong_kind(state, *error.sought)):
                exchange.blame(reason)
            return self.refusal(exchange, error)

    def dry_run(self, state: State, exchange: Exchange) -> Reply | None:
        return mistakes.dry_run(self.respond, state, exchange, heeds_switches=True)

    def is_mistake(self, state: State, exchange: Exchange, refusal: Reply) -> bool:
        if refusal.error == "api_disabled":  # it comes before validation, and so may hide a bad request
            with suppress(Refusal):
                hidden = mistakes.dry_run(self.respond, state, exchange, heeds_switches=False)
                if hidden and hidden.status in _MISTAKES:
                    reason = f"with the API switched on, it is refused with {hidden.status}: {hidden.reason}"
                    exchange.blame(reason, Status(hidden.status, hidden.error), hidden.fields)
        return exchange.operation is None or refusal.status in _MISTAKES

    def impossible_path_value(self, state: State, parameter: str, value: str) -> str | None:
        return mistakes.wrong_kind(state, mistakes.kind_of_parameter(parameter), value)

    def narrower_body(self, state: State, operation: Operation | None) -> Mapping[str, object] | None:
        inputs = self.inputs_schema(state, operation)
        return {"properties": {"inputs": inputs}} if inputs else None

    def inputs_schema(self, state: State, operation: Operation | None) -> Mapping[str, object] | None:
        """What any of the agents takes as `inputs`, if the operation sends a message."""
        if operation and operation.action != "send":
            return None
        choices: defaultdict[str, list[object]] = defaultdict(list)
        for each in state.agents().rows:
            for name, part in each.inputs_schema.properties.items():
                choices[name].append(part)
        properties = {name: {"anyOf": parts} for name, parts in choices.items()}
        takes_unknown = operation is not None and checks.is_previous_version(operation)
        return {"properties": properties, "additionalProperties": takes_unknown}

    def perform(self, state: State, exchange: Exchange, operation: Operation) -> Reply:
        """Key (401), switch (403), validation (400); then, in the handler, object (404), rate (429), quota."""
        call = checks.authenticate(state, exchange, exchange.params, as_agent=operation.scheme == checks.AGENT_KEY)
        call.args = self.arguments(state, exchange, operation)
        if "tag_id" in call.args:  # a filter, which answers any id with a page
            mistakes.blame_wrong_kinds(state, exchange, {"tag_id": call.args["tag_id"]})
        return encode(HANDLERS[operation.id](call), operation.status)

    def arguments(self, state: State, exchange: Exchange, operation: Operation) -> Mapping[str, Any]:
        query, problems = checks.check_query(operation, exchange.query)
        if operation.body is None and not exchange.body and not exchange.oversized:
            if problems:
                raise invalid(problems)
            return query
        body, body_problems = checks.check_body(operation, exchange)
        if problems or body_problems:
            raise invalid_parts({"query": problems, "body": body_problems})
        state.storage.require_room(len(exchange.body))
        return query | body if query else cast(Mapping[str, Any], body)

    def error_reply(self, state: State, exchange: Exchange, error: str | int) -> Reply:
        code = error if isinstance(error, str) else "internal_error"
        details = {"request": "Недопустимое значение"} if code == "invalid_request" else None
        failure = ApiError(code, "a fault", details=details, returns_at=iso_time(int(exchange.at) + 86400))
        if isinstance(error, int):
            failure.status = error
        return self.refusal(exchange, failure)

    def refusal(self, exchange: Exchange, error: ApiError) -> Reply:
        headers, route = JSON_TYPE, exchange.route
        if route and error.code == "method_not_allowed":
            headers += ((b"allow", ", ".join(route.operations).encode()),)
        is_flat = route and any(map(checks.is_previous_version, route.operations.values()))
        body = orjson.dumps(flat_error(error) if is_flat else views.error(error))
        return Reply(error.status, body, headers, error=error.code, reason=error.reason, fields=error.fields)


def encode(result: Result, status: int) -> Reply:
    if result is None:
        return Reply(status)
    if isinstance(result, ChatReply):
        return result.to_reply(status)
    return Reply(status, orjson.dumps(result), JSON_TYPE)
