"""The one place that leans on uvicorn's internals: for socket faults, speed, and gaps in its parser."""

import asyncio
import logging
import socket
import struct
from functools import partial
from typing import Any, cast

import httptools
from uvicorn import Config
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle
from uvicorn.server import ServerState

from mockserver.wire.asgi import OWN_WIRE, App, Drop, Wire, header_lines
from mockserver.wire.reply import Reply

MAX_HEAD_BYTES = 512 * 1024

# Outside logging's tree: the process may be a user's, with a uvicorn and log handlers of its own.
_ERRORS_ONLY = logging.Logger("mockserver.http", logging.ERROR)
_SILENT = logging.Logger("mockserver.websocket", logging.CRITICAL)


class SocketWire(Wire):
    """Can break the socket, which ASGI cannot. `owner` is uvicorn's object for the request or the WebSocket."""

    __slots__ = ("_owner",)

    def __init__(self, owner: Any) -> None:
        super().__init__(owner.scope, owner.receive, owner.send)
        self._owner = owner

    def drop(self, how: Drop) -> None:
        owner = self._owner
        owner.disconnected = owner.handshake_complete = True  # so that it does not answer in our place
        if how == "reset" and not owner.transport.is_closing():
            linger_off = struct.pack("ii", 1, 0)
            owner.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger_off)
        if how == "close":
            owner.transport.close()
        else:
            owner.transport.abort()


class _OneWriteWire(SocketWire):
    __slots__ = ()

    async def send_whole(self, reply: Reply, now: float) -> None:
        """Does what two calls of ASGI's `send` would. The second write is a third of a small request's cost."""
        cycle: RequestResponseCycle = self._owner
        if cycle.flow.write_paused and not cycle.disconnected:
            await cycle.flow.drain()
        cycle.response_started = cycle.response_complete = True
        if not cycle.transport.is_closing():
            end_of_head = b"\r\n" if cycle.keep_alive else b"connection: close\r\n\r\n"
            body = b"" if cycle.scope["method"] == "HEAD" else reply.body
            cycle.transport.write(b"".join((STATUS_LINE[reply.status], header_lines(reply, now), end_of_head, body)))
            if not cycle.keep_alive:
                cycle.transport.close()
            cycle.on_response()


def _with_wire(app: App, cycle: RequestResponseCycle, scope: Any, receive: Any, send: Any) -> Any:
    return app({**scope, OWN_WIRE: _OneWriteWire(cycle)}, receive, send)  # a copy, or the wire would be in a cycle


def configure(app: App) -> Config:
    return Config(
        app,
        http=HttpProtocol,
        ws=cast(Any, _websocket_protocol),
        interface="asgi3",
        lifespan="off",
        log_config=None,
        proxy_headers=False,
        workers=1,
        ws_ping_interval=None,
        ws_per_message_deflate=False,
        ws_max_size=1024 * 1024,
    )


def _websocket_protocol(**arguments: Any) -> asyncio.Protocol:
    from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

    protocol = WebSocketsSansIOProtocol(**arguments)
    protocol.logger = protocol.conn.logger = _SILENT  # it would log `?token=`
    protocol.conn.debug = False
    app = protocol.app
    protocol.app = lambda scope, receive, send: app({**scope, OWN_WIRE: SocketWire(protocol)}, receive, send)
    return protocol


class HttpProtocol(HttpToolsProtocol):
    def __init__(self, config: Config, server_state: ServerState) -> None:
        super().__init__(config, server_state, {})
        self.logger = _ERRORS_ONLY
        self.access_log = False
        self._head_bytes = 0
        self._running: tuple[RequestResponseCycle, asyncio.Task[None]] | None = None

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._running:  # uvicorn tells only the last of pipelined requests
            running, _ = self._running
            running.disconnected = True
            running.message_event.set()

    def data_received(self, data: bytes) -> None:
        try:
            while data:
                try:
                    self.parser.feed_data(data)
                    break
                except httptools.HttpParserUpgrade as upgrade:
                    if self._is_websocket_handshake():
                        return self.handle_websocket_upgrade()
                    self._decline_upgrade()
                    data = data[upgrade.args[0] :]
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):  # the second is a CONNECT
            return self.send_400_response("Invalid HTTP request received.")
        head_is_open = self.cycle is None or self.cycle.scope is not self.scope
        self._head_bytes = self._head_bytes + len(data) if head_is_open else 0
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("Request headers are too large.")
        return None

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        # Held here and not in uvicorn's set, whose callback for each finished task costs a turn of the loop.
        self._running = cycle, self.loop.create_task(cycle.run_asgi(partial(_with_wire, app, cycle)))

    def on_response_complete(self) -> None:
        # Sets no keep-alive timer: closing an idle connection races with the next request, which makes a test flaky.
        if not self.transport.is_closing():
            self.flow.resume_reading()
            if self.pipeline:
                self._start_asgi_task(*self.pipeline.pop())

    def _should_upgrade(self) -> bool:
        return True  # holds back every request that asks; `data_received` then decides

    def _is_websocket_handshake(self) -> bool:
        headers = dict(self.headers)
        return (
            self.scope["method"] == "GET"
            and self._get_upgrade() == b"websocket"
            and b"sec-websocket-key" in headers
            and headers.get(b"sec-websocket-version") == b"13"
        )

    def _decline_upgrade(self) -> None:
        """Reads the head again as a plain request's. The parser skips the body of, say, Java's `Upgrade: h2c`."""
        offers = [header for header in self.headers if header[0] == b"upgrade"]
        lines = [b"%b %b HTTP/%b" % (self.scope["method"].encode(), self.url, self.scope["http_version"].encode())]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.feed_data(b"\r\n".join([*lines, b"", b""]))
        self.headers += offers
