"""The `mockserver` command. Exit codes: 0 fine, 1 a check found a problem, 2 bad usage or input."""

import argparse
import gc
import io
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module

from mockserver.errors import MockServerError
from mockserver.services import DEFINITIONS

# Each is a module with `add_arguments(parser)` and `run(arguments)`, imported only when it is named.
COMMANDS = {
    "serve": "run both fakes and the control API",
    "init": "copy the bundled fixtures into a folder, to edit",
    "check": "report every problem in fixtures files",
    "bundle": "print fixtures with the files that they name inline, ready for PUT /fixtures",
    "health": "exit 0 when the server named by the same settings is ready",
    "conform": "check that a server keeps the contracts",
    "diff": "list what would break a client between two versions of a contract",
    "replay": "send a suite's recorded requests to a server, and compare the replies",
}


def _commands() -> Iterator[tuple[str, str, str]]:
    """The package, name and summary of each shared command, and then of each service's own."""
    for name, summary in COMMANDS.items():
        yield __name__, name, summary
    for service, definition in DEFINITIONS.items():
        for name, summary in definition.commands.items():
            yield f"mockserver.services.{service}", name, summary


def _parser(chosen: str) -> argparse.ArgumentParser:
    """Builds a parser that lists every command, and knows the arguments of the chosen one."""
    parser = argparse.ArgumentParser(prog="mockserver", description="A stateful fake of EvoAI and the Jevalan daemon.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for package, name, summary in _commands():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            module = import_module(f"{package}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names need not fit the terminal's encoding
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        command = words[0] if words else ""
        if command in ("serve", "check"):
            gc.disable()  # until the fixtures are loaded: that makes little garbage, and looking for it is slow
        arguments = _parser(command).parse_args(words)
        status: int = arguments.run(arguments)
    except MockServerError as error:
        from mockserver.runtime.report import printable

        first, *rest = str(error).split("\n")
        more = f" (and {len(rest)} more; `mockserver check`, or for a contract `adopt`, lists them)" if rest else ""
        print(f"mockserver: {printable(first)}{more}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        gc.enable()
    return status
