"""The seam between the pipeline and whatever carries a request, which is described by an ASGI scope."""

from abc import ABC, abstractmethod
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

UNPARSED = "mockserver.unparsed"  # the key of a scope under which a server says why it could not read the request
TUNNEL = b"mockserver-tunnel"  # the `Upgrade` that gives the rest of a connection to one service of one sandbox
REFUSING = b"mockserver-refusing"  # a header of control replies: the sandbox's services that refuse connections


class HungUp(Exception):
    """The client went away."""


class NotHttp(HungUp):
    """The request could not be parsed, so the server answers 400 and closes the connection."""


class Wire(ABC):
    """One request's connection."""

    scope: Scope

    def is_on_loop(self) -> bool:
        """Whether the request has a task on the event loop, which it gets at an `await asyncio.sleep(0)`."""
        return True

    @abstractmethod
    async def read_body(self, declared_size: int, limit: int) -> bytes | None:
        """Gives the body, or None as soon as it is known to pass the limit."""

    @abstractmethod
    async def until_hang_up(self) -> None: ...

    @abstractmethod
    async def send_whole(self, reply: Reply, now: float) -> None:
        """Sends a reply that has no stream."""

    async def send_frames(self, reply: Reply, frames: list[bytes], now: float) -> None:
        """Sends a stream whose frames are all ready."""
        await self.begin(reply, now)
        for frame in frames:
            await self.send_piece(frame)
        await self.end()

    @abstractmethod
    async def begin(self, reply: Reply, now: float) -> None:
        """Sends the head of a reply whose body comes in pieces, or accepts the WebSocket."""

    @abstractmethod
    async def send_piece(self, piece: bytes) -> None: ...

    @abstractmethod
    async def end(self) -> None: ...

    @abstractmethod
    def drop(self, how: Drop) -> None: ...

    async def open_tunnel(self, serve: "Serve", now: float) -> None:
        """Gives the connection's later requests to `serve`. Only HTTP on a socket can."""
        await self.send_whole(Reply(501), now)

    async def pass_to(self, app: App) -> None:
        """Has an ASGI application answer the request. Only HTTP on a socket can."""
        raise NotImplementedError


Serve = Callable[[Wire], Coroutine[None, None, None]]


def header_lines(reply: Reply, now: float) -> bytes:
    lines = _dated(reply.headers, int(now))
    return b"%bcontent-length: %d\r\n" % (lines, len(reply.body)) if _has_length(reply) else lines


def header_pairs(reply: Reply, now: float) -> list[tuple[bytes, bytes]]:
    length = [(b"content-length", b"%d" % len(reply.body))] if _has_length(reply) else []
    return [*reply.headers, (b"date", http_date(int(now)).encode()), *length]


def _has_length(reply: Reply) -> bool:
    return reply.stream is None and reply.status not in (101, 204, 304)


@lru_cache(maxsize=16)
def http_date(second: int) -> str:
    """Spells a time for HTTP, without the `datetime` of `email.utils`, which a test may have patched."""
    weekday, month, day, clock, year = time.asctime(time.gmtime(second)).split()
    return f"{weekday}, {day:0>2} {month} {year} {clock} GMT"


@lru_cache(maxsize=256)
def _dated(headers: Headers, second: int) -> bytes:
    date = http_date(second).encode()
    return b"".join(b"%b: %b\r\n" % header for header in (*headers, (b"date", date)))
