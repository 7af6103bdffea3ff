"""The reruns of one test: unchanged, then under each variation, and at last unchanged again."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pytest

from mockserver.exploring.findings import Exploration, RerunFinding
from mockserver.exploring.judge import CleanRuns, RerunVerdict
from mockserver.exploring.observation import Observation
from mockserver.pytest_plugin.exploring.frames import names_any
from mockserver.pytest_plugin.exploring.observing import Observer
from mockserver.pytest_plugin.exploring.reruns import Reruns
from mockserver.runtime.variations.trials import Trial
from mockserver.unpatched import time

CONFIRMATIONS = 2  # the reruns in which a new cause must show again
LONGEST_RECOVERY_SECONDS = 90  # circuit breakers usually stay open for up to a minute

_SECONDS_BETWEEN_TRIES = 0.25


@dataclass
class Experience:
    """What the tests so far have shown."""

    confirmed: set[str] = field(default_factory=set)  # causes that need no more proof
    endless: set[tuple[str, str | None]] = field(default_factory=set)  # trials that would only meet the deadline
    has_breaker: bool = False  # a failure that lasts leaves the client failing afterwards

    def rules_out(self, trial: Trial) -> bool:
        return (trial.variation, trial.on) in self.endless or (trial.lasts and self.has_breaker)


class Investigation:
    def __init__(
        self, item: pytest.Function, first: Observation, reruns: Reruns, deadline: float, result: Exploration
    ) -> None:
        self._item = item
        self._first = first
        self._reruns = reruns
        self._deadline = deadline
        self._result = result

    def explore(self, experience: Experience) -> None:
        result, second = self._result, self.rerun_unchanged(self._item.parent, needs_conduct=True)
        clean = CleanRuns(self._first, second)
        retried: set[tuple[str, str | None]] = set()
        for trial in self._first.trials:
            if result.flaky:
                return
            if experience.rules_out(trial) or (trial.follows and (trial.follows, trial.on) not in retried):
                continue
            seen, findings = self._try(trial, clean, in_real_time=False)
            if any(use.on == trial.on and use.sent > clean.use_like(use).sent for use in seen.uses):
                retried.add((trial.variation, trial.on))
            known = experience.confirmed | {each.cause for each in result.findings}
            if any(each.cause not in known for each in findings):
                findings = self._confirm(trial, clean, seen, findings)
            is_bug = any(each.grade == "bug" and each.is_from_failure for each in findings)
            if seen.is_overdue and (is_bug or trial.lasts):
                experience.endless.add((trial.variation, trial.on))
            if trial.lasts and not self._passes_unchanged():
                self._recover(experience)
            result.findings += findings

    def rerun_unchanged(self, next_node: Any, *, needs_conduct: bool = False) -> Observation:
        seen = self._run(Observer(self._first, needs_conduct=needs_conduct), next_node)
        if failure := seen.trouble or (seen.escape and seen.escape.summary):
            self._result.flaky = self._result.flaky or f"it fails when it is rerun unchanged: {failure}"
        return seen

    def _passes_unchanged(self) -> bool:
        seen = self._run(Observer(self._first, needs_conduct=False), self._item.parent)
        return seen.trouble is None and seen.escape is None

    def _recover(self, experience: Experience) -> None:
        """Waits for a circuit breaker that outlives the test, since it would fail the tests that follow."""
        if self._passes_unchanged():
            self._result.flaky = "it fails only sometimes when it is rerun unchanged"
            return
        experience.has_breaker = True
        give_up_at = time.monotonic() + LONGEST_RECOVERY_SECONDS
        while not self._passes_unchanged() and time.monotonic() < give_up_at:
            time.sleep(_SECONDS_BETWEEN_TRIES)

    def _confirm(
        self, trial: Trial, clean: CleanRuns, seen: Observation, findings: list[RerunFinding]
    ) -> list[RerunFinding]:
        if trial.lasts and seen.is_overdue:
            return findings
        # Pauses that no variation called for may be ones that the client needs.
        if clean.has_sleeps and any(each.is_from_failure for each in findings):
            again, found = self._try(trial, clean, in_real_time=True)
            return findings if again.is_overdue else found
        for _ in range(0 if seen.is_overdue else CONFIRMATIONS):
            again, found = self._try(trial, clean, in_real_time=False)
            # A failure may strike another of several concurrent calls each time, so only a harmless one proves this.
            if trial.harmless and seen.escape and not again.escape:
                self._result.flaky = f"it fails only sometimes under {trial.variation}: {findings[0].client_did}"
            findings = [each for each in findings if each.cause in {other.cause for other in found}]
            if not findings:
                break
        return findings

    def _try(self, trial: Trial, clean: CleanRuns, *, in_real_time: bool) -> tuple[Observation, list[RerunFinding]]:
        seen = self._run(Observer(self._first, trial, in_real_time=in_real_time), self._item.parent)
        if seen.trouble:
            self._result.flaky = f"it fails outside its body when it is rerun: {seen.trouble}"
            return seen, []
        return seen, RerunVerdict(self._item.name, partial(names_any, self._item), trial, clean, seen).findings()

    def _run(self, observer: Observer, next_node: Any) -> Observation:
        self._result.reruns += 1
        return self._reruns.run(self._item, observer, deadline=self._deadline, next_node=next_node)
