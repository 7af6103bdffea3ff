"""Puts a reply on the wire when that takes more than one write: streams, WebSockets and broken replies."""

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import Journal
from mockserver.unpatched import asyncio
from mockserver.wire.asgi import Drop, Wire
from mockserver.wire.reply import Reply, Stream

_FRAMES_PER_TIME_SLICE = 64


class BreakConnection(Exception):
    """Raised by a fault to drop the request's connection."""

    def __init__(self, how: Drop) -> None:
        self.how = how


class Delivery:
    def __init__(self, exchange: Exchange, journal: Journal, wire: Wire) -> None:
        self.exchange = exchange
        self._journal = journal
        self._wire = wire

    async def send(self, reply: Reply) -> None:
        exchange, wire = self.exchange, self._wire
        exchange.record(reply)
        if reply.stream:
            await wire.begin(reply, exchange.at)
            self._journal.announce(exchange)
            await self._send_frames(reply.stream)
            await wire.end()
        else:
            await wire.send_whole(reply, exchange.at)

    async def send_start(self, reply: Reply, size: int) -> None:
        """Promises the whole body, sends `size` bytes of it, and closes the connection."""
        exchange, start = self.exchange, reply.body[:size]
        exchange.record(Reply(reply.status, start, reply.headers, error=reply.error, reason=reply.reason))
        exchange.promised_bytes, exchange.damage = len(reply.body), "truncated"
        await self._wire.begin(reply, exchange.at)
        await self._wire.send_piece(start)
        self._wire.drop("close")

    async def _send_frames(self, stream: Stream) -> None:
        sent = 0
        while (frame := await stream.next_frame()) is not None:
            self.exchange.record_frame(frame)
            await self._wire.send_piece(frame)
            if self._journal.watchers:
                self._journal.announce(self.exchange)
            sent += 1
            if sent % _FRAMES_PER_TIME_SLICE == 0:
                await asyncio.sleep(0)  # a send never yields while the client keeps up
