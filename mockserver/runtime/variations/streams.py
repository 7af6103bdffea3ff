"""Variations of server-sent events and of a WebSocket's messages."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import orjson

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import frames_of
from mockserver.runtime.variations.variation import Variation, changed
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Reply, Stream

UNKNOWN = "added_in_a_later_version"  # the name of an unknown field, and the kind of an unknown event

_DATA_LINE = re.compile(rb"(?<=^data: ).*", re.MULTILINE)
_EVENT_LINE = re.compile(rb"(?<=^event: ).*", re.MULTILINE)


def edit_event(frame: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """Edits the data of a server-sent event, or the whole of a WebSocket's message."""
    return _DATA_LINE.sub(lambda line: edit(line[0]), frame) if frame.endswith(b"\n") else edit(frame)


class Reframed(Stream):
    """Sends any number of chunks for each frame of another stream. None at all ends it."""

    def __init__(self, inner: Stream, chunks_for: Callable[[bytes], Sequence[bytes]]) -> None:
        self.interrupted = inner.interrupted
        self._inner = inner
        self._chunks_for = chunks_for
        self._waiting: deque[bytes] = deque()

    async def next_frame(self) -> bytes | None:
        if not self._waiting and (frame := await self._take()) is not None:
            self._waiting += self._chunks_for(frame)
        self.ended = self._inner.ended and len(self._waiting) <= 1
        return self._waiting.popleft() if self._waiting else None

    async def _take(self) -> bytes | None:
        return await self._inner.next_frame()

    def fail(self) -> bytes:
        return b"".join(self._waiting) + self._inner.fail()


class _Merged(Reframed):
    """Joins the frames that are ready. It never holds one back for a later one, which would slow a slow answer more."""

    def __init__(self, inner: Stream) -> None:
        super().__init__(inner, lambda frame: [frame])
        self._next: asyncio.Future[bytes | None] | None = None

    async def _take(self) -> bytes | None:
        frames = []
        frame = await (self._next or self._inner.next_frame())
        while frame is not None:
            frames.append(frame)
            self._next = asyncio.ensure_future(self._inner.next_frame())
            await asyncio.sleep(0)
            frame = self._next.result() if self._next.done() else None
        return b"".join(frames) or None


class StreamVariation(Variation):
    moment = "reply"
    family = "stream"

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return is_stream and status != 101

    def reshape(self, operation: Operation, exchange: Exchange, reply: Reply) -> Reply:
        assert reply.stream is not None
        return changed(reply, stream=self.vary(reply.stream))

    def vary(self, stream: Stream) -> Stream:
        return stream


class SplitFrames(StreamVariation):
    name = "split_frames"
    deed = "split each frame of the stream across chunks"
    family = "chunks"
    harmless = True

    def vary(self, stream: Stream) -> Stream:
        return Reframed(stream, _pieces)


def _pieces(frame: bytes) -> list[bytes]:
    """Cuts inside the field's name, inside a letter of several bytes if there is one, and between the line ends."""
    middle = next((index + 1 for index, byte in enumerate(frame) if byte >= 0xC0), len(frame) // 2)
    return [piece for piece in (frame[:2], frame[2:middle], frame[max(middle, 2) : -1], frame[-1:]) if piece]


class MergedFrames(StreamVariation):
    name = "merged_frames"
    deed = "sent several frames of the stream in one chunk"
    family = "chunks"
    harmless = True

    def vary(self, stream: Stream) -> Stream:
        return _Merged(stream)


class CommentLines(StreamVariation):
    name = "comment_lines"
    deed = 'put the comment line ": keep-alive" between the frames of the stream'
    harmless = True

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        return ("data:", "data: ")

    def vary(self, stream: Stream) -> Stream:
        return Reframed(stream, lambda frame: [b": keep-alive\n\n", frame])


class UnknownEvents(StreamVariation):
    name = "unknown_events"
    deed = "sent events of an unknown kind between the usual ones"
    harmless = True

    def __init__(self, kind_fields: Sequence[str], envelope_of: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """An event's kind is in one of `kind_fields`. `envelope_of` gives what events of every kind have."""
        self._kind_fields = kind_fields
        self._envelope_of = envelope_of

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return is_stream

    def would_show(self, exchange: Exchange) -> bool:
        return any(map(self._kind_field, frames_of(exchange) or ()))

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        return self._kind_fields

    def vary(self, stream: Stream) -> Stream:
        is_first = True

        def after_an_unknown_one(frame: bytes) -> list[bytes]:
            nonlocal is_first
            unknown = frame if is_first else edit_event(_EVENT_LINE.sub(UNKNOWN.encode(), frame), self._unknown)
            is_first = False
            return [frame] if unknown == frame else [unknown, frame]

        return Reframed(stream, after_an_unknown_one)

    def _unknown(self, data: bytes) -> bytes:
        event = orjson.loads(data) if data.startswith(b"{") else None
        if event is None or (field := self._kind_field(event)) is None:
            return data
        return orjson.dumps(self._envelope_of(event) | {field: UNKNOWN})

    def _kind_field(self, event: Any) -> str | None:
        return next((name for name in self._kind_fields if isinstance(event, dict) and name in event), None)


class CutStream(StreamVariation):
    name = "cut_stream"
    deed = "broke the connection after the stream's first frame"
    error = "stream_cut"


class StreamEndsEarly(StreamVariation):
    name = "stream_ends_early"
    deed = "was behind a gateway that ended the stream in good order after its first frame"

    def reshape(self, operation: Operation, exchange: Exchange, reply: Reply) -> Reply:
        def first_only(frame: bytes) -> list[bytes]:
            if not exchange.frames:
                return [frame]
            exchange.damage = "cut"
            return []

        assert reply.stream is not None
        return changed(reply, stream=Reframed(reply.stream, first_only))


class ErrorFrame(StreamVariation):
    name = "error_frame"
    deed = "ended the stream with an error frame after its first frame"
    error = "stream_error"


class DroppedWebSocket(StreamVariation):
    name = "dropped_websocket"
    deed = "dropped the WebSocket after its first message"
    error = "websocket_drop"

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return status == 101


EVENT_STREAM_VARIATIONS = (SplitFrames(), MergedFrames(), CommentLines(), CutStream(), StreamEndsEarly(), ErrorFrame())
