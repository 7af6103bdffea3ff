"""The requests that a sandbox has received."""

from collections import deque
from collections.abc import Callable

from mockserver.runtime.exchange import Exchange

MAX_ENTRIES = 10_000
MAX_BYTES = 32 * 1024 * 1024
MAX_BYTES_IN_PROCESS = 512 * 1024 * 1024
MAX_KEPT_BODY = 1024 * 1024
_ENTRY_BYTES = 600  # what the objects take, beside their text
_HEADER_BYTES = 100

Watcher = Callable[[Exchange | None], None]


class Journal:
    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self.entries: deque[Exchange] = deque()
        self.total = 0
        self.dropped = 0  # the oldest entries, given up to stay within the caps
        self.max_bytes = max_bytes
        self.watchers: list[Watcher] = []  # told of each entry that changes, and given None when the journal ends
        self._size = 0

    def enter(self, exchange: Exchange) -> None:
        exchange.number = self.total = self.total + 1
        weight = _ENTRY_BYTES + len(exchange.path) + len(exchange.query)
        for name, value in exchange.headers.items():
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
        if size := len(exchange.body):
            if size > MAX_KEPT_BODY:
                size, exchange.body, exchange.clipped = 1024, exchange.body[:1024], True
            if exchange.number > self.dropped:
                exchange.weight += size
                self._size += size
                self.trim()
        if self.watchers:
            self.announce(exchange)

    def announce(self, exchange: Exchange | None) -> None:
        for watcher in self.watchers:
            watcher(exchange)

    def trim(self) -> None:
        while self._size > self.max_bytes or len(self.entries) > MAX_ENTRIES:
            self._size -= self.entries.popleft().weight
            self.dropped += 1

    def close(self) -> None:
        self.announce(None)
        self.dropped, self._size = self.total, 0
        self.entries.clear()
