"""One rerun beside the test's clean runs: the facts that the judge's rules are written in."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from mockserver.exploring.findings import Exploration, Finding, KeyedBy, Verdict
from mockserver.exploring.observation import ClientCall, LogRecord, Observation, RaisedError
from mockserver.exploring.values import plain
from mockserver.runtime.variations.activity import Call, DataChange, OperationUse, Violation, uses_of
from mockserver.runtime.variations.trials import Trial
from mockserver.services import DEFINITIONS

_FAILURES = {"stream": "a broken stream", "indexing": "failed indexing", "backend": "an outage"}

Totals = Counter[tuple[str, str, str]]  # by kind, name and content


@dataclass
class Subject:
    """A test to explore, as its ordinary run showed it."""

    exploration: Exploration
    first: Observation
    trials: Sequence[Trial]
    must_pass: bool = False
    likeness: str = ""  # the same for cases of one parametrized test with the same scripts and replies
    callers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by request; the innermost function first
    names_any: Callable[[Iterable[str]], bool] = lambda fields: False  # whether its code names one of a reply's fields
    later: Observation | None = None  # the last rerun in which nothing failed

    @property
    def name(self) -> str:
        return self.exploration.test

    def note_pass(self, seen: Observation) -> None:
        if self.later is None or not any(call.varied for call in seen.calls):
            self.later = seen

    @cached_property
    def uses(self) -> dict[tuple[str, str], OperationUse]:
        return {(use.service, use.on): use for use in uses_of(self.first.calls)}

    @property
    def clean_runs(self) -> list[Observation]:
        is_clean = self.later is not None and not any(call.varied for call in self.later.calls)
        return [self.first, self.later] if self.later and is_clean else [self.first]

    def usual_changes(self) -> Totals:
        """A name that differs between two runs is random, and proves nothing."""
        again = totals_of((self.later or self.first).changes)
        return Counter({key: by for key, by in totals_of(self.first.changes).items() if again[key] == by})


def totals_of(changes: Iterable[DataChange]) -> Totals:
    totals: Totals = Counter()
    for change in changes:
        totals[change.kind, change.name, change.content] += change.by
    return totals


def growth_of(changes: Iterable[DataChange]) -> Counter[str]:
    growth: Counter[str] = Counter()
    for change in changes:
        growth[change.kind] += change.by
    return growth


@dataclass
class Rerun:
    subject: Subject
    trials: Sequence[Trial]
    seen: Observation

    @property
    def trial(self) -> Trial:
        return self.trials[-1]

    @cached_property
    def struck(self) -> list[Call]:
        return [call for call in self.seen.calls if self.trial.variation in call.varied]

    @cached_property
    def uses(self) -> list[tuple[OperationUse, OperationUse]]:
        """Each operation's use, and its use in the clean run. A later call of the client may ask again what failed."""
        in_vain = [call for call in self.seen.calls if call.is_polled_in_vain]
        failed = {
            call.first: call.number
            for call in reversed(self.struck + in_vain)
            if call.has_failed or call.is_polled_in_vain
        }
        calls = [
            call
            for call in self.seen.calls
            if call.number < failed.get(call.first, math.inf)
            or self.client_call(call.number) is self.client_call(failed[call.first])
        ]
        usual = self.subject.uses
        return [(use, usual.get((use.service, use.on)) or OperationUse(use.service, use.on)) for use in uses_of(calls)]

    def client_call(self, request: int) -> ClientCall | None:
        """The call in which a request was sent, if the rerun was traced."""
        index = bisect_left(self.seen.client_calls, request, key=lambda each: each.after)
        return self.seen.client_calls[index - 1] if index else None

    @cached_property
    def struck_call(self) -> ClientCall:
        """The call of the client that the variation struck. Nothing is known of it unless the rerun was traced."""
        return (self.client_call(self.struck[0].number) if self.struck else None) or ClientCall(0)

    @cached_property
    def returned(self) -> object:
        return plain(self.struck_call.returned)

    @property
    def usual_call(self) -> ClientCall | None:
        """The struck call's twin in a clean run, once one has been traced."""
        pairs = zip(self.seen.client_calls, self.subject.clean_runs[-1].client_calls, strict=False)
        return next((usual for call, usual in pairs if call is self.struck_call), None)

    @property
    def has_retried(self) -> bool:
        return any(use.on == self.trial.on and use.sent > usual.sent for use, usual in self.uses)

    @property
    def has_recovered(self) -> bool:
        """Whether the request that failed has gone well since."""
        last = self.struck[-1]
        later = [call for call in self.seen.calls if call.number > last.number and not call.has_failed]
        return any(call.first == last.first for call in later)

    @cached_property
    def errors(self) -> list[RaisedError]:
        """The one that ended the test, and those behind it that the variation may have caused."""
        usual = {each.summary for run in self.subject.clean_runs for each in run.hidden_errors}
        start = self.struck[0].number if self.struck else 0
        hidden = [
            each
            for each in self.seen.hidden_errors
            if (each.after is None or each.after >= start if each.kind == "deliberate" else each.summary not in usual)
        ]
        return [self.seen.error, *hidden] if self.seen.error else hidden

    def error_of_kind(self, *kinds: str) -> RaisedError | None:
        return next((each for each in self.errors if each.kind in kinds), None)

    @cached_property
    def new_logs(self) -> list[LogRecord]:
        usual = {each.text for run in self.subject.clean_runs for each in run.logs}
        return [each for each in self.seen.logs if each.text not in usual]

    @cached_property
    def tries(self) -> list[Call]:
        """The request that was struck and its repeats in that call. A list may be asked for with another query."""
        failed = self.struck[0]
        own_call = self.client_call(failed.number)

        def is_substitute(call: Call) -> bool:
            is_same_list = self.trial.lists_items and call.request == failed.request and not call.is_later_page
            return is_same_list and own_call is not None

        later = [call for call in self.seen.calls if call.number >= failed.number]
        later = [call for call in later if self.client_call(call.number) is own_call]
        return [call for call in later if call.first == failed.first or is_substitute(call)]

    @property
    def has_logged(self) -> bool:
        """A record that is followed by a repeat tells of a retry, and not of how it all ended."""
        return any(each.after >= self.tries[-1].number for each in self.new_logs)

    @property
    def failure(self) -> str:
        return self.trial.variation if self.trial.harmless else _FAILURES.get(self.trial.family, "a failure")

    @property
    def circumstance(self) -> str:
        trial = self.trial
        return f"{self.failure} on {trial.on}" if trial.on else f"{self.failure} in {DEFINITIONS[trial.service].title}"

    def finding(
        self,
        verdict: Verdict,
        cause: str,
        client_did: str,
        *,
        error: RaisedError | None = None,
        detail: str | None = None,
        remark: str | None = None,
        forbid: Violation | None = None,
        result: str = "",
    ) -> Finding:
        """Makes one about the call site, such as an accident or something on the wire."""
        place = f"{error.place.path}:{error.place.line}" if error and error.place else None
        name, trials = self.subject.name, self.trials
        return Finding(verdict, cause, client_did, name, trials, "call site", result, detail, place, remark, forbid)

    def outcome(
        self, verdict: Verdict, cause: str, client_did: str, result: str, *, remark: str | None = None
    ) -> Finding:
        """Makes one about the test's outcome. Under a failure that one test gets for all, it holds no test's values."""
        error = self.seen.error
        place = f"{error.place.path}:{error.place.line}" if error and error.place else None
        keyed_by: KeyedBy = "test"
        detail = None if result in client_did else result
        if not (self.trial.for_each_test or self.subject.must_pass):
            keyed_by = "nothing" if verdict == "fallback" and error else "call site"
            result = result if verdict == "fallback" else ""
        return Finding(
            verdict, cause, client_did, self.subject.name, self.trials, keyed_by, result, detail, place, remark
        )
