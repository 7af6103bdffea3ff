"""The verdict on a run of the command: for a terminal, as JSON and as JUnit XML."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mockserver.documents.output import json_format
from mockserver.exploring.report import Report as ExplorationReport
from mockserver.exploring.report import counted
from mockserver.runner.fake import Results
from mockserver.runtime.report import printable
from mockserver.runtime.verdict import texts_to_show

REPORT_VERSION = 1
JSON_FORMAT = json_format("a JSON report of mockserver run", version=int, command=list, sandboxes=list)


class _Case(NamedTuple):
    group: str
    name: str
    failures: Sequence[str]


@dataclass
class Report:
    command: Sequence[str]
    status: int  # the command's exit code
    results: Results
    exploration: ExplorationReport | None = None

    @property
    def exit_code(self) -> int:
        return self.status or int(any(case.failures for case in self._cases()))

    def lines(self) -> Iterator[str]:
        sandboxes = self.results.used()
        for name, sandbox in sandboxes.items():
            if sandbox.problems:
                yield f"mockserver: {counted(len(sandbox.problems), 'problem')} in the sandbox {name}"
                yield from (f"  {line}" for text in texts_to_show(list(sandbox.problems)) for line in text.split("\n"))
        if failure := self._failure_of_command():
            yield f"mockserver: {failure}"
        elif not self.exit_code:
            requests = counted(sum(each.requests for each in sandboxes.values()), "request")
            yield f"mockserver: no problem in {requests}" + (
                f" to {len(sandboxes)} sandboxes" if len(sandboxes) > 1 else ""
            )

    def as_json(self) -> str:
        sandboxes = [
            {"name": name, "requests": each.requests, "problems": [problem._asdict() for problem in each.problems]}
            for name, each in self.results.used().items()
        ]
        document = {
            "version": REPORT_VERSION,
            "passed": not self.exit_code,
            "command": self.command,
            "exit_code": self.status,
            "failure": self._failure_of_command(),
            "sandboxes": sandboxes,
            "findings": list(self._findings()),
        }
        return json.dumps(document, indent=2) + "\n"

    def _findings(self) -> Iterator[dict[str, object]]:
        if exploration := self.exploration:
            for group in exploration.groups:
                first, text = group.findings[0], "\n".join(exploration.describe(group))
                yield {"verdict": first.verdict, "cause": first.cause, "accepted": group.is_accepted, "text": text}

    def as_junit(self) -> str:
        cases = list(self._cases())
        failed = sum(bool(case.failures) for case in cases)
        root = Element("testsuites")
        suite = SubElement(
            root, "testsuite", name="mockserver run", tests=str(len(cases)), failures=str(failed), errors="0"
        )
        for group, name, failures in cases:
            # XML cannot hold control characters, even escaped.
            case = SubElement(suite, "testcase", classname=f"mockserver.{group}", name=printable(name))
            if lines := [printable(line) for text in failures for line in text.split("\n")]:
                SubElement(case, "failure", message=lines[0]).text = "\n".join(lines)
        indent(root)
        return tostring(root, encoding="unicode") + "\n"

    def _cases(self) -> Iterator[_Case]:
        failure = self._failure_of_command()
        yield _Case("command", " ".join(self.command), [failure] if failure else [])
        for name, sandbox in self.results.used().items():
            yield _Case("sandbox", name, texts_to_show(list(sandbox.problems)))
        if exploration := self.exploration:
            texts = {group.heading: exploration.describe(group) for group in exploration.groups if group.fails}
            for reason in dict.fromkeys(exploration.failures):
                yield _Case("exploring", reason, [reason, *texts.get(reason, ())])

    def _failure_of_command(self) -> str | None:
        return f"the command exited with {self.status}" if self.status else self.results.failure()
