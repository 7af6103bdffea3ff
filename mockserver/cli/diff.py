"""`mockserver diff`."""

import argparse
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from mockserver.documents.memory import collection_paused
from mockserver.errors import MockServerError
from mockserver.har.reading import read_har
from mockserver.har.usage import tests_by_change
from mockserver.openapi.comparison import Change, Comparison
from mockserver.openapi.contract import Contract
from mockserver.openapi.reader import description_of
from mockserver.openapi.reading.operations import Declarations, read_declarations
from mockserver.runtime.report import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the contract that the client was written for")
    parser.add_argument(
        "new", type=Path, metavar="NEW", help="its new version; either may be Swagger 2.0 or OpenAPI 3.x"
    )
    parser.add_argument("--usage", type=Path, metavar="HAR", help="keep only what touches this recorded traffic")
    parser.add_argument("--all", action="store_true", help="also list the changes that break nothing")
    parser.epilog = "Exits 1 if a change would break a client, and 2 if a file cannot be read."


@collection_paused()
def run(arguments: argparse.Namespace) -> int:
    old, new = read_declarations(arguments.old), read_declarations(arguments.new)
    comparison = Comparison(old, new)
    changes: dict[Change, list[str]] = {change: [] for change in comparison.changes()}
    breaking_anywhere = sum(change.breaks for change in changes)
    if arguments.usage:
        changes = _used(comparison, old, arguments.usage)
    for problem in dict.fromkeys([*old.problems, *new.problems]):
        print(printable(f"mockserver: not compared in full: {problem}"), file=sys.stderr)
    for line in _lines({change: tests for change, tests in changes.items() if change.breaks or arguments.all}):
        print(printable(line))
    breaking = sum(change.breaks for change in changes)
    summary = f"{_count(breaking)} would break {'this traffic' if arguments.usage else 'a client'}."
    if arguments.usage:
        summary += f" Without --usage there would be {breaking_anywhere}." if breaking_anywhere > breaking else ""
    elif len(changes) > breaking and not arguments.all:
        summary += f" {_count(len(changes) - breaking)} would not; --all lists them too."
    print(summary)
    return int(breaking > 0)


def _used(comparison: Comparison, old: Declarations, path: Path) -> dict[Change, list[str]]:
    recording, operations = read_har(path), description_of(old).operations
    try:
        return tests_by_change(comparison, Contract({}, operations), recording)
    except MockServerError as error:
        raise MockServerError(f"{path}: {error}") from None


def _lines(changes: Mapping[Change, list[str]]) -> Iterator[str]:
    by_operation: dict[str, list[Change]] = {}
    for change in changes:
        by_operation.setdefault(change.operation, []).append(change)
    for operation, own in by_operation.items():
        yield operation
        for change in own:
            yield f"  {change}" if change.breaks else f"  (harmless) {change}"
            yield from (f"      {test}" for test in changes[change])
        yield ""


def _count(number: int) -> str:
    return {0: "No change", 1: "1 change"}.get(number, f"{number} changes")
