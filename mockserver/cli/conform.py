"""`mockserver conform`."""

import argparse
import os
import tempfile
from importlib.util import find_spec

from mockserver.conformance.flags import Invocation, add_flags, show_progress
from mockserver.conformance.kit import Kit
from mockserver.embedded import MockServer
from mockserver.errors import MockServerError
from mockserver.services import DEFINITIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, _kits())
    add = parser.add_argument
    add("--examples", type=int, default=10, metavar="N", help="random cases an operation (default: 10)")
    add("--only", action="append", default=[], metavar="NAME", help="an operationId, or a rule or its code; repeatable")


def run(arguments: argparse.Namespace) -> int:
    if find_spec("schemathesis") is None:
        raise MockServerError("conform needs the conformance extra; in a checkout, run: pip install '.[conformance]'")
    if arguments.examples < 1:
        raise MockServerError("--examples must be at least 1")
    kits = _kits()
    invocation = Invocation(arguments, kits)
    with tempfile.TemporaryDirectory() as storage, invocation.targets(MockServer) as targets:
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = storage  # or hypothesis keeps caches in the working directory
        from mockserver.conformance.run import Options, conform

        report = conform(kits, targets, Options(invocation.seed, arguments.examples, arguments.only, show_progress))
    return invocation.finish(report)


def _kits() -> dict[str, Kit]:
    return {name: definition.part("conformance.kit", "KIT") for name, definition in DEFINITIONS.items()}
