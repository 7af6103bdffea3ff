"""Reads the example events of a stream, as people paste them from a page."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mockserver.errors import MockServerError
from mockserver.openapi.inputs import Unreadable, read_json
from mockserver.openapi.schemas import Node
from mockserver.services.evoai.adoption.matching.theirs import objects_in
from mockserver.services.evoai.adoption.matching.words import split

MAX_EVENTS = 10_000

_SPACE = re.compile(r"\s*")
_FIELD = re.compile(r"(event|data|id|retry|):[ \t]*|(?=\{)")
_REST_OF_LINE = re.compile(r"[^\r\n]*?(?=[ \t](?:data|event):|[\r\n]|\Z)")  # pages often join the lines
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


class ExampleEvent(NamedTuple):
    name: str  # its `event:` line, if it has one
    data: Node | str


def stream_text(example: Any) -> str:
    """An example of a stream is its text, or a list of the data of its events."""
    if isinstance(example, list):
        return "".join(f"data: {json.dumps(each)}\n\n" for each in objects_in(example))
    return example if isinstance(example, str) else ""


def read_events(text: str) -> list[ExampleEvent]:
    """The events with data in a piece of a stream. JSON may span lines, and may stand without `data:`."""
    events, name = [], ""
    for field, value in _fields(text):
        if field == "data":
            events.append(ExampleEvent(name, value))
        if field in ("data", "event", "blank line"):
            name = str(value) if field == "event" else ""
        if len(events) > MAX_EVENTS:
            raise MockServerError(f"more than {MAX_EVENTS} events; two pieces of the answer are enough")
    return events


def _fields(text: str) -> Iterator[tuple[str, Node | str]]:
    position = 0
    while (start := _end_of(_SPACE, text, position)) < len(text):
        if _BLANK_LINE.search(text, position, start):
            yield "blank line", ""
        field = _FIELD.match(text, start)
        if field is None:
            line = text[start : start + 40].splitlines()[0]
            raise MockServerError(f'"{line}" is not a line of a stream; expected "event:" or "data:"')
        name, start = "data" if field[1] is None else field[1], field.end()
        if name == "data" and text.startswith("{", start):
            position = _end_of_json(text, start)
            yield name, _object(text[start:position])
        else:
            position = _end_of(_REST_OF_LINE, text, start)
            yield name, text[start:position].strip()


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _end_of_json(text: str, start: int) -> int:
    try:
        return json.JSONDecoder().raw_decode(text, start)[1]
    except (ValueError, RecursionError) as error:
        line = text[start : start + 60].splitlines()[0]
        raise MockServerError(f"the data that begins {line} is not JSON: {error}") from None


def _object(text: str) -> Node:
    try:
        data: Node = read_json(text.encode())
    except Unreadable as error:
        raise MockServerError(f"an event cannot be read: {error}") from None
    return data


def kind_of(example: ExampleEvent) -> str:
    data = example.data if isinstance(example.data, dict) else {}
    return str(data.get("event") or data.get("type") or example.name)


def is_error(example: ExampleEvent) -> bool:
    has_error = isinstance(example.data, dict) and bool(example.data.get("error"))
    return has_error or not {"error", "failure"}.isdisjoint(split(kind_of(example)))
