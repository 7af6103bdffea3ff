"""Gives exploring's report to pytest's terminal and to JUnit."""

from __future__ import annotations

from typing import Literal

import pytest

from mockserver.errors import MockServerError
from mockserver.exploring.accepted import AcceptedFile
from mockserver.exploring.findings import Exploration, Finding
from mockserver.exploring.report import Report
from mockserver.pytest_plugin.exploring import internals

_SUITE = "mockserver-explore"  # the class name of its entries in JUnit


class Summary:
    def __init__(self, config: pytest.Config, accepted: AcceptedFile) -> None:
        self.explorations: list[Exploration] = []
        self.lost_workers: set[str] = set()  # xdist's, that ended without a result
        self._config = config
        self._accepted = accepted
        self._report: Report | None = None  # None if the run was cut short
        self._problems: list[str] = []

    def conclude(self) -> int:
        """Gives the number of failures."""
        self._report = Report(self.explorations, self._accepted, _reproduce, "--mockserver-explore-accept")
        self._problems = [f"the worker {name} ended before it had explored its tests" for name in self.lost_workers]
        if self._accepted.is_accepting and not self._problems:
            try:
                self._report.accept()
            except MockServerError as error:
                self._problems.append(str(error))
        return len(self._report.failures) + len(self._problems)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self._report is None:
            return
        for group in self._report.groups:
            if group.fails or group.findings[0].verdict != "fallback":
                text = "\n".join([group.heading, *self._report.describe(group)])
                outcome: Literal["failed", "skipped"] = "failed" if group.fails else "skipped"
                internals.add_to_junit(self._config, _as_test(group.findings[0].cause, outcome, text))
        for problem in self._problems + ([] if self._report.has_explored else self._report.failures[-1:]):
            internals.add_to_junit(self._config, _as_test(problem, "failed", problem))
        for test, reason in self._report.gaps():
            internals.add_to_junit(self._config, _as_test(f"{test} is not explored", "skipped", reason))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report is None:
            return
        terminalreporter.section("mockserver exploring")
        for text, colour in self._report.lines(verbose=self._config.option.verbose > 0):
            terminalreporter.line(text, red=colour == "red", yellow=colour == "yellow")
        for problem in self._problems:
            terminalreporter.line(f"FAILED: {problem}", red=True)
        if failures := [_as_test(text, "failed", text) for text in self._report.failures + self._problems]:
            # Or the run's last line would be green, and name only the tests that passed.
            internals.add_to_last_line(terminalreporter, "finding" if len(failures) == 1 else "findings", failures)


def _reproduce(finding: Finding, exploration: Exploration) -> list[str]:
    service = finding.trial.service
    fixture = "" if service in exploration.arguments else f", with the fixture {service},"
    place = "after the last reset in" if exploration.is_reset else "at the start of"
    return [
        f"To reproduce it, put this{fixture} {place} {finding.test}:",
        *(f"    {each}" for each in finding.vary_lines()),
    ]


def _as_test(name: str, outcome: Literal["failed", "skipped"], text: str) -> pytest.TestReport:
    name = name.replace("::", " ").replace("[", "(").replace("]", ")")  # JUnit would split it at these
    details = text if outcome == "failed" else (_SUITE, 0, text)
    return pytest.TestReport(f"{_SUITE}::{name}", (_SUITE, None, name), {}, outcome, details, "call")
