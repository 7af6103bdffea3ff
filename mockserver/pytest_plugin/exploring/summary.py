"""Gathers what exploring found, decides the run's outcome, and reports to the terminal and to JUnit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator
from typing import Literal

import pytest
from _pytest.junitxml import xml_key

from mockserver.errors import MockServerError
from mockserver.exploring.accepted import (
    AcceptedFinding,
    is_untried,
    key_of,
    read_accepted,
    write_accepted,
)
from mockserver.exploring.findings import REPORT_ATTRIBUTE, Exploration
from mockserver.exploring.report import Cause, causes_in, counted
from mockserver.runtime.report import printable

_SUITE = "mockserver-explore"  # the class name of its entries in JUnit


class ExploringSummary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._root = config.inipath.parent if config.inipath else config.rootpath
        self._name: str = config.getini("mockserver_findings")
        self._explorations: list[Exploration] = []
        self._has_written = False
        try:
            self._accepted = read_accepted(self._root / self._name)
        except MockServerError as error:
            raise pytest.UsageError(f"mockserver: {error}") from None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if fields := getattr(report, REPORT_ATTRIBUTE, None):
            self._explorations.append(Exploration.from_report(fields))

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> pytest.TestShortLogReport | None:
        """Shows progress: a letter for each test as its reruns end, or a line with `-v`."""
        fields = getattr(report, REPORT_ATTRIBUTE, None)
        if not fields or not report.passed or not fields["reruns"]:
            return None
        result = Exploration.from_report(fields)
        causes = {each.cause for each in result.findings}
        outcome = "flaky" if result.flaky else counted(len(causes), "finding")
        word = f"EXPLORED ({counted(result.reruns, 'rerun')}, {outcome})"
        is_clear = not causes and not result.flaky
        return pytest.TestShortLogReport(
            "", "+" if is_clear else "!", (word, {"green" if is_clear else "yellow": True})
        )

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield  # it raises if the run is cut short, which leaves the file as it is
        causes = causes_in(self._explorations)
        has_run = not (self._config.getoption("collectonly") or self._config.getoption("setuponly", False))
        if self._config.getoption("mockserver_explore_accept") and has_run:
            self._accept(causes)
        session.testsfailed += sum(map(self._fails, causes))
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for cause in causes_in(self._explorations):
            outcome: Literal["failed", "skipped"] = "failed" if self._fails(cause) else "skipped"
            self._to_junit(cause.text, outcome, [f"{self._label(cause)}: {cause.text}", *cause.describe()])
        for each in self._explorations:
            if each.flaky:
                self._to_junit(f"{each.test} is flaky", "skipped", [each.flaky])

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        causes = causes_in(self._explorations)
        terminalreporter.section("mockserver exploring")
        for cause in causes:
            fails = self._fails(cause)
            if not self._is_accepted(cause) or self._has_written or self._config.option.verbose > 0:
                terminalreporter.line(printable(f"{self._label(cause)}: {cause.text}"), red=fails, yellow=not fails)
                terminalreporter.line("".join(f"  {line}\n" for line in cause.describe()))
        for each in self._explorations:
            if each.flaky:
                terminalreporter.line(printable(f"FLAKY: {each.test}: {each.flaky}"), yellow=True)
        for line in self._totals(causes):
            terminalreporter.line(line)
        if failing := [_report(cause.text, "failed", cause.text) for cause in causes if self._fails(cause)]:
            # Or the run's last line would be green, and name only the tests that passed.
            terminalreporter._add_stats("finding" if len(failing) == 1 else "findings", failing)

    def _totals(self, causes: list[Cause]) -> list[str]:
        explored = [each for each in self._explorations if each.reruns]
        reruns = sum(each.reruns for each in explored)
        grades = Counter("accepted" if self._is_accepted(cause) else cause.grade for cause in causes)
        found = f"{counted(grades['bug'], 'bug')}, {grades['to review']} to review"
        accepted = "" if self._accepted is None else f", {grades['accepted']} accepted"
        lines = [f"{counted(len(explored), 'test')} explored in {counted(reruns, 'rerun')}: {found}{accepted}."]
        if reasons := Counter(each.left_out for each in self._explorations if each.left_out):
            lines.append(f"Left out: {', '.join(f'{count} {reason}' for reason, count in sorted(reasons.items()))}.")
        if self._has_written:
            lines.append(f"Wrote {self._name}. Commit it: any finding that is not in it now fails the run.")
        elif any(map(self._fails, causes)):
            lines.append("Mend these, or accept them with --mockserver-explore-accept.")
        elif gone := len((self._accepted or {}).keys() - self._entries(causes).keys()):
            lines.append(f"No longer found: {gone} of those in {self._name}; --mockserver-explore-accept drops them.")
        return lines

    def _entries(self, causes: list[Cause]) -> dict[str, AcceptedFinding]:
        """What the file should hold: the current findings, and the accepted ones that this run did not look for."""
        old = self._accepted or {}
        explored = {each.function for each in self._explorations if each.reruns and not each.flaky}
        entries = {key: entry for key, entry in old.items() if is_untried(entry, explored, self._config.rootpath)}
        for cause in causes:
            key = key_of(cause.text)
            note = old[key].note if key in old else ""
            entry = AcceptedFinding(cause.text, cause.grade, cause.sightings[0].exploration.function, note)
            entries.setdefault(key, entry)
        return entries

    def _accept(self, causes: list[Cause]) -> None:
        entries = self._entries(causes)
        try:
            write_accepted(self._root / self._name, entries.values())
        except OSError as error:
            raise pytest.UsageError(f"mockserver: cannot write {self._name}: {error.strerror}") from None
        self._accepted, self._has_written = entries, True

    def _is_accepted(self, cause: Cause) -> bool:
        return key_of(cause.text) in (self._accepted or ())

    def _fails(self, cause: Cause) -> bool:
        return cause.grade == "bug" if self._accepted is None else not self._is_accepted(cause)

    def _label(self, cause: Cause) -> str:
        return f"{cause.grade.upper()}{' (accepted)' if self._is_accepted(cause) else ''}"

    def _to_junit(self, name: str, outcome: Literal["failed", "skipped"], lines: list[str]) -> None:
        """Other plugins are not told, or they would take a finding for a test, which `--last-failed` cannot run."""
        junit = self._config.stash.get(xml_key, None)
        if junit is None:
            return
        report = _report(name, outcome, "\n".join(lines))
        junit.pytest_runtest_logreport(report)
        junit.finalize(report)


def _report(name: str, outcome: Literal["failed", "skipped"], text: str) -> pytest.TestReport:
    name = name.replace("::", " ").replace("[", "(").replace("]", ")")  # JUnit would split it at these
    details = text if outcome == "failed" else (_SUITE, 0, text)
    return pytest.TestReport(f"{_SUITE}::{name}", (_SUITE, None, name), {}, outcome, details, "call")
