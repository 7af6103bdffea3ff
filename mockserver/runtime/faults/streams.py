"""Faults of server-sent events and of a WebSocket's messages."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import orjson

from mockserver.openapi.contract import Operation
from mockserver.runtime.delivery import BreakConnection
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.fault import Failure, Fault, Layer, Strike, changed
from mockserver.runtime.report import frames_of
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Reply, Stream

UNKNOWN = "added_in_a_later_version"  # the name of an unknown field, and the kind of an unknown event

_SPLIT_PAUSE = 0.003  # long enough for a client to read one piece of a frame before the next comes
_FRAMES_SPLIT_IN_FOUR = 16  # the pauses would make a long answer take seconds
_DATA_LINE = re.compile(rb"(?<=^data: ).*", re.MULTILINE)
_EVENT_LINE = re.compile(rb"(?<=^event: ).*", re.MULTILINE)


def edit_event(frame: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """Edits the data of a server-sent event, or the whole of a WebSocket's message."""
    return _DATA_LINE.sub(lambda line: edit(line[0]), frame) if frame.endswith(b"\n") else edit(frame)


class StreamFault(Fault):
    """Sends any number of chunks in place of each frame."""

    when = "after"
    layer = Layer.EVENTS
    pause: float = 0  # before each chunk of a frame that has several

    def suits(self, operation: Operation | None) -> bool:
        return operation is not None and operation.streams

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return is_stream

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        assert reply.stream is not None
        return changed(reply, stream=self.wrap(strike, reply.stream))

    def wrap(self, strike: Strike, stream: Stream) -> Stream:
        return Reframed(stream, self.chunks_for, self.pause)

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        """`number` counts a stream's frames from 0."""
        return [frame]


class Reframed(Stream):
    def __init__(self, inner: Stream, chunks_for: Callable[[bytes, int], Sequence[bytes]], pause: float = 0) -> None:
        self._inner = inner
        self._chunks_for = chunks_for
        self._pause = pause
        self._taken = 0
        self._waiting: deque[bytes] = deque()
        self._is_split = False

    async def next_frame(self) -> bytes | None:
        if not self._waiting and (frame := await self._inner.next_frame()) is not None:
            self._waiting += self._chunks_for(frame, self._taken)
            self._taken += 1
            self._is_split = len(self._waiting) > 1
        if self._waiting and self._is_split and self._pause:
            await asyncio.sleep(self._pause)
        return self._waiting.popleft() if self._waiting else None


class StreamSplit(StreamFault):
    name = "stream_split"
    layer = Layer.CHUNKS
    keeps_bytes = True
    pause = _SPLIT_PAUSE

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        middle = _inside_a_letter(frame)
        return [frame[:middle], frame[middle:]]


class SplitInFour(StreamSplit):
    """Cuts inside the field's name, inside a letter, and between the line ends."""

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        if number >= _FRAMES_SPLIT_IN_FOUR:
            return [frame]
        middle = max(_inside_a_letter(frame), 2)
        return [piece for piece in (frame[:2], frame[2:middle], frame[middle:-1], frame[-1:]) if piece]


def _inside_a_letter(frame: bytes) -> int:
    """Gives the place after the first byte of a letter of several bytes, or else the middle."""
    return next((index + 1 for index, byte in enumerate(frame) if byte >= 0xC0), len(frame) // 2)


class MergedFrames(StreamFault):
    layer = Layer.CHUNKS

    def wrap(self, strike: Strike, stream: Stream) -> Stream:
        return _Merged(stream)


class _Merged(Stream):
    """Joins the frames that are ready. It never holds one back for a later one, which would slow a slow answer more."""

    def __init__(self, inner: Stream) -> None:
        self._inner = inner
        self._next: asyncio.Future[bytes | None] | None = None

    async def next_frame(self) -> bytes | None:
        frames = []
        frame = await (self._next or self._inner.next_frame())
        while frame is not None:
            frames.append(frame)
            self._next = asyncio.ensure_future(self._inner.next_frame())
            await asyncio.sleep(0)
            frame = self._next.result() if self._next.done() and not self._next.exception() else None
        return b"".join(frames) or None


class CommentLines(StreamFault):
    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        return ("data:", "data: ")

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        return [b": keep-alive\n\n", frame]


class UnknownEvents(StreamFault):
    def __init__(self, kind_fields: Sequence[str], envelope_of: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """An event's kind is in one of `kind_fields`. `envelope_of` gives what events of every kind have."""
        self._kind_fields = kind_fields
        self._envelope_of = envelope_of

    def suits(self, operation: Operation | None) -> bool:
        return True  # a WebSocket too

    def would_show(self, exchange: Exchange) -> bool:
        return any(map(self._kind_field, frames_of(exchange) or ()))

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        return self._kind_fields

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        unknown = edit_event(_EVENT_LINE.sub(UNKNOWN.encode(), frame), self._unknown)
        return [frame] if number == 0 or unknown == frame else [unknown, frame]

    def _unknown(self, data: bytes) -> bytes:
        event = orjson.loads(data) if data.startswith(b"{") else None
        if event is None or (field := self._kind_field(event)) is None:
            return data
        return orjson.dumps(self._envelope_of(event) | {field: UNKNOWN})

    def _kind_field(self, event: Any) -> str | None:
        return next((name for name in self._kind_fields if isinstance(event, dict) and name in event), None)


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
