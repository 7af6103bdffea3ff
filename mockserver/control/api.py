"""Runs a control request: the same code for HTTP and for handles in the server's process."""

import inspect
from typing import Any
from urllib.parse import unquote

import orjson

from mockserver.control import journal_operations, operations
from mockserver.control.call import ControlCall, Handler
from mockserver.control.contract import control_contract
from mockserver.documents.document import MAX_JSON_VALUES
from mockserver.documents.schema import Problem, Schema
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Operation
from mockserver.openapi.inputs import Unreadable, check_fields, read_json, read_query
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.sandbox import Sandboxes
from mockserver.services.evoai import control as evoai_operations
from mockserver.services.jevalan import control as jevalan_operations
from mockserver.wire.reply import JSON_TYPE, Refusal, Reply, own_error

MAX_BODY_BYTES = 64 * 1024 * 1024
MAX_PROBLEMS = 20


class ControlApi:
    max_body_bytes = MAX_BODY_BYTES

    def __init__(self, sandboxes: Sandboxes) -> None:
        self.contract = control_contract()
        self._sandboxes = sandboxes
        self._handlers: dict[str, Handler] = {
            "health": lambda call: {"status": "ok"},
            "getContract": self._get_contract,
            **operations.operation,
            **journal_operations.operation,
            **evoai_operations.operation,
            **jevalan_operations.operation,
        }
        self.contract.require_handlers(self._handlers)
        self._path_schemas = {
            each: Schema({"properties": each.path_schemas}) for each in self.contract.operations.values()
        }

    def exchange(self, method: str, path: str, query: bytes = b"", body: bytes = b"") -> Exchange:
        exchange = Exchange("control", self.contract, method, path, query, {}, 0)
        exchange.body, exchange.oversized = body, len(body) > MAX_BODY_BYTES
        return exchange

    async def respond(self, exchange: Exchange, url: str) -> Reply:
        """`url` is the control port as the client named it."""
        try:
            operation = exchange.operation or self._refuse_route(exchange)
            result = self._handlers[operation.id](self._call(exchange, operation, url))
            if inspect.iscoroutine(result):
                result = await result
        except Refusal as refusal:
            return refusal.reply
        except (MockServerError, Unreadable) as error:
            return own_error(400, "bad_input", str(error))
        return Reply(204) if result is None else Reply(operation.status, orjson.dumps(result), JSON_TYPE)

    def _refuse_route(self, exchange: Exchange) -> Operation:
        if exchange.route:
            allowed = ", ".join(exchange.route.operations)
            raise Refusal(own_error(405, "wrong_method", f"this path takes {allowed}", ((b"allow", allowed.encode()),)))
        hint = did_you_mean(exchange.path, self.contract.document["paths"], or_list=False)
        hint = hint or "; this is the control port, where the services are under /~default/evoai and /~default/jevalan"
        raise Refusal(own_error(404, "unknown_path", f"no such path{hint}"))

    def _call(self, exchange: Exchange, operation: Operation, url: str) -> ControlCall:
        fields = [(name, unquote(value)) for name, value in exchange.params.items()]
        path, problems = check_fields(fields, self._path_schemas[operation])
        args: dict[str, Any] = {}
        if exchange.query:
            args, query_problems = check_fields(read_query(exchange.query), operation.query)
            problems += query_problems
        if exchange.oversized or exchange.body.count(b",") > MAX_JSON_VALUES:
            raise MockServerError(f"the body has more than {MAX_BODY_BYTES // 2**20} MiB or {MAX_JSON_VALUES} values")
        if operation.body:
            args = read_json(exchange.body, MAX_JSON_VALUES)
            problems += operation.body.problems(args)
        elif exchange.body and read_json(exchange.body):
            problems.append(Problem((), "", f"{operation.label} takes no body"))
        if problems:
            raise MockServerError("\n".join(map(str, problems[:MAX_PROBLEMS])))
        return ControlCall(self._sandboxes, path, args, len(exchange.body), url)

    def _get_contract(self, call: ControlCall) -> dict[str, Any]:
        service = self._sandboxes.services.get(call.path["contract"])
        return (service.contract if service else self.contract).document
