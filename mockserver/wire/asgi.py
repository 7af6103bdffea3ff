"""The seam between the pipeline and whatever carries a request. Plain ASGI is the default."""

from collections.abc import Awaitable, Callable, Coroutine, MutableMapping
from functools import lru_cache
from typing import Any, Literal

from mockserver.unpatched import time
from mockserver.wire.reply import Headers, Reply

# Starlette's own aliases would import most of Starlette at start-up.
Message = MutableMapping[str, Any]
Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

# Only `close` first sends what is buffered. On a connection that is already open, `refuse` is a reset.
Drop = Literal["close", "abort", "reset", "refuse"]

_WIRE = "mockserver.wire"  # the key of a scope under which an ASGI application finds the request's `Wire`
UNPARSED = "mockserver.unparsed"  # the key of a scope under which a server says why it could not read the request
TUNNEL = b"mockserver-tunnel"  # the `Upgrade` that gives the rest of a connection to one service of one sandbox
REFUSING = b"mockserver-refusing"  # a header of control replies: the sandbox's services that refuse connections


class HungUp(Exception):
    """The client went away."""


class NotHttp(HungUp):
    """The request could not be parsed, so the server has answered 400 and closed the connection."""


class ConnectionDropped(Exception):
    """Raised out of the application, which is the only way that plain ASGI has to break a connection."""


class Wire:
    """One request's connection."""

    __slots__ = ("_asked_for_body", "_receive", "_send", "scope")

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self._receive = receive
        self._send = send
        self._asked_for_body = False

    def is_on_loop(self) -> bool:
        """Whether the request has left its client's thread, as it does at an `await asyncio.sleep(0)`."""
        return True

    async def read_body(self, declared_size: int, limit: int) -> bytes | None:
        """Gives the body, or None as soon as it is known to pass the limit."""
        pieces = []
        size = 0
        while declared_size <= limit and size <= limit:
            self._asked_for_body = True
            message = await self._receive()
            if message["type"] != "http.request":
                raise self._why_no_body()
            pieces.append(message.get("body", b""))
            size += len(pieces[-1])
            if size <= limit and not message.get("more_body"):
                return b"".join(pieces)
        return None

    async def until_hang_up(self) -> None:
        while not (await self._receive())["type"].endswith(".disconnect"):
            pass

    async def send_whole(self, reply: Reply, now: float) -> None:
        """Sends a reply that has no stream. On a WebSocket that refuses the handshake."""
        kind = "websocket.http" if self.scope["type"] == "websocket" else "http"
        await self._send(_head(reply, now, kind))
        await self._send({"type": f"{kind}.response.body", "body": reply.body})

    async def send_frames(self, reply: Reply, frames: list[bytes], now: float) -> None:
        """Sends a stream whose frames are all ready."""
        await self.begin(reply, now)
        for frame in frames:
            await self.send_piece(frame)
        await self.end()

    async def begin(self, reply: Reply, now: float) -> None:
        """Sends the head of a reply whose body comes in pieces, or accepts the WebSocket."""
        if self.scope["type"] == "websocket":
            await self._send({"type": "websocket.accept"})
        else:
            await self._send(_head(reply, now, "http"))

    async def send_piece(self, piece: bytes) -> None:
        if self.scope["type"] == "websocket":
            await self._send({"type": "websocket.send", "text": piece.decode()})
        else:
            await self._send({"type": "http.response.body", "body": piece, "more_body": True})

    async def end(self) -> None:
        await self._send({"type": "websocket.close" if self.scope["type"] == "websocket" else "http.response.body"})

    def drop(self, how: Drop) -> None:
        raise ConnectionDropped(how)

    async def open_tunnel(self, serve: "Serve", now: float) -> None:
        """Gives the connection's later requests to `serve`, which plain ASGI cannot do."""
        await self.send_whole(Reply(501), now)

    async def pass_to(self, app: App) -> None:
        """Has an ASGI application answer the request."""
        await app({**self.scope, _WIRE: self}, self._receive, self._send)  # a copy, or the wire would be in a cycle

    def _why_no_body(self) -> HungUp:
        return HungUp()


Serve = Callable[[Wire], Coroutine[None, None, None]]


def wire_of(scope: Scope, receive: Receive, send: Send) -> Wire:
    return scope.get(_WIRE) or Wire(scope, receive, send)


def as_app(serve: Serve) -> App:
    """An ASGI application that gives each request to `serve`."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await _live(receive, send)
        else:
            await serve(wire_of(scope, receive, send))

    return app


async def _live(receive: Receive, send: Send) -> None:
    for _ in ("startup", "shutdown"):
        await send({"type": f"{(await receive())['type']}.complete"})


def header_lines(reply: Reply, now: float) -> bytes:
    lines = _dated(reply.headers, int(now))
    return b"%bcontent-length: %d\r\n" % (lines, len(reply.body)) if _has_length(reply) else lines


def header_pairs(reply: Reply, now: float) -> list[tuple[bytes, bytes]]:
    length = [(b"content-length", b"%d" % len(reply.body))] if _has_length(reply) else []
    return [*reply.headers, (b"date", http_date(int(now)).encode()), *length]


def _has_length(reply: Reply) -> bool:
    return reply.stream is None and reply.status not in (101, 204, 304)


def _head(reply: Reply, now: float, kind: str) -> Message:
    return {"type": f"{kind}.response.start", "status": reply.status, "headers": header_pairs(reply, now)}


@lru_cache(maxsize=16)
def http_date(second: int) -> str:
    """Spells a time for HTTP, without the `datetime` of `email.utils`, which a test may have patched."""
    weekday, month, day, clock, year = time.asctime(time.gmtime(second)).split()
    return f"{weekday}, {day:0>2} {month} {year} {clock} GMT"


@lru_cache(maxsize=256)
def _dated(headers: Headers, second: int) -> bytes:
    date = http_date(second).encode()
    return b"".join(b"%b: %b\r\n" % header for header in (*headers, (b"date", date)))
