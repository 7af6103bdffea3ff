"""The HTTP protocol that uvicorn is given as `http=`. It reads requests with httptools, and serves them in order.

uvicorn's own protocol reads clocks that a test may have patched, hides the socket that a fault must break, and answers
what it cannot parse without telling the application.
"""

import logging
import re
import warnings
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, cast
from urllib.parse import quote_from_bytes, unquote

import httptools
import uvicorn

from mockserver.unpatched import asyncio
from mockserver.wire import websocket
from mockserver.wire.asgi import UNPARSED, Scope, Serve
from mockserver.wire.http_wire import HttpWire
from mockserver.wire.listener import Listener

MAX_HEAD_BYTES = 512 * 1024
MAX_QUEUED_BYTES = 256 * 1024  # of pipelined requests, after which the client must wait

_ASCII = bytes(range(128))
_REQUEST_LINE = re.compile(rb"\s*([A-Za-z]{1,20}) ([!-~]{1,2000})")
_TLS_HANDSHAKE = b"\x16\x03"


def new_protocol(listener: Listener, serve: Serve) -> asyncio.Protocol:
    """Makes the protocol of one connection, as `uvicorn.Server` would if it could close a port and open it again."""
    server = _uvicorn("none")
    create: Callable[..., asyncio.Protocol] = server.config.http_protocol_class
    return create(server.config, server.server_state, {"listener": listener, "serve": serve})


@cache
def _uvicorn(ws: Literal["none", "auto"]) -> uvicorn.Server:
    """Few runs open a WebSocket, so its library is named, and with that imported, only once one does."""
    config = uvicorn.Config(
        websocket.application,
        http=HttpProtocol,
        ws=ws,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        proxy_headers=False,
        workers=1,
        ws_ping_interval=None,
        ws_per_message_deflate=False,
        ws_max_size=websocket.MAX_MESSAGE_BYTES,
    )
    config.load()
    return uvicorn.Server(config)


