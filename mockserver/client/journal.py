"""The journal, from Python."""

import json
import math
import re
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypedDict, Unpack, cast
from urllib.parse import parse_qsl

from mockserver.client.connection import record, without_none
from mockserver.errors import MockServerError
from mockserver.runtime.report import EntryOutline, RequestPage, one_line
from mockserver.unpatched import asyncio

__tracebackhide__ = True


class Api(Protocol):
    """Calls a control operation of one sandbox, by its path below `/sandboxes/NAME`."""

    def __call__(self, method: str, path: str, body: object = None, *, waits: float = 0) -> Any: ...


Pattern = re.Pattern[str]
_PATTERN_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}


class RequestMatch(TypedDict, total=False):
    """What a request must have. Any value may be `unittest.mock.ANY`, and any text a compiled pattern."""

    query: Mapping[str, str | float | bool | Pattern]
    headers: Mapping[str, str | Pattern]
    json: object
    form: Mapping[str, object]


class ResponseMatch(TypedDict, total=False):
    status: int | str
    headers: Mapping[str, str | Pattern]
    body: str | Pattern
    json: object
    frames: Sequence[object]  # these, in this order, among others
    damage: str | None


class Match(RequestMatch, total=False):
    status: int | str  # or a class, such as "4xx"
    error: str | Pattern
    done: bool
    response: ResponseMatch


@dataclass(frozen=True)
class Response:
    """What really went out."""

    status: int | None  # None if the connection was dropped first
    headers: dict[str, str]
    body: str
    body_clipped: bool
    frames: list[Any] | None  # of a stream or a WebSocket, each parsed if it is JSON
    damage: str | None  # dropped, truncated, malformed, cut or error_frame

    @property
    def json(self) -> Any:
        return _json(self.body, self.body_clipped)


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
    mistake: str | None
    excused: bool
    response: Response | None  # None until a reply begins, and if the client hung up before that
    detail: dict[str, Any] | None

    @property
    def json(self) -> Any:
        return _json(self.body, self.body_clipped)

    @property
    def params(self) -> dict[str, str]:
        return dict(parse_qsl(self.query, keep_blank_values=True))

    def __repr__(self) -> str:
        return f"#{self.number} {one_line(cast(EntryOutline, vars(self)))}"


def _json(body: str, is_clipped: bool) -> Any:
    if is_clipped:
        raise MockServerError("the body was too large for the journal to keep")
    return json.loads(body)


class JournalHandle:
    """Reads and asserts on requests. `on` is an operationId, or a method and a path such as `"GET /v1/tags"`."""

    def __init__(self, api: Api, service: str | None = None) -> None:
        self._api = api
        self._service = service
        self._unawaited: set[object] = set()  # a token for each `async_wait_for` that has not begun

    def calls(self, on: str | None = None, **match: Unpack[Match]) -> list[Request]:
        """Lists matching requests, oldest first, also those in flight. It raises if the journal is truncated."""
        return _requests(self._search(on, match, 10_000))

    def count(self, on: str | None = None, **match: Unpack[Match]) -> int:
        return self._search(on, match, 0)["total"]

    def latest(self, limit: int = 20) -> list[Request]:
        """The newest requests, oldest first. This works on a truncated journal too."""
        search = {"match": self._match(None, {}), "limit": min(limit, 10_000), "newest": True}
        return _requests(self._api("POST", "/journal/search", search))

    def assert_called(
        self, on: str | None = None, *, times: int | None = None, **match: Unpack[Match]
    ) -> list[Request]:
        """Requires exactly `times` matching requests, or else at least one. Refused requests count too."""
        return _requests(self._api("POST", "/journal/assert", without_none(match=self._match(on, match), times=times)))

    def assert_not_called(self, on: str | None = None, **match: Unpack[Match]) -> None:
        self.assert_called(on, times=0, **match)

    def wait_for(
        self, on: str | None = None, *, times: int = 1, timeout: float = 5, **match: Unpack[Match]
    ) -> list[Request]:
        """Waits until at least `times` matching requests have arrived, and fails after `timeout` real seconds."""
        body = {"match": self._match(on, match), "at_least": times, "timeout_seconds": timeout}
        return _requests(self._api("POST", "/journal/assert", body, waits=timeout))

    def async_wait_for(
        self, on: str | None = None, *, times: int = 1, timeout: float = 5, **match: Unpack[Match]
    ) -> Coroutine[None, None, list[Request]]:
        """Gives `wait_for` to await. One that is never awaited checks nothing, so `verify` fails for it."""

        async def wait() -> list[Request]:
            self._unawaited -= {token}
            return await asyncio.to_thread(lambda: self.wait_for(on, times=times, timeout=timeout, **match))

        token = object()
        self._unawaited.add(token)
        return wait()

    def unmet(self) -> list[str]:
        """What was arranged on this handle and has not happened, where the server cannot tell."""
        text = "async_wait_for was never awaited, so it checked nothing; await it, or use wait_for"
        return [text] if self._unawaited else []

    def forget_unmet(self) -> None:
        self._unawaited.clear()

    def _match(self, on: str | None, match: Match) -> dict[str, object]:
        # A None in `match` stays, or `error=None` would match every request.
        return without_none(service=self._service, on=on) | encode_match(match)

    def _search(self, on: str | None, match: Match, limit: int) -> RequestPage:
        page: RequestPage = self._api("POST", "/journal/search", {"match": self._match(on, match), "limit": limit})
        if page["doubt"]:
            raise MockServerError(page["doubt"])
        return page


class SandboxJournal(JournalHandle):
    """Every service's requests. It is also a sequence of them."""

    def forget(self, after: int = 0) -> None:
        """Takes the requests with a higher number out of the journal. Their effects and their mistakes stay."""
        self._api("DELETE", f"/journal?after={after}")

    def __iter__(self) -> Iterator[Request]:
        return iter(self.calls())

    def __len__(self) -> int:
        return self.count()

    def __getitem__(self, index: int) -> Request:
        return self.calls()[index]


def _requests(page: RequestPage) -> list[Request]:
    return [
        record(Request, {**entry, "response": entry["response"] and record(Response, entry["response"])})
        for entry in page["requests"]
    ]


def encode_match(match: RequestMatch) -> dict[str, object]:
    return {name: _encode(value) for name, value in match.items()}


def _encode(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        flags = "".join(letter for letter, flag in _PATTERN_FLAGS.items() if value.flags & flag)
        return {"$pattern": f"(?{flags}){value.pattern}" if flags else value.pattern}
    if isinstance(value, float) and not math.isfinite(value):
        raise MockServerError(f"{value} is not JSON, so no request can have it")
    # By name, since unittest.mock is slow to import and the `mock` package has an ANY of its own.
    return {"$any": True} if type(value).__name__ == "_ANY" else value
