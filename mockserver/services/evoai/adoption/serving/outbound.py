"""A handler's result in the shape of the vendor's reply."""

import re
from collections.abc import Mapping
from typing import Any

from mockserver.documents.schema import Schema, type_of, types_of
from mockserver.openapi.samples import sample
from mockserver.openapi.schemas import Node
from mockserver.runtime.clock import parse_time
from mockserver.services.evoai.adoption.matching import values
from mockserver.services.evoai.adoption.matching.leaves import Leaf
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.matching.words import split
from mockserver.services.evoai.adoption.serving import turns
from mockserver.services.evoai.adoption.serving.extras import ABSENT, EXACT, extras_of
from mockserver.services.evoai.adoption.serving.facts import FACTS
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.handlers.stream import ChatShape
from mockserver.services.evoai.handlers.views import View

_TITLES = ("name", "document_name", "variable", "id")
_MILLISECONDS = re.compile(r"\bms\b|milli|\bмс\b|миллисек", re.IGNORECASE)


class Outbound:
    """Draws one shape."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._items = {key: Outbound(item) for key, item in shape.items.items()}
        self._samples: dict[tuple[str, ...], Any] = {}
        self._schemas = {path: Schema(leaf.schema) for path, leaf in shape.fields.items()}

    def draw(self, call: Call, view: View, sent: Mapping[str, Any]) -> Any:
        """`sent` has the request's unknown fields, which a reply shows even where no record keeps them."""
        if "" in self._items:
            return [self._items[""].draw(call, item, {}) for item in view["items"]]
        if not self.shape.fields:  # the file does not say what is in it
            is_free = type_of(self.shape.schema) in ("object", None) and self.shape.kind != "Receipt"
            return view if is_free else self._sample((), self.shape.schema)
        return self._object(call, view, {**sent, **extras_of(call.state, view.get("id"))}, self.shape.schema, ())[0]

    def _object(
        self, call: Call, view: View, kept: Mapping[str, Any], schema: Node, at: tuple[str, ...]
    ) -> tuple[View, bool | None]:
        """Also whether anything real is in it: False if its bound fields are all null, None if it has none."""
        drawn: View = {}
        is_real = None
        for name, part in schema["properties"].items():
            leaf = self.shape.fields.get((*at, name))
            value = ABSENT if leaf is None else self._value(call, view, kept, leaf)
            if value is not ABSENT:
                is_real = is_real or value is not None
            is_required = name in schema.get("required", ())
            if value is None and "null" not in types_of(part) and ("type" in part or "enum" in part):
                is_plain_text = type_of(part) == "string" and not {"enum", "format", "minLength"} & part.keys()
                value = "" if is_required and is_plain_text else ABSENT
            if value is not ABSENT:
                drawn[name] = value
            elif is_required:
                drawn[name] = self._sample((*at, name), part)
        return drawn, is_real

    def _value(self, call: Call, view: View, kept: Mapping[str, Any], leaf: Leaf) -> Any:
        if source := self.shape.source(leaf):
            exact, value = _read(call, view, source)
            if exact is not ABSENT and self._allows(leaf, exact):
                return exact
            if fact := FACTS.get((self.shape.kind, source)):
                value = fact(call, view)
            return value if value is None or value is ABSENT else self._converted(call, value, source, leaf)
        # A form's flat `chunk_size` may come back as `chunking.chunk_size`, but not inside another object.
        holder = self.shape.fields.get(leaf.path[:-1])
        is_grouped = leaf.key.count(".") == 1 and holder is not None and "id" not in holder.schema["properties"]
        for key in (leaf.key, leaf.path[-1]) if is_grouped else (leaf.key,):
            if kept.get(key, ABSENT) is not ABSENT and self._allows(leaf, kept[key]):
                return kept[key]
        if "properties" not in leaf.schema:
            return ABSENT
        drawn, is_real = self._object(call, view, kept, leaf.schema, leaf.path)
        return drawn if is_real else ABSENT if is_real is None else None

    def _converted(self, call: Call, value: Any, source: str, leaf: Leaf) -> Any:
        schema, pairs = leaf.schema, self.shape.links[leaf.key].values
        if pairs:
            return pairs.get(values.spelt(value), ABSENT)
        if leaf.key in self._items:
            return [self._items[leaf.key].draw(call, item, {}) for item in value]
        if isinstance(value, str) and values.text_key(schema):
            return turns.as_parts(value, schema, "user" if source == "query" else "assistant")
        if isinstance(value, list) and type_of(schema.get("items", {})) == "string":
            by_id = "id" in split(leaf.key) or schema["items"].get("format") == "uuid" or source in ("files", "items")
            return [_one_text(item, by_id=by_id) for item in value]
        if isinstance(value, str) and type_of(schema) in ("integer", "number"):
            if source.endswith("_at"):
                return int(parse_time(value)) * (1000 if in_milliseconds(leaf) else 1)
            return int(value) if re.fullmatch(r"-?[0-9]{1,18}", value) else ABSENT
        if source == "position" and 0 in (schema.get("minimum"), schema.get("example")) and "index" in split(leaf.key):
            return value - 1
        if isinstance(value, str) and "maxLength" in schema:
            return value[: int(schema["maxLength"])]
        return int(value) if isinstance(value, float) and type_of(schema) == "integer" else value

    def _allows(self, leaf: Leaf, value: Any) -> bool:
        return not self._schemas[leaf.path].problems(value)

    def _sample(self, path: tuple[str, ...], schema: Node) -> Any:
        if path not in self._samples:
            self._samples[path] = sample(schema, path[-1] if path else "")
        return self._samples[path]


def dialect(own: ChatShape, call: Call, whole: Outbound | None, frames: list[Outbound]) -> ChatShape:
    """Events stay ours unless the file describes them."""

    def event(view: View) -> View:
        for frame in frames:
            names = [link.values for link in frame.shape.links.values() if link.field == "event"]
            if len(frames) == 1 or any(view["event"] in each for each in names):
                drawn: View = frame.draw(call, view, {})
                return drawn
        return view

    return ChatShape(
        whole=lambda message: whole.draw(call, own.whole(message), {}) if whole else own.whole(message),
        piece=lambda message, text: event(own.piece(message, text)),
        end=lambda message: event(own.end(message)),
        error=lambda message, failure: event(own.error(message, failure)),
    )


def _read(call: Call, view: View, source: str) -> tuple[Any, Any]:
    """The value that was sent, if the model could not hold it, and the model's."""
    value: Any = view
    exact, steps = ABSENT, source.split(".")
    for index, step in enumerate(steps):
        if not isinstance(value, dict):
            break
        exact = extras_of(call.state, value.get("id")).get(EXACT + ".".join(steps[index:]), exact)
        value = value.get(step, ABSENT)
    return exact, value


def _one_text(item: Any, *, by_id: bool) -> Any:
    """An object, where the vendor lists only texts."""
    if not isinstance(item, dict):
        return item
    return next(item[key] for key in (("id", "chunk_id") if by_id else ()) + _TITLES if key in item)


def in_milliseconds(leaf: Leaf) -> bool:
    example = leaf.schema.get("example")
    hints = f"{' '.join(split(leaf.key))} {leaf.schema.get('description', '')}"
    return bool(_MILLISECONDS.search(hints)) or (isinstance(example, int) and example > 10**11)
