"""`mockserver conform`."""

import argparse
import os
import random
import re
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from mockserver.conformance import files, table
from mockserver.conformance.dialect import Dialect, bundled_dialect
from mockserver.conformance.fake import fake_evoai, fake_jevalan
from mockserver.conformance.target import EVOAI_KEYS, TOKEN, Permissions, Target
from mockserver.embedded import MockServer
from mockserver.errors import MockServerError

DEFAULT_RATE = 5
DEFAULT_EXAMPLES = 10
_URL = re.compile(r"https?://(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?(/[\w.~%-]+)*", re.ASCII | re.IGNORECASE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without a URL it starts the fake and checks that. With one it only reads, unless a flag allows more."
        " Credentials come from EVOAI_AGENT_KEY, EVOAI_KB_KEY and JEVALAN_TOKEN."
    )
    add = parser.add_argument
    add("--evoai-url", metavar="URL", help="check this EvoAI; it ends in /v1")
    add("--evoai-contract", type=Path, metavar="FILE", help="check EvoAI against the vendor's contract, not ours")
    add("--evoai-bindings", type=Path, metavar="FILE", help="corrections to that file's bindings")
    add("--jevalan-url", metavar="URL", help="check this Jevalan daemon")
    add("--evoai-user", metavar="ID", default="demo", help="whose conversations to read (default: demo)")
    add("--allow-writes", action="store_true", help="create objects, change and delete only those, and clean up")
    add("--allow-chat", action="store_true", help="with --allow-writes, send messages, which cost credits, and files")
    add("--allow-models", action="store_true", help="make Jevalan call its model backends and providers")
    add("--rate", type=float, default=DEFAULT_RATE, metavar="N", help="requests a second to a URL (default: 5)")
    add("--examples", type=int, default=DEFAULT_EXAMPLES, metavar="N", help="random cases an operation (default: 10)")
    add("--only", action="append", default=[], metavar="NAME", help="an operationId, or a rule such as E5; repeatable")
    add("--seed", type=int, metavar="N", help="repeat an earlier run")
    add("--junit", type=Path, metavar="FILE", help="write a JUnit report")
    add("--json", type=Path, metavar="FILE", help="write a JSON report")


def run(arguments: argparse.Namespace) -> int:
    if find_spec("schemathesis") is None:
        raise MockServerError("conform needs the conformance extra; in a checkout, run: pip install '.[conformance]'")
    _check_usage(arguments)
    seed = random.randrange(10**6) if arguments.seed is None else arguments.seed
    contract, bindings = arguments.evoai_contract, arguments.evoai_bindings
    dialect = _evoai_dialect(contract, bindings)
    targets = list(_named_targets(arguments, dialect))
    outputs = [
        (path, render) for path, render in ((arguments.junit, files.as_junit), (arguments.json, files.as_json)) if path
    ]
    for path, _ in outputs:
        _write(path, "")  # a bad path is better met now, and an earlier run's report must not outlive a crash
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled job still cleans up
    with ExitStack() as stack:
        # Otherwise hypothesis keeps its caches in the working directory.
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = stack.enter_context(tempfile.TemporaryDirectory())
        from mockserver.conformance.run import Options, conform

        if not targets:
            fake = stack.enter_context(MockServer(seed=seed, evoai_contract=contract, evoai_bindings=bindings))
            targets = [fake_evoai(fake.evoai, dialect), *([] if contract else [fake_jevalan(fake.jevalan)])]
        report = conform(targets, Options(seed, arguments.examples, arguments.only, _show_progress))
    print("\n".join(table.lines(report)))
    for path, render in outputs:
        _write(path, render(report) + "\n")
    return 0 if report.passed else 1


def _check_usage(arguments: argparse.Namespace) -> None:
    if arguments.allow_chat and not arguments.allow_writes:
        raise MockServerError("--allow-chat creates conversations, so it needs --allow-writes too")
    if arguments.evoai_contract and arguments.jevalan_url and not arguments.evoai_url:
        raise MockServerError("--evoai-contract would go unused; add --evoai-url, or leave out --jevalan-url")
    if not arguments.rate >= 0.01:
        raise MockServerError("--rate must be at least 0.01")
    if arguments.examples < 1:
        raise MockServerError("--examples must be at least 1")
    if arguments.seed is not None and not 0 <= arguments.seed < 2**53:
        raise MockServerError(f"--seed must lie between 0 and {2**53 - 1}")


def _evoai_dialect(contract: Path | None, bindings: Path | None) -> Dialect:
    if contract is None:
        if bindings is not None:
            raise MockServerError("--evoai-bindings needs --evoai-contract")
        return bundled_dialect("evoai")
    from mockserver.services.evoai.adoption.report import notices
    from mockserver.services.evoai.adoption.service import VendorEvoAI
    from mockserver.services.evoai.conformance.vendor_dialect import VendorDialect

    service = VendorEvoAI(contract, bindings)
    _show_progress("\n".join(notices(service.adoption)))
    return VendorDialect(service)


def _named_targets(arguments: argparse.Namespace, dialect: Dialect) -> Iterator[Target]:
    permissions = Permissions(arguments.allow_writes, arguments.allow_chat, arguments.allow_models)
    if arguments.evoai_url is not None:
        url, keys = _url("--evoai-url", arguments.evoai_url), _keys(*EVOAI_KEYS)
        if not url.endswith(base := dialect.base_path):
            raise MockServerError(f"--evoai-url must end in {base}, as in {url}{base}")
        if keys.keys().isdisjoint(EVOAI_KEYS[:2]):
            raise MockServerError("--evoai-url needs a key: set EVOAI_AGENT_KEY, EVOAI_KB_KEY or both")
        yield Target("evoai", url.removesuffix(base), dialect, keys, permissions, arguments.rate, arguments.evoai_user)
    if arguments.jevalan_url is not None:
        url = _url("--jevalan-url", arguments.jevalan_url)
        yield Target("jevalan", url, bundled_dialect("jevalan"), _keys(TOKEN), permissions, arguments.rate)


def _url(flag: str, text: str) -> str:
    if not _URL.fullmatch(url := text.rstrip("/")):
        raise MockServerError(f"{flag} must look like http://host:port/path, with no credentials and no query")
    return url


def _keys(*names: str) -> dict[str, str]:
    keys = {name: key for name in names if (key := os.environ.get(name, "").strip())}
    for name, key in keys.items():
        if not (key.isascii() and key.isprintable()):
            raise MockServerError(f"{name} holds a character that a header cannot carry")
    return keys


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise MockServerError(f"cannot write {path}: {error.strerror}") from None


def _show_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
