"""One HTTP request on a socket: it collects the body, and writes the reply."""

from collections.abc import Awaitable
from http import HTTPStatus
from typing import Protocol

from mockserver.unpatched import asyncio, wall_time
from mockserver.wire.asgi import (
    TUNNEL,
    UNPARSED,
    App,
    Drop,
    HungUp,
    Message,
    NotHttp,
    Scope,
    Serve,
    Wire,
    header_lines,
)
from mockserver.wire.listener import drop_connection
from mockserver.wire.reply import CLOSING, TEXT_TYPE, Reply

_STATUS_LINES = {status: b"HTTP/1.1 %d \r\n" % status for status in range(100, 600)}
_STATUS_LINES |= {each.value: b"HTTP/1.1 %d %b\r\n" % (each, each.phrase.encode()) for each in HTTPStatus}


class Connection(Protocol):
    """What a wire asks of the protocol that reads its connection."""

    transport: asyncio.Transport
    serve: Serve
    can_write: asyncio.Future[None] | None

    def ignore_the_rest(self) -> None: ...


class HttpWire(Wire):
    def __init__(self, connection: Connection, scope: Scope, *, keep_alive: bool) -> None:
        self.scope = scope
        self.keep_alive = keep_alive
        self.has_whole_body = False
        self.has_task = False
        self._connection = connection
        self._pieces: list[bytes] = []
        self._size = 0
        self._limit: int | None = None  # the most that the body may have, once it has been asked for
        self._has_hung_up = False
        self._rejection: str | None = None  # the answer to a request that cannot be parsed
        self._changed: asyncio.Event | None = None
        self._is_chunked = False
        self._is_answered = False

    # The protocol calls the next five.

    def add_to_body(self, piece: bytes) -> None:
        self._size += len(piece)
        if self._is_answered or (self._limit is not None and self._size > self._limit):
            self._pieces.clear()
            self._wake()
        else:
            self._pieces.append(piece)

    def end_body(self) -> None:
        self.has_whole_body = True
        self._wake()

    def hang_up(self) -> None:
        self._has_hung_up = True
        self._wake()

    def reject(self, answer: str) -> None:
        """Makes a 400 the only answer, whatever becomes of the request."""
        self._rejection = answer
        self.has_whole_body = self._has_hung_up = True  # no more will come
        self._wake()

    def close_unless_answered(self) -> None:
        transport = self._connection.transport
        if self._rejection and not self._is_answered and not transport.is_closing():
            self.keep_alive = False
            answer = Reply(400, self._rejection.encode(), TEXT_TYPE)
            transport.write(self._head(answer, wall_time()) + answer.body)
        if self._rejection or not self._is_answered:
            transport.close()

    def is_on_loop(self) -> bool:
        return self.has_task

    async def read_body(self, declared_size: int, limit: int) -> bytes | None:
        if declared_size > limit and not self._rejection:
            return None
        if self._awaits_continue():
            self._write(b"HTTP/1.1 100 Continue\r\n\r\n")
        self._limit = limit
        while not self.has_whole_body and self._size <= limit:
            if self._has_hung_up:
                raise HungUp
            await self._until_changed()
        if self._rejection:
            raise NotHttp(self.scope[UNPARSED])
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces) if self._size <= limit else None

    async def until_hang_up(self) -> None:
        self._limit = self._limit or 0  # nobody will read the rest of the body
        while not self._has_hung_up:
            await self._until_changed()

    async def send_whole(self, reply: Reply, now: float) -> None:
        is_body_in_doubt = reply.status >= 400 and self._awaits_continue()
        self.keep_alive = self.keep_alive and not is_body_in_doubt
        await self._send(self._head(reply, now) + self._framed([reply.body]))
        if is_body_in_doubt:
            self._is_answered = True
            self._connection.ignore_the_rest()
        else:
            self._finish()

    async def begin(self, reply: Reply, now: float) -> None:
        await self._send(self._head(reply, now))

    async def send_piece(self, piece: bytes) -> None:
        await self._send(self._framed([piece]))

    async def end(self) -> None:
        await self._send(self._last_chunk())
        self._finish()

    async def send_frames(self, reply: Reply, frames: list[bytes], now: float) -> None:
        await self._send(self._head(reply, now) + self._framed(frames) + self._last_chunk())
        self._finish()

    def drop(self, how: Drop) -> None:
        if not self._rejection:
            drop_connection(self._connection.transport, how)

    async def open_tunnel(self, serve: Serve, now: float) -> None:
        self._connection.serve = serve
        await self.send_whole(Reply(101, headers=((b"connection", b"upgrade"), (b"upgrade", TUNNEL))), now)

    async def pass_to(self, app: App) -> None:
        """The application is given no body."""
        await asyncio.sleep(0)  # moves onto a task
        await app(self.scope, self._asgi_receive, self._asgi_send)

    async def _asgi_receive(self) -> Message:
        await self.until_hang_up()
        return {"type": "http.disconnect"}

    async def _asgi_send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            lines = b"".join(b"%b: %b\r\n" % (name, value) for name, value in message["headers"])
            await self._send(self._head_of(message["status"], lines))
        else:
            await self.send_piece(message.get("body", b""))
            if not message.get("more_body"):
                self._finish()

    def _wake(self) -> None:
        if self._changed:
            self._changed.set()

    def _until_changed(self) -> Awaitable[object]:
        self._changed = self._changed or asyncio.Event()
        self._changed.clear()
        return self._changed.wait()

    def _awaits_continue(self) -> bool:
        """Whether the client still waits for `100 Continue`. If refused, it may or may not send its body."""
        if self._limit is not None or self.has_whole_body:
            return False
        return any(name == b"expect" and value.lower() == b"100-continue" for name, value in self.scope["headers"])

    def _head(self, reply: Reply, now: float) -> bytes:
        self._is_chunked = reply.stream is not None and self.scope["http_version"] != "1.0"
        framing = b"transfer-encoding: chunked\r\n" if self._is_chunked else b""
        return self._head_of(reply.status, header_lines(reply, now) + framing, says_close=CLOSING in reply.headers)

    def _head_of(self, status: int, lines: bytes, *, says_close: bool = False) -> bytes:
        if says_close:
            self.keep_alive = False
        elif not self.keep_alive:
            lines += b"connection: close\r\n"
        return _STATUS_LINES[status] + lines + b"\r\n"

    def _framed(self, pieces: list[bytes]) -> bytes:
        if self.scope["method"] == "HEAD":
            return b""
        if self._is_chunked:
            pieces = [b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces if piece]
        return b"".join(pieces)

    def _last_chunk(self) -> bytes:
        return b"0\r\n\r\n" if self._is_chunked and self.scope["method"] != "HEAD" else b""

    async def _send(self, data: bytes) -> None:
        if can_write := self._connection.can_write:
            await asyncio.shield(can_write)
        self._write(data)

    def _write(self, data: bytes) -> None:
        transport = self._connection.transport
        if data and not self._rejection and not transport.is_closing():
            transport.write(data)

    def _finish(self) -> None:
        if not self._rejection:
            self._is_answered = True
            if not self.keep_alive:
                self._connection.transport.close()
