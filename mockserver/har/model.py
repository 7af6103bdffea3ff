"""A recording: what each test sent, what came back, and what it needed beforehand."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from mockserver.openapi.contract import EVENT_STREAM

Source = Literal["fake", "real"]

_EVENT_END = re.compile(r"\r\n\r\n|\n\n|\r\r")
_LINE_END = re.compile(r"\r\n|\n|\r")


class StreamEvent(NamedTuple):
    name: str | None  # from its `event:` line
    data: str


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
        """The whole events of a stream. One without data, such as a comment, is left out."""
        events = []
        for block in _EVENT_END.split(self.body.decode(errors="replace"))[:-1]:
            lines = [line.partition(":") for line in _LINE_END.split(block)]
            names = [value.removeprefix(" ") for key, _, value in lines if key == "event"]
            if data := [value.removeprefix(" ") for key, _, value in lines if key == "data"]:
                events.append(StreamEvent(names[-1] if names else None, "\n".join(data)))
        return events


@dataclass(frozen=True)
class Prerequisite:
    """A call that makes or finds an object which the test took from the fixtures. It uses our own names."""

    operation: str
    fields: Mapping[str, Any]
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
    setting: Mapping[str, Any] | None = None  # how the test had set the fake up, if that changed before this request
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
