"""Looks back over a sandbox's requests: what could be varied in them, and what the client did."""

from collections.abc import Iterable
from typing import Any

from mockserver.runtime.service import Service
from mockserver.runtime.variations.conduct import DataChange, Misdeed, OperationUse, changes_of, misdeeds_of, uses_of
from mockserver.runtime.variations.trials import Trial, trials_for
from mockserver.runtime.variations.variation import variations_among
from mockserver.runtime.world import World


class Review:
    def __init__(self, services: Iterable[Service[Any]], world: World, after: int) -> None:
        """It covers the requests whose numbers are above `after`."""
        self._world = world
        entries = [each for each in world.journal.entries if each.number > after]
        self._by_service = [
            (service, calls)
            for service in services
            if (calls := [each for each in entries if each.service == service.name])
        ]

    def trials(self) -> list[Trial]:
        return [
            each
            for service, calls in self._by_service
            for each in trials_for(service.variability.variations, calls, self._world.states[service.name])
        ]

    def uses(self) -> list[OperationUse]:
        faults = [fault for each in variations_among(self._world.faults) for fault in each.faults]
        return [use for service, calls in self._by_service for use in uses_of(service.variability, faults, calls)]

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

    def misdeeds(self, kind: Misdeed) -> list[str]:
        return misdeeds_of(kind, self.uses(), self.changes())
