"""The file of accepted findings."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import yaml

from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Schema

VERSION = 1

_HEADING = """\
# Findings of `pytest --mockserver-explore` that do not fail the run. `--mockserver-explore-accept` writes this file.
# A finding is known by its cause. Give an entry a `note` to say why it is accepted.
"""
_TEXT = {"type": "string"}
_CAUSE = {"type": "string", "minLength": 1}
_SCHEMA = Schema(
    {
        "type": "object",
        "additionalProperties": False,
        "required": ["version"],
        "properties": {
            "version": {"type": "integer", "const": VERSION},
            "findings": {
                "type": "array",
                "items": {
                    "type": "object",
                    "additionalProperties": False,
                    "required": ["cause"],
                    "properties": {"cause": _CAUSE, "verdict": _TEXT, "test": _TEXT, "note": _TEXT},
                },
            },
        },
    }
)


class AcceptedFinding(NamedTuple):
    cause: str
    verdict: str = ""
    test: str = ""  # one that shows it
    note: str = ""


def read_accepted(path: Path) -> dict[str, AcceptedFinding] | None:
    """Gives the entries by their causes, or None if there is no such file. Raises `MockServerError`."""
    if not path.exists():
        return None
    entries = UserDocument.read(path, _SCHEMA).data.get("findings", ())
    return {key_of(entry["cause"]): AcceptedFinding(**entry) for entry in entries}


def key_of(cause: str) -> str:
    """A formatter may change the spaces and the quotes in a line of code, or fold the line in the file."""
    return "".join(cause.replace("'", '"').split())


def write_accepted(path: Path, entries: Iterable[AcceptedFinding]) -> None:
    findings = [{name: text for name, text in entry._asdict().items() if text} for entry in sorted(entries)]
    document = {"version": VERSION, "findings": findings}
    # The pure-Python writer loses a U+0085.
    text = yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=1000)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_HEADING + text, encoding="utf-8", newline="\n")


def is_untried(entry: AcceptedFinding, explored: Collection[str], root: Path) -> bool:
    """Whether its test still exists and was not explored in this run, so that the finding may still hold."""
    file, _, name = entry.test.partition("::")
    if entry.test in explored or not name or not (root / file).is_file():
        return False
    return f"def {name.rpartition('::')[2]}(".encode() in (root / file).read_bytes()
