"""Follows the ordinary run of every test, and explores those that passed once they are all over."""

import math
import pickle
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from typing import Any

import pytest

from mockserver.errors import MockServerError
from mockserver.exploring.accepted import AcceptedFile
from mockserver.exploring.findings import Exploration, Gap
from mockserver.exploring.plan import Plan
from mockserver.exploring.rerun import Subject
from mockserver.pytest_plugin.exploring import internals
from mockserver.pytest_plugin.exploring.frames import names_any
from mockserver.pytest_plugin.exploring.observer import FirstRun
from mockserver.pytest_plugin.exploring.runner import PytestRunner, Rerunnable
from mockserver.pytest_plugin.exploring.summary import Summary
from mockserver.pytest_plugin.exploring.timing import Clocks
from mockserver.pytest_plugin.exploring.workers import Meetings, Workers
from mockserver.pytest_plugin.lifecycle import LifeCycle
from mockserver.pytest_plugin.markers import switches_of

_OUTPUT = "mockserver_explorations"


class ExploringSession:
    def __init__(self, config: pytest.Config, life_cycle: LifeCycle, clocks: Clocks) -> None:
        self._config = config
        self._life_cycle = life_cycle
        self._clocks = clocks
        self._accepted = _accepted_file(config)
        self._runner = PytestRunner(config, clocks, _rerun_seconds(config))
        self._summary = Summary(config, self._accepted)
        self._is_worker = hasattr(config, "workerinput")
        self._subjects: list[Subject] = []
        self._reports: list[pytest.TestReport] = []  # of the test that is running
        self._cases: Counter[tuple[str, str]] = Counter()  # of each test function
        self._sending_fixtures: set[str] = set()  # those of a wider scope that have sent requests
        config.pluginmanager.register(self._runner)
        if not self._is_worker:
            config.pluginmanager.register(Workers(config))
            config.pluginmanager.register(self._summary)

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, object, object]:
        """Counts the cases before any are deselected."""
        made = yield
        for function, cases in Counter(map(_function_of, made if isinstance(made, list) else ())).items():
            self._cases[function] = cases
        return made

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, object, object]:
        __tracebackhide__ = True
        if request.scope == "function" or not isinstance(self._runner.observer, FirstRun):
            return (yield)
        before = self._count_requests()
        value = yield
        if self._count_requests() > before:
            self._sending_fixtures.add(str(request.fixturename))
        return value

    def _count_requests(self) -> int:
        with suppress(MockServerError):  # the test will meet the same error
            if harness := self._life_cycle.harness:
                return len(harness.shared.journal)
        return 0

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        first = self._runner.observer = FirstRun(item, self._clocks)
        self._reports = []
        try:
            result = yield
        finally:
            self._runner.observer = None
        is_in_fixture = first.has_other_requests or not self._sending_fixtures.isdisjoint(
            getattr(item, "fixturenames", ())
        )
        if first.seen.calls or is_in_fixture:
            self._take(item, first)
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._runner.observer is not None:
            self._reports.append(report)

    def _take(self, item: pytest.Item, first: FirstRun) -> None:
        exploration = Exploration(item.nodeid, gap=self._reason_to_leave_out(item, first), is_reset=first.resets > 0)
        self._summary.explorations.append(exploration)
        if exploration.gap or not isinstance(item, pytest.Function):
            return
        exploration.arguments, exploration.cases = internals.argument_names(item), self._cases[_function_of(item)]
        self._runner.tests[item.nodeid] = Rerunnable(item, first, sum(each.duration for each in self._reports))
        requests = {trial.request for trial in first.trials}
        subject = Subject(
            exploration,
            first.seen,
            first.trials,
            must_pass=switches_of(item).explore == "must_pass",
            likeness=f"{_function_of(item)} {first.digest.hexdigest()}" if hasattr(item, "callspec") else "",
            callers={request: sender.functions for request in requests if (sender := first.senders.of(request))},
            names_any=partial(names_any, item),
        )
        self._subjects.append(subject)

    def _reason_to_leave_out(self, item: pytest.Item, first: FirstRun) -> Gap | None:
        reports = self._reports
        if any(hasattr(each, "wasxfail") for each in reports):
            return Gap("expected to fail", is_meant=True)
        if not all(each.passed for each in reports):
            return Gap("not passing", is_meant=True)
        if not switches_of(item).explore:
            return Gap("marked explore=False", is_meant=True)
        if first.seen.has_faults:
            return Gap("arranging faults", is_meant=True)
        if all(call.request in first.strays for call in first.seen.calls):
            return Gap("its requests are all made in fixtures, and only those of a test's body are varied")
        if not first.trials:
            return Gap("no variation applies to its requests")
        if not isinstance(item, pytest.Function):
            return Gap("it cannot be rerun, as it is no test function")
        if getattr(item.obj, "is_hypothesis_test", False):
            return Gap("it cannot be rerun, as it is property-based")
        if (
            sum(each.when == "call" for each in reports) > 1
        ):  # they log their reports themselves, so a rerun's would count
            return Gap("it cannot be rerun, as it has subtests")
        return None

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # outside pytest-cov's, which stops measuring
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield  # it raises if the run is cut short
        config = self._config
        if config.getoption("collectonly") or config.getoption("setuponly", False) or not session.testscollected:
            return result
        if session.shouldfail or session.shouldstop:  # a worker's loop does not raise
            return result
        with self._runner.exploring():
            Plan(self._subjects, self._runner, self._accepted, Meetings(config).share).run()
        if self._is_worker:
            config.workeroutput[_OUTPUT] = pickle.dumps(self._summary.explorations)  # type: ignore[attr-defined]
        else:
            session.testsfailed += self._summary.conclude()
        return result

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if sent := getattr(node, "workeroutput", {}).get(_OUTPUT):
            self._summary.explorations += pickle.loads(sent)
        else:
            self._summary.lost_workers.add(node.workerinput["workerid"])


def _function_of(item: pytest.Item) -> tuple[str, str]:
    return item.parent.nodeid if item.parent else "", getattr(item, "originalname", item.name)


def _accepted_file(config: pytest.Config) -> AcceptedFile:
    root = config.inipath.parent if config.inipath else config.rootpath
    try:
        return AcceptedFile(
            root / config.getini("mockserver_findings"), is_accepting=config.getoption("mockserver_explore_accept")
        )
    except MockServerError as error:
        raise pytest.UsageError(f"mockserver: {error}") from None


def _rerun_seconds(config: pytest.Config) -> float:
    text = config.getini("mockserver_rerun_seconds")
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 86400:
        raise pytest.UsageError(f'mockserver_rerun_seconds is "{text}"; expected a number above 0, up to 86400')
    return seconds
