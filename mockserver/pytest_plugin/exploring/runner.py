"""Runs a test again with fresh function fixtures and a deadline, and logs no report of it."""

import gc
import math
import os
import sys
import threading
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import IntEnum

import pytest

from mockserver.exploring.observation import Observation, RaisedError
from mockserver.pytest_plugin.exploring import internals
from mockserver.pytest_plugin.exploring.errors import raised_error
from mockserver.pytest_plugin.exploring.observer import FirstRun, LaterRun, Observer, Times
from mockserver.pytest_plugin.exploring.timing import Clocks, deadline
from mockserver.pytest_plugin.running import RunningTest
from mockserver.runtime.variations.trials import Trial
from mockserver.unpatched import time

TIMES_THE_USUAL = 5  # a rerun may take so many times the test's own time, beside the fixed allowance

_REST_SECONDS = 600  # after which a circuit breaker has closed
_FIRST_PROGRESS_SECONDS = 2
_PROGRESS_SECONDS = 5


class Isolation(IntEnum):
    """What is done before each rerun of a test that its earlier reruns, or another's, would fail."""

    NONE = 0
    LATER = 1  # the clocks jump ahead
    OWN_MODULE = 2  # and the fixtures of its class, its module and its package are set up again
    OWN_SESSION = 3


@dataclass
class Rerunnable:
    item: pytest.Function
    first: FirstRun
    seconds: float  # that its ordinary run took
    needs_pauses: bool = False  # it has failed with its client's pauses skipped, and the client may need them


class PytestRunner:
    """Exploring's `Runner`, and a pytest plugin that gives each moment of a run to the current observer."""

    max_isolation = int(max(Isolation))

    def __init__(self, config: pytest.Config, clocks: Clocks, seconds: float) -> None:
        self.observer: Observer | None = None
        self.tests: dict[str, Rerunnable] = {}
        self._config = config
        self._clocks = clocks
        self._seconds = seconds
        self._last: pytest.Function | None = None  # the test whose wider fixtures are set up
        self._next_progress = 0.0

    @contextmanager
    def exploring(self) -> Iterator[None]:
        """Keeps what reruns do and leave behind from failing the run, and from counting as coverage."""
        self._next_progress = time.monotonic() + _FIRST_PROGRESS_SECONDS
        with ExitStack() as undo:
            patch = undo.enter_context(pytest.MonkeyPatch.context())
            undo.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore")
            patch.setattr(sys, "unraisablehook", lambda _: None)
            patch.setattr(threading, "excepthook", lambda _: None)
            _pause_coverage(undo, patch)
            gc.freeze()  # so that a collection looks only at what the reruns have left
            undo.callback(gc.unfreeze)
            undo.callback(gc.collect)  # a socket that a failure left open warns when it is collected
            yield
            if self._last is not None:
                internals.tear_down_outside(None, self._last)

    def rerun(self, test: str, trials: Sequence[Trial], *, traced: bool, isolation: int) -> Observation:
        known = self.tests[test]
        item = known.item
        known.needs_pauses |= not trials
        self._prepare(item, Isolation(isolation))
        allowed, own = self._seconds + TIMES_THE_USUAL * known.seconds, _own_timeout(item)
        times = Times(min(allowed, own), 3 * known.first.seconds_paused if known.needs_pauses else 0)
        observer = self.observer = LaterRun(known.first, self._clocks, trials, times, traced=traced)
        seen = observer.seen
        item.mockserver_rerun = True  # type: ignore[attr-defined]
        with internals.as_new(item):
            trouble = internals.run_phase(item, "setup")  # wider fixtures may take their time
            if trouble is None:
                trouble = internals.run_phase(item, "call")
            if seen.is_overdue and own <= allowed:
                seen.hidden_errors.append(RaisedError("timeout", f"its timeout of {own:g} s expired"))
            with deadline(allowed, observer.stop):
                internals.run_phase(item, "teardown")
        self.observer, self._clocks.wall_ahead = None, 0
        if trouble is not None and seen.error is None:
            seen.trouble = raised_error(trouble, item).summary
        return seen

    def _prepare(self, item: pytest.Function, isolation: Isolation) -> None:
        if self._last is not None and (self._last is not item or isolation >= Isolation.OWN_MODULE):
            kept = {Isolation.OWN_MODULE: item.session, Isolation.OWN_SESSION: None}.get(isolation, item)
            internals.tear_down_outside(kept, self._last)
        self._last = item
        self._clocks.install_clocks()
        if isolation >= Isolation.LATER:
            self._clocks.advance(_REST_SECONDS)
        # The further steps leave the time of day alone, which may be what fails the test.
        self._clocks.wall_ahead = self._clocks.ahead if isolation == Isolation.LATER else 0

    def expect(self, test: str, reruns: Sequence[Sequence[Trial]]) -> None:
        """Tests run one at a time."""

    def show_progress(self, done: int, planned: int) -> None:
        if time.monotonic() < self._next_progress:
            return
        self._next_progress = time.monotonic() + _PROGRESS_SECONDS
        text = f"mockserver: exploring, {done} of {planned} variations tried ({done / planned:.0%})"
        if worker := getattr(self._config, "workerinput", {}).get("workerid"):  # only its standard error is shown
            os.write(2, f"\n[{worker}] {text}".encode())
        elif terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            terminal.ensure_newline()
            terminal.write(f"\n{text}", flush=True)

    def pytest_mockserver_test_started(self, test: RunningTest) -> None:
        if self.observer is not None:
            self.observer.start_test(test)

    def pytest_mockserver_test_ended(self) -> None:
        if isinstance(self.observer, FirstRun):
            self.observer.end_test()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        observer = self.observer
        if observer is None:
            return (yield)
        with observer.around_body():
            if not isinstance(observer, LaterRun):
                return (yield)
            try:
                yield
                error = internals.take_unittest_error(item)
            except (pytest.exit.Exception, KeyboardInterrupt):
                raise
            except BaseException as raised:
                error = raised
            if error is not None:
                observer.take_error(error)
                raise error


def _own_timeout(item: pytest.Item) -> float:
    """That of pytest-timeout's marker."""
    marker = item.get_closest_marker("timeout")
    seconds = marker and (marker.args[0] if marker.args else marker.kwargs.get("timeout"))
    return seconds if isinstance(seconds, int | float) and seconds > 0 else math.inf


def _pause_coverage(undo: ExitStack, patch: pytest.MonkeyPatch) -> None:
    """pytest-cov has finished by now, but `coverage run` has not."""
    for name in ("COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG", "COV_CORE_DATAFILE"):  # for commands
        patch.delenv(name, raising=False)
    coverage = getattr(sys.modules.get("coverage"), "Coverage", None)
    if running := coverage and coverage.current():
        running.stop()
        undo.callback(running.start)
