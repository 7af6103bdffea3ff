"""A replay's report for a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mockserver.conformance.reports.results import ReplyDifference, Report
from mockserver.conformance.reports.table import counts, failure
from mockserver.runtime.report import printable

_TESTS_SHOWN = 5


def comparison_lines(report: Report) -> Iterator[str]:
    yield from map(printable, _skipped(report))
    additions = [each for each in report.differences if each.is_addition]
    if additions:
        yield "Only the real service sends these, which is no failure"
        yield from (printable(f"  {each.service} {each.operation}: {each.field}") for each in additions)
        yield ""
    differences = [each for each in report.differences if not each.is_addition]
    if differences:
        yield "Differences"
        yield from (printable(line) for each in differences for line in _difference(each))
        yield ""
    described = {str(each) for each in differences}
    problems = [
        result
        for result in report.results
        if result.fails_the_run and (not result.findings or any(f.message not in described for f in result.findings))
    ]
    if problems:
        yield "Problems with the run"
        yield from (printable(line) for each in problems for line in failure(each))
        yield ""
    requests = sum(each.requests for each in report.results)
    yield f"{'PASSED' if report.passed else 'FAILED'}. Tests: {counts(report, 'test')}. Replies compared: {requests}."


def _skipped(report: Report) -> Iterator[str]:
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for result in report.results:
        if result.status == "skipped":
            by_reason[result.unchecked].append(result.name)
    if by_reason:
        yield "Not replayed"
        for reason, tests in sorted(by_reason.items()):
            yield f"  {reason}"
            yield from (f"    {test}" for test in tests)
        yield ""


def _difference(difference: ReplyDifference) -> Iterator[str]:
    yield f"  {difference.service} {difference.operation}: {difference.field} (our side: {difference.basis})"
    yield f"    recorded: {difference.recorded}"
    yield f"    replayed: {difference.replayed}"
    yield from _tests(difference.tests)


def _tests(tests: Sequence[str]) -> Iterator[str]:
    yield from (f"    in {test}" for test in tests[:_TESTS_SHOWN])
    if len(tests) > _TESTS_SHOWN:
        yield f"    and {len(tests) - _TESTS_SHOWN} more tests, which --json lists"
