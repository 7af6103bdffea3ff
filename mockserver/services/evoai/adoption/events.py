"""Works out the events of a chat's stream, from examples of them or from the contract's schema."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Literal, NamedTuple

from mockserver.documents.schema import type_of
from mockserver.errors import MockServerError
from mockserver.openapi.contract import EVENT_STREAM
from mockserver.openapi.schemas import ALTERNATIVES, Node
from mockserver.services.evoai.adoption.matching import fields, ours, values
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.shapes import Shape, Shapes
from mockserver.services.evoai.adoption.matching.theirs import examples_of, own_example, schema_of
from mockserver.services.evoai.adoption.matching.words import split
from mockserver.services.evoai.adoption.streams import ExampleEvent, is_error, kind_of, read_events, stream_text

BUNDLED = "bundled"  # as `events` in a bindings file

_KEPT_AT_EACH_END = 10
_PLACEHOLDER = re.compile(r"\Astring\Z|^data: *(\{? *(\.\.\.|…) *\}?|<[^>]*>) *$", re.MULTILINE)


class Event(NamedTuple):
    name: str  # its `event:` line, if it has one
    data: Shape | str
    holds: Literal["piece", "all so far", "no text"]  # what stands in place of its example's text


class Events(NamedTuple):
    opening: Sequence[Event] = ()
    piece: Event | None = None  # None where nothing describes the events, or what does cannot be read
    closing: Sequence[Event] = ()
    error: Event | None = None
    have_schema: bool = False  # they follow the contract's schema, and so must fit it
    doubt: str = ""
    are_bundled: bool = False  # the bindings say that the service sends the bundled contract's

    @property
    def are_unknown(self) -> bool:
        return self.piece is None and not self.doubt and not self.are_bundled

    def shapes(self) -> list[Shape]:
        events = (*self.opening, self.piece, *self.closing, self.error)
        return [each.data for each in events if each and isinstance(each.data, Shape)]


class _Example(NamedTuple):
    event: Event
    kind: str  # its name, or the value of its field `event` or `type`
    switches: list[bool]  # such as `done`, which may be all that tells the last event from a piece
    text: str


def events_of(binding: Binding, shapes: Shapes, pasted: str) -> Events:
    """By the pasted examples, or else the contract's schema, or else the contract's first example."""
    if pasted == BUNDLED:
        return Events(are_bundled=True)
    media = binding.endpoint.responses[str(binding.endpoint.status)].content.get(EVENT_STREAM, {})
    schema = media.get("itemSchema", {})
    if not pasted and _describes_events(schema, binding.endpoint.reply):
        return _from_schema(schema, binding, shapes)
    examples = map(stream_text, (*examples_of(media), *own_example(schema)))
    texts = list(filter(None, (pasted, *(each for each in examples if not _PLACEHOLDER.search(each)))))
    try:
        return _from_examples([*read_events(texts[0]), *_errors_in(texts[1:])], binding, shapes) if texts else Events()
    except MockServerError as error:
        return Events(doubt=f"the example of a stream cannot be read: {error}")


def _describes_events(schema: Node, whole_reply: Node | None) -> bool:
    """A generator may repeat the whole reply's schema, describe the lines of any stream, or leave the kinds unnamed."""
    parts = schema.get("properties", {})
    kinds = [parts[key] for key in ("event", "type") if key in parts and not schema.keys() & set(ALTERNATIVES)]
    are_named = all(values.choices(each) or "message_end" in each.get("description", "") for each in kinds[:1])
    return bool(parts) and schema != whole_reply and type_of(parts.get("data")) != "string" and are_named


def _errors_in(texts: list[str]) -> Iterator[ExampleEvent]:
    """A stream that fails is often an example of its own."""
    for text in texts:
        with suppress(MockServerError):
            yield from filter(is_error, read_events(text))


def _from_schema(schema: Node, binding: Binding, shapes: Shapes) -> Events:
    """It has one branch for each kind of event, or is one schema for them all."""
    branches = [each for each in schema.get("oneOf") or schema.get("anyOf") or () if "properties" in each]
    by_role: dict[str, Event] = {}
    for branch in branches or [schema]:
        parts = {name: part or schema["properties"].get(name, {}) for name, part in branch["properties"].items()}
        required = [*schema.get("required", ()), *branch.get("required", ())]
        shape = shapes.build("Frame", {"type": "object", "properties": parts, "required": required}, binding)
        named = [role for link in shape.links.values() if link.field == "event" for role in link.values]
        for role in named or (() if branches else ("message", "message_end", "error")):
            by_role.setdefault(role, Event("", shape, "piece"))
    piece = by_role.get("message")
    if piece is None or isinstance(piece.data, str) or "answer" not in fields.fields_in(piece.data.links):
        return Events(doubt="the contract does not say which event carries the answer's pieces")
    closing = [by_role["message_end"]] if "message_end" in by_role else []
    return Events((), piece, closing, by_role.get("error"), have_schema=True)


