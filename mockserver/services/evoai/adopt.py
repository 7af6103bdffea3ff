"""`mockserver adopt`."""

import argparse
import sys
from pathlib import Path

from mockserver.documents.document import InvalidDocument
from mockserver.documents.output import OutputFile
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption import report, writing
from mockserver.services.evoai.adoption.service import VendorEvoAI


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("contract", type=Path, metavar="FILE", help="Swagger 2.0 or OpenAPI 3.x, in YAML or JSON")
    parser.add_argument("--bindings", type=Path, metavar="FILE", help="check these corrections, and build on them")
    parser.add_argument(
        "--events",
        type=Path,
        action="append",
        default=[],
        metavar="SOURCE",
        help="take the events of a chat's stream from the saved output of `curl -N`, or from a HAR file; repeatable",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="a new file to write the bindings to")
    parser.epilog = "Without --output the bindings go to standard output. The report goes to standard error."


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output and OutputFile(arguments.output)  # an old one may hold corrections, so it must be new
    try:
        service = VendorEvoAI(arguments.contract, arguments.bindings, arguments.events)
        service.load_file(None)  # for its notices
    except InvalidDocument as invalid:  # all of them, where other commands show the first
        print(*(f"mockserver: {printable(problem)}" for problem in invalid.problems), sep="\n", file=sys.stderr)
        return 2
    text = writing.bindings_file(service.adoption)
    if output is None:
        print(text, end="", flush=True)
    else:
        output.write(text)
    written = [printable(f"Wrote {arguments.output}; pass it as --evoai-bindings")] if arguments.output else []
    print(*report.moves(service.adoption), "", *service.notices, *written, sep="\n", file=sys.stderr)
    return 0
