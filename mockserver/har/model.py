"""A recording: what each test sent, what came back, and what it needed beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mockserver.documents.event_stream import StreamEvent, read_events
from mockserver.openapi.contract import EVENT_STREAM

Source = Literal["fake", "real"]


@dataclass(frozen=True, kw_only=True)
class HarMessage:
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    body: bytes = b""

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


@dataclass(frozen=True, kw_only=True)
class HarRequest(HarMessage):
    method: str
    origin: str  # the scheme and the host
    path: str  # still percent-encoded, as is the query
    query: str = ""


@dataclass(frozen=True, kw_only=True)
class HarReply(HarMessage):
    status: int  # 0 if no reply came
    messages: Sequence[str] = ()  # what a WebSocket received

    @property
    def is_stream(self) -> bool:
        return self.media_type == EVENT_STREAM

    def events(self) -> list[StreamEvent]:
        return read_events(self.body)


@dataclass(frozen=True)
class Prerequisite:
    """A call that makes or finds an object which the test took from the fixtures. It uses our own names."""

    operation: str
    fields: Mapping[str, object]
    gives: Mapping[str, str] = field(default_factory=dict)  # recorded ids, by their dotted places in its reply
    unlike: Sequence[str] = ()  # the fields in which the new object differs from the original


@dataclass(frozen=True)
class HarEntry:
    request: HarRequest
    reply: HarReply
    started: str  # in ISO 8601
    service: str | None = None  # None in a file that another program wrote
    scene: int = 0  # entries with the same number met the same data; a reset or another sandbox has a new one
    needs: Sequence[Prerequisite] = ()
    setting: Mapping[str, object] | None = None  # how the test had set the fake up, if that changed before this request
    obstacle: str = ""  # why it cannot be replayed


@dataclass(frozen=True)
class HarPage:
    title: str  # the test's id
    entries: Sequence[HarEntry]


@dataclass(frozen=True)
class Recording:
    pages: Sequence[HarPage]
    source: Source | None = None  # who gave the replies; None in a file that another program wrote
    vendor_contracts: Sequence[str] = ()  # the services that were served by a vendor's contract


def origin_of(service: str) -> str:
    """What our files have in place of a server's address. No host can have this name."""
    return f"http://{service}.invalid"


def placeholder(role: str) -> str:
    """What stands for a key outside the gate. A role is the name of the variable that holds the key."""
    return f"<{role}>"
