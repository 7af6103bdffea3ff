"""Brings the verdict and pytest's reports together."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress

import pytest

from mockserver.client.journal import Request
from mockserver.errors import MockServerError
from mockserver.pytest_plugin.running import RunningTest
from mockserver.runtime.report import printable
from mockserver.runtime.verdict import STRICT_KINDS

REQUESTS_SHOWN = 30
BODY_CHARACTERS_SHOWN = 500

Section = tuple[str, str]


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
            keep_for_dashboard(test, call.excinfo.exconly() if call.excinfo else report.longreprtext)
        elif report.failed:
            report.sections += self.last_sections
        self.last_sections = []
        return report


def _tear_down_function_fixtures(item: pytest.Item) -> pytest.CallInfo[None]:
    """Tears the test's fixtures down before its report, so that the problems which outlast them can fail it."""

    def tear_down() -> None:
        __tracebackhide__ = True
        plugins = item.config.pluginmanager
        # Other plugins get their turn in the teardown proper, and must not see it twice.
        others = plugins.get_plugins() - {plugins.get_plugin("runner"), plugins.get_plugin("capturemanager")}
        # pytest tears down whatever `nextitem` is not inside.
        plugins.subset_hook_caller("pytest_runtest_teardown", others)(item=item, nextitem=item.parent)

    return pytest.CallInfo.from_call(tear_down, "call", reraise=(pytest.exit.Exception, KeyboardInterrupt))


def keep_for_dashboard(test: RunningTest, message: str) -> None:
    """Only a sidecar outlasts the run."""
    if test.item.config.getoption("mockserver_url"):
        with suppress(MockServerError):  # the report says that the server has gone
            test.sandbox.keep_failed_test(test.item.nodeid, message)


def report_sections(test: RunningTest, *, with_problems: bool) -> list[Section]:
    try:
        requests = test.sandbox.journal.latest(REQUESTS_SHOWN)
        problems = test.sandbox.problems() if with_problems and test.sandbox.strict else []
    except MockServerError as error:
        return [("mockserver requests", str(error))]
    sections = []
    if requests:
        earlier = [f"({requests[0].number - 1} earlier)"] if requests[0].number > 1 else []
        sections.append(("mockserver requests", "\n".join([*earlier, *map(_describe, requests)])))
    elif {"mockserver", "mockserver_session"} & set(getattr(test.item, "fixturenames", ())):
        sections.append(("mockserver requests", "none were received"))
    # An arrangement that a failed test never came to says nothing, but a wrong request is often the cause.
    if causes := [each.text for each in problems if each.kind in (*STRICT_KINDS, "crash")]:
        sections.append(("mockserver problems", "\n".join(causes[:REQUESTS_SHOWN])))
    return sections


def _describe(request: Request) -> str:
    lines = [repr(request)]
    if request.detail and request.detail.get("summary"):
        lines.append(printable(request.detail["summary"]))
    is_refused = request.error or (request.status or 0) >= 400
    if is_refused and request.response and (body := request.response.body.strip()):
        ellipsis = "..." if len(body) > BODY_CHARACTERS_SHOWN else ""
        lines.append(printable(body[:BODY_CHARACTERS_SHOWN]) + ellipsis)
    return "\n    ".join(lines)
