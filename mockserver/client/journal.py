"""The journal, from Python."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypedDict, Unpack
from urllib.parse import parse_qsl

from mockserver.client.connection import without_none
from mockserver.errors import MockServerError
from mockserver.runtime.report import one_line


class Api(Protocol):
    """Calls a control operation of one sandbox, by its path below `/sandboxes/NAME`."""

    def __call__(self, method: str, path: str, body: Any = None, *, waits: float = 0) -> Any: ...


class Match(TypedDict, total=False):
    """What a request must have. `json` and `form` may be part of the body."""

    status: int
    error: str
    done: bool
    query: Mapping[str, str | float | bool]
    headers: Mapping[str, str]
    json: Any
    form: Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Request:
    """A copy of a journal entry."""

    number: int
    at: str
    service: str
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: str
    body_clipped: bool
    form: dict[str, Any] | None
    operation: str | None
    status: int | None
    error: str | None
    reason: str | None
    notes: list[str]
    done: bool

    @property
    def json(self) -> Any:
        if self.body_clipped:
            raise MockServerError("the body was too large for the journal to keep")
        return json.loads(self.body)

    @property
    def params(self) -> dict[str, str]:
        return dict(parse_qsl(self.query, keep_blank_values=True))

    def __repr__(self) -> str:
        return f"#{self.number} {one_line(vars(self))}"


class JournalHandle:
    """`on` is an operationId, or a method and a path such as `"GET /v1/knowledge-bases/{id}"`."""

    def __init__(self, api: Api, service: str | None = None) -> None:
        self._api = api
        self._service = service

    def calls(self, on: str | None = None, **match: Unpack[Match]) -> list[Request]:
        """Matching requests, oldest first, also those still in flight. It raises if the journal is truncated."""
        return _requests(self._search(on, match, 10_000))

    def count(self, on: str | None = None, **match: Unpack[Match]) -> int:
        total: int = self._search(on, match, 0)["total"]
        return total

    def latest(self, limit: int = 20) -> list[Request]:
        """The newest requests, oldest first. This works on a truncated journal too."""
        match = self._match(None, {})
        page = self._api("POST", "/journal/search", {"limit": 0})
        after = 0 if match else max(page["dropped"] + page["total"] - limit, 0)
        return _requests(self._api("POST", "/journal/search", {"match": match, "after": after, "limit": 10_000}))[
            -limit:
        ]

    def assert_called(
        self, on: str | None = None, *, times: int | None = None, **match: Unpack[Match]
    ) -> list[Request]:
        """Exactly `times` matching requests, or else at least one. Refused requests count too."""
        __tracebackhide__ = True
        return _requests(self._api("POST", "/journal/assert", without_none(match=self._match(on, match), times=times)))

    def assert_not_called(self, on: str | None = None, **match: Unpack[Match]) -> None:
        __tracebackhide__ = True
        self.assert_called(on, times=0, **match)

    def wait_for(
        self, on: str | None = None, *, times: int = 1, timeout: float = 5, **match: Unpack[Match]
    ) -> list[Request]:
        """Waits until at least `times` matching requests have arrived, and fails after `timeout` real seconds."""
        __tracebackhide__ = True
        body = {"match": self._match(on, match), "at_least": times, "timeout_seconds": timeout}
        return _requests(self._api("POST", "/journal/assert", body, waits=timeout))

    async def async_wait_for(
        self, on: str | None = None, *, times: int = 1, timeout: float = 5, **match: Unpack[Match]
    ) -> list[Request]:
        return await asyncio.to_thread(lambda: self.wait_for(on, times=times, timeout=timeout, **match))

    def _match(self, on: str | None, match: Match) -> dict[str, Any]:
        # A None in `match` stays, or `error=None` would match every request.
        return without_none(service=self._service, on=on) | dict(match)

    def _search(self, on: str | None, match: Match, limit: int) -> Any:
        page = self._api("POST", "/journal/search", {"match": self._match(on, match), "limit": limit})
        if page["doubt"]:
            raise MockServerError(page["doubt"])
        return page


class SandboxJournal(JournalHandle):
    """Both services' requests. It is also a sequence of them."""

    def __iter__(self) -> Iterator[Request]:
        return iter(self.calls())

    def __len__(self) -> int:
        return self.count()

    def __getitem__(self, index: int) -> Request:
        return self.calls()[index]


def _requests(page: Any) -> list[Request]:
    return [Request(**entry) for entry in page["requests"]]
