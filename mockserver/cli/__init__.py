"""The `mockserver` command. Exit codes: 0 fine, 1 a check found a problem, 2 bad usage or input."""

import argparse
import gc
import io
import os
import sys
import textwrap
from collections.abc import Iterator, Sequence
from importlib import import_module

from mockserver.definition import Command
from mockserver.errors import MockServerError
from mockserver.services import DEFINITIONS

# Each is a module with `add_arguments(parser)` and `run(arguments)`, imported only when it is named.
COMMANDS = {
    "run": Command("run a test command against the fakes, and judge what it sent", "--record usage.har -- npm test"),
    "serve": Command("run both fakes and the control API", "--control-port 9000 --snapshot saved.json"),
    "init": Command("copy the bundled fixtures into a folder, to edit", "tests/fixtures"),
    "check": Command("report every problem in fixtures files", "tests/fixtures/*.yaml"),
    "bundle": Command(
        "print fixtures with the files that they name inline, ready for PUT /fixtures",
        "tests/fixtures/*.yaml > bundle.json",
    ),
    "health": Command("exit 0 when the server named by the same settings is ready", "--control-port 9000"),
    "conform": Command("check that a server keeps the contracts", "--junit conform.xml"),
    "diff": Command(
        "list what would break a client between two versions of a contract", "old.yaml new.yaml --usage usage.har"
    ),
    "replay": Command("send a suite's recorded requests to a server, and compare the replies", "usage.har --dry-run"),
}

_WHERE_TO_START = """where to start:
  mockserver run -- npm test   test a client in any language
  pytest                       or ask for the fixture evoai or jevalan
  mockserver serve             try the fakes by hand
  mockserver COMMAND --help    see a command's flags, and an example"""
_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE has ended


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names need not fit the terminal's encoding
    try:
        try:
            return _run(list(sys.argv[1:] if argv is None else argv))
        finally:
            gc.enable()
            print(end="", flush=True)  # now, while a closed pipe can still be handled
    except BrokenPipeError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())  # or Python would try to write the rest as it exits
        return _CLOSED_PIPE
    except KeyboardInterrupt:
        return 130


def _run(words: list[str]) -> int:
    command = words[0] if words else ""
    if command in ("serve", "check"):
        gc.disable()  # until the fixtures are loaded: that makes little garbage, and looking for it is slow
    try:
        parser = _parser(command)
        arguments = parser.parse_args(words)
        if arguments.version:
            from importlib.metadata import version

            print(f"mockserver {version('contract-mockserver')}")
            return 0
        if arguments.run is None:
            parser.print_help()
            return 0
        status: int = arguments.run(arguments)
    except MockServerError as error:
        from mockserver.runtime.report import printable

        first, *rest = str(error).split("\n")
        more = f" (and {len(rest)} more; `mockserver check`, or for a contract `adopt`, lists them)" if rest else ""
        print(f"mockserver: {printable(first)}{more}", file=sys.stderr)
        return 2
    return status


def _parser(chosen: str) -> argparse.ArgumentParser:
    """Builds a parser that lists every command, and knows the arguments of the chosen one."""
    keeps_lines = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="mockserver",
        description="A stateful fake of EvoAI and the Jevalan daemon.",
        epilog=_WHERE_TO_START,
        formatter_class=keeps_lines,
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    parser.set_defaults(run=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for package, name, (summary, example) in _commands():
        command = commands.add_parser(name, help=summary, allow_abbrev=False, formatter_class=keeps_lines)
        if name == chosen:
            module = import_module(f"{package}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            command.description = textwrap.fill(summary, 78)
            remarks = textwrap.fill(command.epilog or "", 78, break_on_hyphens=False)
            command.epilog = f"{remarks}\n\nexample:\n  mockserver {name} {example}".lstrip()
    return parser


def _commands() -> Iterator[tuple[str, str, Command]]:
    """Each shared command with its package and its name, and then each service's own."""
    for name, command in COMMANDS.items():
        yield __name__, name, command
    for service, definition in DEFINITIONS.items():
        for module, command in definition.commands.items():
            package, _, name = f"mockserver.services.{service}.{module}".rpartition(".")
            yield package, name, command