class HttpProtocol(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, config: uvicorn.Config, server_state: object, app_state: dict[str, Any]) -> None:
        self.serve: Serve = app_state["serve"]  # a tunnel replaces it
        self.can_write: asyncio.Future[None] | None = None  # pending while the client is behind with its reading
        self._listener: Listener = app_state["listener"]
        self._loop = asyncio.get_running_loop()
        self._parser = httptools.HttpRequestParser(self)
        self._url = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._is_in_head = False
        self._head = bytearray()  # the bytes that have come since the last whole head, while the next is unfinished
        self._is_ignoring = False
        self._receiving: HttpWire | None = None  # the request whose body is arriving
        self._serving: HttpWire | None = None
        self._task: asyncio.Task[None] | None = None
        self._queue: deque[HttpWire] = deque()
        self._queued_bytes = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._listener.connections.add(self.transport)

    def data_received(self, data: bytes) -> None:
        size = len(data)
        while data and not self._is_ignoring:
            data = self._feed(data)
        self._serve_next()
        if self._queue:
            self._queued_bytes += size
            if self._queued_bytes > MAX_QUEUED_BYTES:
                self.transport.pause_reading()

    def eof_received(self) -> None:
        if self._is_in_head and not self._is_ignoring:
            self._refuse("the connection was closed before the blank line that ends a request's head", self._head)
            self._serve_next()

    def connection_lost(self, exc: Exception | None) -> None:
        self._listener.connections.discard(self.transport)
        self._queue.clear()
        self.resume_writing()
        if self._serving:
            self._serving.hang_up()
        del self._parser  # it refers to this object, which would then wait for the garbage collector

    def pause_writing(self) -> None:
        self.can_write = self._loop.create_future()

    def resume_writing(self) -> None:
        if self.can_write and not self.can_write.done():
            self.can_write.set_result(None)
        self.can_write = None

    def ignore_the_rest(self) -> None:
        """Ends the connection, but reads on: closing with bytes unread sends a reset, which can lose the reply."""
        self._is_ignoring = True
        self._queue.clear()
        if self.transport.can_write_eof():
            self.transport.write_eof()

    # The parser calls the next six.

    def on_message_begin(self) -> None:
        self._is_in_head, self._url, self._headers = True, b"", []

    def on_url(self, url: bytes) -> None:
        self._url += url if url.isascii() else _percent_encoded(url)  # an older httptools lets raw UTF-8 through

    def on_header(self, name: bytes, value: bytes) -> None:
        if self._is_in_head:  # and not among a chunked body's trailers
            self._headers.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        parser = self._parser
        if parser.should_upgrade():
            return  # the parser stops next, and `_upgrade` decides
        scope = self._scope()
        keep_alive = parser.should_keep_alive() and scope["http_version"] != "1.0"
        self._receiving = HttpWire(self, scope, keep_alive=keep_alive)
        self._queue.append(self._receiving)
        self._is_in_head = False
        self._head.clear()

    def on_body(self, piece: bytes) -> None:
        if self._receiving:
            self._receiving.add_to_body(piece)

    def on_message_complete(self) -> None:
        if self._receiving:
            self._receiving.end_body()
            self._is_ignoring = not self._receiving.keep_alive
            self._receiving = None

    def _scope(self) -> Scope:
        url = httptools.parse_url(self._url)
        raw_path = url.path or b"/"
        path = raw_path.decode("ascii")
        return {
            "type": "http",
            "http_version": self._parser.get_http_version(),
            "scheme": self._listener.scheme,
            "method": self._parser.get_method().decode(),
            "path": unquote(path) if "%" in path else path,
            "raw_path": raw_path,
            "query_string": url.query or b"",
            "headers": self._headers,
        }

    def _feed(self, data: bytes) -> bytes:
        """Gives the bytes that are still to be parsed."""
        queued = len(self._queue)
        try:
            try:
                self._parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                return self._upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError as error:
            received = bytes(self._head) + data
            if encoded := self._with_encoded_url(received, error):
                return encoded
            if not self._is_ignoring:  # what follows a connection's last request is not read
                self._refuse(str(error), received if len(self._queue) == queued else b"")
        else:
            if self._is_in_head:
                self._head += data
                if len(self._head) > MAX_HEAD_BYTES:
                    self._refuse("the head is too large", self._head, "Request headers are too large.")
        return b""

    def _with_encoded_url(self, received: bytes, error: Exception) -> bytes:
        """If raw UTF-8 in a URL stopped the parser, starts it again, and gives the request percent-encoded."""
        if not isinstance(error, httptools.HttpParserInvalidURLError):
            return b""
        line = re.search(rb"%b [/h][!-~]{0,65536}+[\x80-\xff]\S*" % self._parser.get_method(), received)
        if line is None:
            return b""
        self._restart_parser()
        return _percent_encoded(line[0]) + received[line.end() :]

    def _restart_parser(self) -> None:
        self._head.clear()
        self._parser = httptools.HttpRequestParser(self)

    def _refuse(self, flaw: str, head: bytes | bytearray, answer: str = "Invalid HTTP request received.") -> None:
        """Has the request entered in the journal, and then answered with 400."""
        if head.startswith(_TLS_HANDSHAKE):
            flaw = "it begins a TLS handshake; this port's URL starts with http://"
        wire = self._receiving
        if wire is None:
            wire = HttpWire(self, self._scope_of_unparsed(bytes(head)), keep_alive=False)
            self._queue.append(wire)
        wire.scope[UNPARSED] = flaw
        wire.reject(answer)
        self._is_ignoring = True
        if wire is not self._serving and wire not in self._queue:  # it was answered before its body went wrong
            self.transport.close()

    def _scope_of_unparsed(self, head: bytes) -> Scope:
        has_url = self._is_in_head and self._url
        line = _REQUEST_LINE.match(b"%b %b" % (self._parser.get_method(), self._url) if has_url else head)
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

    def _upgrade(self, rest: bytes) -> bytes:
        """Deals with a head that asks for another protocol, and gives the bytes that are still to be parsed."""
        method, headers = self._parser.get_method(), self._headers
        if method == b"CONNECT":
            self._refuse("CONNECT asks for a proxy; the fake's URL belongs in the client's base URL", b"")
            return b""
        if method == b"GET" and _is_websocket_handshake(dict(headers)):
            with warnings.catch_warnings(action="ignore"):  # an old uvicorn uses what a new websockets deprecates
                upgraded = websocket.Upgraded(_uvicorn("auto"), self.transport, self._scope(), self.serve)
            upgraded.data_received(self._spelled_head(headers) + rest)
            return b""
        # The parser would skip the body of, say, Java's `Upgrade: h2c`, so it reads the head again without the offer.
        head = self._spelled_head([header for header in headers if header[0] != b"upgrade"])
        self._restart_parser()
        self._parser.feed_data(head)
        self._headers += [header for header in headers if header[0] == b"upgrade"]
        return rest

    def _spelled_head(self, headers: list[tuple[bytes, bytes]]) -> bytes:
        line = b"%b %b HTTP/%b" % (self._parser.get_method(), self._url, self._parser.get_http_version().encode())
        return b"\r\n".join([line, *(b"%b: %b" % header for header in headers), b"", b""])

    def _serve_next(self) -> None:
        if self._serving or not self._queue or self.transport.is_closing():
            return
        wire = self._serving = self._queue.popleft()
        if self._queued_bytes and not self._queue:
            self._queued_bytes = 0
            self.transport.resume_reading()
        serving = self._serve(wire)
        # Most requests arrive whole and are answered without a wait, so a task would only cost time.
        if wire.has_whole_body and not self.can_write:
            try:
                serving.send(None)
            except StopIteration:
                return
        wire.has_task = True
        self._task = self._loop.create_task(serving)

    async def _serve(self, wire: HttpWire) -> None:
        try:
            await self.serve(wire)
        except Exception:
            # Outside logging's tree: the process may be a user's, with log handlers of its own.
            logging.Logger("mockserver").exception("A bug in mockserver")
        finally:
            wire.close_unless_answered()
            self._serving = self._task = None
            if self._queue:
                self._loop.call_soon(self._serve_next)


def _percent_encoded(raw: bytes) -> bytes:
    return quote_from_bytes(raw, _ASCII).encode()


def _is_websocket_handshake(headers: dict[bytes, bytes]) -> bool:
    return (
        headers.get(b"upgrade", b"").lower() == b"websocket"
        and b"sec-websocket-key" in headers
        and headers.get(b"sec-websocket-version") == b"13"
    )
