"""Brings the verdict and pytest's reports together."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import nullcontext

import pytest

from mockserver.pytest_plugin.running import RunningTest
from mockserver.pytest_plugin.verdict.sections import Section, report_sections


class Outcomes:
    """Adds the verdict to reports. Register it after collection, so that it wraps every conftest's hook."""

    def __init__(self) -> None:
        self.test: RunningTest | None = None
        self.last_sections: list[Section] = []  # of a test that failed as it ended, and so has no sandbox any more

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        test = self.test
        if test and call.excinfo:  # unittest's failures and skips are known only now
            test.is_passing = False
        if test and test.is_passing and test.awaits_teardown:
            call.excinfo = _tear_down_function_fixtures(item).excinfo
            if call.excinfo:
                report = item.ihook.pytest_runtest_makereport(item=item, call=call)
            return report
        if report.failed and test:
            is_verdict = call.excinfo is not None and call.excinfo.type is pytest.fail.Exception
            report.sections += report_sections(test, with_problems=not is_verdict)
        elif report.failed:
            report.sections += self.last_sections
        self.last_sections = []
        return report


def _tear_down_function_fixtures(item: pytest.Item) -> pytest.CallInfo[None]:
    """Tears the test's fixtures down before its report, so that an unmet arrangement can fail it."""

    def tear_down() -> None:
        __tracebackhide__ = True
        capture = item.config.pluginmanager.get_plugin("capturemanager")
        with capture.item_capture("teardown", item) if capture else nullcontext():
            # pytest has no public way. It tears down whatever the given node is not inside.
            item.session._setupstate.teardown_exact(item.parent)  # type: ignore[arg-type]

    return pytest.CallInfo.from_call(tear_down, "call", reraise=(pytest.exit.Exception, KeyboardInterrupt))
