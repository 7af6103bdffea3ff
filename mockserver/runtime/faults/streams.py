"""What the faults of server-sent events and of WebSockets share, and the failures among them."""

from collections import deque
from collections.abc import Callable, Sequence

from mockserver.openapi.contract import Operation
from mockserver.runtime.delivery import BreakConnection
from mockserver.runtime.faults.fault import Failure, Fault, Layer, Strike, changed
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Reply, Stream


class StreamFault(Fault):
    """Sends any number of chunks in place of each frame."""

    when = "after"
    layer = Layer.EVENTS

    def suits(self, operation: Operation | None) -> bool:
        return operation is not None and operation.streams

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return is_stream

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        assert reply.stream is not None
        return changed(reply, stream=self.wrap(strike, reply.stream))

    def wrap(self, strike: Strike, stream: Stream) -> Stream:
        return Reframed(stream, self.chunks_for)

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        """`number` counts a stream's frames from 0."""
        return [frame]


class Reframed(Stream):
    def __init__(self, inner: Stream, chunks_for: Callable[[bytes, int], Sequence[bytes]], pause: float = 0) -> None:
        self._inner = inner
        self._chunks_for = chunks_for
        self.pause = pause  # before each chunk of a frame that has several
        self._taken = 0
        self._waiting: deque[bytes] = deque()
        self._is_split = False

    async def next_frame(self) -> bytes | None:
        if not self._waiting and (frame := await self._inner.next_frame()) is not None:
            self._waiting += self._chunks_for(frame, self._taken)
            self._taken += 1
            self._is_split = len(self._waiting) > 1
        if self._waiting and self._is_split and self.pause:
            await asyncio.sleep(self.pause)
        return self._waiting.popleft() if self._waiting else None


class StreamFailure(StreamFault, Failure):
    may_miss = True

    def __init__(self, after_frames: int = 0) -> None:
        self.after_frames = after_frames

    def wrap(self, strike: Strike, stream: Stream) -> Stream:
        return _Interrupted(stream, self, strike)

    async def interrupt(self, strike: Strike, stream: Stream) -> list[bytes] | None:
        """Gives the stream's last frames, or None if it goes on."""
        raise NotImplementedError


class _Interrupted(Stream):
    def __init__(self, inner: Stream, failure: StreamFailure, strike: Strike) -> None:
        self._inner = inner
        self._failure = failure
        self._strike = strike
        self._sent = 0
        self._last_frames: list[bytes] | None = None

    async def next_frame(self) -> bytes | None:
        if self._sent == self._failure.after_frames and not self._inner.ended:
            self._strike.count_effect()
            self._last_frames = await self._failure.interrupt(self._strike, self._inner)
        self._sent += 1
        if self._last_frames is None:
            return await self._inner.next_frame()
        return self._last_frames.pop(0) if self._last_frames else None


class StreamStall(StreamFailure):
    name = "stream_stall"

    async def interrupt(self, strike: Strike, stream: Stream) -> None:
        waits = [asyncio.create_task(event.wait()) for event in (strike.released, stream.interrupted)]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()


class StreamCut(StreamFailure):
    name = "stream_cut"

    async def interrupt(self, strike: Strike, stream: Stream) -> None:
        raise BreakConnection("close")


class WebSocketDrop(StreamCut):
    name = "websocket_drop"

    def suits(self, operation: Operation | None) -> bool:
        return operation is not None and operation.status == 101


class StreamError(StreamFailure):
    name = "stream_error"

    async def interrupt(self, strike: Strike, stream: Stream) -> list[bytes]:
        strike.exchange.damage = "error_frame"
        frame = stream.fail()
        return [frame] if frame else []


class StreamEnd(StreamFailure):
    """Ends the stream in good order, as a gateway may."""

    async def interrupt(self, strike: Strike, stream: Stream) -> list[bytes]:
        strike.exchange.damage = "cut"
        return []
