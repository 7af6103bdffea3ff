"""A wire with no socket: a request is handed in whole, and what a client would receive is put in a mailbox."""

from typing import NamedTuple

from mockserver.unpatched import asyncio
from mockserver.wire.asgi import Drop, Scope, Wire, header_pairs
from mockserver.wire.loop_thread import LoopThread, Outcome
from mockserver.wire.mailbox import Mailbox
from mockserver.wire.reply import Reply


class ReplyHead(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes | None  # None if it follows in pieces


class Broken(NamedTuple):
    how: Drop


Arrival = ReplyHead | bytes | Broken | BaseException | None  # None ends a body that came in pieces


class DirectWire(Wire):
    __slots__ = ("_body", "_hung_up", "_thread", "arrivals")

    def __init__(self, scope: Scope, body: bytes, thread: LoopThread) -> None:
        self.scope = scope
        self.arrivals: Mailbox[Arrival] = Mailbox()
        self._body = body
        self._thread = thread
        self._hung_up = asyncio.Event()

    def hang_up(self) -> None:
        """Gives the request up. The client calls it, on its own thread."""
        self._thread.soon(self._hung_up.set)

    def report(self, outcome: Outcome) -> None:
        """Passes a failure in serving on to the client, which would otherwise be left waiting."""
        if (error := outcome[1]) is not None:
            self.arrivals.put(error)

    def is_on_loop(self) -> bool:
        return self._thread.is_current()

    async def read_body(self, declared_size: int, limit: int) -> bytes | None:
        return self._body if len(self._body) <= limit else None

    async def until_hang_up(self) -> None:
        await self._hung_up.wait()

    async def send_whole(self, reply: Reply, now: float) -> None:
        body = b"" if self.scope["method"] == "HEAD" else reply.body
        self.arrivals.put(ReplyHead(reply.status, header_pairs(reply, now), body))

    async def begin(self, reply: Reply, now: float) -> None:
        framing = [(b"transfer-encoding", b"chunked")] if reply.stream else []
        self.arrivals.put(ReplyHead(reply.status, header_pairs(reply, now) + framing, None))

    async def send_piece(self, piece: bytes) -> None:
        if piece:
            self.arrivals.put(piece)

    async def end(self) -> None:
        self.arrivals.put(None)

    def drop(self, how: Drop) -> None:
        self.arrivals.put(Broken(how))
