"""A sandbox, from Python. It is the same whether the server is in this process or a sidecar."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar
from urllib.parse import quote

from mockserver.client.connection import CheckFailed, Connection, record, without_none
from mockserver.client.journal import Api, SandboxJournal
from mockserver.definition import Definition
from mockserver.errors import MockServerError, did_you_mean
from mockserver.runtime.coverage import BranchCoverage, OperationCoverage, SandboxCoverage
from mockserver.runtime.verdict import Problem, ProblemKind
from mockserver.unpatched import datetime, timedelta

__tracebackhide__ = True

DEFAULT_SANDBOX = "default"

FixturesSource = str | os.PathLike[str] | Mapping[str, object]


class ClockHandle:
    """A time without an offset is UTC."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def now(self) -> datetime:
        return datetime.fromisoformat(self._api("GET", "/clock")["now"])

    def freeze(self, at: datetime | str | None = None) -> None:
        self._api("POST", "/clock", without_none(set=at, frozen=True))

    def resume(self) -> None:
        self._api("POST", "/clock", {"frozen": False})

    def set(self, to: datetime | str) -> None:
        self._api("POST", "/clock", {"set": to})

    def advance(self, seconds: float | timedelta) -> None:
        seconds = seconds.total_seconds() if isinstance(seconds, timedelta) else seconds
        if isinstance(seconds, float):
            seconds = float(seconds)  # JSON takes no subclass, such as tenacity's
        self._api("POST", "/clock", {"advance_seconds": seconds})


