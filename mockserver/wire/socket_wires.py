"""Writes replies to a socket, and breaks it. Only this module and `protocol` lean on uvicorn's internals."""

from typing import Any, Protocol, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, RequestResponseCycle

from mockserver.wire.asgi import TUNNEL, UNPARSED, Drop, HungUp, NotHttp, Scope, Serve, Wire, header_lines
from mockserver.wire.listener import reset_connection
from mockserver.wire.reply import Reply


class _Carrier(Protocol):
    """What a wire asks of the protocol that reads its connection."""

    def hand_over(self, serve: Serve) -> None: ...

    def ignore_the_rest(self) -> None: ...


class SocketWire(Wire):
    """Can break the socket, which ASGI cannot. `owner` is uvicorn's object for the request or the WebSocket."""

    __slots__ = ("_owner",)

    def __init__(self, owner: Any) -> None:
        super().__init__(owner.scope, owner.receive, owner.send)
        self._owner = owner

    def drop(self, how: Drop) -> None:
        owner = self._owner
        owner.disconnected = owner.handshake_complete = True  # so that it does not answer in our place
        if how == "close":
            owner.transport.close()
        elif how == "abort":
            owner.transport.abort()
        else:
            reset_connection(owner.transport)


class HttpWire(SocketWire):
    """Writes replies itself. ASGI's `send` takes two writes for a small one, and chunks a stream even in HTTP/1.0."""

    __slots__ = ("_is_chunked",)
    _owner: RequestResponseCycle

    async def send_whole(self, reply: Reply, now: float) -> None:
        cycle = self._owner
        if cycle.flow.write_paused and not cycle.disconnected:
            await cycle.flow.drain()
        is_body_in_doubt = reply.status >= 400 and self._awaits_continue()
        cycle.keep_alive = cycle.keep_alive and not is_body_in_doubt
        cycle.response_started = cycle.response_complete = True
        if not cycle.transport.is_closing():
            body = b"" if self.scope["method"] == "HEAD" else reply.body
            cycle.transport.write(self._head(reply, now, b"") + body)
            if is_body_in_doubt:
                cast(_Carrier, cycle.transport.get_protocol()).ignore_the_rest()
            elif not cycle.keep_alive:
                cycle.transport.close()
            cycle.on_response()

    async def begin(self, reply: Reply, now: float) -> None:
        await self._write(self._opening(reply, now))

    async def send_piece(self, piece: bytes) -> None:
        await self._write(self._framed([piece]))

    async def end(self) -> None:
        await self._finish(b"")

    async def send_frames(self, reply: Reply, frames: list[bytes], now: float) -> None:
        await self._finish(self._opening(reply, now) + self._framed(frames))

    async def open_tunnel(self, serve: Serve, now: float) -> None:
        cast(_Carrier, self._owner.transport.get_protocol()).hand_over(serve)
        await self.send_whole(Reply(101, headers=((b"connection", b"upgrade"), (b"upgrade", TUNNEL))), now)

    def _awaits_continue(self) -> bool:
        """Whether the client still waits for `100 Continue`. If refused, it may or may not send its body."""
        return not self._asked_for_body and any(name == b"expect" for name, _ in self.scope["headers"])

    def _why_no_body(self) -> HungUp:
        flaw = self.scope.get(UNPARSED)
        return HungUp() if flaw is None else NotHttp(flaw)

    def _head(self, reply: Reply, now: float, framing: bytes) -> bytes:
        end = b"\r\n" if self._owner.keep_alive else b"connection: close\r\n\r\n"
        return b"".join((STATUS_LINE[reply.status], header_lines(reply, now), framing, end))

    def _opening(self, reply: Reply, now: float) -> bytes:
        self._owner.response_started = True
        self._is_chunked = reply.stream is not None and self.scope["http_version"] != "1.0"
        return self._head(reply, now, b"transfer-encoding: chunked\r\n" if self._is_chunked else b"")

    def _framed(self, pieces: list[bytes]) -> bytes:
        if self.scope["method"] == "HEAD":
            return b""
        if self._is_chunked:
            pieces = [b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces if piece]
        return b"".join(pieces)

    async def _finish(self, data: bytes) -> None:
        cycle = self._owner
        if self._is_chunked and self.scope["method"] != "HEAD":
            data += b"0\r\n\r\n"
        await self._write(data)
        cycle.response_complete = True
        if not cycle.keep_alive:
            cycle.transport.close()
        cycle.on_response()

    async def _write(self, data: bytes) -> None:
        cycle = self._owner
        if cycle.flow.write_paused and not cycle.disconnected:
            await cycle.flow.drain()
        if data and not cycle.transport.is_closing():
            cycle.transport.write(data)


class UnparsedWire(Wire):
    """Carries to the journal a request whose head could not be read. The protocol has already answered it."""

    __slots__ = ()

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    async def read_body(self, declared_size: int, limit: int) -> bytes | None:
        raise NotHttp(self.scope[UNPARSED])

    async def send_whole(self, reply: Reply, now: float) -> None:
        return

    def drop(self, how: Drop) -> None:
        return
