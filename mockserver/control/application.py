"""The control API and the dashboard over HTTP, behind their guards."""

import hmac
import re
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mockserver.control.api import ControlApi, ControlRequest, body_limit
from mockserver.runtime.advice import PYTHON_HANDLE
from mockserver.unpatched import asyncio, import_without_warnings, wall_time
from mockserver.wire.asgi import HungUp, Message, Receive, Scope, Send, Wire
from mockserver.wire.reply import Reply, encoding_problem, own_error

Headers = Mapping[str, str]

_LOOPBACK_HOST = re.compile(r"localhost|127(\.[0-9]{1,3}){3}|\[::1\]")
_PRIVATE_HOST = re.compile(r"[^.]+|[0-9]{1,3}(\.[0-9]{1,3}){3}|\[[0-9a-f:.]+\]")  # no public DNS record can be for it
_PAGE_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'"),
    (b"cache-control", b"no-cache"),
]


class ControlApplication:
    def __init__(self, api: ControlApi, token: str | None, hosts: Sequence[str], *, loopback: bool) -> None:
        self._api = api
        self._authorization = f"Bearer {token}".encode() if token else None
        self._allowed_hosts = hosts
        self._loopback = loopback

    async def serve(self, wire: Wire) -> None:
        scope = wire.scope
        path = scope["raw_path"].decode()  # so that an encoded slash stays inside its parameter
        headers = {name.decode(): value.decode("latin-1") for name, value in reversed(scope["headers"])}
        origin = f"{scope['scheme']}://{headers.get('host', 'localhost')}"
        with suppress(HungUp):
            reply = self._refusal(path, headers, origin)
            if reply is None and _is_page(path) and await _send_page(wire, path):
                return
            await wire.send_whole(reply or await self._answer(wire, path, headers, origin), wall_time())

    async def _answer(self, wire: Wire, path: str, headers: Headers, origin: str) -> Reply:
        route, params = self._api.contract.match(path)
        method = "GET" if wire.scope["method"] == "HEAD" else wire.scope["method"]
        if route is None or method not in route.operations:
            return self._api.unrouted(path)
        operation = route.operations[method]
        body = await wire.read_body(int(headers.get("content-length", 0)), body_limit(operation).size)
        if cause := encoding_problem(headers.get("content-encoding", "").encode(), body or b""):
            return own_error(400, "bad_input", cause)
        is_from_python = (b"user-agent", PYTHON_HANDLE.encode()) in wire.scope["headers"]
        request = ControlRequest(operation, params, wire.scope["query_string"], body, origin, is_from_python)
        if "x-waits" in operation.spec:
            await asyncio.sleep(0)  # moves onto a task
            return await _unless_hung_up(self._api.respond(request), wire)
        return await self._api.respond(request)

    def _refusal(self, path: str, headers: Headers, origin: str) -> Reply | None:
        """Keeps out web pages that the user happens to have open, and then callers without the token."""
        if problem := self._problem_with_host(headers):
            return own_error(403, "foreign_host", problem)
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if from_elsewhere or headers.get("origin", origin) != origin:
            return own_error(403, "cross_origin", "the control API takes no requests from other origins' pages")
        if self._authorization is None or path == "/health" or _is_page(path):
            return None
        if hmac.compare_digest(headers.get("authorization", "").encode("latin-1"), self._authorization):
            return None
        advice = 'send "Authorization: Bearer <token>" with the server\'s --control-token'
        return own_error(401, "token_required", advice, ((b"www-authenticate", b"Bearer"),))

    def _problem_with_host(self, headers: Headers) -> str | None:
        """Anyone can point a name of their own at this machine, and their page then counts as the same origin."""
        host = re.sub(r":[0-9]*$", "", headers.get("host", "localhost").lower())
        if host.removesuffix(".") in self._allowed_hosts:
            return None
        advice = "or name the host in the server's --allow-host"
        if self._loopback and not _LOOPBACK_HOST.fullmatch(host):
            return f"on loopback, call the control API as localhost or 127.0.0.1, {advice}"
        is_from_browser = "origin" in headers or "sec-fetch-site" in headers
        if is_from_browser and self._authorization is None and not _PRIVATE_HOST.fullmatch(host):
            return f"without --control-token, a browser must use an IP address or a name without a dot, {advice}"
        return None


def _is_page(path: str) -> bool:
    return path == "/" or path.startswith("/dashboard/")


async def _send_page(wire: Wire, path: str) -> bool:
    """Has Starlette answer with one of the dashboard's files, and says whether there is one at the path."""
    import_without_warnings("starlette.staticfiles")
    from starlette.exceptions import HTTPException
    from starlette.staticfiles import StaticFiles

    async def page(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_PAGE_HEADERS]
            await send(message)

        files = StaticFiles(directory=Path(__file__).parent / "dashboard", html=True)
        await files({**scope, "path": path.removeprefix("/dashboard")}, receive, send_with_headers)

    try:
        await wire.pass_to(page)
    except HTTPException:
        return False
    return True


async def _unless_hung_up(answering: Awaitable[Reply], wire: Wire) -> Reply:
    """An operation that waits must not outlive its client."""
    answer, hang_up = asyncio.ensure_future(answering), asyncio.ensure_future(wire.until_hang_up())
    await asyncio.wait([answer, hang_up], return_when=asyncio.FIRST_COMPLETED)
    hang_up.cancel()
    if answer.cancel():
        raise HungUp
    return answer.result()
