"""A report for a terminal."""

from collections import Counter
from collections.abc import Iterator
from textwrap import wrap

from mockserver.conformance.reports.results import Report, Result
from mockserver.runtime.report import printable


def lines(report: Report) -> Iterator[str]:
    for service in dict.fromkeys(result.service for result in report.results):
        results = [result for result in report.results if result.service == service]
        yield from map(printable, _operations(service, [each for each in results if each.kind == "operation"]))
        yield from map(printable, _rules(service, [each for each in results if each.kind == "rule"]))
    failed = [result for result in report.results if result.fails_the_run]
    sections: dict[str, list[Result]] = {}
    for result in failed:
        sections.setdefault(_section(result), []).append(result)
    for heading, results in sorted(sections.items()):
        yield heading
        for result in results:
            yield from map(printable, failure(result))
        yield ""
    verdict = "PASSED" if report.passed else "FAILED"
    yield f"{verdict}. Operations: {counts(report, 'operation')}. Rules: {counts(report, 'rule')}."
    yield f"Repeat this run with --seed {report.seed}"


def _operations(service: str, results: list[Result]) -> Iterator[str]:
    if not results:
        return
    width = max(len(service) + 10, *(len(result.name) for result in results))
    yield f"{f'{service} operation':<{width}}  basis       sent  succeeded  result"
    for result in results:
        numbers = f"{result.requests:>4}  {result.successes:>9}"
        reason = f": {result.unchecked}" if result.unchecked else ""
        yield f"{result.name:<{width}}  {result.basis:<10}  {numbers}  {result.status}{reason}"
        for check, why in result.exceptions.items():
            yield f"    except {check}: {why}"
    yield ""


def _rules(service: str, results: list[Result]) -> Iterator[str]:
    """Lists the rules' results. Those that passed share a line for each basis."""
    if not results:
        return
    yield f"{service} rules"
    for basis in dict.fromkeys(result.basis for result in results):
        if passed := [each.name for each in results if each.basis == basis and each.status == "passed"]:
            yield from wrap(
                f"passed ({basis}): {', '.join(passed)}", 110, subsequent_indent="    ", break_on_hyphens=False
            )
    for result in results:
        if result.status != "passed":
            reason = f": {result.unchecked}" if result.unchecked else ""
            yield f"{result.status} ({result.basis}): {result.name}{reason}"
    yield ""


def _section(result: Result) -> str:
    if result.kind == "run" or not result.findings:
        return "Problems with the run"
    if result.basis == "inferred":
        return "Mismatches with what we inferred (our contract may be what is wrong)"
    return "Mismatches with what is documented, read from source or observed"


def failure(result: Result) -> Iterator[str]:
    yield f"  {result.service} {result.name}" + ("" if result.title == result.name else f": {result.title}")
    if not result.findings:
        yield f"    {result.status}: {result.unchecked}"
    for finding in result.findings:
        yield f"    {finding.message}" if finding.check == result.name else f"    {finding.check}: {finding.message}"
        if finding.reply:
            yield f"      got {finding.reply}"
        if finding.curl:
            yield f"      {finding.curl}"


def counts(report: Report, kind: str) -> str:
    statuses = Counter(result.status for result in report.results if result.kind == kind)
    return ", ".join(f"{count} {status}" for status, count in statuses.most_common()) or "none"
