"""Follows pytest through its fixtures and tests. It is in every run, so it leaves all the work to `Harness`."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pytest

from mockserver.services import DEFINITIONS

if TYPE_CHECKING:
    from mockserver.pytest_plugin.harness import Harness
    from mockserver.sandbox import Sandbox

_LATE = (
    "FAILED: a client went on after its test had ended. Wait for it in that test, "
    "or allow it with @pytest.mark.mockserver(strict=False)"
)
_UNREACHED = "mockserver: tests took the fixture {0}, but {0} got no request in this run; does the client use {0}.url?"


class _Summary(NamedTuple):
    """What is said at the end of a run. Each xdist worker sends its own to the controller."""

    notices: list[str]  # about the vendor's contract
    late: list[str]  # wrong requests that no test was there to answer for
    taken: list[str]  # the services whose fixtures a test took
    reached: list[str]  # those that got a request


class LifeCycle:
    def __init__(self, config: pytest.Config) -> None:
        self.harness: Harness | None = None  # None until something needs the fake
        self._config = config
        self._is_in_reach_of_all = False  # any test or fixture may use the fake without naming it
        self._setting_up: list[pytest.FixtureRequest] = []  # fixtures of a wider scope, the outermost first
        self._item: pytest.Item | None = None  # the test, from its first function fixture to the last one's teardown
        self._next_item: pytest.Item | None = None  # known from the start of a test's teardown
        self._summary = _Summary([], [], [], [])

    def set_environment(self, url: str | None) -> None:
        self.harness = _import_harness().for_environment(self._config, url)
        self._is_in_reach_of_all = True

    def shared_sandbox(self, request: pytest.FixtureRequest) -> Sandbox:
        harness = self._started_harness(request.session)
        if not self._is_in_reach_of_all:
            self._is_in_reach_of_all = True
            for each in self._setting_up:
                harness.scopes.begin_set_up(each)
        return harness.shared

    def own_sandbox(self, request: pytest.FixtureRequest) -> Sandbox:
        return self._started_harness(request.session).require_test(request.node).sandbox

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, object, object]:
        """Nothing here may raise before the fixture has run, or pytest could never set that fixture up again."""
        __tracebackhide__ = True
        if request.scope == "function":
            self._enter(request.node)
            value = yield
            if self.harness and request.fixturename in DEFINITIONS and request.fixturename not in self._summary.taken:
                self._summary.taken.append(request.fixturename)
            return value
        request.addfinalizer(partial(self._end_teardown, request))
        self._setting_up.append(request)
        if self.harness and self._is_in_reach_of_all:
            self.harness.scopes.begin_set_up(request)
        has_succeeded = False
        try:
            value = yield
            has_succeeded = True
            return value
        finally:
            self._setting_up.pop()
            if self.harness:
                self._end_set_up(self.harness, request, has_succeeded)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield
        self._enter(item)
        if self.harness and self._is_in_reach_of_all:
            self.harness.require_test(item)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        __tracebackhide__ = True
        has_returned = False
        try:
            yield
            has_returned = True
        finally:
            if self.harness:
                self.harness.end_body(has_returned)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, nextitem: object) -> None:
        self._next_item = nextitem if isinstance(nextitem, pytest.Item) else None  # a rerun gives a collector

    def pytest_collection_finish(self) -> None:
        if self.harness:
            self.harness.scopes.end_imports()

    @pytest.hookimpl(trylast=True)  # after the last fixture's teardown
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.harness:
            self._summary.notices.extend(self.harness.project.notices)
            late, reached = self.harness.end_run()
            self._summary.late.extend(late)
            self._summary.reached.extend(reached)
        if hasattr(self._config, "workeroutput"):  # an xdist worker, which reports to its controller
            self._config.workeroutput["mockserver_summary"] = tuple(self._summary)
        elif self._summary.late and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        sent = getattr(node, "workeroutput", {}).get("mockserver_summary", ())
        for part, more in zip(self._summary, sent, strict=False):
            part.extend(more)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        notices, late, taken, reached = self._summary
        if notices:
            terminalreporter.section("mockserver: the vendor's contract")
            terminalreporter.write_line("\n".join(dict.fromkeys(notices)))
        if late:
            terminalreporter.section("mockserver: wrong requests outside any test", red=True)
            terminalreporter.write_line("\n".join([*late, _LATE]))
        for service in sorted(set(taken) - set(reached)):
            terminalreporter.write_line(_UNREACHED.format(service), yellow=True)

    def _started_harness(self, session: pytest.Session) -> Harness:
        if self.harness is None:
            self.harness = _import_harness().for_session(session)
        return self.harness

    def _enter(self, item: pytest.Item) -> None:
        if self._item is None:
            self._item, self._next_item = item, None
            item.addfinalizer(partial(self._leave, item))  # finalizers run last to first, so it follows the fixtures'
        if self.harness and self._is_in_reach_of_all and not self._setting_up:
            self.harness.start_test(item)

    def _leave(self, item: pytest.Item) -> None:
        __tracebackhide__ = True
        self._item = None
        if self.harness:
            self.harness.end_test(item, self._next_item)

    def _end_set_up(self, harness: Harness, request: pytest.FixtureRequest, has_succeeded: bool) -> None:
        __tracebackhide__ = True
        request.addfinalizer(partial(harness.scopes.begin_teardown, request))
        try:
            harness.scopes.end_set_up(request, has_succeeded)
        finally:
            if self._item:  # `getfixturevalue` may have brought the fake into the reach of a test that is under way
                self._enter(self._item)

    def _end_teardown(self, request: pytest.FixtureRequest) -> None:
        __tracebackhide__ = True
        if self.harness:
            self.harness.scopes.end_teardown(request)


def _import_harness() -> type[Harness]:
    from mockserver.documents import collection_paused

    with collection_paused():
        from mockserver.pytest_plugin.harness import Harness
    return Harness
