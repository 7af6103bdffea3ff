"""Explores a whole command as if it were one test."""

import os
import shlex
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile

from mockserver.exploring.accepted import AcceptedFile
from mockserver.exploring.findings import Exploration, Finding, Gap
from mockserver.exploring.observation import ErrorKind, LogRecord, Observation, RaisedError
from mockserver.exploring.plan import Plan
from mockserver.exploring.report import Report
from mockserver.exploring.rerun import Subject
from mockserver.runner.accidents import accidents_in, failed_tests_in, has_only_failed_checks
from mockserver.runner.fake import Fakes
from mockserver.runner.processes import Launcher
from mockserver.runner.variations import VariedResults, spec_of, vary_flags
from mockserver.runtime.sandbox import HostedSandbox
from mockserver.runtime.variations.review import Review
from mockserver.runtime.variations.trials import Trial

OUTPUT_BYTES = 4 * 1024 * 1024  # so much of the end of a rerun's output is read

_BAR_WIDTH = 30


class _Observer(VariedResults):
    def __init__(self, trials: Sequence[Trial]) -> None:
        super().__init__([spec_of(each) for each in trials])
        self.seen = Observation(is_one_test=False)
        self.trials: list[Trial] = []  # that an unchanged run calls for
        self._is_unchanged = not trials

    def world_ends(self, sandbox: HostedSandbox, *, drops_problems: bool) -> None:
        world = sandbox.world
        review = Review(self.services.values(), world, 0)
        calls = review.calls()
        self.seen.add_calls(calls, review.changes())
        self.seen.read_journal |= world.journal.was_read and any(call.varied for call in calls)
        if self._is_unchanged:
            self.trials += review.trials()


def _distinct(trials: Sequence[Trial]) -> list[Trial]:
    """Many sandboxes call for the same trial. One that asks what the client returned has no answer in an exit code."""
    by_site: dict[object, Trial] = {}
    for each in trials:
        site = each.on if each.harmless else (each.site, each.is_last, bool(each.decision))
        if each.family != "text":
            by_site.setdefault((each.service, each.variation, site), each)
    by_arming = {(each.service, each.variation, each.on, each.skip, each.needs): each for each in by_site.values()}
    return list(by_arming.values())


class CommandRunner:
    max_isolation = 0  # each rerun has a new server and new processes already

    def __init__(self, launcher: Launcher, fakes: Fakes, jobs: int, seconds: float) -> None:
        self._launcher = launcher
        self._fakes = fakes
        self._jobs = jobs
        self._seconds = seconds
        self._pool = ThreadPoolExecutor(jobs)
        self._started: dict[tuple[Trial, ...], Future[_Observer]] = {}
        self._shown = ""

    def explore(self, accepted: AcceptedFile, flags: Sequence[str]) -> Report:
        """`flags` are those that a line which reproduces a finding must repeat."""
        program, *arguments = self._launcher.words
        exploration = Exploration(shlex.join([Path(program).name, *arguments]), reruns=1)
        try:
            first = self._run([])  # the ordinary run's output went to the terminal, and so cannot be compared
            trials = _distinct(first.trials)
            if not first.seen.has_passed:
                exploration.gap = Gap("it fails when it is rerun unchanged, with no terminal and no input")
            elif not trials:
                exploration.gap = Gap("its rerun sent nothing that can be varied; does the test runner keep a cache?")
            else:
                Plan([Subject(exploration, first.seen, trials)], self, accepted).run()
        finally:
            self._launcher.is_closing = True
            self._pool.shutdown(cancel_futures=True)
            if self._shown and sys.stderr.isatty():
                print(file=sys.stderr)

        def reproduce(finding: Finding, _: Exploration) -> list[str]:
            words = ["mockserver", "run", *flags, *vary_flags(finding), "--", *self._launcher.words]
            return ["To reproduce it:", f"  {shlex.join(words)}"]

        return Report([exploration], accepted, reproduce, "--explore-accept")

    def rerun(self, test: str, trials: Sequence[Trial], *, traced: bool, isolation: int) -> Observation:
        started = self._started.pop(tuple(trials), None)
        return (started.result() if started else self._run(trials)).seen

    def expect(self, test: str, reruns: Sequence[Sequence[Trial]]) -> None:
        if self._jobs > 1:
            for trials in map(tuple, reruns):
                self._started[trials] = self._started.get(trials) or self._pool.submit(self._run, trials)

    def show_progress(self, done: int, planned: int) -> None:
        """A log gets a line for each tenth."""
        is_terminal = sys.stderr.isatty()
        filled = _BAR_WIDTH * done // planned
        bar = "#" * (filled if is_terminal else filled - filled % (_BAR_WIDTH // 10))
        line = f"exploring [{bar:.<{_BAR_WIDTH}}] {done}/{planned}"
        if is_terminal:
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        elif bar != self._shown:
            print(line, file=sys.stderr, flush=True)
        self._shown = bar

    def _run(self, trials: Sequence[Trial]) -> _Observer:
        observer = _Observer(trials)
        with TemporaryFile() as file:
            with self._fakes.start(observer) as variables:
                # pytest's own form of a traceback cannot be read back.
                variables["PYTEST_ADDOPTS"] = f"{os.environ.get('PYTEST_ADDOPTS', '')} --tb=native"
                status = self._launcher.run_captured(variables, file, self._seconds)
            file.seek(max(file.seek(0, os.SEEK_END) - OUTPUT_BYTES, 0))
            output = file.read().decode(errors="replace")
        _add_outcome(observer.seen, status, output)
        return observer


def _add_outcome(seen: Observation, status: int | None, output: str) -> None:
    seen.is_overdue = status is None
    for error, is_logged in accidents_in(output, Path.cwd()):
        if is_logged or status == 0:
            seen.logs.append(LogRecord(f"{error.summary} {error.place}", len(seen.calls), error))
        else:
            seen.hidden_errors.append(error)
    if status:
        summary, tests = f"exit code {status}", ", ".join(failed_tests_in(output, Path.cwd()))
        kind: ErrorKind = "check" if has_only_failed_checks(output) else "deliberate"
        seen.error = RaisedError(
            kind, summary, result=tests and f"{summary}; failed tests: {tests}", in_sight=output[-20_000:]
        )
        seen.hidden_errors.append(RaisedError("deliberate", summary))  # under a failure, any exit code is a report
