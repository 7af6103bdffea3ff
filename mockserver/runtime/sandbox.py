"""Sandboxes: the unit of isolation between tests."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Protocol

from mockserver.runtime import journal
from mockserver.runtime.advice import either, for_http
from mockserver.runtime.coverage import Coverage
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import Journal
from mockserver.runtime.service import Services
from mockserver.runtime.table import Storage
from mockserver.runtime.verdict import STRICT_KINDS, Problem
from mockserver.runtime.world import Baseline, Fixtures, ServiceState, World
from mockserver.unpatched import random_hex, time

DEFAULT = "default"
MAX_SANDBOXES = 2000
IDLE_SECONDS = 3600


class WorldFollower(Protocol):
    def follow(self, world: World) -> None:
        """Is given each world before its first request."""


class SandboxWatcher(Protocol):
    """Follows every sandbox of a server."""

    def world_began(self, sandbox: "HostedSandbox", world: World) -> None: ...

    def world_ends(self, sandbox: "HostedSandbox", *, drops_problems: bool) -> None:
        """Comes before a reset or a removal. Problems that are not dropped pass to the next world or to the parent."""


class StartingPoint(NamedTuple):
    baseline: Baseline
    storage: Storage
    origins: Mapping[str, Fixtures[ServiceState]]  # the fixtures that each service's data grew from


class Credentials(NamedTuple):
    public: frozenset[str]  # the fixtures' keys, which open nothing real
    private: frozenset[str]


class FailedTest(NamedTuple):
    """What is kept of a test after its sandbox was reset or removed."""

    name: str
    message: str
    problems: list[Problem]
    journal: Journal
    credentials: Credentials


class HostedSandbox:
    def __init__(
        self, name: str, owner: "Sandboxes", base: Baseline | None = None, parent: "HostedSandbox | None" = None
    ) -> None:
        self.name = name
        self.owner = owner
        self.parent = parent  # it answers for this one's problems, and counts its coverage
        self.strict = True  # False keeps its mistakes and unscripted answers from its parent
        self.test: str = parent.test if parent else ""  # the one that is running in it
        self.children: list[HostedSandbox] = []
        self.base = base or owner.baseline  # the start-up fixtures, or a starting point
        self.baseline = self.base  # what a reset returns to: the base, with any fixtures that were uploaded
        self.starting_points: dict[str, StartingPoint] = {}
        self.storage = Storage(owner.storage)  # counts its fixtures, if they were uploaded
        self.coverage = Coverage()
        self.used_at = time.monotonic()
        self.recorder: WorldFollower | None = parent.recorder if parent else None
        self.world = self._new_world(self.baseline)
        if parent is not None:
            parent.children.append(self)

    def reset(
        self, baseline: Baseline | None = None, *, keep_problems: bool = False, as_base: bool = False
    ) -> list[Problem]:
        """Starts afresh, and gives the problems that it dropped. With `as_base`, later resets go to `baseline` too."""
        if self.owner.watcher is not None:
            self.owner.watcher.world_ends(self, drops_problems=not keep_problems)
        old, baseline = self.world, baseline or self.baseline
        settled = set(old.verdict.reported)
        if as_base:
            self.base = self.baseline = baseline
            self.storage.add(-self.storage.used)
            settled |= old.verdict.saved_as_defaults
        keeps_expectations = keep_problems and not as_base
        problems = old.problems(with_expected_refusals=False) if keeps_expectations else self.report()
        # No reset may hide a bug of ours.
        kept = [each for each in problems if each not in settled and (keep_problems or each.kind == "crash")]
        old.close("the sandbox was reset")
        self.world = self._new_world(baseline)
        self.world.faults.last_number = max(old.faults.last_number, self.world.faults.last_number)
        if keeps_expectations:
            self.world.verdict.take_over(old.verdict, kept)
        else:
            self.world.verdict.carry(kept)
        return [] if keep_problems else [each for each in problems if each not in kept]

    def problems(self) -> list[Problem]:
        """Gives the sandbox's own problems, and those of its children that nobody has been told of."""
        return self.world.problems() + self._inherited()

    def report(self) -> list[Problem]:
        """Gives its problems, and marks them so that a reset no longer keeps them."""
        inherited = self._inherited()
        for child in self.children:
            child.report()
        own = self.world.problems()
        self.world.verdict.reported = set(own)
        return own + inherited

    def unreported(self) -> list[Problem]:
        new = [each for each in self.problems() if each not in self.world.verdict.reported]
        return [each for each in new if self.strict or each.kind not in STRICT_KINDS]

    def _inherited(self) -> list[Problem]:
        return [each for child in self.children for each in child._for_parent()]

    def _for_parent(self) -> list[Problem]:
        place = f"in the sandbox {self.name}: "
        return [
            Problem(kind, either(place + text, place + for_http(text, self.name))) for kind, text in self.unreported()
        ]

    def save_starting_point(self, name: str) -> None:
        world = self.world
        world.storage.require_room(world.storage.used)
        # What is made from here on may be laid over a child's data, so it must not repeat the child's ids.
        world.ids.issued = max(each.world.ids.issued for each in (self, *self.children))
        world.verdict.saved_as_defaults |= {Problem("unmet", text) for text in world.unmet()}
        self.keep_starting_point(
            name, self.as_baseline(), world.states.fixtures, world.storage.used + self.storage.used
        )

    def as_baseline(self) -> Baseline:
        """Its state as it is now, with what was arranged in it as defaults."""
        world = self.world
        fixtures = dict(world.states.fixtures)
        for service, state in world.states.items():
            fixtures[service] = self.owner.services[service].freeze(state)
        # One that has happened is used up. Kept as a default, it would excuse every later test's mistake.
        open_refusals = [each for each in world.verdict.expected if each.optional or not each.was_met]
        return Baseline(
            fixtures,
            self.baseline.seed if isinstance(world.ids.seed, str) else world.ids.seed,
            world.ids.issued,
            time=world.clock.now() if world.clock.frozen else None,
            frozen=world.clock.frozen,
            clock_shift=world.clock.shift,
            faults=tuple(fault.as_default() for fault in world.faults.armed.values() if not fault.is_over),
            expected_refusals=tuple(replace(each, optional=True) for each in open_refusals),
        )

    def keep_starting_point(
        self, name: str, baseline: Baseline, origins: Mapping[str, Fixtures[ServiceState]], size: int
    ) -> None:
        self.remove_starting_point(name)
        self.starting_points[name] = StartingPoint(baseline, Storage(self.owner.storage), origins)
        self.starting_points[name].storage.add(size)

    def remove_starting_point(self, name: str) -> None:
        if point := self.starting_points.pop(name, None):
            point.storage.release()

    def finish(self, world: World, exchange: Exchange) -> None:
        if exchange.mistake or exchange.flags or world.verdict.expected:
            exchange.done = True  # or a problem would say that a dropped request is in flight
            world.verdict.notice(exchange)
        world.journal.finish(exchange)
        for coverage in world.coverages:
            coverage.count(exchange)
        if self.owner.log is not None:
            self.owner.log(self, exchange)

    def close(self, reason: str) -> None:
        if self.owner.watcher is not None:
            self.owner.watcher.world_ends(self, drops_problems=self.parent is None)
        if self.parent is not None:
            self.parent.world.verdict.carry(self._for_parent())
            self.report()
            self.parent.children.remove(self)
            self.parent.children += self.children
        for child in self.children:
            child.parent = self.parent
        self.parent, self.children = None, []
        self.world.close(reason)
        self.storage.release()
        for name in list(self.starting_points):
            self.remove_starting_point(name)

    def _new_world(self, baseline: Baseline) -> World:
        world = World(baseline, self.owner.storage, Journal(self.owner.journal_bytes))
        sandbox: HostedSandbox | None = self
        while sandbox is not None:
            world.coverages.append(sandbox.coverage)
            sandbox = sandbox.parent
        if self.recorder is not None:
            self.recorder.follow(world)
        if self.owner.watcher is not None:
            self.owner.watcher.world_began(self, world)
        return world


