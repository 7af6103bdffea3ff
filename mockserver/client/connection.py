"""How a handle reaches the control API: in the server's own process, or over HTTP."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import orjson

from mockserver.errors import MockServerError
from mockserver.unpatched import date

TIMEOUT_SECONDS = 120

T = TypeVar("T")


class CheckFailed(AssertionError):
    """A failed assertion on the journal, or a failed `verify`."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.problems,)


class ControlReply(NamedTuple):
    status: int
    body: bytes


@dataclass
class Usage:
    """What this process has done with its handles on a server, which the server cannot see."""

    urls_read: set[str] = field(default_factory=set)  # by service, as is the next
    armed: set[str] = field(default_factory=set)  # with a fault or a script that is not optional
    has_transport: bool = False  # it took the transport that needs no socket
    refusals: Counter[str] = field(default_factory=Counter)  # of connections, which the transport met, by origin


class Connection(ABC):
    url: str  # of the control port

    @cached_property
    def usage(self) -> Usage:
        return Usage()

    def call(self, method: str, path: str, body: object = None, *, waits: float = 0) -> Any:
        """The reply's JSON, or None for a 204."""
        __tracebackhide__ = True
        status, reply = self.send(method, path, b"" if body is None else _encode(body), TIMEOUT_SECONDS + waits)
        try:
            result = orjson.loads(reply) if status != 204 else None
            error = result["mockserver_error"] if status >= 300 else None  # type: ignore[index]
        except (ValueError, LookupError, TypeError):
            raise MockServerError(f"{self.url} answered {status}, and not as mockserver's control port does") from None
        if error:
            raise CheckFailed(error["problems"]) if "problems" in error else MockServerError(error["message"])
        return result

    @abstractmethod
    def send(self, method: str, path: str, body: bytes, timeout: float) -> ControlReply: ...

    @abstractmethod
    def open_sandbox(self, method: str, path: str, options: dict[str, object] | None, *, own_ports: bool) -> Any:
        """Creates or fetches a sandbox, and gives its description with URLs that work from this process."""

    @abstractmethod
    def transport(self, library: ModuleType, own_urls: str) -> object:
        """A transport of httpx or httpx2 for the server's URLs. It names `own_urls` when it refuses another."""


def _encode(body: object) -> bytes:
    try:
        return orjson.dumps(body, default=_as_text)
    except TypeError as error:
        raise MockServerError(f"not JSON: {error}") from None


def _as_text(value: object) -> str:
    if isinstance(value, date):  # a subclass, such as freezegun's
        return value.isoformat()
    raise TypeError


def without_none(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def record(kind: type[T], fields: Mapping[str, object]) -> T:
    """Builds a dataclass or a named tuple. It ignores fields that it does not know, which a newer sidecar may send."""
    known = getattr(kind, "_fields", None) or kind.__dataclass_fields__  # type: ignore[attr-defined]
    return kind(**{name: value for name, value in fields.items() if name in known})
