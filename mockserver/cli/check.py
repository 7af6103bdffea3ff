"""`mockserver check`."""

import argparse
import sys
from pathlib import Path

from mockserver.cli.inspection import KINDS, Inspector, require_files
from mockserver.documents.document import MAX_PROBLEMS
from mockserver.errors import MockServerError
from mockserver.runtime.report import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="fixtures, a bundle or a snapshot")
    parser.add_argument(
        "--as", dest="kind", choices=KINDS, help="what the files are (default: told from each one's name or keys)"
    )


def run(arguments: argparse.Namespace) -> int:
    require_files(arguments.files)
    inspector = Inspector()
    return max(_check(inspector, path, arguments.kind) for path in arguments.files)


def _check(inspector: Inspector, path: Path, kind: str | None) -> int:
    """Prints one file's problems, and gives its exit code."""
    try:
        kind = kind or inspector.kind_of(path)
    except MockServerError as foreign:
        print(f"mockserver: {printable(str(foreign))}", file=sys.stderr)
        return 2
    problems = inspector.problems(path, kind)
    reading = f"read as {KINDS[kind]}" if kind else "whose kind mockserver does not know"
    for line in (*problems, f"{path}, {reading}: {_verdict(len(problems))}"):
        print(printable(line))
    return 1 if problems else 0


def _verdict(count: int) -> str:
    if count == MAX_PROBLEMS:
        return f"{count} problems or more"
    return {0: "ok", 1: "1 problem"}.get(count, f"{count} problems")
