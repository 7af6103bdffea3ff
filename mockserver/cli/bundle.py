"""`mockserver bundle`."""

import argparse
import sys
from pathlib import Path

import orjson

from mockserver.cli.check import CONTRACT_SETTINGS, KINDS, Inspector, require_files
from mockserver.cli.flags import add_settings
from mockserver.errors import MockServerError
from mockserver.runtime.report import printable
from mockserver.services import DEFINITIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="fixtures, one file for each service")
    parser.add_argument(
        "--as", dest="kind", choices=DEFINITIONS, help="whose fixtures they are (default: told from the name or keys)"
    )
    add_settings(parser, CONTRACT_SETTINGS)


def run(arguments: argparse.Namespace) -> int:
    require_files(arguments.files)
    inspector = Inspector(arguments)
    files: dict[str, Path] = {}
    for path in arguments.files:
        kind = arguments.kind or inspector.kind_of(path)
        if kind is not None and kind not in DEFINITIONS:
            raise MockServerError(f"{path} is {KINDS[kind]}, which can be sent as it is; name a service's fixtures")
        if kind in files:
            raise MockServerError(f"{files[kind]} and {path} are both {KINDS[kind]}; name one file for each service")
        problems = inspector.problems(path, kind)
        if problems or kind is None:
            print(*map(printable, problems), sep="\n", file=sys.stderr)
            return 1
        files[kind] = path
    bundle = {name: inspector.services[name].export_file(path) for name, path in files.items()}
    # As bytes, because JSON is UTF-8 whatever the terminal's encoding is.
    sys.stdout.buffer.write(orjson.dumps(bundle, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    return 0
