"""The operations, documented errors and branches that a suite has met, as rows, as text and as a file."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

from mockserver.documents.output import OutputFile, json_format
from mockserver.runtime.coverage import BranchCoverage, Coverage, OperationCoverage, SandboxCoverage
from mockserver.runtime.service import Services

REPORT_VERSION = 1
COVERAGE_FORMAT = json_format("a coverage report", version=int, operations=dict, flows=dict)

_SUCCESS = "success"

Counts = defaultdict[str, defaultdict[str, Counter[str]]]  # by service, then by operation or subject


def coverage_rows(coverage: Coverage, services: Services) -> SandboxCoverage:
    operations: list[OperationCoverage] = [
        {
            "service": name,
            "operation": each.id,
            "label": each.label,
            "successes": coverage.outcomes[each, None],
            "errors": {error: coverage.outcomes[each, error] for error in each.errors},
        }
        for name, service in services.items()
        for each in service.contract.operations.values()
    ]
    subjects: list[BranchCoverage] = [
        {"service": service, "subject": subject, "branches": branches}
        for (service, subject), branches in coverage.branches().items()
    ]
    return {"operations": operations, "subjects": subjects, "reached": sorted(coverage.reached)}


class CoverageTotals:
    def __init__(self) -> None:
        self._operations: Counts = defaultdict(lambda: defaultdict(Counter))
        self._subjects: Counts = defaultdict(lambda: defaultdict(Counter))

    def add(self, operations: list[OperationCoverage], subjects: list[BranchCoverage]) -> None:
        for row in operations:
            self._operations[row["service"]][row["label"]].update({_SUCCESS: row["successes"], **row["errors"]})
        for each in subjects:
            self._subjects[each["service"]][each["subject"]].update(each["branches"])

    def percent(self) -> float | None:
        """The share of branches that were reached, or None if nothing with branches ran."""
        counts = [
            count for each in self._subjects.values() for branches in each.values() for count in branches.values()
        ]
        return 100 * sum(map(bool, counts)) / len(counts) if counts else None

    def lines(self) -> Iterator[str]:
        for service, operations in self._operations.items():
            yield from _operation_lines(service, operations)
        for service, subjects in self._subjects.items():
            yield from _subject_lines(service, subjects)

    def save(self, file: OutputFile) -> list[str]:
        """Gives what the user should be told."""
        if not any(outcomes.total() for each in self._operations.values() for outcomes in each.values()):
            return [f"no request was counted, so {file.path} was not written"]
        report = {
            "version": REPORT_VERSION,
            "branch_percent": self.percent(),
            "operations": self._operations,
            "flows": {service: dict(sorted(subjects.items())) for service, subjects in self._subjects.items()},
        }
        file.write(json.dumps(report, ensure_ascii=False, indent=2) + "\n")
        return []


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
