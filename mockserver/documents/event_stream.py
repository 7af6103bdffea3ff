"""Reads server-sent events."""

import re
from typing import NamedTuple

_EVENT_END = re.compile(r"\r\n\r\n|\n\n|\r\r")
_LINE_END = re.compile(r"\r\n|\n|\r")


class StreamEvent(NamedTuple):
    name: str | None  # from its `event:` line
    data: str


def read_events(body: bytes) -> list[StreamEvent]:
    """Gives the whole events of a stream. One without data, such as a comment, is left out."""
    events = []
    for block in _EVENT_END.split(body.decode(errors="replace"))[:-1]:
        lines = [line.partition(":") for line in _LINE_END.split(block)]
        names = [value.removeprefix(" ") for key, _, value in lines if key == "event"]
        if data := [value.removeprefix(" ") for key, _, value in lines if key == "data"]:
            events.append(StreamEvent(names[-1] if names else None, "\n".join(data)))
    return events
