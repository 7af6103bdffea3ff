"""What a bound endpoint sends: a reply that fits the vendor's file, or a stream of the vendor's events."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import orjson

from mockserver.openapi.contract import Operation
from mockserver.openapi.reader import OTHER_MEDIA
from mockserver.runtime.clock import iso_time
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.adoption import Replies
from mockserver.services.evoai.adoption.events import Event, Events
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.serving.contract import content_type
from mockserver.services.evoai.adoption.serving.outbound import Outbound
from mockserver.services.evoai.adoption.serving.refusals import GIVE_EVENTS, not_served
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.handlers.stream import ChatReply
from mockserver.services.evoai.handlers.views import View
from mockserver.wire.reply import Reply, Stream

_GUESSED_EVENTS = (
    f"the contract does not describe the events of this stream, so the fake sent a guess; {GIVE_EVENTS}; or, if the "
    'service sends the events of the bundled contract, write "events: bundled" in the bindings file'
)
_GUESSED_ERROR = (
    "nothing shows the event with which the service ends a stream that fails, so the fake sent a guess; add an example "
    'of it to "events" in the bindings file, or use the fault stream_cut'
)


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
        self._pending: deque[bytes] = deque()

    async def next_frame(self) -> bytes | None:
        while not self._pending and (frame := await self._own.next_frame()) is not None:
            self._pending += self._translated(frame)
        self.ended = self._own.ended
        return self._pending.popleft() if self._pending else None

    def fail(self) -> bytes:
        self.ended, self._opening = True, []
        own = self._own.fail()
        if (frame := b"".join(self._translated(own))) or self._writers.have_schema:
            return frame
        self._exchange.flag(_GUESSED_ERROR)
        return own

    def _translated(self, frame: bytes) -> list[bytes]:
        view = orjson.loads(frame.removeprefix(b"data: ")) | {"created_at": iso_time(int(self._call.now))}
        self._so_far += view.get("answer", "")
        writers, self._opening = [*self._opening, *self._writers.by_event[view["event"]]], []
        frames = []
        for writer in writers:
            data = writer.data(self._call, view, self._so_far)
            operation = self._exchange.operation
            if operation and self._writers.have_schema and (problems := operation.event_problems(data)):
                self._exchange.flag(f"an event does not fit the contract ({problems[0]}); {GIVE_EVENTS}")
            frames.append(writer.frame(data))
        return frames


def _keyed_lists(shape: Shape) -> list[tuple[str, ...]]:
    """The paths of the lists whose items are told apart by their one key, even where a `oneOf` fails to say so."""
    return [leaf.path for leaf in shape.fields.values() if leaf.key in shape.items and shape.items[leaf.key].by_type]


class ReplyWriter:
    def __init__(self, endpoint: Operation, replies: Replies) -> None:
        self._endpoint = endpoint
        self._content_type = content_type(endpoint, endpoint.status)
        self._other_media = endpoint.spec["responses"][str(endpoint.status)].get(OTHER_MEDIA)
        self._whole = None if replies.whole is None else Outbound(replies.whole)
        self._events = EventWriters(replies.events, replies.events.piece) if replies.events.piece else None
        self._guesses_events = replies.events.are_unknown
        self._keyed_lists = _keyed_lists(replies.whole) if replies.whole else []

    def reply(self, call: Call, exchange: Exchange, view: View, sent: Mapping[str, Any], *, is_receipt: bool) -> Reply:
        """`sent` has the request's unknown fields. A receipt says only that an action was done."""
        status = self._endpoint.status
        if status == 204 or (is_receipt and self._whole is None):
            return Reply(status)
        if self._other_media:
            reason = (
                f"the request took effect, but the reply to {self._endpoint.label} is {self._other_media[0]}, and the "
                "fake writes only JSON"
            )
            raise not_served(exchange, "unfit_reply", reason)
        return Reply(status, orjson.dumps(self._fitting(call, exchange, view, sent)), self._content_type)

    def chat(self, call: Call, exchange: Exchange, chat: ChatReply) -> Reply:
        reply = chat.to_reply(self._endpoint.status)
        if reply.stream:
            if self._events:
                reply.stream = VendorStream(reply.stream, self._events, call, exchange)
            elif self._guesses_events:
                exchange.flag(_GUESSED_EVENTS)
            return reply
        try:
            whole = self.reply(call, exchange, orjson.loads(reply.body), {}, is_receipt=False)
        except Exception:
            chat.run.close()
            raise
        reply.body, reply.headers = whole.body, whole.headers
        return reply

    def _fitting(self, call: Call, exchange: Exchange, view: View, sent: Mapping[str, Any]) -> Any:
        drawn = self._whole.draw(call, view, sent) if self._whole else view
        problems = self._endpoint.reply_problems(self._endpoint.status, drawn)
        if problems := [each for each in problems if each.keyword != "oneOf" or each.at[:-1] not in self._keyed_lists]:
            reason = (
                f"the request took effect, but the reply to {self._endpoint.label} would not fit the contract "
                f"({'; '.join(map(str, problems[:3]))}); change the test's data, or bind that field, or set it to "
                'null, under "objects" in the bindings file, or give the contract an example of it'
            )
            raise not_served(exchange, "unfit_reply", reason)
        return drawn
