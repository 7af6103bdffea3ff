"""The control port: every sandbox's services, the dashboard, and the control API behind its guards."""

import asyncio
import hmac
import re
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mockserver.control.call import unknown_sandbox
from mockserver.runtime import pipeline
from mockserver.runtime.sandbox import Sandboxes
from mockserver.wire.asgi import HungUp, Receive, Scope, Send, read_body, refuse_websocket, send_whole, until_hang_up
from mockserver.wire.reply import Reply, own_error

if TYPE_CHECKING:
    from mockserver.control.api import ControlApi

_LOOPBACK_HOST = re.compile(rb"(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_DASHBOARD = Path(__file__).parent / "dashboard"
_MEDIA_TYPES = {".html": b"text/html", ".js": b"text/javascript", ".css": b"text/css", ".svg": b"image/svg+xml"}
_PAGE_POLICY = (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'")


class ControlPort:
    def __init__(self, sandboxes: Sandboxes, token: str | None, *, loopback: bool) -> None:
        self._sandboxes = sandboxes
        self._authorization = f"Bearer {token}".encode() if token else None
        self._loopback = loopback

    @cached_property
    def api(self) -> "ControlApi":
        """Built on first use: a server that is only ever a fake starts without it."""
        from mockserver.control.api import ControlApi

        return ControlApi(self._sandboxes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path: bytes = scope["raw_path"]
        if path.startswith((b"/~", b"/%7E", b"/%7e")):
            name, _, rest = path[2 if path[1:2] == b"~" else 4 :].partition(b"/")
            service_name, _, rest = rest.partition(b"/")
            sandbox, service = self._sandboxes.use(name.decode()), self._sandboxes.services.get(service_name.decode())
            if sandbox and service:
                return await pipeline.serve(sandbox, service, b"/" + rest, scope, receive, send)
            # Not 404, which a client could take for the service's own.
            reply = unknown_sandbox(self._sandboxes, name.decode(), 421)
            if sandbox:
                reply = own_error(421, "unknown_service", "after the sandbox's name comes /evoai or /jevalan")
        elif scope["type"] == "websocket":
            reply = own_error(421, "unknown_path", "Jevalan's events are at /~default/jevalan/events on this port")
        else:
            try:
                reply = await self._control(scope, receive)
            except HungUp:
                return None
        await (refuse_websocket if scope["type"] == "websocket" else send_whole)(reply, time.time(), send)
        return None

    async def _control(self, scope: Scope, receive: Receive) -> Reply:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        path = scope["raw_path"].decode()
        url = f"{scope['scheme']}://{headers.get(b'host', b'localhost').decode('latin-1')}"
        if refusal := self._foreign(headers, url, path):
            return refusal
        if scope["method"] == "GET" and (page := _dashboard_file(path)):
            return page
        if not self._is_authorized(headers) and path != "/health":
            advice = 'send "Authorization: Bearer <token>" with the server\'s --control-token'
            return own_error(401, "token_required", advice, ((b"www-authenticate", b"Bearer"),))
        exchange = self.api.exchange(scope["method"], path, scope["query_string"])
        exchange.headers = headers
        if headers.get(b"content-length", b"0") != b"0" or b"transfer-encoding" in headers:
            await read_body(exchange, receive, self.api.max_body_bytes)
        if not path.endswith("/journal/assert"):
            return await self.api.respond(exchange, url)
        # The one operation that waits must not outlive its client.
        answer = asyncio.ensure_future(self.api.respond(exchange, url))
        hang_up = asyncio.ensure_future(until_hang_up(receive))
        await asyncio.wait([answer, hang_up], return_when=asyncio.FIRST_COMPLETED)
        hang_up.cancel()
        if answer.cancel():
            raise HungUp
        return answer.result()

    def _is_authorized(self, headers: dict[bytes, bytes]) -> bool:
        return not self._authorization or hmac.compare_digest(headers.get(b"authorization", b""), self._authorization)

    def _foreign(self, headers: dict[bytes, bytes], url: str, path: str) -> Reply | None:
        """Keeps out web pages that the user happens to have open, also when they rebind their name to this host."""
        if self._loopback and not _LOOPBACK_HOST.fullmatch(headers.get(b"host", b"localhost")):
            return own_error(403, "foreign_host", "on loopback, call the control API as localhost or 127.0.0.1")
        from_elsewhere = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site") and path != "/"
        if from_elsewhere or headers.get(b"origin", url.encode("latin-1")) != url.encode("latin-1"):
            return own_error(403, "cross_origin", "the control API takes no requests from other origins' pages")
        return None


def _dashboard_file(path: str) -> Reply | None:
    name = "index.html" if path == "/" else path.removeprefix("/dashboard/")
    if name == path or name not in {file.name for file in _DASHBOARD.iterdir()}:
        return None
    file = _DASHBOARD / name
    return Reply(
        200, file.read_bytes(), ((b"content-type", _MEDIA_TYPES[file.suffix] + b"; charset=utf-8"), _PAGE_POLICY)
    )
