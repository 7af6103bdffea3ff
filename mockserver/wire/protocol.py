"""Reads requests from a socket. It subclasses uvicorn's protocol, for speed and for gaps in its parser."""

import logging
import re
from collections.abc import Callable
from functools import cache
from typing import Any, cast
from urllib.parse import quote_from_bytes

import httptools
from uvicorn import Config
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle
from uvicorn.server import ServerState

from mockserver.unpatched import asyncio, with_unpatched_modules
from mockserver.wire.asgi import UNPARSED, Scope, Serve
from mockserver.wire.listener import Connected
from mockserver.wire.socket_wires import HttpWire, SocketWire, UnparsedWire

MAX_HEAD_BYTES = 512 * 1024

# Outside logging's tree: the process may be a user's, with a uvicorn and log handlers of its own.
_ERRORS_ONLY = logging.Logger("mockserver.http", logging.ERROR)
_SILENT = logging.Logger("mockserver.websocket", logging.CRITICAL)

_ASCII = bytes(range(128))
_REQUEST_LINE = re.compile(rb"\s*([A-Za-z]{1,20}) ([!-~]{1,2000})")
_TLS_HANDSHAKE = b"\x16\x03"


@cache
def _config() -> Config:
    """All connections share it, so its application is never called: each protocol is given what serves it."""
    return Config(
        lambda scope, receive, send: None,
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


class HttpProtocol(HttpToolsProtocol):
    on_headers_complete = with_unpatched_modules(HttpToolsProtocol.on_headers_complete)  # it reads the clock

    def __init__(self, serve: Serve, connections: set[Connected], on_connect: Callable[[], None]) -> None:
        state = ServerState()
        state.connections = cast(Any, connections)
        self._served = {"serve": serve}  # uvicorn passes this on to the connection's WebSocket
        super().__init__(_config(), state, self._served, asyncio.get_running_loop())
        self.logger = _ERRORS_ONLY
        self.access_log = False
        self._on_connect = on_connect
        self._head = bytearray()  # the bytes that have come since the last whole head, while the next is unfinished
        self._is_ignoring = False
        self._running: tuple[RequestResponseCycle, asyncio.Task[None]] | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._on_connect()
        super().connection_made(transport)

    def eof_received(self) -> None:
        if self._is_in_head() and not self._is_ignoring:
            self._refuse("the connection was closed before the blank line that ends a request's head", self._head)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._disconnect_running()  # uvicorn tells only the last of pipelined requests

    def data_received(self, data: bytes) -> None:
        earlier = self.cycle
        while data and not self._is_ignoring:
            try:
                data = self._feed(data)
            except httptools.HttpParserUpgrade:
                return self._refuse("CONNECT asks for a proxy; the fake's URL belongs in the client's base URL", b"")
            except httptools.HttpParserError as error:
                received = bytes(self._head) + data
                data = self._with_encoded_url(received, error)
                if not data:
                    return self._refuse(str(error), received if self.cycle is earlier else b"")
        return None

    def hand_over(self, serve: Serve) -> None:
        self._served["serve"] = serve

    def ignore_the_rest(self) -> None:
        """Ends the connection, but reads on: closing with bytes unread sends a reset, which can lose the reply."""
        self._is_ignoring = True
        if self.transport.can_write_eof():
            self.transport.write_eof()

    def _feed(self, data: bytes) -> bytes:
        """Gives the bytes that are still to be parsed."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._head.clear()
            if self._is_websocket_handshake():
                self.handle_websocket_upgrade()
                return b""
            self._decline_upgrade()
            return data[upgrade.args[0] :]
        if self._is_in_head():
            self._head += data
            if len(self._head) > MAX_HEAD_BYTES:
                self._refuse("the head is too large", self._head, "Request headers are too large.")
        elif self._head:
            self._head.clear()
        return b""

    def _is_in_head(self) -> bool:
        return self.scope is not None and (self.cycle is None or self.cycle.scope is not self.scope)

    def _with_encoded_url(self, received: bytes, error: Exception) -> bytes:
        """If raw UTF-8 in a URL stopped the parser, starts it again, and gives the request percent-encoded."""
        if not isinstance(error, httptools.HttpParserInvalidURLError):
            return b""
        line = re.search(rb"%b [/h][!-~]{0,65536}+[\x80-\xff]\S*" % self.parser.get_method(), received)
        if line is None:
            return b""
        self._restart_parser()
        return quote_from_bytes(line[0], _ASCII).encode() + received[line.end() :]

    def _restart_parser(self) -> None:
        self._head.clear()
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does

    def _refuse(self, flaw: str, head: bytes | bytearray, answer: str = "Invalid HTTP request received.") -> None:
        """Answers 400, and has the application enter the request in the journal."""
        if head.startswith(_TLS_HANDSHAKE):
            flaw = "it begins a TLS handshake; this port's URL starts with http://"
        if self.scope is None or self._is_in_head():
            scope = self._scope_of_unparsed(bytes(head)) | {UNPARSED: flaw}
            self._reporting = self.loop.create_task(self._served["serve"](UnparsedWire(scope)))
        else:
            cast(Scope, self.cycle.scope)[UNPARSED] = flaw
            self._disconnect_running()
        self._is_ignoring = True
        self.send_400_response(answer)

    def _scope_of_unparsed(self, head: bytes) -> dict[str, object]:
        has_url = self.scope is not None and self.url
        line = _REQUEST_LINE.match(b"%b %b" % (self.parser.get_method(), self.url) if has_url else head)
        method, target = line.groups() if line else (b"?", b"?")
        path = target.partition(b"?")[0] or b"?"
        return {
            "type": "http",
            "method": method.decode(),
            "path": path.decode(),
            "raw_path": path,
            "query_string": b"",
            "headers": [],
        }

    def _disconnect_running(self) -> None:
        if self._running:
            running, _ = self._running
            running.disconnected = True
            running.message_event.set()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: object) -> None:
        serve = self._served["serve"]
        serving = cycle.run_asgi(lambda scope, receive, send: serve(HttpWire(cycle)))
        # Held here and not in uvicorn's set, whose callback for each finished task costs a turn of the loop.
        self._running = cycle, self.loop.create_task(serving)

    def on_response_complete(self) -> None:
        # Sets no keep-alive timer: closing an idle connection races with the next request, which makes a test flaky.
        if not self.transport.is_closing():
            self.flow.resume_reading()
            if self.pipeline and not self._is_ignoring:
                self._start_asgi_task(*self.pipeline.pop())

    def _should_upgrade(self) -> bool:
        return True  # holds back every request that asks; `_feed` then decides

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
        self._restart_parser()
        self.parser.feed_data(b"\r\n".join([*lines, b"", b""]))
        self.headers += offers


def _websocket_protocol(**arguments: Any) -> asyncio.Protocol:
    from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

    protocol = WebSocketsSansIOProtocol(**arguments, _loop=asyncio.get_running_loop())
    protocol.logger = protocol.conn.logger = _SILENT  # it would log `?token=`
    protocol.conn.debug = False
    serve = arguments["app_state"]["serve"]
    protocol.app = lambda scope, receive, send: serve(SocketWire(protocol))
    return protocol