def _from_examples(pasted: list[ExampleEvent], binding: Binding, shapes: Shapes) -> Events:
    """What stands before the first piece opens the stream, and what stands after the last closes it."""
    errors = [each for each in pasted if is_error(each)]
    others = [each for each in _shortened(pasted) if not is_error(each)]
    examples = [_read(each, binding, shapes) for each in others]
    if not any(each.text for each in examples) and (changing := _changing_text(examples)):
        shapes.name_field("Frame", changing, "answer")
        examples = [_read(each, binding, shapes) for each in others]
    kinds = _kinds_of_piece(examples)
    if len(kinds) != 1:
        advice = "keep two of them, and no other event twice" if kinds else 'name its text under "objects: Frame:"'
        return Events(doubt=f"it is not clear which event carries the answer's pieces; {advice}")
    alike = [each for each in examples if each.text and each.kind == kinds[0]]
    places = [index for index, each in enumerate(examples) if _is_like(each, alike[0])]
    grows = len(alike) > 1 and alike[1].text.startswith(alike[0].text) and alike[1].text != alike[0].text
    closing = [_closing(each, alike[0], grows=grows) for each in examples[places[-1] + 1 :]]
    piece = alike[0].event._replace(holds="all so far" if grows else "piece")
    error = _read(errors[0], binding, shapes).event if errors else None
    return Events([each.event for each in examples[: places[0]]], piece, closing, error)


def _changing_text(examples: list[_Example]) -> str | None:
    """The one free text that differs between events of one kind, which is the answer whatever it is called."""
    shown: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for example in examples:
        if isinstance(shape := example.event.data, Shape):
            for leaf in shape.fields.values():
                if leaf.key not in shape.links and values.could_be(ours.fields_of("Frame")["answer"], leaf):
                    shown[example.kind, leaf.key].add(leaf.examples[0])
    keys = {key for (_, key), texts in shown.items() if len(texts) > 1}
    return keys.pop() if len(keys) == 1 else None


def _kinds_of_piece(examples: list[_Example]) -> list[str]:
    """Of the kinds of event that have a text: those that repeat, or else the one named so, or else all."""
    counts = Counter(each.kind for each in examples if each.text)
    if repeated := [kind for kind, count in counts.items() if count > 1]:
        return repeated
    named = values.pair_values(ours.fields_of("Frame")["event"], {"enum": list(counts)}, "").get("message")
    return [named] if named else list(counts)


def _closing(example: _Example, piece: _Example, *, grows: bool) -> Event:
    """A text in a closing event is the whole answer, unless the event is only an empty last piece."""
    holds_all = example.text and (grows or example.kind != piece.kind)
    return example.event._replace(holds="all so far") if holds_all else example.event


def _shortened(pasted: list[ExampleEvent]) -> Iterator[ExampleEvent]:
    """Without pings, and with only the ends of a long run of one kind, as a whole real stream may be pasted."""
    for _, events in groupby((each for each in pasted if kind_of(each) != "ping"), kind_of):
        run = list(events)
        yield from run[:_KEPT_AT_EACH_END] + run[_KEPT_AT_EACH_END:][-_KEPT_AT_EACH_END:]


def _is_like(example: _Example, piece: _Example) -> bool:
    return bool(example.text) and (example.kind, example.switches) == (piece.kind, piece.switches)


def _read(example: ExampleEvent, binding: Binding, shapes: Shapes) -> _Example:
    name, data = example
    if isinstance(data, str):
        is_marker = data.startswith("[") or data.isupper() or not {"done", "end", "error"}.isdisjoint(split(name))
        return _Example(Event(name, data, "no text"), name, [], "" if is_marker else data)
    without = ("event", "answer") if is_error(example) else ("event", "error.code", "error.message")
    shape = shapes.build("Frame", schema_of(data), binding, without=without)
    theirs = list(shape.fields.values())
    texts = [leaf.examples[0] for leaf in theirs if shape.source(leaf) == "answer" and type_of(leaf.schema) == "string"]
    switches = [value for value in data.values() if isinstance(value, bool)]
    return _Example(Event(name, shape, "no text"), kind_of(example), switches, "".join(texts[:1]))
