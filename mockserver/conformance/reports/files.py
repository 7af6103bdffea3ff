"""A report as JSON and as JUnit XML."""

import json
from dataclasses import asdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mockserver.conformance.reports.results import Report, Result
from mockserver.runtime.report import printable


def as_json(report: Report) -> str:
    document: dict[str, object] = {"passed": report.passed, "seed": report.seed}
    if report.command == "replay":
        document["differences"] = [asdict(each) for each in report.differences]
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
    if result.exceptions:
        notes = (printable(f"except {check}: {reason}") for check, reason in result.exceptions.items())
        SubElement(case, "system-out").text = "\n".join(notes)
