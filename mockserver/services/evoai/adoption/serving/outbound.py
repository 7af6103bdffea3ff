"""A handler's result in the shape of the vendor's reply."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from uuid import NAMESPACE_OID, uuid5

from mockserver.documents.schema import Schema, type_of, types_of
from mockserver.openapi.contract import UUID
from mockserver.openapi.samples import sample
from mockserver.openapi.schemas import Node
from mockserver.runtime.clock import parse_time
from mockserver.services.evoai.adoption.adoption import swapped
from mockserver.services.evoai.adoption.matching import values
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.matching.theirs import Leaf
from mockserver.services.evoai.adoption.matching.words import split
from mockserver.services.evoai.adoption.serving import chat_entries
from mockserver.services.evoai.adoption.serving.actions import find_conversation
from mockserver.services.evoai.adoption.serving.inbound import ABSENT, extras_of
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.state import EXACT

_TITLES = ("name", "document_name", "variable", "id")
# An example of one of these would report a failure, or lead to a page that is not there.
_MISLEADING = frozenset(("error", "failure", "warning", "next", "previous", "prev", "cursor", "more"))
_MILLISECONDS = re.compile(r"\bms\b|milli|\bмс\b|миллисек", re.IGNORECASE)


def _conversation_user(call: Call, view: View) -> str | None:
    conversation = find_conversation(call, view["id"])
    return conversation.user if conversation else None


def _chunks_in_base(call: Call, view: View) -> int:
    return sum(document.chunk_count for document in call.state.documents(view["id"]).rows)


def _base_name(call: Call, view: View) -> str:
    base = call.state.bases(call.workspace.id).by_id.get(view["knowledge_base_id"])
    return base.name if base else ""


def _bases_with_tag(call: Call, view: View) -> int:
    return sum(any(tag.id == view["id"] for tag in base.tags) for base in call.state.bases(call.workspace.id).rows)


# By kind and field. `ours` declares their types.
FACTS: dict[tuple[str, str], Callable[[Call, View], Any]] = {
    ("Conversation", "user"): _conversation_user,
    ("Conversation", "agent_id"): lambda call, view: call.agent.id,
    ("Conversation", "message_count"): lambda call, view: len(call.state.messages(view["id"]).rows),
    ("Message", "user"): lambda call, view: call.args["user"],
    ("Message", "role"): lambda call, view: (
        "user" if chat_entries.twin_id(view["id"]) in call.state.all_messages(call.agent.id).by_id else "assistant"
    ),
    ("Message", "agent_id"): lambda call, view: call.agent.id,
    ("Message", "usage.credits"): lambda call, view: call.agent.credits_per_message,
    ("Feedback", "agent_id"): lambda call, view: call.agent.id,
    ("Source", "knowledge_base_name"): _base_name,
    ("File", "user"): lambda call, view: call.args["user"],
    ("KnowledgeBase", "api_enabled"): lambda call, view: (
        call.state.bases(call.workspace.id).by_id[view["id"]].api_enabled
    ),
    ("KnowledgeBase", "chunk_count"): _chunks_in_base,
    ("Document", "indexed_at"): lambda call, view: (
        view["updated_at"] if view["indexing_status"] == "completed" else None
    ),
    ("Chunk", "knowledge_base_id"): lambda call, view: call.path["knowledge_base_id"],
    ("Chunk", "character_count"): lambda call, view: len(view["content"]),
    ("Tag", "base_count"): _bases_with_tag,
}


class _Drawn(NamedTuple):
    fields: View
    known: list[Any]  # those of its values that came from the model or from a request


class Outbound:
    """Draws one shape."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._items = {key: Outbound(item) for key, item in shape.items.items()}
        self._schemas = {path: Schema(leaf.schema) for path, leaf in shape.fields.items()}
        self._examples: dict[tuple[str, ...], Any] = {}

    def draw(self, call: Call, view: View, sent: Mapping[str, Any]) -> Any:
        """`sent` has the request's unknown fields, which a reply shows even where no record keeps them."""
        shape = self.shape
        if "" in self._items:
            return [self._items[""].draw(call, item, {}) for item in view["items"]]
        if key := shape.by_type.get(view.get("type", "")):
            return {key: self._items[key].draw(call, view, {})}
        if not shape.fields:  # the file does not say what is in it
            if type_of(shape.schema) == "string" and shape.kind == "Message":
                return view["answer"]
            is_free = type_of(shape.schema) in ("object", None) and shape.kind != "Receipt"
            return view if is_free else sample(shape.schema)
        return self._object(call, view, {**sent, **extras_of(call.state, view.get("id"))}, shape.schema, ()).fields

    def _object(self, call: Call, view: View, kept: Mapping[str, Any], schema: Node, at: tuple[str, ...]) -> _Drawn:
        fields: View = {}
        known = []
        for name, part in schema["properties"].items():
            leaf, is_required = self.shape.fields.get((*at, name)), name in schema.get("required", ())
            value = ABSENT if leaf is None else self._value(call, view, kept, leaf)
            if value is not ABSENT:
                known.append(value)
            elif leaf and not self.shape.source(leaf):
                value = self._example(leaf)
            if value is None and "null" not in types_of(part) and ("type" in part or "enum" in part):
                is_plain_text = type_of(part) == "string" and not {"enum", "format", "minLength"} & part.keys()
                value = "" if is_required and is_plain_text else ABSENT
            if value is not ABSENT:
                fields[name] = value
            elif is_required:
                fields[name] = sample(part, name)
        return _Drawn(fields, known)

    def _value(self, call: Call, view: View, kept: Mapping[str, Any], leaf: Leaf) -> Any:
        """What the model has for a field, or what a request gave it."""
        if source := self.shape.source(leaf):
            exact, value = _read(call, view, source)
            if exact is not ABSENT and self._allows(leaf, exact):
                return exact
            if fact := FACTS.get((self.shape.kind, source)):
                value = fact(call, view)
            if value == "" and leaf.schema.get("minLength"):  # the model's way to say that there is none
                return None
            return value if value is None or value is ABSENT else self._converted(call, value, source, leaf)
        # A form's flat `chunk_size` may come back as `chunking.chunk_size`, but not inside another object.
        holder = self.shape.fields.get(leaf.path[:-1])
        is_grouped = leaf.key.count(".") == 1 and holder is not None and "id" not in holder.inside["properties"]
        for key in (leaf.key, leaf.path[-1]) if is_grouped else (leaf.key,):
            if kept.get(key, ABSENT) is not ABSENT and self._allows(leaf, kept[key]):
                return kept[key]
        if "properties" not in leaf.inside:
            return ABSENT
        drawn = self._object(call, view, kept, leaf.inside, leaf.path)
        if not drawn.known:
            return ABSENT
        if all(value is None for value in drawn.known):
            return None
        return drawn.fields if leaf.inside is leaf.schema else [drawn.fields]

    def _example(self, leaf: Leaf) -> Any:
        """For a field that nothing else fills: the first of its examples that fits, or else its default."""
        if leaf.path not in self._examples:
            shown = [*leaf.examples, *([leaf.schema["default"]] if "default" in leaf.schema else [])]
            if leaf.key in self._items:  # an undecided list of our objects; its example would show others
                shown = [[]]
            if not leaf.required and not _MISLEADING.isdisjoint(split(leaf.path[-1])):
                shown = [each for each in shown if not each]
            self._examples[leaf.path] = next((each for each in shown if self._allows(leaf, each)), ABSENT)
        return self._examples[leaf.path]

    def _converted(self, call: Call, value: Any, source: str, leaf: Leaf) -> Any:
        link = self.shape.links[leaf.key]
        if link.is_alias:
            return swapped(value)
        if link.values:
            return link.values.get(values.spelt(value), ABSENT)
        if leaf.key in self._items:
            item = self._items[leaf.key]
            value = value[: leaf.schema.get("maxItems")] if source == "sources" else value
            shows_something = item.shape.links or item.shape.by_type or source == "items"
            return [item.draw(call, each, {}) for each in value] if shows_something else []
        return _plain_value_as(value, source, leaf)

    def _allows(self, leaf: Leaf, value: Any) -> bool:
        return not self._schemas[leaf.path].problems(value)


