"""The plan of reruns: which test gets which trial, in what order, and what it takes to believe a finding."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from mockserver.exploring.accepted import AcceptedFile, Entry
from mockserver.exploring.findings import Finding, Gap
from mockserver.exploring.judge import judge
from mockserver.exploring.observation import Observation
from mockserver.exploring.rerun import Rerun, Subject
from mockserver.exploring.values import common_part
from mockserver.runtime.variations.trials import Trial

Share = Callable[[list[Any]], list[Any]]  # gives the JSON values of every process that explores, once all have asked


class Runner(Protocol):
    """All that exploring needs of pytest, or of whatever else runs the tests."""

    max_isolation: int  # how many further steps it has to shield a rerun from what earlier ones leave behind

    def rerun(self, test: str, trials: Sequence[Trial], *, traced: bool, isolation: int) -> Observation:
        """Runs a test with these variations armed. If it is `traced`, the judge would like its `client_calls`."""

    def expect(self, test: str, reruns: Sequence[Sequence[Trial]]) -> None:
        """Tells which reruns will probably be asked for next, so that they can be run side by side."""

    def show_progress(self, done: int, planned: int) -> None:
        """Counts trials. Confirmations are not among them."""


@dataclass
class _Experience:
    """What the tests so far have shown. It saves reruns, and changes no finding."""

    confirmed: set[tuple[str, ...]] = field(default_factory=set)  # the keys of entries
    disturbing: set[tuple[str, str]] = field(default_factory=set)  # harmless variations, with their call sites
    endless: set[str] = field(default_factory=set)  # the keys of trials that would only meet the deadline again


class Plan:
    def __init__(
        self, subjects: Iterable[Subject], runner: Runner, accepted: AcceptedFile, share: Share = lambda values: values
    ) -> None:
        self._runner = runner
        self._accepted = accepted
        self._share = share
        experience = _Experience()
        self._tests = [_TestPlan(subject, runner, accepted, experience) for subject in subjects]
        self._done = 0

    def run(self) -> None:
        """Fills in each subject's `exploration`."""
        self._leave_out_like_cases()
        # A failure that lasts may open a circuit breaker, which would spoil every rerun after it.
        for lasting in (False, True):
            while any(self._share([self._run_round(lasting)])):
                pass
        for test in self._tests:
            test.finish()

    def _leave_out_like_cases(self) -> None:
        """Accepting explores every case, so that the file also holds for one that is run alone."""
        cases = [test.subject for test in self._tests if test.subject.likeness and not test.subject.must_pass]
        firsts = self._firsts([(each.likeness, each.name) for each in cases])
        for each in cases:
            if firsts[each.likeness] != each.name and not self._accepted.is_accepting:
                each.exploration.gap = Gap("like another case of the same test", is_meant=True)

    def _firsts(self, claims: list[tuple[str, str]]) -> dict[str, str]:
        """Of the tests that claim a key, in all processes, the first by name gets it."""
        return dict(sorted(self._share(list(claims)), reverse=True))

    def _run_round(self, lasting: bool) -> bool:
        """Says whether a test has given up on some trials, which another must then take over."""
        claims = [(key, test.subject.name) for test in self._tests for key in test.claims()]
        owners = self._firsts(claims)
        planned = self._done + sum(len(test.pending(owners)) for test in self._tests)
        for test in self._tests:
            trials = [trial for trial in test.pending(owners) if trial.lasts == lasting]
            for count in test.run(trials):
                self._done += count
                self._runner.show_progress(self._done, planned)
        return sum(len(test.claims()) for test in self._tests) < len(claims)


class _GaveUp(Exception):
    """Nothing that the test shows under a variation can be believed."""


