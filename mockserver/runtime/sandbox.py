"""Sandboxes: the unit of isolation between tests."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from mockserver.openapi.contract import Operation
from mockserver.runtime import journal
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import Journal
from mockserver.runtime.service import Service
from mockserver.runtime.storage import Storage
from mockserver.runtime.world import Baseline, World

DEFAULT = "default"
MAX_SANDBOXES = 2000
IDLE_SECONDS = 3600


class HostedSandbox:
    def __init__(self, name: str, owner: "Sandboxes") -> None:
        self.name = name
        self.owner = owner
        self.baseline = owner.baseline  # what a reset returns to
        self.storage = Storage(owner.storage)  # counts its fixtures, if they were uploaded
        self.coverage: Counter[tuple[Operation, str | None]] = Counter()  # outlives resets
        self.used_at = time.monotonic()
        self.world = self._new_world(self.baseline)

    def reset(self, baseline: Baseline | None = None) -> World:
        """Starts afresh, from another baseline than its own if one is given."""
        old = self.world
        old.close("the sandbox was reset")
        self.world = self._new_world(baseline or self.baseline)
        self.world.crashes += old.crashes[old.crashes_reported :]  # a reset must not hide a bug of ours
        self.world.faults.last_number = old.faults.last_number
        return self.world

    def finish(self, world: World, exchange: Exchange) -> None:
        world.journal.finish(exchange)
        if exchange.operation is not None and (exchange.error or 0 < (exchange.status or 0) < 400):
            self.coverage[exchange.operation, exchange.error] += 1
        if self.owner.log is not None:
            self.owner.log(self, exchange)

    def close(self, reason: str) -> None:
        self.world.close(reason)
        self.storage.release()

    def _new_world(self, baseline: Baseline) -> World:
        return World(baseline, self.owner.storage, Journal(self.owner.journal_bytes))


class Sandboxes:
    """All the sandboxes of one server, and what they share."""

    def __init__(
        self,
        services: Mapping[str, Service[Any]],
        baseline: Baseline,
        log: Callable[[HostedSandbox, Exchange], None] | None,
    ) -> None:
        self.services = services
        self.baseline = baseline
        self.log = log
        self.storage = Storage()
        self.journal_bytes = journal.MAX_BYTES
        self.default = HostedSandbox(DEFAULT, self)
        self.by_name = {DEFAULT: self.default}

    def use(self, name: str) -> HostedSandbox | None:
        if sandbox := self.by_name.get(name):
            sandbox.used_at = time.monotonic()
        return sandbox

    def create(self, name: str) -> HostedSandbox:
        sandbox = self.by_name[name] = HostedSandbox(name, self)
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
