"""Runs a control request: the same code for HTTP and for handles in the server's process."""

import inspect
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple
from urllib.parse import unquote

import orjson

from mockserver.control.call import ControlCall, Handler
from mockserver.control.contract import control_contract, service_with_path
from mockserver.control.service_ports import ServicePorts
from mockserver.documents.document import MAX_FILE_BYTES, MAX_JSON_BYTES, MAX_JSON_COMMAS, MAX_JSON_VALUES
from mockserver.documents.schema import Problem, Schema
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Operation
from mockserver.openapi.inputs import MAX_JSON_DEPTH, Unreadable, check_fields, read_json, read_query
from mockserver.runtime.sandbox import Sandboxes
from mockserver.unpatched import asyncio
from mockserver.wire.asgi import REFUSING
from mockserver.wire.reply import JSON_TYPE, Refusal, Reply, own_error

MAX_PROBLEMS = 20
_HANDLER_MODULES = ("operations", "verdict_operations", "journal_operations", "variation_operations", "browsing")


class BodyLimit(NamedTuple):
    size: int
    values: int
    depth: int


def body_limit(operation: Operation) -> BodyLimit:
    if operation.id == "importSnapshot":  # it takes whatever an export gives
        return BodyLimit(MAX_JSON_BYTES, MAX_JSON_COMMAS, 4 * MAX_JSON_DEPTH)
    return BodyLimit(MAX_FILE_BYTES, MAX_JSON_VALUES, MAX_JSON_DEPTH)


class ControlRequest(NamedTuple):
    operation: Operation
    params: Mapping[str, str]  # the path's, still percent-encoded
    query: bytes
    body: bytes | None  # None if it passed the limit
    url: str  # the control port, as the client named it
    is_from_python: bool


class _UrlValues(NamedTuple):
    path: Mapping[str, object]
    query: Mapping[str, object]
    problems: Sequence[Problem]


class ControlApi:
    def __init__(self, sandboxes: Sandboxes, ports: ServicePorts) -> None:
        self.contract = control_contract(sandboxes.services.definitions.values())
        self._sandboxes = sandboxes
        self._ports = ports
        self._handlers: dict[str, Handler] = {
            "health": lambda call: {"status": "ok"},
            "getContract": self._get_contract,
        }
        self._path_schemas = {
            each: Schema({"properties": each.path_schemas}) for each in self.contract.operations.values()
        }
        # Every test resets and verifies by the same few URLs.
        self._read_url = lru_cache(maxsize=32)(self._check_url)

    async def respond(self, request: ControlRequest) -> Reply:
        try:
            call = self._call(request)
            if call.query.get("masked"):
                from mockserver.control import browsing

                call.mask = browsing.view_of(call).data
            result = self.handler_of(request.operation)(call)
            if inspect.iscoroutine(result):
                await asyncio.sleep(0)  # moves onto the event loop: a plain handler may run on its caller's thread
                result = await result
            if call.mask:
                result = call.mask(result)
        except Refusal as refusal:
            return refusal.reply
        except (MockServerError, Unreadable) as error:
            return own_error(400, "bad_input", str(error))
        sandbox = call.path.get("sandbox", "")
        if not self._ports.is_settled(sandbox):
            await self._ports.settle(sandbox)
        refusing = self._ports.refusing(sandbox)
        headers = ((REFUSING, ", ".join(refusing).encode()),) if refusing else ()
        if result is None:
            return Reply(204, headers=headers)
        return Reply(request.operation.status, orjson.dumps(result), JSON_TYPE + headers)

    def handler_of(self, operation: Operation) -> Handler:
        """Imports each module of handlers when the first of them is needed."""
        if operation.id not in self._handlers:
            if service := service_with_path(operation.path, self._sandboxes.services.definitions.values()):
                self._handlers |= service.part("control", "operation")
            unread = iter(_HANDLER_MODULES)
            while operation.id not in self._handlers:
                self._handlers |= import_module(f"mockserver.control.{next(unread)}").operation
        return self._handlers[operation.id]

    async def respond_in_process(self, method: str, target: str, body: bytes, url: str) -> Reply:
        path, _, query = target.partition("?")
        route, params = self.contract.match(path)
        if route is None:
            return self.unrouted(path)
        return await self.respond(ControlRequest(route.operations[method], params, query.encode(), body, url, True))

    def unrouted(self, path: str) -> Reply:
        if route := self.contract.match(path)[0]:
            allowed = ", ".join(route.operations)
            return own_error(405, "wrong_method", f"this path takes {allowed}", ((b"allow", allowed.encode()),))
        homes = " and ".join(f"/~default/{name}" for name in self._sandboxes.services)
        hint = did_you_mean(path, self.contract.document["paths"], or_list=False)
        hint = hint or f"; this is the control port, where the services are under {homes}"
        return own_error(404, "unknown_path", f"no such path{hint}")

    def _call(self, request: ControlRequest) -> ControlCall:
        operation, params, query, body, url, is_from_python = request
        path, asked, url_problems = self._read_url(operation, tuple(params.items()), query)
        problems = list(url_problems)
        args = None
        limit = body_limit(operation)
        if body is None or len(body) > limit.size or body.count(b",") > limit.values:
            raise MockServerError(f"the body has more than {limit.size // 2**20} MiB or {limit.values} values")
        if operation.body and (body or operation.body_required):
            args = read_json(body, limit.values, limit.depth)
            services = self._sandboxes.services.with_files.values()
            refused = [
                problem for service in services for problem in service.adapt(args, operation.body, is_typed=True)
            ]
            problems += refused or operation.body.problems(args)
        elif body and read_json(body):
            problems.append(Problem((), "", f"{operation.label} takes no body"))
        if problems:
            raise MockServerError("\n".join(map(str, problems[:MAX_PROBLEMS])))
        return ControlCall(self._sandboxes, self._ports, path, dict(asked), args, len(body), url, is_from_python)

    def _check_url(self, operation: Operation, params: tuple[tuple[str, str], ...], query: bytes) -> _UrlValues:
        path, problems = check_fields([(name, unquote(value)) for name, value in params], self._path_schemas[operation])
        asked, query_problems = check_fields(read_query(query), operation.query) if query else ({}, [])
        return _UrlValues(path, asked, problems + query_problems)

    def _get_contract(self, call: ControlCall) -> object:
        service = self._sandboxes.services.get(call.path["contract"])
        return (service.contract if service else self.contract).document
