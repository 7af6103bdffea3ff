"""Groups the findings, decides whether they fail the run, and puts them into words."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from mockserver.exploring.accepted import AcceptedFile, Entry
from mockserver.exploring.findings import Exploration, Finding
from mockserver.exploring.tracebacks import shortened
from mockserver.runtime.report import printable
from mockserver.runtime.variations.trials import Trial
from mockserver.services import DEFINITIONS

Reproduce = Callable[[Finding, Exploration], list[str]]  # gives the lines that say how


class Line(NamedTuple):
    text: str
    colour: Literal["red", "yellow"] | None = None


class Group(NamedTuple):
    """Findings with one cause and one outcome."""

    findings: list[Finding]  # the one to show comes first
    is_accepted: bool
    fails: bool

    @property
    def heading(self) -> str:
        first = self.findings[0]
        return printable(f"{first.verdict.upper()}{' (accepted)' if self.is_accepted else ''}: {first.cause}")


class Report:
    def __init__(
        self, explorations: Iterable[Exploration], accepted: AcceptedFile, reproduce: Reproduce, accept_flag: str
    ) -> None:
        self._explorations = {each.test: each for each in sorted(explorations, key=lambda each: each.test)}
        self._accepted = accepted
        self._reproduce = reproduce
        self._accept_flag = accept_flag
        self._findings = [finding for each in self._explorations.values() for finding in each.findings]
        self._explored = [each for each in self._explorations.values() if each.gap is None]
        self.has_explored = bool(self._explored)
        self._lost_notes: list[Entry] = []
        self._has_written = False
        self.groups = self._grouped()

    @property
    def failures(self) -> list[str]:
        """Why the run fails, if it does."""
        reasons = [group.heading for group in self.groups if group.fails]
        return reasons if self._explored else [*reasons, "no test could be explored"]

    def accept(self) -> None:
        """Writes the file, unless nothing was explored. Raises `MockServerError`."""
        if not self._explored:
            return
        earlier, entries = self._accepted.entries, self._successors()
        self._accepted.write(entries)
        notes = {"", *(each.note for each in entries)}
        self._lost_notes = [each for each in earlier if each.note not in notes]
        self._has_written = True
        self.groups = self._grouped()

    def _successors(self) -> list[Entry]:
        return self._accepted.successors(self._findings, list(self._explorations.values()))

    def _grouped(self) -> list[Group]:
        """Gives the bugs first. The order does not depend on that of the tests."""
        outcomes = {Entry.of(each).outcome for each in self._findings}
        # An entry of version 1 names one test, and a finding about a call site may show in others too.
        accepted_keys = {Entry.of(each).key for each in self._findings if self._accepted.entry_for(each)}
        groups: dict[Hashable, Group] = {}
        for finding in sorted(self._findings, key=_plainest_first):
            if finding.is_quiet and all(each.outcome in outcomes for each in self._accepted.earlier_results(finding)):
                continue
            is_accepted = Entry.of(finding).key in accepted_keys
            is_gated = self._accepted.exists and finding.keyed_by != "nothing"
            fails = not is_accepted and (finding.verdict == "bug" or is_gated)
            key: Hashable = finding.verdict, finding.cause, finding.client_did, is_accepted
            if finding.verdict == "fallback":  # one line of the table
                result = "" if finding.keyed_by == "nothing" else finding.result
                key = finding.test, finding.trial.operation, result, fails
            groups.setdefault(key, Group([], is_accepted, fails)).findings.append(finding)
        return sorted(groups.values(), key=lambda group: (group.findings[0].verdict, group.findings[0].cause))

    def describe(self, group: Group) -> list[str]:
        first = group.findings[0]
        lines = [_service_did(first.trials), ": ".join(filter(None, [f"The client {first.client_did}", first.detail]))]
        lines += filter(None, [first.place and f"At {first.place}", first.remark])
        if not group.is_accepted:
            lines += [f"Accepted was: {each.result}" for each in self._accepted.earlier_results(first) if each.result]
        if len(group.findings) > 1:
            tests = len({each.test for each in group.findings})
            variations = ", ".join(sorted({each.trial.variation for each in group.findings}))
            lines.append(f"Seen in {len(group.findings)} reruns of {counted(tests, 'test')}: {variations}.")
        return [printable(line) for line in lines + self._reproduce(first, self._explorations[first.test])]

    def lines(self, *, verbose: bool) -> Iterator[Line]:
        shown = [group for group in self.groups if verbose or self._has_written or not group.is_accepted]
        for group in shown:
            if group.fails or group.findings[0].verdict != "fallback":
                yield Line(group.heading, "red" if group.fails else "yellow")
                yield Line("".join(f"  {line}\n" for line in self.describe(group)))
        yield from _table([group.findings[0] for group in shown if group.findings[0].verdict == "fallback"])
        yield from self._gaps(verbose)
        if verbose:
            yield from (Line(printable(f"{each.test}: {counted(each.reruns, 'rerun')}")) for each in self._explored)
        yield from map(Line, self._totals())

    def gaps(self) -> Iterator[tuple[str, str]]:
        """Gives each test that should have been explored further, and why it was not."""
        for each in self._explorations.values():
            if each.gap and not each.gap.is_meant:
                yield each.test, each.gap.reason
            elif each.gap is None and each.sites_missed:
                yield each.test, f"its reruns did not send {'; '.join(sorted(each.sites_missed))}"

    def _gaps(self, verbose: bool) -> Iterator[Line]:
        gaps = list(self.gaps())
        meant = [(each.test, each.gap.reason) for each in self._explorations.values() if each.gap and each.gap.is_meant]
        for test, reason in gaps + meant if verbose else gaps:
            yield Line(printable(f"{test}: not explored: {reason}"), "yellow")
        if reasons := Counter(reason for _, reason in meant):
            yield Line(f"Left out: {', '.join(f'{count} {reason}' for reason, count in sorted(reasons.items()))}.")

    def _totals(self) -> Iterator[str]:
        counts = Counter("accepted" if group.is_accepted else group.findings[0].verdict for group in self.groups)
        found = [counted(counts["bug"], "bug"), f"{counts['to review']} to review"]
        if counts["fallback"]:
            found.append(counted(counts["fallback"], "fallback"))
        if self._accepted.exists:
            found.append(f"{counts['accepted']} accepted")
        reruns = counted(sum(each.reruns for each in self._explorations.values()), "rerun")
        yield f"{counted(len(self._explored), 'test')} explored in {reruns}: {', '.join(found)}."
        name = self._accepted.name
        if not self._explored:
            yield "FAILED: no test could be explored. A test must pass, and send a request from its body in every run."
        elif self._has_written:
            yield from (
                printable(f"No longer found: {each.cause}; its note was: {each.note}") for each in self._lost_notes
            )
            yield f"Wrote {name}. Commit it: any finding that is not in it now fails the run."
        elif self.failures:
            yield f"Mend these, or accept them with {self._accept_flag}."
        elif gone := self._count_gone():
            yield f"No longer found: {gone} of those in {name}; {self._accept_flag} drops them."

    def _count_gone(self) -> int:
        in_use = {self._accepted.entry_for(each) for each in self._findings if not each.is_quiet}
        return len(set(self._accepted.entries) - set(self._successors()) - in_use)


def _service_did(trials: Sequence[Trial]) -> str:
    trial = trials[-1]
    text = f"{DEFINITIONS[trial.service].title} {', then '.join(each.deed for each in trials)}"
    if trial.on is None:
        return f"{text}."
    return f"{text} ({f'call {trial.skip + 1} of ' if trial.skip else ''}{trial.on})."


def _plainest_first(finding: Finding) -> tuple[object, ...]:
    trial = finding.trial
    return (
        finding.keyed_by == "nothing",
        finding.place is None,
        len(finding.trials),
        trial.lasts,
        trial.skip > 0,
        finding.test,
        trial.site,
    )


def _table(fallbacks: list[Finding]) -> Iterator[Line]:
    rows = sorted((each.test, each.trial.operation, shortened(each.result)) for each in fallbacks if not each.is_quiet)
    if not rows:
        return
    rows.insert(0, ("Test", "Failing operation", "Result"))
    test_width, operation_width = (max(len(row[column]) for row in rows) for column in (0, 1))
    yield Line("Fallbacks that report nothing:")
    for test, operation, result in rows:
        yield Line(printable(f"  {test:{test_width}}  {operation:{operation_width}}  {result}"))
    yield Line("")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
