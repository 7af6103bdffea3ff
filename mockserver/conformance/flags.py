"""The flags of every command that talks to a URL: which servers, what is allowed there, and which reports."""

import os
import random
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, TypeVar

from mockserver.conformance.interrupts import Interrupts
from mockserver.conformance.profile import Profile
from mockserver.conformance.reports import JSON_FORMAT, JUNIT_FORMAT, as_json, as_junit
from mockserver.conformance.results import Finding, Report, run_result
from mockserver.conformance.target import MAX_PAID_CALLS, Target
from mockserver.definition import Definition
from mockserver.documents.output import OutputFile
from mockserver.errors import MockServerError
from mockserver.runtime.verdict import Problem

_URL = re.compile(r"https?://(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?(/[\w.~%-]+)*", re.ASCII | re.IGNORECASE)


class StartedFake(Protocol):
    def problems(self) -> list[Problem]: ...

    def stop(self) -> None: ...


F = TypeVar("F", bound=StartedFake)


def add_flags(parser: ArgumentParser, profiles: Mapping[str, Profile], *, service_flags: bool = True) -> None:
    variables = ", ".join(key for profile in profiles.values() for key in profile.key_of_scheme.values())
    parser.epilog = (
        "Without a URL it starts the fake and checks that. With one it only reads, unless a flag allows more."
        f" Credentials come from {variables}."
    )
    add = parser.add_argument
    for name, profile in profiles.items():
        ending = f"; it ends in {profile.base_path}" if profile.base_path else ""
        add(f"--{name}-url", metavar="URL", help=f"check this {profile.definition.title}{ending}")
        for option, summary in profile.definition.options.items():
            add(f"--{name}-{option}", type=Path, metavar="FILE", help=summary)
        if service_flags:
            for option, (default, metavar, summary) in profile.flags.items():
                add(f"--{name}-{option}", default=default, metavar=metavar, help=f"{summary} (default: {default})")
    permissions = {name: text for profile in profiles.values() for name, text in profile.permissions.items()}
    for name, summary in permissions.items():
        add(f"--allow-{name}", action="append_const", dest="permissions", const=name, help=summary)
    paid = f"paid calls of each operation that a run may make (default: {MAX_PAID_CALLS})"
    add("--max-paid-calls", type=int, default=MAX_PAID_CALLS, metavar="N", help=paid)
    add("--rate", type=float, default=5, metavar="N", help="requests a second to a URL (default: 5)")
    add("--seed", type=int, metavar="N", help="repeat an earlier run")
    add("--junit", type=Path, metavar="FILE", help="write a JUnit report")
    add("--json", type=Path, metavar="FILE", help="write a JSON report")


