"""The requests that a sandbox has received."""

from collections import deque
from collections.abc import Callable

from mockserver.runtime.exchange import MAX_KEPT_BYTES, Exchange
from mockserver.unpatched import random_hex, time

MAX_ENTRIES = 10_000
MAX_BYTES = 32 * 1024 * 1024
MAX_BYTES_IN_PROCESS = 512 * 1024 * 1024
_ENTRY_BYTES = 600  # what the objects take, beside their text
_HEADER_BYTES = 100

Watcher = Callable[[Exchange | None], None]


class Journal:
    was_read = False  # by a test, which a harmless variation may then fail

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self.entries: deque[Exchange] = deque()
        self.total = 0
        self.dropped = 0  # the oldest entries, given up to stay within the caps
        self.max_bytes = max_bytes
        self.watchers: list[Watcher] = []  # told of each entry that changes, and given None when the journal ends
        self._size = 0
        self._with_replies: deque[Exchange] = deque()  # in the order in which they ended
        self._id: str | None = None

    @property
    def id(self) -> str:
        """Under one id, a number always names the same request. It is made on demand, to keep a reset cheap."""
        self._id = self._id or random_hex(4)
        return self._id

    def enter(self, exchange: Exchange) -> None:
        exchange.number = self.total = self.total + 1
        exchange.began = time.perf_counter()
        weight = _ENTRY_BYTES + len(exchange.path) + len(exchange.query)
        for name, value in exchange.all_headers or exchange.headers.items():
            weight += _HEADER_BYTES + len(name) + len(value)
        exchange.weight = weight
        self._size += weight
        self.entries.append(exchange)
        if self._size > self.max_bytes or self.total - self.dropped > MAX_ENTRIES:
            self.trim()
        if self.watchers:
            self.announce(exchange)

    def finish(self, exchange: Exchange) -> None:
        exchange.done = True
        exchange.ended = time.perf_counter()
        if len(exchange.body) > MAX_KEPT_BYTES:
            exchange.body, exchange.clipped = exchange.body[:1024], True
        if exchange.number > self.dropped:
            size = len(exchange.body) + (exchange.detail.weight if exchange.detail else 0)
            exchange.weight += size
            self._size += size + exchange.reply_weight
            if exchange.reply_weight:
                self._with_replies.append(exchange)
            if self._size > self.max_bytes:
                self.trim()
        if self.watchers:
            self.announce(exchange)

    def announce(self, exchange: Exchange | None) -> None:
        for watcher in self.watchers:
            watcher(exchange)

    def trim(self) -> None:
        """Gives up old replies first, since counts stay certain for as long as every request is there."""
        while len(self.entries) > MAX_ENTRIES:
            self._drop_oldest()
        while self._with_replies and self._with_replies[0].number <= self.dropped:
            self._size -= self._with_replies.popleft().reply_weight
        while self._with_replies and self._size > self.max_bytes:
            self._forget_reply(self._with_replies.popleft())
        while self._size > self.max_bytes and self.entries:
            self._drop_oldest()

    def forget_after(self, number: int) -> None:
        """Takes out the newest entries, as if they had never come."""
        while self.entries and self.entries[-1].number > number:
            exchange = self.entries.pop()
            self._size -= exchange.weight
            self.total -= 1
            self._id = None
            exchange.number = 0  # so that it counts as dropped, if it is still in flight

    def tail(self, max_bytes: int) -> "Journal":
        """Gives a journal of the newest entries that fit, which outlasts this one."""
        tail = Journal(max_bytes)
        for exchange in reversed(self.entries):
            tail._size += exchange.weight + exchange.reply_weight
            if tail._size > max_bytes:
                break
            tail.entries.appendleft(exchange)
        tail.total, tail.dropped = self.total, self.total - len(tail.entries)
        return tail

    def _drop_oldest(self) -> None:
        self._size -= self.entries.popleft().weight
        self.dropped += 1

    def _forget_reply(self, exchange: Exchange) -> None:
        self._size -= exchange.reply_weight
        exchange.forget_reply()

    def close(self) -> None:
        self.announce(None)
        self.dropped, self._size = self.total, 0
        self.entries.clear()
        self._with_replies.clear()
