"""Everything in a sandbox that a reset replaces."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Generic, NamedTuple, TypeVar

from mockserver.documents.document import UserDocument
from mockserver.runtime.clock import Clock
from mockserver.runtime.coverage import Coverage
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.armed import ArmedFault, Faults
from mockserver.runtime.ids import Ids
from mockserver.runtime.journal import Journal
from mockserver.runtime.table import Storage
from mockserver.runtime.verdict import ExpectedRefusal, Problem, Verdict
from mockserver.unpatched import asyncio


class ServiceState:
    """One service's data in one sandbox."""

    def problems(self) -> list[str]:
        """What the test arranged that has not happened, such as a script that was never asked for."""
        return []

    def summary(self) -> dict[str, int]:
        """How many there are of each kind of thing, for the dashboard."""
        return {}

    def access(self) -> dict[str, str | None]:
        """The credentials that a client should use, by the names that the Python handle gives them."""
        return {}

    def public_credentials(self) -> Collection[str]:
        """The credentials that the journal and the log may show, which come from fixtures and not the environment."""
        return ()

    def private_credentials(self) -> Collection[str]:
        """The credentials that could also open the real service, which the dashboard never shows."""
        return ()


S_co = TypeVar("S_co", bound=ServiceState, covariant=True)


class Fixtures(ABC, Generic[S_co]):
    """Loaded fixtures, shared by any number of sandboxes."""

    @abstractmethod
    def start(self, world: "World") -> S_co:
        """Makes a fresh state. It is called on first use after each reset, so it copies next to nothing."""

    def warnings(self) -> list[str]:
        """What is wrong in them that would not stop the real service from starting."""
        return []

    def locate_warnings(self, document: UserDocument) -> list[str]:
        """The warnings with their files and lines. `document` is what the fixtures were loaded from."""
        return []

    def take_unexported(self, origin: "Fixtures[ServiceState]") -> None:
        """Takes what no export holds from the fixtures whose export these were made of."""
        return

    async def follow(self) -> None:
        """Applies edits to the files that they name, for as long as it runs."""
        return


class Baseline(NamedTuple):
    """What a world starts from: fixtures, and from a snapshot or a starting point also the rest."""

    fixtures: Mapping[str, Fixtures[ServiceState]]
    seed: int
    ids_issued: int = 0
    time: float | None = None
    frozen: bool = False
    clock_shift: float = 0
    faults: tuple[ArmedFault, ...] = ()
    expected_refusals: tuple[ExpectedRefusal, ...] = ()


class World:
    """Work in flight holds on to the world that it began in, so nothing late can write into the next one."""

    def __init__(self, baseline: Baseline, storage: Storage, journal: Journal) -> None:
        self.clock = Clock(baseline.clock_shift)
        if baseline.time is not None:
            self.clock.set(baseline.time, frozen=baseline.frozen)
        self.ids = Ids(baseline.seed, baseline.ids_issued)
        self.journal = journal
        self.faults = Faults(baseline.seed, baseline.faults)
        self.storage = Storage(storage)
        self.verdict = Verdict()
        self.verdict.expected += baseline.expected_refusals
        self.in_flight: dict[asyncio.Task[None], Exchange] = {}
        self.why_closed: str | None = None
        self.coverages: list[Coverage] = []  # those that its requests count towards
        self.states = _States(baseline.fixtures, self)

    def problems(self, *, with_expected_refusals: bool = True) -> list[Problem]:
        for exchange in self.in_flight.values():
            self.verdict.notice(exchange)
        unmet = self.unmet(with_expected_refusals=with_expected_refusals)
        return self.verdict.problems() + [Problem("unmet", text) for text in unmet]

    def unmet(self, *, with_expected_refusals: bool = True) -> list[str]:
        """What was arranged in it and has not happened."""
        unmet = self.faults.problems() + [problem for state in self.states.values() for problem in state.problems()]
        return unmet + self.verdict.unmet() if with_expected_refusals else unmet

    def disconnect(self, reason: str, service: str | None = None) -> int:
        """Drops the connections of requests in flight, and says how many there were."""
        tasks = [task for task, exchange in self.in_flight.items() if service in (None, exchange.service)]
        for task in tasks:
            task.cancel(reason)
        return len(tasks)

    def close(self, reason: str) -> None:
        self.why_closed = reason
        self.disconnect(reason)
        self.journal.close()
        self.storage.release()
        # A cycle would keep the data, the fixtures and the faults until a full collection.
        self.states.clear()
        self.states = _States(self.states.fixtures, weakref.proxy(self))


class _States(dict[str, ServiceState]):
    """Each service's state by name, started on first use."""

    def __init__(self, fixtures: Mapping[str, Fixtures[ServiceState]], world: World) -> None:
        self.fixtures = fixtures
        self._world = world

    def __missing__(self, service: str) -> ServiceState:
        state = self[service] = self.fixtures[service].start(self._world)
        return state
