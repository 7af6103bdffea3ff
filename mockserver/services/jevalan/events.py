"""Traces, and the bus that carries their events to `/events` subscribers."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import orjson

from mockserver.runtime.clock import Clock, iso_time
from mockserver.services.jevalan.values import Json
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Stream

BUFFERED_EVENTS = 1024
MAX_BUFFERED_BYTES = 16 * 2**20


class Announcement(NamedTuple):
    """An event about the registry, whose trace id is made up."""

    trace_id: str
    type: str
    payload: Mapping[str, Json]


class Bus:
    """The bus keeps the latest events while anyone listens, and never makes a producer wait."""

    def __init__(self, clock: Clock, traces: int, boot_id: str | None, *, runs_can_wait: bool) -> None:
        self.traces = traces
        self.boot_id = boot_id
        self.subscribers: set[Subscription] = set()
        self.published = 0
        self.buffer: deque[bytes] = deque()
        self._buffered_bytes = 0
        self._clock = clock
        self._runs_can_wait = runs_can_wait  # then a subscriber may come in the middle of one

    def trace(self) -> "Trace":
        self.traces += 1
        return Trace(self, self._trace_id(self.traces), self._runs_can_wait or bool(self.subscribers))

    def backends_trace_id(self) -> str:
        # Taken when first needed, so that it repeats under a clock that the test has frozen by then.
        self.boot_id = self.boot_id or self._trace_id(0)
        return f"backends:{self.boot_id}"

    def _trace_id(self, counter: int) -> str:
        return f"{int(self._clock.now() * 1e6) * 1000:016x}{counter:04x}"

    def encode(self, trace_id: str, kind: str, payload: Mapping[str, Json], seq: int = 1) -> bytes:
        """Writes an event. Its payload keeps its order, and loses each key but `answer` whose value is None."""
        return orjson.dumps(
            {
                "v": 2,
                "id": f"{trace_id}-{seq}",
                "ts": iso_time(int(self._clock.now())),
                "trace_id": trace_id,
                "seq": seq,
                "source": "daemon",
                "type": kind,
                "payload": {key: value for key, value in payload.items() if value is not None or key == "answer"},
            }
        )

    def announce(self, announcements: Iterable[Announcement]) -> None:
        if self.subscribers:
            for announcement in announcements:
                self.publish(self.encode(*announcement))

    def publish(self, event: bytes) -> None:
        self.published += 1
        self.buffer.append(event)
        self._buffered_bytes += len(event)
        while len(self.buffer) > 1 and self._is_overfull():
            self._buffered_bytes -= len(self.buffer.popleft())
        for subscriber in self.subscribers:
            subscriber.news.set()

    def _is_overfull(self) -> bool:
        return len(self.buffer) > BUFFERED_EVENTS or self._buffered_bytes > MAX_BUFFERED_BYTES

    def subscribe(self, greeting: Iterable[Announcement]) -> "Subscription":
        subscription = Subscription(self, deque(self.encode(*announcement) for announcement in greeting))
        self.subscribers.add(subscription)
        return subscription

    def unsubscribe(self, subscription: "Subscription") -> None:
        self.subscribers.discard(subscription)
        if not self.subscribers:
            self.buffer.clear()
            self._buffered_bytes = 0


class Trace:
    """The events of one request. Where it has no listeners, they need not be built."""

    __slots__ = ("_bus", "_seq", "has_listeners", "id")

    def __init__(self, bus: Bus, trace_id: str, has_listeners: bool) -> None:
        self.id = trace_id
        self.has_listeners = has_listeners
        self._bus = bus
        self._seq = 0

    def emit(self, kind: str, /, **payload: Json) -> None:
        self._seq += 1
        if self._bus.subscribers:
            self._bus.publish(self._bus.encode(self.id, kind, payload, self._seq))


class Subscription(Stream):
    def __init__(self, bus: Bus, greeting: deque[bytes]) -> None:
        super().__init__()
        self.news = asyncio.Event()
        self._bus = bus
        self._greeting = greeting
        self._taken = bus.published

    async def next_frame(self) -> bytes:
        if self._greeting:
            return self._greeting.popleft()
        bus = self._bus
        while self._taken == bus.published:
            self.news.clear()
            await self.news.wait()
        waiting = bus.published - self._taken
        if (dropped := waiting - len(bus.buffer)) > 0:
            self._taken += dropped
            return bus.encode(bus.trace().id, "LAGGED", {"dropped": dropped})
        self._taken += 1
        return bus.buffer[-waiting]
