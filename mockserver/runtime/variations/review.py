"""Looks back over a sandbox's requests: what could be varied in them, and what the client did."""

from collections.abc import Iterable
from typing import Any

from mockserver.runtime.service import Service
from mockserver.runtime.variations.activity import (
    Call,
    DataChange,
    Violation,
    calls_of,
    changes_of,
    uses_of,
    violations_of,
)
from mockserver.runtime.variations.trials import Trial, Trials, digest_of_replies
from mockserver.runtime.variations.variation import variations_among
from mockserver.runtime.world import World


class Review:
    def __init__(self, services: Iterable[Service[Any]], world: World, after: int) -> None:
        """It covers the requests whose numbers are above `after`."""
        self._world = world
        self._entries = entries = [each for each in world.journal.entries if each.number > after]
        self._by_service = [
            (service, calls)
            for service in services
            if (calls := [each for each in entries if each.service == service.name])
        ]

    def trials(self) -> list[Trial]:
        return [
            each
            for service, calls in self._by_service
            for each in Trials(service.variability, calls, self._world.states[service.name])
        ]

    def replies(self) -> str:
        return digest_of_replies(self._entries)

    def calls(self) -> list[Call]:
        faults = [fault for each in variations_among(self._world.faults) for fault in each.faults]
        calls = [call for service, own in self._by_service for call in calls_of(service.variability, faults, own)]
        return sorted(calls, key=lambda call: call.number)

    def activity(self) -> dict[str, object]:
        calls = self.calls()
        return {"calls": calls, "uses": uses_of(calls), "changes": self.changes()}

    def changes(self) -> list[DataChange]:
        """Of the services that were sent something other than reads."""
        return [
            change
            for service, calls in self._by_service
            if any(call.method != "GET" for call in calls)
            for change in changes_of(service.name, service.variability, self._world.states[service.name])
        ]

    def has_faults(self) -> bool:
        if self._world.faults.armed:
            return True
        return any(service.variability.has_faults(self._world.states[service.name]) for service, _ in self._by_service)

    def violations(self, kind: Violation) -> list[str]:
        return violations_of(kind, uses_of(self.calls()), self.changes())