def _plain_value_as(value: Any, source: str, leaf: Leaf) -> Any:
    """One of our texts, lists or numbers, in the form of the vendor's field."""
    schema, words = leaf.schema, split(leaf.key)
    if source.endswith(("extension", "extensions")) and values.has_dots(leaf):
        value = [f".{each}" for each in value] if isinstance(value, list) else value and f".{value}"
    if source == "score":  # the fake's own estimate
        value = values.nearest(value, schema)
    if isinstance(value, str):
        return _text_as(value, source, leaf)
    if isinstance(value, list) and type_of(schema.get("items", {})) == "string":
        by_id = "id" in words or schema["items"].get("format") == "uuid" or source in ("files", "items")
        return [_one_text(item, by_id=by_id) for item in value]
    if source == "position" and "index" in words and 0 in (schema.get("minimum"), schema.get("example")):
        return value - 1
    return int(value) if isinstance(value, float) and type_of(schema) == "integer" else value


def _text_as(value: str, source: str, leaf: Leaf) -> Any:
    """One of our texts, ids or times, in the type and the format of the vendor's field."""
    if values.text_key(leaf.schema):
        return chat_entries.as_parts(value, leaf.schema, "user" if source == "query" else "assistant")
    if type_of(leaf.schema) in ("integer", "number"):
        if source.endswith("_at"):
            return int(parse_time(value)) * (1000 if in_milliseconds(leaf) else 1)
        return int(value) if re.fullmatch(r"-?[0-9]{1,18}", value) else ABSENT
    if source == "user" and leaf.schema.get("format") == "uuid" and not UUID.fullmatch(value.lower()):
        return str(uuid5(NAMESPACE_OID, value))  # the service's own id for that user
    return value[: int(leaf.schema.get("maxLength", len(value)))]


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
    hints = f"{' '.join(split(leaf.key))} {leaf.schema.get('description', '')}"
    return bool(_MILLISECONDS.search(hints)) or any(isinstance(each, int) and each > 10**11 for each in leaf.examples)
