"""`mockserver diff`."""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mockserver.documents import collection_paused
from mockserver.errors import MockServerError
from mockserver.har.reading import read_har
from mockserver.har.usage import tests_by_change
from mockserver.openapi.comparison import Change, Comparison
from mockserver.openapi.contract import Contract
from mockserver.openapi.reader import description_of
from mockserver.openapi.reading.operations import Declarations, read_declarations
from mockserver.runtime.report import printable

_MARKS = {True: "", False: "(harmless) ", None: "(not judged) "}
_WIDTH = 117


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the contract that the client was written for")
    parser.add_argument(
        "new", type=Path, metavar="NEW", help="its new version; either may be Swagger 2.0 or OpenAPI 3.x"
    )
    parser.add_argument("--usage", type=Path, metavar="HAR", help="keep only what touches this recorded traffic")
    parser.add_argument("--all", action="store_true", help="also list the changes that break nothing")
    parser.epilog = "Exits 1 if a change would break a client or could not be judged, and 2 if a file cannot be read."


@collection_paused()
def run(arguments: argparse.Namespace) -> int:
    old, new = (read_declarations(path, whole=True) for path in (arguments.old, arguments.new))
    comparison = Comparison(old, new)
    changes: dict[Change, list[str]] = {change: [] for change in comparison.changes}
    if arguments.usage:
        changes = _used(comparison, old, arguments.usage)
    listed = {change: tests for change, tests in changes.items() if change.breaks is not False or arguments.all}
    for line in _lines(listed):
        print(printable(line))
    counts = Counter(change.breaks for change in changes)
    failing = counts[True] + counts[None]
    failing_anywhere = sum(change.breaks is not False for change in comparison.changes)
    whom = "this traffic" if arguments.usage else "a client"
    summary = [f"{_count(counts[True])} would break {whom}."] if counts[True] or not failing else []
    if counts[None]:
        summary.append(f"{_count(counts[None])} could not be judged, and may break {whom}.")
    if failing_anywhere > failing:
        summary.append(f"Without --usage there would be {failing_anywhere}.")
    if counts[False] and not arguments.all and not arguments.usage:
        summary.append(f"{_count(counts[False])} would not; --all lists them too.")
    print(*summary)
    return int(failing > 0)


def _used(comparison: Comparison, old: Declarations, path: Path) -> dict[Change, list[str]]:
    recording, operations = read_har(path), description_of(old).operations
    try:
        return tests_by_change(comparison, Contract({}, operations), recording)
    except MockServerError as error:
        raise MockServerError(f"{path}: {error}") from None


def _lines(changes: Mapping[Change, list[str]]) -> Iterator[str]:
    by_operations: dict[tuple[str, ...], list[Change]] = {}
    for change in changes:
        by_operations.setdefault(change.operations, []).append(change)
    for operations, own in by_operations.items():
        yield from _heading(operations)
        for change in own:
            yield f"  {_MARKS[change.breaks]}{change}"
            yield from (f"      {test}" for test in changes[change])
        yield ""


def _heading(operations: Sequence[str]) -> Iterator[str]:
    line = operations[0] if operations else "The whole contract"
    for operation in operations[1:]:
        if len(line) + len(operation) > _WIDTH:
            yield f"{line},"
            line = operation
        else:
            line += f", {operation}"
    yield line


def _count(number: int) -> str:
    return {0: "No change", 1: "1 change"}.get(number, f"{number} changes")
