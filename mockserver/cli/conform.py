"""`mockserver conform`."""

import argparse
import os
import tempfile
from contextlib import ExitStack

from mockserver.conformance.flags import Invocation, add_flags, profiles_of, require_extra, show_progress
from mockserver.conformance.reports import conform_lines
from mockserver.embedded import MockServer
from mockserver.errors import MockServerError
from mockserver.services import DEFINITIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, profiles_of(DEFINITIONS))
    add = parser.add_argument
    add("--examples", type=int, default=10, metavar="N", help="random cases an operation (default: 10)")
    add("--only", action="append", default=[], metavar="NAME", help="an operationId, or a rule or its code; repeatable")


def run(arguments: argparse.Namespace) -> int:
    require_extra("conform", "schemathesis")
    if arguments.examples < 1:
        raise MockServerError("--examples must be at least 1")
    profiles = profiles_of(DEFINITIONS)
    invocation = Invocation(arguments, profiles)
    invocation.require_distinct()
    targets = invocation.targets()
    options = (invocation.seed, arguments.examples, arguments.only, show_progress, invocation.interrupts)
    with invocation.interrupts.catching_signals():
        with tempfile.TemporaryDirectory() as storage, ExitStack() as stack:
            if not targets:
                fake = stack.enter_context(invocation.fake(MockServer))
                dialects = invocation.dialects.items()
                targets = [profiles[name].arrange(getattr(fake, name), dialect) for name, dialect in dialects]
            os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = storage  # or hypothesis keeps caches in the working directory
            from mockserver.conformance.run import Options, conform

            report = conform(profiles, targets, Options(*options))
        return invocation.finish(report, conform_lines)