class Invocation:
    """What a command's flags ask for. Bad usage is refused here, before anything is sent."""

    def __init__(self, arguments: Namespace, profiles: Mapping[str, Profile]) -> None:
        self._arguments, self._profiles = arguments, profiles
        self._permissions = getattr(arguments, "permissions", None) or ()
        self.files = {
            name: self._given(name, "fixtures", *profile.definition.options) for name, profile in profiles.items()
        }
        self._urls = {name: url for name in profiles if (url := getattr(arguments, f"{name}_url")) is not None}
        self.seed: int = random.randrange(10**6) if arguments.seed is None else arguments.seed
        self._check_usage(list(self._urls))
        # A file given for one service narrows a run on the fake to that service.
        chosen = self._urls or [name for name in profiles if self.files[name]] or profiles
        self.dialects = {
            name: profiles[name].dialect(self._given(name, *profiles[name].definition.options), show_progress)
            for name in chosen
        }
        reports = ((arguments.junit, JUNIT_FORMAT, as_junit), (arguments.json, JSON_FORMAT, as_json))
        self._reports = [(OutputFile(path, form), render) for path, form, render in reports if path]
        self._crashes: list[Finding] = []
        self.interrupts = Interrupts()

    def require_distinct(self, inputs: Iterable[Path] = (), **outputs: Path | None) -> None:
        taken = {path.resolve(): "the recording" for path in inputs}
        for flag, path in (outputs | {"json": self._arguments.json, "junit": self._arguments.junit}).items():
            if path:
                if path.resolve() in taken:
                    raise MockServerError(f"--{flag} would overwrite {taken[path.resolve()]}; name another file")
                taken[path.resolve()] = f"the file of --{flag}"

    def targets(self) -> list[Target]:
        """The servers that were named. There are none if the run is to start the fake."""
        return [self._target(self._profiles[name], url) for name, url in self._urls.items()]

    @contextmanager
    def fake(self, start: Callable[..., F]) -> Iterator[F]:
        """Runs the fake that `start` makes. A run errs on purpose, so only a crash of the fake fails it."""
        paths = {f"{name}_{option}": path for name, given in self.files.items() for option, path in given.items()}
        fake = start(seed=self.seed, strict=False, **paths)
        try:
            yield fake
            self._crashes = [Finding("crash", each.text) for each in fake.problems() if each.kind == "crash"]
        finally:
            fake.stop()

    def finish(self, report: Report, lines: Callable[[Report], Iterable[str]]) -> int:
        """Prints and writes the report, and gives the exit status."""
        if self._crashes:
            report.results.append(run_result("mockserver", "sound", "The fake does not crash", self._crashes))
        if report.is_interrupted:
            finding = Finding("interrupted", "the run was interrupted, so this report is not whole")
            report.results.append(run_result("mockserver", "finished", "The run comes to its end", [finding]))
        with suppress(OSError):  # the terminal may have closed
            print("\n".join(lines(report)), flush=True)
        with ExitStack() as writes:  # a file that fails does not keep the other from being written
            for file, render in self._reports:
                writes.callback(file.write, render(report) + "\n")
        if report.is_interrupted:
            return 130
        return 0 if report.passed else 1

    def _given(self, service: str, *options: str) -> dict[str, Any]:
        values = {option: getattr(self._arguments, f"{service}_{option}", None) for option in options}
        return {option: value for option, value in values.items() if value is not None}

    def _check_usage(self, named: list[str]) -> None:
        for name, profile in self._profiles.items():
            profile.check_permissions(self._permissions)
            if named and name not in named and (option := next(iter(self.files[name]), None)):
                advice = f"add --{name}-url, or leave out --{named[0]}-url"
                raise MockServerError(f"--{name}-{option} would go unused; {advice}")
            if name in named and "fixtures" in self.files[name]:
                raise MockServerError(f"--{name}-fixtures is for a run on the fake; leave it out, or --{name}-url")
        if self._arguments.max_paid_calls < 0:
            raise MockServerError("--max-paid-calls must not be negative")
        if not self._arguments.rate >= 0.01:
            raise MockServerError("--rate must be at least 0.01")
        if not 0 <= self.seed < 2**53:
            raise MockServerError(f"--seed must lie between 0 and {2**53 - 1}")

    def _target(self, profile: Profile, text: str) -> Target:
        flag, dialect = f"--{profile.name}-url", self.dialects[profile.name]
        if not _URL.fullmatch(url := text.rstrip("/")):
            raise MockServerError(f"{flag} must look like http://host:port/path, with no credentials and no query")
        if not url.endswith(base := dialect.base_path):
            raise MockServerError(f"{flag} must end in {base}, as in {url}{base}")
        keys = _keys(*profile.key_of_scheme.values(), *profile.special_keys)
        profile.check_keys(keys)
        return profile.target(
            url,
            dialect,
            keys,
            permissions=self._permissions,
            max_paid_calls=self._arguments.max_paid_calls,
            rate=self._arguments.rate,
            settings=self._given(profile.name, *profile.flags),
        )


def profiles_of(definitions: Mapping[str, Definition]) -> dict[str, Profile]:
    return {name: definition.part("conformance.profile", "PROFILE") for name, definition in definitions.items()}


def require_extra(command: str, package: str) -> None:
    if find_spec(package) is None:
        advice = "add it to this environment with: pip install 'contract-mockserver[conformance]'"
        raise MockServerError(f"{command} needs the conformance extra; {advice}")


def _keys(*names: str) -> dict[str, str]:
    keys = {name: key for name in names if (key := os.environ.get(name, "").strip())}
    for name, key in keys.items():
        if not (key.isascii() and key.isprintable()):
            raise MockServerError(f"{name} holds a character that a header cannot carry")
    return keys


def show_progress(line: str) -> None:
    with suppress(OSError):  # the terminal may have closed, and the run must still clean up
        print(line, file=sys.stderr, flush=True)