class _TestPlan:
    def __init__(self, subject: Subject, runner: Runner, accepted: AcceptedFile, experience: _Experience) -> None:
        self.subject = subject
        self._result = subject.exploration
        self._runner = runner
        self._accepted = accepted
        self._experience = experience
        self._tried: set[Trial] = set()
        self._unreached: set[str] = set()  # call sites
        self._retried: set[tuple[str, str]] = set()  # variations under which the client tried again, by call site
        self._disturbing: set[tuple[str, str | None]] = set()  # harmless variations, with their operations
        self._isolation = 0

    def claims(self) -> list[str]:
        """The keys of the trials that it has run or can run, and that one test runs for all."""
        trials = [each for each in self.subject.trials if each in self._tried or self._can_run(each)]
        return [self._key(each) for each in trials if not each.for_each_test]

    def pending(self, owners: dict[str, str]) -> list[Trial]:
        name = self.subject.name
        return [
            trial
            for trial in self.subject.trials
            if trial not in self._tried and self._can_run(trial)
            if trial.for_each_test
            or self.subject.must_pass
            or owners[self._key(trial)] == name
            or self._accepted.names(name, trial)
        ]

    def _can_run(self, trial: Trial) -> bool:
        return self._result.gap is None and trial.site not in self._unreached

    def _key(self, trial: Trial) -> str:
        """Other code that makes the same request may handle its failure otherwise."""
        callers = self.subject.callers.get(trial.request, ())
        return repr((trial.service, trial.variation, trial.site, trial.is_last, bool(trial.decision), callers))

    def run(self, trials: list[Trial]) -> Iterable[int]:
        """Gives the number of trials in each step, as it ends."""
        harmless = [each for each in trials if each.harmless]
        failures = [each for each in trials if not each.harmless]
        expected = [harmless, *(self._with_setting(each) for each in failures if self._is_worth_trying(each))]
        self._runner.expect(self.subject.name, [each for each in expected if each])
        try:
            if harmless:
                self._try_together(harmless)
                self._tried.update(harmless)
                yield len(harmless)
            for trial in failures:
                if self._can_run(trial) and self._is_worth_trying(trial):
                    self._try(self._with_setting(trial))
                if self._can_run(trial):
                    self._tried.add(trial)
                yield 1
        except _GaveUp as error:
            self._result.gap = Gap(str(error))

    def _is_worth_trying(self, trial: Trial) -> bool:
        if trial.follows and (trial.follows, trial.site) not in self._retried:
            return False
        if trial.delays and not self.subject.first.is_one_test:  # a command's timeout would have to be waited out
            return False
        return (trial.needs, trial.on) not in self._disturbing and self._key(trial) not in self._experience.endless

    def _with_setting(self, trial: Trial) -> list[Trial]:
        """Puts first the harmless variation that brings about the call to be struck, if one must."""
        return [*(each for each in self.subject.trials if (each.variation, each.on) == (trial.needs, trial.on)), trial]

    def _try_together(self, trials: list[Trial]) -> None:
        """Harmless variations are parted only if they disturb the test, or have disturbed another."""
        suspects = [each for each in trials if (each.variation, each.site) in self._experience.disturbing]
        for trial in suspects:
            if not self._is_explained(trial):
                self._try([trial])
        together = [each for each in trials if each not in suspects and not self._is_explained(each)]
        while together and self._disturb(together):
            self._require_clean_pass()
            culprit = next((index for index, each in enumerate(together) if self._try([each])), None)
            if culprit is None:
                if self._disturb(together):
                    raise _GaveUp("it fails under the harmless variations together, and under none alone")
                return
            together = [each for each in together[culprit + 1 :] if not self._is_explained(each)]

    def _is_explained(self, trial: Trial) -> bool:
        """Whether a part of this variation has already disturbed the test."""
        return any(name in trial.builds_on and on in (None, trial.on) for name, on in self._disturbing)

    def _disturb(self, trials: list[Trial]) -> bool:
        rerun = self._rerun_until_met(trials, trials)
        if not rerun.seen.calls:
            raise _GaveUp("its reruns sent no request, and so met no variation; the client may keep a cache")
        if not rerun.seen.has_passed or judge(rerun):
            return True
        self.subject.note_pass(rerun.seen)
        return False

    def _try(self, trials: list[Trial]) -> bool:
        """Says whether the last of these disturbed the test."""
        trial = trials[-1]
        rerun, isolation = self._rerun_until_met(trials, trials[:1]), self._isolation
        if not rerun.seen.met([trial]):
            if not trial.harmless and not trial.needs:
                self._unreached.add(trial.site)
                if not trial.is_subscription:
                    self._result.sites_missed.add(trial.site)
            return False
        findings = judge(rerun)
        # Meeting the deadline again would take long, but only a traced rerun tells whose loop repeats a request.
        has_repeats = any(each.forbid == "repeats" for each in findings)
        # A repeat may be a later call's, and a client that recovered may fail a test that earlier reruns have spoilt.
        has_fallback = any(each.verdict == "fallback" and not each.is_quiet for each in findings)
        is_in_doubt = has_fallback and (rerun.has_recovered or (rerun.new_logs and not rerun.has_logged))
        if rerun.seen.is_overdue and not has_repeats:
            if not trial.harmless and findings:
                self._experience.endless.add(self._key(trial))
        elif is_in_doubt or any(map(self._needs_proof, findings)):
            rerun, findings = self._confirm(rerun, findings)
            if self._isolation > isolation:  # what earlier reruns had left may have spoilt this one
                return self._try(trials)
            self._experience.confirmed.update(Entry.of(each).key for each in findings)
        self._result.findings += findings
        if rerun.has_retried:
            self._retried.add((trial.variation, trial.site))
        is_disturbed = bool(findings) or not rerun.seen.has_passed
        if is_disturbed and trial.harmless:
            self._disturbing.add((trial.variation, trial.on))
            self._experience.disturbing.add((trial.variation, trial.site))
        return is_disturbed

    def _needs_proof(self, finding: Finding) -> bool:
        """What can fail the run, or be written to the file, is seen twice."""
        is_to_be_stored = finding.is_logged and self._accepted.is_accepting
        if finding.keyed_by == "nothing":
            return False
        if finding.is_quiet and not is_to_be_stored and not self._accepted.earlier_results(finding):
            return False
        if finding.verdict == "fallback" and not (self._accepted.exists or self._accepted.is_accepting):
            return False
        entry = self._accepted.entry_for(finding)
        return not (entry and entry.call_site) and Entry.of(finding).key not in self._experience.confirmed

    def _confirm(self, first: Rerun, findings: list[Finding]) -> tuple[Rerun, list[Finding]]:
        """Under a harmless variation any failure is a finding, so a test that fails by chance needs more ruling out."""
        rerun, trial, isolation = first, first.trial, self._isolation
        for _ in range(2 if trial.harmless and first.seen.error else 1):
            self._require_clean_pass()
            rerun = self._rerun(first.trials, traced=True)
            earlier = {_topic(each): each for each in findings}
            findings = [
                replace(each, result=common_part(each.result, earlier.get(_topic(each), each).result))
                for each in judge(rerun)
                if _topic(each) in earlier or each.verdict == "fallback"
            ]
            # A failure may strike another of several concurrent calls each time, and a skipped pause may be needed.
            has_excuse = not trial.harmless or self.subject.first.pauses or self._isolation > isolation
            if first.seen.error and not rerun.seen.error and not has_excuse:
                raise _GaveUp(f"it is flaky: it fails only sometimes under {trial.variation}")
            if not findings:
                break
        return rerun, findings

    def _require_clean_pass(self) -> None:
        while not (seen := self._rerun([], traced=True).seen).has_passed:
            if self._isolation == self._runner.max_isolation:
                failure = seen.trouble or (seen.error.summary if seen.error else "it does not end")
                raise _GaveUp(f"it fails when it is rerun unchanged: {failure}")
            self._isolation += 1
        self.subject.note_pass(seen)

    def _rerun_until_met(self, trials: list[Trial], awaited: list[Trial]) -> Rerun:
        """What an earlier rerun has left, such as an open circuit breaker or a full cache, may keep a request back."""
        rerun = self._rerun(trials)
        if not rerun.seen.met(awaited) and not rerun.seen.has_passed:
            self._require_clean_pass()
            rerun = self._rerun(trials)
        usual = self._isolation
        # A listener that a fixture has started may connect before the test's body, whatever is done.
        is_certain = not all(each.is_subscription for each in awaited)
        while is_certain and not rerun.seen.met(awaited) and self._isolation < self._runner.max_isolation:
            self._isolation += 1
            rerun = self._rerun(trials)
        if not rerun.seen.met(awaited):
            self._isolation = usual
        return rerun

    def _rerun(self, trials: Sequence[Trial], *, traced: bool = False) -> Rerun:
        self._result.reruns += 1
        # What the client returns shows whether it passes off a part as the whole, even to a test that does not look.
        traced = traced or any(each.may_cut_short for each in trials)
        return Rerun(
            self.subject,
            trials,
            self._runner.rerun(self.subject.name, trials, traced=traced, isolation=self._isolation),
        )

    def finish(self) -> None:
        """Drops what a test's own entries already say, and those entries if its outcomes are in doubt."""
        result = self._result
        own = {
            (each.cause, each.trial.site) for each in result.findings if each.keyed_by == "test" and not each.is_quiet
        }
        result.findings = [
            each
            for each in result.findings
            if not self._is_explained(each.trial)
            if (result.gap is None if each.keyed_by == "test" else (each.cause, each.trial.site) not in own)
        ]


def _topic(finding: Finding) -> str:
    """A test has one outcome, though a traced rerun may show another cause for it."""
    return "" if finding.keyed_by == "test" else finding.cause
