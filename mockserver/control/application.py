"""The control API and the dashboard as a Starlette application, behind their guards."""

import hmac
import re
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mockserver.control.api import ControlApi, ControlRequest, body_limit
from mockserver.openapi.contract import Operation
from mockserver.unpatched import asyncio, wall_time
from mockserver.wire.asgi import App, HungUp, Receive, Scope, Send, Wire, as_app, wire_of
from mockserver.wire.reply import Reply, encoding_problem, own_error

_LOOPBACK_HOST = re.compile(r"localhost|127(\.[0-9]{1,3}){3}|\[::1\]")
_PRIVATE_HOST = re.compile(r"[^.]+|[0-9]{1,3}(\.[0-9]{1,3}){3}|\[[0-9a-f:.]+\]")  # no public DNS record can be for it
_PAGE_HEADERS = {"content-security-policy": "default-src 'self'; frame-ancestors 'none'", "cache-control": "no-cache"}


def application(api: ControlApi, token: str | None, hosts: Sequence[str], *, loopback: bool) -> Starlette:
    dashboard = _Dashboard(directory=Path(__file__).parent / "dashboard", html=True)

    async def unrouted(request: Request, error: Exception) -> Any:
        return as_app(lambda wire: wire.send_whole(api.unrouted(request.scope["path"]), wall_time()))

    routes = [
        Route(each.path, _Endpoint(api, each), methods=[each.method]) for each in api.contract.operations.values()
    ]
    app = Starlette(
        routes=[*routes, Route("/", dashboard), Mount("/dashboard", dashboard)],
        middleware=[Middleware(_Guard, token=token, hosts=hosts, loopback=loopback)],
        exception_handlers={404: unrouted, 405: unrouted},
    )
    app.router.redirect_slashes = False
    return app


class _Dashboard(StaticFiles):
    def file_response(self, *arguments: Any, **keywords: Any) -> Response:
        response = super().file_response(*arguments, **keywords)
        response.headers.update(_PAGE_HEADERS)
        return response


class _Guard:
    """Keeps out web pages that the user happens to have open, and then callers without the token."""

    def __init__(self, app: App, token: str | None, hosts: Sequence[str], loopback: bool) -> None:
        self._app = app
        self._authorization = f"Bearer {token}".encode() if token else None
        self._allowed_hosts = hosts
        self._loopback = loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["path"] = scope["raw_path"].decode()  # so that an encoded slash stays inside its parameter
            if refusal := self._refusal(Request(scope)):
                return await wire_of(scope, receive, send).send_whole(refusal, wall_time())
        return await self._app(scope, receive, send)

    def _refusal(self, request: Request) -> Reply | None:
        headers, path, own_origin = request.headers, request.scope["path"], _origin(request)
        if problem := self._problem_with_host(request):
            return own_error(403, "foreign_host", problem)
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if from_elsewhere or headers.get("origin", own_origin) != own_origin:
            return own_error(403, "cross_origin", "the control API takes no requests from other origins' pages")
        if self._authorization is None or path in ("/", "/health") or path.startswith("/dashboard/"):
            return None
        if hmac.compare_digest(headers.get("authorization", "").encode("latin-1"), self._authorization):
            return None
        advice = 'send "Authorization: Bearer <token>" with the server\'s --control-token'
        return own_error(401, "token_required", advice, ((b"www-authenticate", b"Bearer"),))

    def _problem_with_host(self, request: Request) -> str | None:
        """Anyone can point a name of their own at this machine, and their page then counts as the same origin."""
        host = re.sub(r":[0-9]*$", "", request.headers.get("host", "localhost").lower())
        if host.removesuffix(".") in self._allowed_hosts:
            return None
        advice = "or name the host in the server's --allow-host"
        if self._loopback and not _LOOPBACK_HOST.fullmatch(host):
            return f"on loopback, call the control API as localhost or 127.0.0.1, {advice}"
        is_from_browser = "origin" in request.headers or "sec-fetch-site" in request.headers
        if is_from_browser and self._authorization is None and not _PRIVATE_HOST.fullmatch(host):
            return f"without --control-token, a browser must use an IP address or a name without a dot, {advice}"
        return None


class _Endpoint:
    def __init__(self, api: ControlApi, operation: Operation) -> None:
        self._api = api
        self._operation = operation

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        wire = wire_of(scope, receive, send)
        with suppress(HungUp):
            length = int(request.headers.get("content-length", 0))
            body = await wire.read_body(length, body_limit(self._operation).size)
            asked = ControlRequest(self._operation, request.path_params, scope["query_string"], body, _origin(request))
            if cause := encoding_problem(request.headers.get("content-encoding", "").encode(), body or b""):
                reply = own_error(400, "bad_input", cause)
            elif "x-waits" in self._operation.spec:
                reply = await _unless_hung_up(self._api.respond(asked), wire)
            else:
                reply = await self._api.respond(asked)
            await wire.send_whole(reply, wall_time())


async def _unless_hung_up(answering: Awaitable[Reply], wire: Wire) -> Reply:
    """An operation that waits must not outlive its client."""
    answer, hang_up = asyncio.ensure_future(answering), asyncio.ensure_future(wire.until_hang_up())
    await asyncio.wait([answer, hang_up], return_when=asyncio.FIRST_COMPLETED)
    hang_up.cancel()
    if answer.cancel():
        raise HungUp
    return answer.result()


def _origin(request: Request) -> str:
    return f"{request.scope['scheme']}://{request.headers.get('host', 'localhost')}"
