"""What happens around each test that can reach the fake."""

from contextlib import suppress
from typing import Self

import pytest

from mockserver.documents import collection_paused
from mockserver.errors import MockServerError
from mockserver.pytest_plugin.environment import Environment
from mockserver.pytest_plugin.failures import failure, without_traceback
from mockserver.pytest_plugin.layers import PROJECT
from mockserver.pytest_plugin.markers import switches_of
from mockserver.pytest_plugin.project import Project
from mockserver.pytest_plugin.reports import Outcomes, keep_for_dashboard, report_sections
from mockserver.pytest_plugin.running import RunningTest
from mockserver.pytest_plugin.scopes import Scopes
from mockserver.pytest_plugin.verdict import Judge, summary
from mockserver.runtime.verdict import Problem


class Harness:
    @collection_paused()
    def __init__(self, config: pytest.Config, url: str | None) -> None:
        self._environment = Environment(config)
        self.project = Project(config, url)
        self.shared = self.project.sandbox
        self._environment.point_at(self.shared, PROJECT)
        self._judge = Judge(self.shared, is_sidecar=url is not None)
        self._outcomes = Outcomes()
        self.scopes = Scopes(self.project, self._environment, self._judge, lambda: self._outcomes.test)
        self._failure_to_start: BaseException | None = None

    @classmethod
    def for_environment(cls, config: pytest.Config, url: str | None) -> Self:
        try:
            return cls(config, url)
        except MockServerError as error:
            raise pytest.UsageError(f"mockserver: {error}") from None

    @classmethod
    def for_session(cls, session: pytest.Session) -> Self:
        with without_traceback(session):
            return cls(session.config, session.config.getoption("mockserver_url"))

    def start_test(self, item: pytest.Item) -> None:
        """Does nothing if the test has started. A failure is kept for `require_test` to raise."""
        if self._outcomes.test or self._failure_to_start:
            return
        try:
            with without_traceback(item.session):
                self._start_test(item)
        except pytest.fail.Exception as error:
            self._failure_to_start = error

    def require_test(self, item: pytest.Item) -> RunningTest:
        self.start_test(item)
        if self._failure_to_start:
            raise self._failure_to_start
        assert self._outcomes.test
        return self._outcomes.test

    def end_body(self, has_returned: bool) -> None:
        test = self._outcomes.test
        if test is None:
            if self._failure_to_start and has_returned:  # it reached the fake by `getfixturevalue`
                raise self._failure_to_start
            return
        test.item.config.hook.pytest_mockserver_body_ended(test=test)
        if has_returned:
            with without_traceback(test.item.session):
                problems = self._judge.problems_of_test(test)
            test.is_passing, test.awaits_teardown = True, bool(problems)

    def end_test(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        test, self._outcomes.test, self._failure_to_start = self._outcomes.test, None, None
        if test is None:
            with suppress(MockServerError):  # a bad marker fails only the tests that use the fake
                self._judge.excuses_late |= not switches_of(item).strict
            return
        has_passed = False
        try:
            with without_traceback(test.item.session):
                test.item.config.hook.pytest_mockserver_test_ended(test=test)
                if test.is_passing and (problems := self._last_verdict(test, next_item)):
                    keep_for_dashboard(test, summary(problems))
                    self._outcomes.last_sections = report_sections(test, with_problems=False)
                    raise failure(summary(problems))
            has_passed = test.is_passing
        finally:
            with suppress(MockServerError):  # a server that has gone has already failed this test, or will the next
                self._clear_up(test, has_passed)

    def end_run(self) -> tuple[list[str], list[str]]:
        """Gives the wrong requests that no test was there to answer for, and the services that got any request."""
        self._judge.pollers.wait_for_leftovers()
        try:
            self._judge.start_from(PROJECT)
            crashes = [each.text for each in self.shared.problems() if each.kind == "crash"]
            return self._judge.late + crashes, self.shared.services_reached()
        except MockServerError:  # a server that has gone has already failed the tests that needed it
            return self._judge.late, list(self.shared.definitions)

    def _start_test(self, item: pytest.Item) -> None:
        plugins = item.config.pluginmanager
        if not plugins.is_registered(self._outcomes):
            plugins.register(self._outcomes)
        point, sandbox = self.scopes.prepare_for_test(item), self.shared
        if switches_of(item).isolated:
            sandbox = self.shared.new_sandbox(starting_point=point)
            self._environment.point_at(sandbox, point)
        self._judge.pollers.begin()
        self._outcomes.test = RunningTest(item, sandbox, point)
        self.scopes.hand_over(self._outcomes.test)
        item.config.hook.pytest_mockserver_test_started(test=self._outcomes.test)

    def _last_verdict(self, test: RunningTest, next_item: pytest.Item | None) -> list[Problem]:
        """A call to a sidecar is dear, so there the next test's reset gives the verdict, if that is a pass."""
        if (
            self._judge.is_sidecar
            and next_item
            and self._judge.pass_on(test, self.scopes.next_point(), next_item.nodeid)
        ):
            return []
        return self._judge.problems_of_test(test)

    def _clear_up(self, test: RunningTest, has_passed: bool) -> None:
        self._judge.end_test(test)
        if test.sandbox is self.shared:
            self._judge.pollers.note_leftovers(self.shared, test.item.nodeid)
        else:
            test.sandbox.remove()
            self._environment.point_at(self.shared, str(test.origin))
        if not has_passed:
            self._judge.dismiss()