class Sandboxes:
    """All the sandboxes of one server, and what they share."""

    def __init__(
        self,
        services: Services,
        baseline: Baseline,
        log: Callable[[HostedSandbox, Exchange], None] | None,
    ) -> None:
        self.services = services
        self.baseline = baseline
        self.log = log
        self.watcher: SandboxWatcher | None = None
        self.storage = Storage()
        self.journal_bytes = journal.MAX_BYTES
        self.default = HostedSandbox(DEFAULT, self)
        self.by_name = {DEFAULT: self.default}
        self.failed_tests: dict[int, FailedTest] = {}  # the last few, by their numbers

    @cached_property
    def id(self) -> str:
        """Tells this run of the server from the next."""
        return random_hex(4)

    def use(self, name: str) -> HostedSandbox | None:
        if sandbox := self.by_name.get(name):
            sandbox.used_at = time.monotonic()
        return sandbox

    def create(self, name: str, base: Baseline | None = None, parent: HostedSandbox | None = None) -> HostedSandbox:
        sandbox = self.by_name[name] = HostedSandbox(name, self, base, parent)
        self._share_journal_space()
        return sandbox

    def remove(self, name: str) -> None:
        if sandbox := self.by_name.pop(name, None):
            sandbox.close("the sandbox was removed")
            self._share_journal_space()

    def remove_idle(self, now: float) -> None:
        for name, sandbox in list(self.by_name.items()):
            if name != DEFAULT and now - sandbox.used_at > IDLE_SECONDS and not sandbox.world.in_flight:
                self.remove(name)

    def _share_journal_space(self) -> None:
        # Shares move in powers of two, so that most new sandboxes leave the others alone.
        share = min(journal.MAX_BYTES, journal.MAX_BYTES_IN_PROCESS >> (len(self.by_name) - 1).bit_length())
        if share != self.journal_bytes:
            self.journal_bytes = share
            for sandbox in self.by_name.values():
                sandbox.world.journal.max_bytes = share
                sandbox.world.journal.trim()
