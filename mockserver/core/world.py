"""Everything in a sandbox that a reset replaces."""

import asyncio
from collections.abc import Mapping
from typing import Any

from mockserver.core.clock import Clock
from mockserver.core.exchange import Exchange
from mockserver.core.faults import Faults
from mockserver.core.ids import Ids
from mockserver.core.journal import Journal
from mockserver.core.service import Fixtures
from mockserver.core.storage import Storage


class World:
    """Work in flight holds on to the world that it began in, so nothing late can write into the next one."""

    def __init__(self, fixtures: Mapping[str, Fixtures[Any]], seed: int, storage: Storage, journal: Journal) -> None:
        self.clock = Clock()
        self.ids = Ids(seed)
        self.journal = journal
        self.faults = Faults(seed)
        self.storage = Storage(storage)
        self.crashes: list[str] = []
        self.in_flight: dict[asyncio.Task[Any], Exchange] = {}
        self.states = _States(fixtures, self)

    def disconnect(self, reason: str, service: str | None = None) -> int:
        """Drops the connections of requests in flight, and says how many there were."""
        tasks = [task for task, exchange in self.in_flight.items() if service in (None, exchange.service)]
        for task in tasks:
            task.cancel(reason)
        return len(tasks)

    def close(self, reason: str) -> None:
        self.disconnect(reason)
        self.journal.close()
        self.storage.release()
        self.states.clear()  # frees the data now, where a cycle would keep it until a full collection


class _States(dict[str, Any]):
    """Each service's state by name, started on first use."""

    def __init__(self, fixtures: Mapping[str, Fixtures[Any]], world: World) -> None:
        self._fixtures = fixtures
        self._world = world

    def __missing__(self, service: str) -> Any:
        state = self[service] = self._fixtures[service].start(self._world)
        return state
