"""The file of accepted findings."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import yaml

from mockserver.documents.document import UserDocument
from mockserver.documents.output import FileFormat, OutputFile
from mockserver.documents.schema import Schema
from mockserver.exploring.findings import Exploration, Finding
from mockserver.exploring.values import abridged
from mockserver.runtime.variations.trials import Trial

VERSION = 2
DEFAULT_NAME = "mockserver-findings.yaml"

_LOGGED = "logged"  # the verdict of a fallback that is no finding, and the key of their list
_HEADING = """\
# Findings of mockserver's exploring that do not fail the run. `--mockserver-explore-accept` writes this file.
# Give an entry a `note` to say why it is accepted.
"""


class Entry(NamedTuple):
    """One of version 1 has no call site, and covers its cause in all the cases of its test."""

    cause: str
    verdict: str = ""
    test: str = ""  # only if it is about this test's outcome
    call_site: str = ""
    variation: str = ""  # a harmless one
    result: str = ""
    seen_in: str = ""  # one test that shows it, if it is about the call site
    failure: str = ""  # one under which that test shows it
    note: str = ""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        trial = finding.trial
        entry = cls(finding.cause, finding.verdict, call_site=trial.site, result=abridged(finding.result))
        if finding.is_logged:
            entry = entry._replace(verdict=_LOGGED, result=abridged(f"assert {_left_side(finding.result)} == ..."))
        if trial.harmless:
            entry = entry._replace(variation=trial.variation)
        if finding.keyed_by == "test":
            return entry._replace(test=finding.test)
        return entry._replace(seen_in=finding.test, failure="" if trial.harmless else trial.variation)

    @property
    def key(self) -> tuple[str, ...]:
        return _tidy(self.cause), self.verdict, self.test, self.call_site, self.variation, _tidy(self.result)

    @property
    def outcome(self) -> tuple[str, ...]:
        """Is the same for a fallback whether or not it is logged."""
        return self._replace(verdict="", result=_left_side(self.result)).key

    @property
    def own_test(self) -> str:
        return self.test or self.seen_in


def _left_side(result: str) -> str:
    """That is where a test has the value that it was given. An edit of the value that it expects changes nothing."""
    return re.split(" == | is ", result.removeprefix("assert "))[0]


def _tidy(text: str) -> str:
    """A formatter may change the spaces and the quotes in a line of code, or fold the line in the file."""
    return "".join(text.replace("'", '"').split())


def _function_of(test: str) -> str:
    path, separator, name = test.partition("::")
    return path + separator + name.partition("[")[0]


_FIELDS = {name: {"type": "string"} for name in Entry._fields} | {"cause": {"type": "string", "minLength": 1}}
_ENTRIES = {
    "type": "array",
    "items": {"type": "object", "additionalProperties": False, "required": ["cause"], "properties": _FIELDS},
}
_VERSIONS = {"type": "integer", "minimum": 1, "maximum": VERSION}
_SCHEMA = Schema(
    {
        "type": "object",
        "additionalProperties": False,
        "required": ["version"],
        "properties": {"version": _VERSIONS, "findings": _ENTRIES, _LOGGED: _ENTRIES},
    }
)
_FORMAT = FileFormat("a file of accepted findings", lambda content: b"version" in content)  # reading checked the rest


class AcceptedFile:
    """Make it before anything runs. It raises `MockServerError` for a file that cannot be read or written."""

    def __init__(self, path: Path, *, is_accepting: bool = False) -> None:
        self.name = path.name
        self.exists = path.exists()
        self.is_accepting = is_accepting
        data = UserDocument.read(path, _SCHEMA).data if self.exists else {}
        self._output = OutputFile(path, _FORMAT) if is_accepting else None
        self._hold([Entry(**fields) for fields in (*data.get("findings", ()), *data.get(_LOGGED, ()))])

    def _hold(self, entries: list[Entry]) -> None:
        self.entries = entries
        self._by_key = {entry.key: entry for entry in entries}
        self._by_cause: dict[str, list[Entry]] = {}
        for entry in entries:
            self._by_cause.setdefault(_tidy(entry.cause), []).append(entry)
        self._wanted = {(entry.seen_in, entry.call_site, entry.failure) for entry in entries if entry.failure}
        self._tests_of_version_1 = {entry.test for entry in entries if not entry.call_site}

    def entry_for(self, finding: Finding) -> Entry | None:
        if entry := self._by_key.get(Entry.of(finding).key):
            return entry
        tests = ("", finding.test, _function_of(finding.test))
        return next((each for each in self._like(finding.cause) if not each.call_site and each.test in tests), None)

    def earlier_results(self, finding: Finding) -> list[Entry]:
        """The entries for the same thing, whatever its result was."""
        new = Entry.of(finding)
        place = new.test, new.call_site, new.variation
        return [each for each in self._like(finding.cause) if (each.test, each.call_site, each.variation) == place]

    def names(self, test: str, trial: Trial) -> bool:
        """Whether an entry rests on this trial of this test, so that no other test may stand in for it."""
        return (test, trial.site, trial.variation) in self._wanted or _function_of(test) in self._tests_of_version_1

    def _like(self, cause: str) -> list[Entry]:
        return self._by_cause.get(_tidy(cause), [])

    def successors(self, findings: Iterable[Finding], explorations: Sequence[Exploration]) -> list[Entry]:
        """What the file should hold: the findings, and the entries that this run did not look for."""
        looked_for = _LookedFor(explorations)
        kept = [entry for entry in self.entries if not looked_for.includes(entry)]
        kept_keys = {entry.key for entry in kept}
        found: dict[tuple[str, ...], Entry] = {}
        for finding in sorted(findings, key=lambda each: (each.test, each.trial.variation)):
            if finding.keyed_by != "nothing" and (finding.is_logged or not finding.is_quiet):
                entry = Entry.of(finding)._replace(note=self._note_for(finding))
                found.setdefault(entry.key, entry)
        return sorted([*kept, *(entry for key, entry in found.items() if key not in kept_keys)])

    def _note_for(self, finding: Finding) -> str:
        """A note outlives a change of the result, and passes from an entry of version 1 to all that it stood for."""
        same = [self.entry_for(finding), *self.earlier_results(finding)]
        same += [each for each in self._like(finding.cause) if not each.call_site]
        if finding.trial.on and _function_of(finding.test) in self._tests_of_version_1:
            its_own = [each for each in self.entries if each.test == _function_of(finding.test) and not each.call_site]
            same += [each for each in its_own if each.cause.endswith(finding.trial.on)]
        return next((each.note for each in same if each and each.note), "")

    def write(self, entries: Iterable[Entry]) -> None:
        assert self._output is not None
        entries = list(entries)
        lists: dict[str, list[dict[str, str]]] = {"findings": []}
        for entry in entries:
            fields = {name: text for name, text in entry._asdict().items() if text}
            lists.setdefault(_LOGGED if entry.verdict == _LOGGED else "findings", []).append(fields)
        document = {"version": VERSION, **lists}
        # The pure-Python writer loses a U+0085.
        text = yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=1000)
        self._output.write(_HEADING + text)
        self.exists = True
        self._hold(entries)


class _LookedFor:
    """Tells the entries whose own tests were explored."""

    def __init__(self, explorations: Sequence[Exploration]) -> None:
        self._explored = {each.test: each for each in explorations if each.gap is None}
        whole = [each for each in self._explored.values() if not each.sites_missed]
        cases = Counter(_function_of(each.test) for each in whole)
        self._functions = {_function_of(each.test) for each in whole if cases[_function_of(each.test)] >= each.cases}

    def includes(self, entry: Entry) -> bool:
        if not entry.call_site:
            return entry.test in self._functions
        exploration = self._explored.get(entry.own_test)
        return exploration is not None and entry.call_site not in exploration.sites_missed
