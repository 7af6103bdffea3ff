"""`--mockserver-coverage`: the operations, documented errors and branches that a suite has met."""

from __future__ import annotations

import math

import pytest

from mockserver.control.coverage import COVERAGE_FORMAT, CoverageTotals
from mockserver.documents.output import OutputFile
from mockserver.errors import MockServerError
from mockserver.pytest_plugin.lifecycle import LifeCycle
from mockserver.runtime.coverage import BranchCoverage, OperationCoverage
from mockserver.runtime.report import printable


class CoverageReport:
    def __init__(self, config: pytest.Config, life_cycle: LifeCycle) -> None:
        self._life_cycle = life_cycle
        self._threshold: float | None = config.getoption("mockserver_coverage_fail_under")
        if self._threshold is not None and not 0 <= self._threshold <= 100:
            raise pytest.UsageError(f"--mockserver-coverage-fail-under is {self._threshold:g}; expected 0 to 100")
        name = config.getoption("mockserver_coverage_json")
        try:
            self._file = None if name is None else OutputFile(config.invocation_params.dir / name, COVERAGE_FORMAT)
        except MockServerError as error:
            raise pytest.UsageError(f"--mockserver-coverage-json: {error}") from None
        self._totals = CoverageTotals()
        self._remarks: list[str] = []
        self._failures: list[str] = []

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        rows = self._own_rows()
        if hasattr(session.config, "workeroutput"):  # an xdist worker, which reports to its controller
            session.config.workeroutput["mockserver_coverage"] = rows
            return
        self._totals.add(*rows)
        if session.config.getoption("collectonly"):
            return
        self._check_threshold()
        if self._file:
            self._write_file(self._file)
        if self._failures and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        self._totals.add(*getattr(node, "workeroutput", {}).get("mockserver_coverage", ([], [])))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("mockserver coverage")
        for line in [*self._totals.lines(), *self._remarks] or ["no test used the fake"]:
            terminalreporter.line(printable(line))
        for line in self._failures:
            terminalreporter.line(f"FAILED: {line}", red=True)

    def _own_rows(self) -> tuple[list[OperationCoverage], list[BranchCoverage]]:
        if harness := self._life_cycle.harness:
            try:
                return harness.shared.coverage(), harness.shared.branch_coverage()
            except MockServerError as error:
                self._failures.append(str(error))
        return [], []

    def _check_threshold(self) -> None:
        percent = self._totals.percent()
        if not self._threshold:
            return
        if percent is None:
            self._failures.append(f"no flow ran, so none of the required {self._threshold:g}% of branches was reached")
        elif percent < self._threshold:
            shown = math.floor(10 * percent) / 10  # rounded up, it might seem to be enough
            self._failures.append(f"{shown:g}% of the branches were reached; {self._threshold:g}% are required")

    def _write_file(self, file: OutputFile) -> None:
        try:
            self._remarks = self._totals.save(file)
        except MockServerError as error:
            self._failures.append(str(error))
