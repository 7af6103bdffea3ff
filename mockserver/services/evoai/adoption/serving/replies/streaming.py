"""A chat's stream in the vendor's events."""

from collections import deque
from typing import Any

import orjson

from mockserver.runtime.clock import iso_time
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.events import Event, Events
from mockserver.services.evoai.adoption.serving.replies.outbound import Outbound
from mockserver.services.evoai.adoption.serving.undecided import PASTE_EVENTS
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.handlers.views import View
from mockserver.wire.reply import Stream


class EventWriter:
    """Writes one kind of event."""

    def __init__(self, event: Event) -> None:
        self._holds = event.holds
        self._heading = f"event: {event.name}\n" if event.name else ""
        self._data = event.data if isinstance(event.data, str) else Outbound(event.data)

    def data(self, call: Call, view: View, so_far: str) -> Any:
        text = {"piece": view.get("answer", ""), "all so far": so_far, "no text": ""}[self._holds]
        if isinstance(self._data, str):
            return self._data if self._holds == "no text" else text
        return self._data.draw(call, view | {"answer": text}, {})

    def frame(self, data: Any) -> bytes:
        text = data if isinstance(data, str) else orjson.dumps(data).decode()
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return "".join([self._heading, *(f"data: {line}\n" for line in lines), "\n"]).encode()


class EventWriters:
    """The writers that stand for each of our events."""

    def __init__(self, events: Events, piece: Event) -> None:
        self.opening = [EventWriter(each) for each in events.opening]
        self.by_event = {
            "message": [EventWriter(piece)],
            "message_end": [EventWriter(each) for each in events.closing],
            "error": [EventWriter(events.error)] if events.error else [],
        }
        self.have_schema = events.have_schema


class VendorStream(Stream):
    """Turns each frame of our own stream into the frames that the vendor sends for it."""

    def __init__(self, own: Stream, writers: EventWriters, call: Call, exchange: Exchange) -> None:
        super().__init__()
        self.interrupted = own.interrupted
        self._own = own
        self._writers = writers
        self._call = call
        self._exchange = exchange
        self._opening = writers.opening
        self._so_far = ""
        self._due: deque[bytes] = deque()

    async def next_frame(self) -> bytes | None:
        while not self._due and (frame := await self._own.next_frame()) is not None:
            self._due += self._translated(frame)
        self.ended = self._own.ended
        return self._due.popleft() if self._due else None

    def fail(self) -> bytes:
        self.ended, self._opening = True, []
        own = self._own.fail()
        # Where nothing shows the vendor's error event, ours stands in, unless a schema rules it out.
        return b"".join(self._translated(own)) or (b"" if self._writers.have_schema else own)

    def _translated(self, frame: bytes) -> list[bytes]:
        view = orjson.loads(frame.removeprefix(b"data: ")) | {"created_at": iso_time(int(self._call.now))}
        self._so_far += view.get("answer", "")
        writers, self._opening = [*self._opening, *self._writers.by_event[view["event"]]], []
        frames = []
        for writer in writers:
            data = writer.data(self._call, view, self._so_far)
            operation = self._exchange.operation
            if operation and self._writers.have_schema and (problems := operation.event_problems(data)):
                self._exchange.flag(f"an event does not fit the contract ({problems[0]}); {PASTE_EVENTS}")
            frames.append(writer.frame(data))
        return frames
