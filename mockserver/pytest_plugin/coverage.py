"""`--mockserver-coverage`: the operations, documented errors and branches that a suite has met."""

from __future__ import annotations

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator

import pytest

from mockserver.documents.output import OutputFile, json_format
from mockserver.errors import MockServerError
from mockserver.pytest_plugin.lifecycle import LifeCycle
from mockserver.runtime.coverage import BranchCoverage, OperationCoverage
from mockserver.runtime.report import printable

REPORT_VERSION = 1

_FORMAT = json_format("a coverage report", version=int, operations=dict, flows=dict)
_SUCCESS = "success"

Counts = defaultdict[str, defaultdict[str, Counter[str]]]  # by service, then by operation or subject


class CoverageReport:
    def __init__(self, config: pytest.Config, life_cycle: LifeCycle) -> None:
        self._life_cycle = life_cycle
        self._threshold: float | None = config.getoption("mockserver_coverage_fail_under")
        if self._threshold is not None and not 0 <= self._threshold <= 100:
            raise pytest.UsageError(f"--mockserver-coverage-fail-under is {self._threshold:g}; expected 0 to 100")
        name = config.getoption("mockserver_coverage_json")
        try:
            self._file = None if name is None else OutputFile(config.invocation_params.dir / name, _FORMAT)
        except MockServerError as error:
            raise pytest.UsageError(f"--mockserver-coverage-json: {error}") from None
        self._operations: Counts = defaultdict(lambda: defaultdict(Counter))
        self._subjects: Counts = defaultdict(lambda: defaultdict(Counter))
        self._failures: list[str] = []

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        rows = self._own_rows()
        if hasattr(session.config, "workeroutput"):  # an xdist worker, which reports to its controller
            session.config.workeroutput["mockserver_coverage"] = rows
            return
        self._count(*rows)
        if session.config.getoption("collectonly"):
            return
        self._check_threshold()
        self._write_file()
        if self._failures and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        self._count(*getattr(node, "workeroutput", {}).get("mockserver_coverage", ([], [])))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("mockserver coverage")
        lines: list[str] = []
        for service, operations in self._operations.items():
            lines += _operation_lines(service, operations)
        for service, subjects in self._subjects.items():
            lines += _subject_lines(service, subjects)
        if self._file and self._is_empty():
            lines.append(f"no request was counted, so {self._file.path} was not written")
        for line in lines or ["no test used the fake"]:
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

    def _count(self, operations: list[OperationCoverage], subjects: list[BranchCoverage]) -> None:
        for row in operations:
            self._operations[row["service"]][row["label"]].update({_SUCCESS: row["successes"], **row["errors"]})
        for each in subjects:
            self._subjects[each["service"]][each["subject"]].update(each["branches"])

    def _percent(self) -> float | None:
        """The share of branches that were reached, or None if nothing with branches ran."""
        counts = [
            count for each in self._subjects.values() for branches in each.values() for count in branches.values()
        ]
        return 100 * sum(map(bool, counts)) / len(counts) if counts else None

    def _check_threshold(self) -> None:
        percent = self._percent()
        if not self._threshold:
            return
        if percent is None:
            self._failures.append(f"no flow ran, so none of the required {self._threshold:g}% of branches was reached")
        elif percent < self._threshold:
            shown = math.floor(10 * percent) / 10  # rounded up, it might seem to be enough
            self._failures.append(f"{shown:g}% of the branches were reached; {self._threshold:g}% are required")

    def _is_empty(self) -> bool:
        return not any(outcomes.total() for each in self._operations.values() for outcomes in each.values())

    def _write_file(self) -> None:
        if self._file is None or self._is_empty():
            return
        report = {
            "version": REPORT_VERSION,
            "branch_percent": self._percent(),
            "operations": self._operations,
            "flows": {service: dict(sorted(subjects.items())) for service, subjects in self._subjects.items()},
        }
        try:
            self._file.write(json.dumps(report, ensure_ascii=False, indent=2) + "\n")
        except MockServerError as error:
            self._failures.append(str(error))


def _operation_lines(service: str, operations: dict[str, Counter[str]]) -> Iterator[str]:
    called = {label: outcomes for label, outcomes in operations.items() if outcomes.total()}
    errors = [count for outcomes in operations.values() for name, count in outcomes.items() if name != _SUCCESS]
    yield (
        f"{service}: {len(called)} of {len(operations)} operations, "
        f"{sum(map(bool, errors))} of {len(errors)} documented errors"
    )
    for label, outcomes in called.items():
        yield f"  {label}"
        yield f"    met:   {', '.join(+outcomes)}"
        yield from _never(outcomes)
    if called and (rest := [label for label in operations if label not in called]):
        yield "  never called:"
        yield from (f"    {label}" for label in rest)


def _subject_lines(service: str, subjects: dict[str, Counter[str]]) -> Iterator[str]:
    reached, possible = sum(len(+each) for each in subjects.values()), sum(map(len, subjects.values()))
    yield f"{service}: {reached} of {possible} branches of the flows that ran"
    for subject, branches in sorted(subjects.items()):
        yield f"  {subject}: {len(+branches)} of {len(branches)}"
        yield from _never(branches)


def _never(counts: Counter[str]) -> Iterator[str]:
    if never := [name for name, count in counts.items() if not count]:
        yield f"    never: {', '.join(never)}"
