"""Findings grouped by their cause, and put into words."""

from collections.abc import Iterable
from typing import NamedTuple

from mockserver.exploring.findings import Exploration, Grade, RerunFinding
from mockserver.runtime.report import printable


class Sighting(NamedTuple):
    finding: RerunFinding
    exploration: Exploration


class Cause(NamedTuple):
    text: str
    sightings: list[Sighting]  # the one to show comes first

    @property
    def grade(self) -> Grade:
        return self.sightings[0].finding.grade

    def describe(self) -> list[str]:
        finding, exploration = self.sightings[0]
        lines = [f"{finding.service_did}.", f"The client {finding.client_did}"]
        lines += filter(None, [finding.place and f"At {finding.place}", finding.remark])
        if others := self.sightings[1:]:
            tests = len({each.exploration.test for each in self.sightings})
            variations = ", ".join(sorted({each.finding.variation for each in self.sightings}))
            lines.append(f"Seen in {len(others) + 1} reruns of {counted(tests, 'test')}: {variations}.")
        service = finding.line.partition(".")[0]
        fixture = "" if service in exploration.arguments else f", with the fixture {service},"
        place = "after the last reset in" if exploration.is_reset else "at the start of"
        lines += [f"To reproduce it, put this{fixture} {place} {exploration.test}:", f"    {finding.line}"]
        return [printable(line) for line in lines]


def causes_in(explorations: Iterable[Exploration]) -> list[Cause]:
    """Gives the bugs first. The order does not depend on that of the tests."""
    sightings = [Sighting(finding, each) for each in explorations for finding in each.findings]
    causes: dict[str, Cause] = {}
    for sighting in sorted(sightings, key=_plainest_first):
        causes.setdefault(sighting.finding.cause, Cause(sighting.finding.cause, [])).sightings.append(sighting)
    return sorted(causes.values(), key=lambda cause: (cause.grade, cause.text))


def _plainest_first(sighting: Sighting) -> tuple[object, ...]:
    finding, exploration = sighting
    fails_the_test = finding.place is not None or not finding.is_from_failure
    return finding.grade, not fails_the_test, finding.is_lasting, "skip=" in finding.line, exploration.test


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