class SandboxHandle:
    """A sandbox from Python, with each service's handle as an attribute named as in `definitions`."""

    definitions: ClassVar[Mapping[str, Definition]]

    def __init__(self, client: Connection, name: str, urls: Mapping[str, str]) -> None:
        self.name = name
        self.control_url = client.url
        self.strict = True  # False lets a client's mistakes and unscripted answers pass, as a fuzzer needs
        self._client = client
        self._path = _path_of(name)
        self._urls = urls
        self.usage = client.usage
        self.clock = ClockHandle(self._api)
        self.journal = SandboxJournal(self._api)
        self._journals = [self.journal]  # and each service's handle, once it is made
        self._children: dict[str, SandboxHandle] = {}  # made since the last verdict, which includes theirs
        self._parent: SandboxHandle | None = None

    if not TYPE_CHECKING:

        def __getattr__(self, service: str) -> object:
            """Makes a service's handle on first use, because that imports part of the service."""
            if service not in self.definitions:
                return object.__getattribute__(self, service)  # raises the usual error
            definition = self.definitions[service]
            made = definition.part("handle", definition.title)(self._api, self._urls[service], self.usage)
            if vars(self).setdefault(service, made) is made:  # and not another thread's
                self._journals.append(made)
            return vars(self)[service]

    def __repr__(self) -> str:
        return f"<sandbox {self.name} of {self.control_url}>"

    def reset(self) -> None:
        """Goes back to the fixtures. Problems that `verify` has not yet reported are kept for it."""
        self._api("POST", "/reset?keep_problems=true")

    def verify(self, *, ignore: Iterable[ProblemKind] = ()) -> None:
        """Fails for a client's mistake, an answer that nobody gave, an unmet arrangement, or a crash in the fake."""
        ignored = list(ignore)
        query = [f"ignore={kind}" for kind in ignored]
        if not self.strict:
            query.append("strict=false")
        unmet = [each.text for each in self._unmet_here() if each.kind not in ignored]
        self._forget_unmet()
        self.usage.has_transport = False  # the next test may use sockets
        self._api("GET", f"/verify?{'&'.join(query)}" if query else "/verify")
        if unmet:
            raise CheckFailed(unmet)

    def _unmet_here(self) -> list[Problem]:
        texts = [text for journal in self._journals for text in journal.unmet()]
        for child in list(self._children.values()):
            texts += (f"in the sandbox {child.name}: {each.text}" for each in child._unmet_here())
        return [Problem("unmet", text) for text in texts]

    def _forget_unmet(self) -> None:
        self._children.clear()
        for journal in self._journals:
            journal.forget_unmet()

    def problems(self) -> list[Problem]:
        """What a strict `verify` would fail for, each with its `kind` and its `text`."""
        return [record(Problem, each) for each in self._api("GET", "/problems")["problems"]] + self._unmet_here()

    def save_starting_point(self, name: str) -> None:
        """Keeps the data, clock, faults and scripts as they are now, for `start_from`."""
        self._api("PUT", _starting_point_path(name))

    def combine_starting_points(self, name: str, *, base: str, before: str, after: str) -> None:
        """Saves the starting point `name`: `base`, with whatever changed from `before` to `after`."""
        self._api("POST", _starting_point_path(name), {"base": base, "before": before, "after": after})

    def apply_change(self, source: "SandboxHandle", *, before: str, after: str) -> None:
        """Takes on, without a reset, whatever changed between two starting points of `source`."""
        self._api("POST", "/changes", {"sandbox": source.name, "before": before, "after": after})

    def start_from(
        self, name: str = "start-up", *, keep_problems: bool = True, test: str | None = None
    ) -> list[Problem]:
        """Makes a starting point what a reset goes back to, and resets. Gives the problems that were not kept.

        `test` names the test that runs next, for the dashboard.
        """
        if not keep_problems:
            self._forget_unmet()
        dropped = self._api("POST", _reset_path(name, test) + ("&keep_problems=true" if keep_problems else ""))
        return [record(Problem, each) for each in dropped["problems"]] if dropped else []

    def start_if_passed(self, name: str, *, test: str) -> bool:
        """Does `start_from` only if there is no problem, in one call, and says whether it did."""
        if self._unmet_here():
            return False
        try:
            self._api("POST", f"{_reset_path(name, test)}&verify=true")
        except CheckFailed:
            return False
        return True

    def keep_failed_test(self, name: str, message: str) -> None:
        """Keeps the requests and the problems for the dashboard, beyond the next reset and the sandbox's removal."""
        self._api("POST", "/failed-tests", {"name": _shortened(name, 500), "message": _shortened(message, 4000)})

    def remove_starting_point(self, name: str) -> None:
        self._api("DELETE", _starting_point_path(name))

    def snapshot(self) -> dict[str, Any]:
        snapshot: dict[str, Any] = self._api("GET", "/snapshot")
        return snapshot

    def restore(self, snapshot: FixturesSource) -> None:
        """Resets to a snapshot or a snapshot file. A bad one changes nothing."""
        if not isinstance(snapshot, Mapping):
            from mockserver.control.snapshots import schema
            from mockserver.documents.document import UserDocument

            snapshot = UserDocument.read(Path(snapshot), schema(self.definitions.values())).data
        self._api("PUT", "/snapshot?keep_problems=true", snapshot)

    def use_fixtures(self, **services: FixturesSource | None) -> None:
        """Chooses what a reset goes back to, and resets. A service that is left out gets its starting point's."""
        documents = {name: self._document(name, each) for name, each in services.items() if each is not None}
        self._api("PUT", "/fixtures?keep_problems=true", documents)

    def _document(self, service: str, source: FixturesSource) -> object:
        """Only the server knows the names of the contract that it was started with, so it reads such a file."""
        if isinstance(source, Mapping) or service not in self.definitions or not self.definitions[service].options:
            return self.self_contained(service, source)
        from mockserver.documents.document import read_text

        path = Path(source)
        return self._api("POST", "/fixtures", {"service": service, "name": str(path), "text": read_text(path)})

    def warnings(self) -> list[str]:
        """Names each file in the fixtures that is invalid, and not on purpose."""
        warnings: list[str] = self._api("GET", "/warnings")["warnings"]
        return warnings

    @classmethod
    def self_contained(cls, service: str, source: FixturesSource) -> Mapping[str, object]:
        """Fixtures that can be sent to a server: a file is read here, with all that it names."""
        if service not in cls.definitions:
            raise MockServerError(f'there is no service "{service}"{did_you_mean(service, cls.definitions)}')
        if isinstance(source, Mapping):
            return {"version": 1, **source}
        document: dict[str, object] = (
            cls.definitions[service].part("startup", "create")({}, {}).export_file(Path(source))
        )
        return document

    def coverage(self) -> list[OperationCoverage]:
        """Counts each operation's `successes` and each of its `errors`, across resets."""
        coverage: SandboxCoverage = self._api("GET", "/coverage")
        return coverage["operations"]

    def branch_coverage(self) -> list[BranchCoverage]:
        """Counts how often each of the `branches` of a `subject`, such as a flow, was taken, across resets."""
        coverage: SandboxCoverage = self._api("GET", "/coverage")
        return coverage["subjects"]

    def services_reached(self) -> list[str]:
        """Names the services that have had a request, across resets."""
        coverage: SandboxCoverage = self._api("GET", "/coverage")
        return coverage["reached"]

    def start_recording(self, *, project: tuple[str, str] | None = None) -> None:
        """Records requests from now on. `project` names the sandbox and starting point that all tests share."""
        origin = project and {"sandbox": project[0], "starting_point": project[1]}
        self._api("PUT", "/recording", without_none(project=origin))

    def stop_recording(self, title: str) -> dict[str, Any]:
        """Gives the requests since `start_recording`, across resets, as a HAR document with one page."""
        document: dict[str, Any] = self._api("DELETE", f"/recording?title={quote(title, safe='')}")
        return document

    def remove(self) -> None:
        if self._parent:
            self._parent._children.pop(self.name, None)
        self._api("DELETE", "")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self.verify()
            else:  # the exception says more, and the sandbox's parent must not repeat its problems
                with suppress(CheckFailed, MockServerError):
                    self.verify()
        finally:
            self._leave()

    def _leave(self) -> None:
        if self.name != DEFAULT_SANDBOX:  # that one always exists
            self.remove()

    def _api(self, method: str, path: str, body: object = None, *, waits: float = 0) -> Any:
        return self._client.call(method, self._path + path, body, waits=waits)


S = TypeVar("S", bound=SandboxHandle)


def open_sandbox(
    kind: type[S],
    client: Connection,
    method: str,
    name: str,
    options: dict[str, object] | None = None,
    *,
    own_ports: bool = False,
) -> S:
    described = client.open_sandbox(method, _path_of(name), options, own_ports=own_ports)
    return kind(client, name, {service: described[service]["url"] for service in kind.definitions})


def _path_of(name: str) -> str:
    return f"/sandboxes/{quote(name, safe='')}"


def _reset_path(starting_point: str, test: str | None) -> str:
    path = f"/reset?starting_point={quote(starting_point, safe='')}"
    return path if test is None else f"{path}&test={quote(_shortened(test, 500), safe='')}"


def _shortened(text: str, length: int) -> str:
    return text[:length].encode(errors="replace").decode()  # half of a surrogate pair cannot be sent


def _starting_point_path(name: str) -> str:
    return f"/starting-points/{quote(name, safe='')}"
