"""Puts a reply on the wire when that takes more than one write: streams, WebSockets and broken replies."""

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults import ArmedFault
from mockserver.runtime.journal import Journal
from mockserver.unpatched import asyncio
from mockserver.wire.asgi import Wire
from mockserver.wire.reply import Reply, Stream

SPLIT_PAUSE = 0.005  # long enough for the two halves of a frame to reach a client in separate reads
FRAMES_PER_TURN = 64
CLOSING = (b"connection", b"close")


class Delivery:
    def __init__(self, exchange: Exchange, journal: Journal, wire: Wire) -> None:
        self.exchange = exchange
        self._journal = journal
        self._wire = wire

    async def send(self, reply: Reply, fault: ArmedFault | None) -> None:
        exchange, wire, error = self.exchange, self._wire, fault and fault.error
        if error == "malformed_body" and not reply.stream:
            reply, exchange.damage = Reply(reply.status, reply.body[:-1], reply.headers), "malformed"
        exchange.record(reply)
        if reply.stream:
            await wire.begin(reply, exchange.at)
            self._journal.announce(exchange)
            await self._stream(reply.stream, fault)
        elif error == "truncated_body":
            half = reply.body[: len(reply.body) // 2]
            exchange.record(Reply(reply.status, half, reply.headers))
            exchange.promised_bytes, exchange.damage = len(reply.body), "truncated"
            await wire.begin(reply, exchange.at)
            await wire.send_piece(half)
            wire.drop("close")
        elif CLOSING in reply.headers:  # a reply in one write is sent without a look at its headers
            await wire.begin(reply, exchange.at)
            await wire.send_piece(reply.body)
            await wire.end()
        else:
            await wire.send_whole(reply, exchange.at)

    async def _stream(self, stream: Stream, fault: ArmedFault | None) -> None:
        sent = 0
        while True:
            if fault and sent == fault.after_frames and not stream.ended:
                fault.struck += 1
                if fault.error in ("stream_cut", "websocket_drop"):
                    self.exchange.damage = "cut"
                    self._wire.drop("close")
                    return
                if fault.error == "stream_error":
                    self.exchange.damage = "error_frame"
                    await self._frame(stream.fail())
                    break
                if fault.error == "stream_stall":
                    await _first_of(fault.released, stream.interrupted)
            frame = await stream.next_frame()
            if frame is None:
                break
            if fault and fault.error == "stream_split":
                # Just after the first byte of a multi-byte letter, or else in the middle.
                cut = next((index + 1 for index, byte in enumerate(frame) if byte >= 0xC0), len(frame) // 2)
                await self._frame(frame[:cut])
                await asyncio.sleep(SPLIT_PAUSE)
                frame = frame[cut:]
            await self._frame(frame)
            sent += 1
            if sent % FRAMES_PER_TURN == 0:
                await asyncio.sleep(0)  # a send never yields while the client keeps up
        await self._wire.end()

    async def _frame(self, frame: bytes) -> None:
        self.exchange.record_frame(frame)
        await self._wire.send_piece(frame)
        if self._journal.watchers:
            self._journal.announce(self.exchange)


async def _first_of(*events: asyncio.Event) -> None:
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
