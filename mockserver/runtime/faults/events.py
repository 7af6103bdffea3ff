"""Faults that leave a stream whole: they add to its events, or send the same events in other bytes or chunks."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import orjson

from mockserver.openapi.contract import EVENT_STREAM, Operation
from mockserver.runtime.delivery import Delivery
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.fault import Failure, Layer, Strike, changed
from mockserver.runtime.faults.streams import Reframed, StreamFault
from mockserver.runtime.report import frames_of
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Reply, Stream

UNKNOWN = "added_in_a_later_version"  # the name of an unknown field, and the kind of an unknown event
AWKWARD_ANSWER = "Привет,世界🙂 zebradata: C:\\new\n\nend."  # exploring knows what each mistake makes of it

_SPLIT_PAUSE = 0.003  # long enough for a client to read one piece of a frame before the next comes
_MAX_SPLIT_FRAMES = 16  # the pauses would make a long answer take seconds
_FIRST_BYTES = [re.compile(each) for each in (rb"[\xc2-\xdf]", rb"[\xe0-\xef]", rb"[\xf0-\xf4]")]  # of 2, 3 and 4
_END_OF_DATA = re.compile(rb"^data:.*\n\r?\n", re.MULTILINE)
_DATA_LINE = re.compile(rb"(?<=^data: ).*", re.MULTILINE)
_EVENT_LINE = re.compile(rb"(?<=^event: ).*", re.MULTILINE)


def edit_event(frame: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """Edits the data of a server-sent event, or the whole of a WebSocket's message."""
    return _DATA_LINE.sub(lambda line: edit(line[0]), frame) if frame.endswith(b"\n") else edit(frame)


class StreamSplit(StreamFault, Failure):
    name = "stream_split"
    keeps_bytes = True

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        return reply  # other faults need whole frames, so it cuts them only as they are sent

    async def send(self, delivery: Delivery, reply: Reply) -> None:
        assert reply.stream is not None
        await delivery.send(changed(reply, stream=Reframed(reply.stream, self.chunks_for, _SPLIT_PAUSE)))

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        return _cut(frame, min(_inside_letters(frame)))


class SplitEverywhere(StreamFault):
    """Cuts inside a field's name, inside letters, and inside the blank line that ends an event."""

    layer = Layer.CUTTING

    def wrap(self, strike: Strike, stream: Stream) -> Stream:
        is_split = isinstance(stream, Reframed) and stream.pause
        return stream if is_split else Reframed(stream, self.chunks_for, _SPLIT_PAUSE)

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        if number >= _MAX_SPLIT_FRAMES:
            return [frame]
        event = _END_OF_DATA.search(frame)
        return _cut(frame, 2, *_inside_letters(frame), (event.end() if event else len(frame)) - 1)


def _inside_letters(frame: bytes) -> list[int]:
    """Gives a place inside the first letter of each length in bytes, or else the middle."""
    return [found.end() for first_byte in _FIRST_BYTES if (found := first_byte.search(frame))] or [len(frame) // 2]


def _cut(frame: bytes, *places: int) -> list[bytes]:
    return [frame[start:end] for start, end in pairwise(sorted({0, *places, len(frame)}))]


class MergedFrames(StreamFault):
    layer = Layer.JOINING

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


class FrameWithoutData(StreamFault):
    """Comes before each frame."""

    def __init__(self, line: bytes) -> None:
        self._frame = line + b"\n\n"

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        return ("data:", "data: ")

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        return [self._frame, frame]


class ExtraText(StreamFault):
    """Adds a field with this text to each event that is a JSON object, or only to the first few."""

    layer = Layer.FIELDS

    def __init__(self, name: str, text: str, *, frames: int | None = None) -> None:
        self._ending = b',"%b_%b":%b}' % (UNKNOWN.encode(), name.encode(), orjson.dumps(text))
        self._frames = frames

    def would_show(self, exchange: Exchange) -> bool:
        return any(isinstance(event, dict) for event in frames_of(exchange) or ())

    def wrap(self, strike: Strike, stream: Stream) -> Stream:
        edited = 0

        def with_field(data: bytes) -> bytes:
            nonlocal edited
            if edited == self._frames or not (data.startswith(b'{"') and data.endswith(b"}")):
                return data
            edited += 1
            return data[:-1] + self._ending

        return Reframed(stream, lambda frame, number: [edit_event(frame, with_field)])


class CrlfLines(StreamFault):
    layer = Layer.LINES

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        return ("data:", "data: ")

    def chunks_for(self, frame: bytes, number: int) -> Sequence[bytes]:
        return [frame.replace(b"\n", b"\r\n")]


class NoCharset(StreamFault):
    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        return changed(reply, headers=tuple({**dict(reply.headers), b"content-type": EVENT_STREAM.encode()}.items()))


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
