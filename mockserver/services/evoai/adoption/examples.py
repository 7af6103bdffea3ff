"""Reads examples: those of a contract's bodies, and stream events as people paste them."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mockserver.errors import MockServerError
from mockserver.openapi.contract import Operation, is_json
from mockserver.openapi.inputs import Unreadable, read_json
from mockserver.openapi.schemas import Node

MAX_EVENTS = 10_000

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_SPACE = re.compile(r"\s*")
_FIELD = re.compile(r"(event|data|id|retry|):[ \t]*|(?=\{)")
_REST_OF_LINE = re.compile(r"[^\r\n]*?(?=[ \t](?:data|event):|[\r\n]|\Z)")  # pages often join the lines
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


class ExampleEvent(NamedTuple):
    name: str  # its `event:` line, if it has one
    data: Node | str


def examples_of(media: Node) -> list[Any]:
    """The values that a contract shows for one media type of a body."""
    return [each["value"] for each in media.get("examples", {}).values() if "value" in each]


def request_examples(endpoint: Operation) -> list[Any]:
    return examples_of(endpoint.spec.get("requestBody", {}).get("content", {}).get(endpoint.media, {}))


def reply_examples(endpoint: Operation) -> list[Any]:
    content = endpoint.responses[str(endpoint.status)].content
    return [each for media in filter(is_json, content) for each in examples_of(content[media])]


def own_example(schema: Node) -> list[Any]:
    return [schema["example"]] if "example" in schema else []


def objects_in(examples: Sequence[Any]) -> list[Node]:
    """The objects among some examples, and among the items of those that are lists."""
    items = (item for each in examples for item in (each if isinstance(each, list) else [each]))
    return [item for item in items if isinstance(item, dict)]


def values_at(name: str, examples: Sequence[Any]) -> list[Any]:
    """What the examples of an object show for one of its fields."""
    return [each[name] for each in objects_in(examples) if name in each]


def schema_of(example: Any) -> Node:
    """A schema that describes one example, and requires all that it shows but an error."""
    if isinstance(example, dict):
        parts = {name: schema_of(value) for name, value in example.items()}
        required = [name for name in parts if name != "error" or not example[name]]
        return {"type": "object", "properties": parts, "required": required, "example": example}
    if isinstance(example, list):
        contents = {"items": schema_of(example[0])} if example else {"maxItems": 0}
        return {"type": "array", "example": example, **contents}
    return {"type": _TYPES.get(type(example), "string"), "example": example}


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
