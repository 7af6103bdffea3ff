"""A vendor's replies and stream events, read under our names."""

from typing import Any

from mockserver.conformance.dialect import FieldPath, NotInContract
from mockserver.documents.schema import Schema
from mockserver.runtime.clock import iso_time
from mockserver.services.evoai.adoption.events import Events
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.serving.extras import ABSENT
from mockserver.services.evoai.adoption.serving.inbound import dig
from mockserver.services.evoai.adoption.serving.paging import goes_on_from_first
from mockserver.services.evoai.adoption.serving.replies.outbound import in_milliseconds

HANDLE = "task_id"  # the name of an object's handle in its view, which is the one that the guard knows


class _View(dict[str, Any]):
    """An object under our names. A rule that needs a field which the contract lacks cannot be tried."""

    shown: frozenset[str] = frozenset()

    def __missing__(self, name: str) -> Any:
        if name in self.shown:
            raise KeyError(name)
        raise NotInContract(f"the contract's reply has no counterpart of {name}")


def read_reply(shape: Shape, data: Any) -> Any:
    if "" in shape.items:
        return _View(items=[read_reply(shape.items[""], item) for item in data])
    if shape.by_type:
        return _read_keyed(shape, data)
    if not shape.fields:
        return data
    view = _View()
    view.shown = frozenset(link.field for link in shape.links.values() if link.field)
    for leaf in shape.fields.values():
        source, value = shape.source(leaf), dig(data, leaf.path)
        if source and shape.links[leaf.key].is_handle:
            source = HANDLE
        if source is None or value is ABSENT or source in view:
            continue
        if leaf.key in shape.items:
            value = [read_reply(shape.items[leaf.key], item) for item in value]
        elif pairs := shape.links[leaf.key].values:
            choices = values.choices(ours.fields_of(shape.kind)[source].schema)
            value = next((each for each in choices if pairs.get(values.spelt(each), ABSENT) == value), value)
        elif source in ("query", "answer") and isinstance(value, list):
            value = "".join(part.get(values.text_key(leaf.schema), "") for part in value)
        elif source.endswith("_at") and type(value) is int:
            value = iso_time(value // (1000 if in_milliseconds(leaf) else 1))
        view[source] = value
    if shape.kind == "Page" and "has_more" not in view.shown and "next_cursor" in view.shown:
        view["has_more"] = bool(view.get("next_cursor"))
    return view


def _read_keyed(shape: Shape, data: Any) -> Any:
    """An item whose one key names its type."""
    for own, key in shape.by_type.items():
        if isinstance(data, dict) and key in data:
            view = read_reply(shape.items[key], data[key])
            view["type"] = own
            return view
    return _View()


def as_ours(binding: Binding, view: Any) -> Any:
    """A list that stands for one object as that object, and a page in our order and with its cursor."""
    if not isinstance(view, _View) or "items" not in view or binding.target is None:
        return view
    if binding.target.action != "list":
        return view["items"][0] if view["items"] else {}
    if goes_on_from_first(binding):
        view["items"] = view["items"][::-1]
    if binding.leaf_for("cursor") and "next_cursor" not in view.shown:
        view["next_cursor"] = view["items"][-1].get("id") if view["items"] else None
    return view


def read_event(events: Events, data: Any) -> Any:
    """One event as the kind of ours whose shape it has. Any other is of the kind `other`."""
    last = next((each for each in events.closing if isinstance(each.data, Shape)), None)
    roles = [("error", events.error), ("message", events.piece), ("message_end", last)]
    for role, event in [*roles, *(("other", each) for each in events.opening)]:
        if event and isinstance(event.data, Shape) and _has_shape(data, event.data, is_piece=role == "message"):
            view = read_reply(event.data, data)
            if view.get("event") not in ("message", "message_end", "error"):
                view["event"] = role
            return view
    return {"event": "other"}


def _has_shape(data: Any, shape: Shape, *, is_piece: bool) -> bool:
    """By the schema of its name. After an example: by its name, its switches, and its text or else its fields."""
    sources = [(shape.source(leaf), leaf) for leaf in shape.fields.values()]
    example = shape.schema.get("example")
    if example is None:
        return not any(Schema(leaf.schema).problems(dig(data, leaf.path)) for own, leaf in sources if own == "event")
    marks = [name for name, value in example.items() if name in ("event", "type") or isinstance(value, bool)]
    if not isinstance(data, dict) or any(data.get(name) != example[name] for name in marks):
        return False
    if is_piece:
        return all(dig(data, leaf.path) not in (ABSENT, "") for own, leaf in sources if own == "answer")
    return bool({"event", "type"}.intersection(marks)) or example.keys() <= data.keys()


def our_path(shape: Shape, path: FieldPath) -> FieldPath | None:
    if "" in shape.items:
        inner = our_path(shape.items[""], path) if path else ()
        return None if inner is None else ("items", *inner)
    for leaf in shape.fields.values():
        if path[: len(leaf.path)] == leaf.path and (source := shape.source(leaf)):
            rest = path[len(leaf.path) :]
            inner = our_path(shape.items[leaf.key], rest) if rest and leaf.key in shape.items else rest
            return None if inner is None else (source, *inner)
    return None
