"""A chat reply on the wire: whole, or as server-sent events."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import orjson

from mockserver.services.evoai.chat import ChatRun
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import Message, count_words
from mockserver.unpatched import asyncio
from mockserver.wire.reply import JSON_TYPE, Reply, Stream

_EVENT_STREAM = ((b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache"))
_LONGEST_TAKEN_WHOLE = 4000  # characters of an answer; a longer one waits for its client to read


class ChatShape(NamedTuple):
    """How one version of the API shows a reply and its frames."""

    whole: Callable[[Message], View]
    piece: Callable[[Message], View]  # all of its frame but the text
    end: Callable[[Message], View]
    error: Callable[[Message, ApiError], View]


class ChatReply(NamedTuple):
    run: ChatRun
    streamed: bool
    shape: ChatShape

    def to_reply(self, status: int) -> Reply:
        run = self.run
        if self.streamed:
            return Reply(status, headers=_EVENT_STREAM, stream=_ChatStream(run, self.shape), on_close=run.close)
        run.finish()
        body = orjson.dumps(self.shape.whole(run.message))
        return Reply(status, body, JSON_TYPE, delay=run.seconds, on_close=run.close)


class _ChatStream(Stream):
    def __init__(self, run: ChatRun, shape: ChatShape) -> None:
        super().__init__()
        self._run = run
        self._shape = shape
        self._piece_frame = b'data: %b,"answer":%%b}\n\n' % orjson.dumps(shape.piece(run.message))[:-1]
        self._pause = run.seconds and run.seconds / (count_words(run.message.answer) + 1)
        run.on_stop = self.interrupted.set

    async def next_frame(self) -> bytes | None:
        if self.ended:
            return None
        if self._pause:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.interrupted.wait(), self._pause)
        if piece := self._run.next_piece():
            return self._piece_frame % orjson.dumps(piece)
        self._end("completed")
        return _frame(self._shape.end(self._run.message))

    def take_all(self) -> list[bytes] | None:
        if self._pause or len(self._run.message.answer) > _LONGEST_TAKEN_WHOLE:
            return None
        template, dumps = self._piece_frame, orjson.dumps
        frames = [template % dumps(piece) for piece in self._run.all_pieces()]
        self._end("completed")
        frames.append(_frame(self._shape.end(self._run.message)))
        return frames

    def fail(self) -> bytes:
        self._end("error")
        return _frame(self._shape.error(self._run.message, ApiError("internal_error", "a fault")))

    def _end(self, status: str) -> None:
        self.ended = True
        self._run.finish(status)
        self._run.close()


def _frame(event: View) -> bytes:
    return b"data: %b\n\n" % orjson.dumps(event)
