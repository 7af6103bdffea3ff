"""Runs each test as pytest would and, if it is one to explore, reruns it before its wider fixtures are torn down."""

import gc
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import call_and_report

from mockserver.exploring.findings import REPORT_ATTRIBUTE, Exploration
from mockserver.exploring.observation import Observation
from mockserver.pytest_plugin.exploring.applications import ApplicationWatch
from mockserver.pytest_plugin.exploring.investigation import Experience, Investigation
from mockserver.pytest_plugin.exploring.observing import Observer
from mockserver.pytest_plugin.exploring.reruns import Reruns

_CLAIMS = "mockserver_claims"


class Explorer:
    def __init__(self, config: pytest.Config, reruns: Reruns) -> None:
        self._config = config
        self._reruns = reruns
        self._claimed: set[str] = set()
        self._shared_claims: str | None = getattr(config, "workerinput", {}).get(_CLAIMS)  # a folder, under xdist
        self._experience = Experience()
        self._call_reports = 0

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if self._shared_claims is None:
            folder = self._shared_claims = tempfile.mkdtemp(prefix="mockserver-explore-")
            self._config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        node.workerinput[_CLAIMS] = self._shared_claims

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._call_reports += report.when == "call"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        if not isinstance(item, pytest.Function) or item.config.getoption("setuponly", False):
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        if not item._request:  # another plugin is running it again
            item._initrequest()
        try:
            item.ihook.pytest_runtest_logreport(report=self._run(item, nextitem))
        finally:
            self._reruns.observer = None
            item._request, item.funcargs = False, None  # type: ignore[assignment]  # as pytest frees them
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _run(self, item: pytest.Function, nextitem: pytest.Item | None) -> pytest.TestReport:
        """Logs the reports of the set-up and the call, and gives that of the teardown."""
        observer = self._reruns.observer = Observer()
        self._call_reports = 0
        set_up = call_and_report(item, "setup")
        call = call_and_report(item, "call") if set_up.passed else set_up
        is_stopping = bool(item.session.shouldfail or item.session.shouldstop)
        if not call.passed or not observer.seen.trials or is_stopping:
            return call_and_report(item, "teardown", log=False, nextitem=None if is_stopping else nextitem)

        first = observer.seen
        result = Exploration(item.nodeid, arguments=list(item._fixtureinfo.argnames), is_reset=first.resets > 0)
        result.left_out = self._reason_to_leave_out(item, call, first)
        report = call_and_report(item, "teardown", log=False, nextitem=nextitem if result.left_out else item.parent)
        if not result.left_out:
            deadline = self._reruns.deadline_for(set_up.duration + call.duration + report.duration)
            investigation = Investigation(item, first, self._reruns, deadline, result)
            watch = ApplicationWatch(item, self._reruns.take_hidden_error)
            with _undisturbed(item), watch.installed(), self._reruns.alarm.installed():
                if report.passed:
                    investigation.explore(self._experience)
                investigation.rerun_unchanged(nextitem)
            if report.passed and self._reruns.last_teardown and self._reruns.last_teardown.excinfo:
                report = item.ihook.pytest_runtest_makereport(item=item, call=self._reruns.last_teardown)
            if result.flaky:
                result.findings.clear()
            self._experience.confirmed |= {each.cause for each in result.findings}
        setattr(report, REPORT_ATTRIBUTE, asdict(result))
        return report

    def _reason_to_leave_out(self, item: pytest.Function, call: pytest.TestReport, first: Observation) -> str | None:
        if first.has_faults:
            return "arranging faults"
        if hasattr(call, "wasxfail"):
            return "expected to fail"
        if getattr(item.obj, "is_hypothesis_test", False):
            return "property-based"
        if self._call_reports > 1:  # subtests log their reports themselves, so a rerun's would count
            return "with subtests"
        if hasattr(item, "callspec") and not self._claim(item, first):
            return "like another case of the same test"
        return None

    def _claim(self, item: pytest.Function, first: Observation) -> bool:
        """Whether this is the first of a parametrized test's cases to call for these variations."""
        assert item.parent is not None
        trials = sorted({(each.service, each.variation, each.on or "") for each in first.trials})
        claim = sha256(repr((item.parent.nodeid, item.originalname, trials)).encode()).hexdigest()
        if claim in self._claimed:
            return False
        self._claimed.add(claim)
        if self._shared_claims is None or not Path(self._shared_claims).is_dir():  # a worker on another machine
            return True
        try:
            Path(self._shared_claims, claim).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True


@contextmanager
def _undisturbed(item: pytest.Item) -> Iterator[None]:
    """Keeps a test's own timeout from ending its reruns, and what they leave behind from failing any test."""
    if cancel_timeout := getattr(item.config.hook, "pytest_timeout_cancel_timer", None):
        cancel_timeout(item=item)
    gc.freeze()  # so that the collection below looks only at what the reruns have left
    with warnings.catch_warnings(record=True), pytest.MonkeyPatch.context() as patch:
        warnings.simplefilter("ignore", ResourceWarning)
        patch.setattr(sys, "unraisablehook", lambda _: None)
        try:
            yield
        finally:
            gc.collect()  # a socket that a failure left open warns when it is collected
            gc.unfreeze()
