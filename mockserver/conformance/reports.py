"""What a run found: for a terminal, as JSON and as JUnit XML."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from textwrap import wrap
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mockserver.conformance.results import ReplyDifference, Report, Result
from mockserver.documents.output import FileFormat, json_format
from mockserver.runtime.report import printable

_TESTS_SHOWN = 5


def conform_lines(report: Report) -> Iterator[str]:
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
            yield from map(printable, _failure(result))
        yield ""
    yield from _notes(report)
    verdict = "PASSED" if report.passed else "FAILED"
    yield f"{verdict}. Operations: {_counts(report, 'operation')}. Rules: {_counts(report, 'rule')}."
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


def _failure(result: Result) -> Iterator[str]:
    yield f"  {result.service} {result.name}" + ("" if result.title == result.name else f": {result.title}")
    if not result.findings:
        yield f"    {result.status}: {result.unchecked}"
    for finding in result.findings:
        yield f"    {finding.message}" if finding.check == result.name else f"    {finding.check}: {finding.message}"
        if finding.reply:
            yield f"      got {finding.reply}"
        if finding.curl:
            yield f"      {finding.curl}"


def _notes(report: Report) -> Iterator[str]:
    if notes := [f"  {result.service}: {note}" for result in report.results for note in result.notes]:
        yield from ("Left in the account, which is no failure", *map(printable, notes), "")


def _counts(report: Report, kind: str) -> str:
    statuses = Counter(result.status for result in report.results if result.kind == kind and not result.part_of)
    return ", ".join(f"{count} {status}" for status, count in statuses.most_common()) or "none"


def replay_lines(report: Report) -> Iterator[str]:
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
        yield from (printable(line) for each in problems for line in _failure(each))
        yield ""
    yield from _notes(report)
    yield "Next step: " + "\n  ".join(report.next_step)
    verdict, requests = "PASSED" if report.passed else "FAILED", sum(each.requests for each in report.results)
    summary = f"{verdict}. Tests: {_counts(report, 'test')}. Replies compared: {requests}."
    left_out = report.recorded - report.replayed
    yield f"{summary} Left out: {left_out} of {report.recorded} requests." if left_out else summary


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
    if difference.details:
        yield f"    details:  {difference.details}"
    yield from _tests(difference.tests)


def _tests(tests: Sequence[str]) -> Iterator[str]:
    yield from (f"    in {test}" for test in tests[:_TESTS_SHOWN])
    if len(tests) > _TESTS_SHOWN:
        yield f"    and {len(tests) - _TESTS_SHOWN} more tests, which --json lists"


def _is_junit(content: bytes) -> bool:
    return re.match(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<testsuites?[\s/>]", content) is not None


JSON_FORMAT = json_format("a JSON report of conform or replay", passed=bool, results=list)
JUNIT_FORMAT = FileFormat("a JUnit report", _is_junit)


def as_json(report: Report) -> str:
    document: dict[str, object] = {"passed": report.passed, "seed": report.seed}
    if report.command == "replay":
        document["differences"] = [asdict(each) for each in report.differences]
        document["requests"] = {"recorded": report.recorded, "left_out": report.recorded - report.replayed}
        document["next_step"] = " ".join(report.next_step)
    else:
        document["phases"] = report.phases
    return json.dumps({**document, "results": [_entry(result) for result in report.results]}, indent=2)


def _entry(result: Result) -> dict[str, object]:
    findings = [finding._asdict() for finding in result.findings]
    return {**asdict(result), "status": result.status, "findings": findings}


def as_junit(report: Report) -> str:
    """One suite for each service and basis, so that mismatches with what we inferred stand apart."""
    suites: dict[str, list[Result]] = {}
    for result in report.results:
        suites.setdefault(f"{result.service}.{'run' if result.kind == 'run' else result.basis}", []).append(result)
    root = Element("testsuites", name=f"mockserver {report.command}")
    for name, results in suites.items():
        suite = SubElement(root, "testsuite", name=printable(name), tests=str(len(results)), errors="0")
        SubElement(SubElement(suite, "properties"), "property", name="seed", value=str(report.seed))
        for result in results:
            _add_case(suite, result)
        suite.set("failures", str(len(suite.findall("testcase/failure"))))
        suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=False)


def _add_case(suite: Element, result: Result) -> None:
    # XML cannot hold control characters, even escaped.
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(result.name))
    if result.findings:
        failure = SubElement(case, "failure", message=printable(result.findings[0].message))
        failure.text = "\n".join(printable(part) for finding in result.findings for part in finding if part)
    elif result.unchecked:
        message = printable(f"{result.status}: {result.unchecked}")
        SubElement(case, "failure" if result.required else "skipped", message=message)
    if notes := [*result.notes, *(f"except {check}: {reason}" for check, reason in result.exceptions.items())]:
        SubElement(case, "system-out").text = "\n".join(map(printable, notes))
