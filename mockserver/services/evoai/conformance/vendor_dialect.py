"""A vendor's EvoAI contract as a dialect: its bindings, read from the client's side."""

from collections.abc import Mapping
from typing import Any
from zlib import crc32

from mockserver.conformance.target import Dialect, FieldPath, NotInContract
from mockserver.documents.schema import Schema, type_of
from mockserver.openapi.contract import Operation
from mockserver.openapi.inputs import SEPARATOR
from mockserver.openapi.samples import completed, sample
from mockserver.runtime.clock import iso_time
from mockserver.services.evoai.adoption.events import Events
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.matching.theirs import Leaf
from mockserver.services.evoai.adoption.service import VendorEvoAI
from mockserver.services.evoai.adoption.serving import chat_entries
from mockserver.services.evoai.adoption.serving.inbound import ABSENT, dig, put
from mockserver.services.evoai.adoption.serving.outbound import in_milliseconds
from mockserver.services.evoai.adoption.serving.paging import DEFAULT_LIMIT, first_page, goes_on_from_first
from mockserver.services.evoai.adoption.serving.refusals import error_body

# A flatter request does without these.
_IMPLIED = ("user", "knowledge_base_id", "document_id")
HANDLE = "task_id"  # the name of an object's handle in its view, which is the one that the guard knows


class VendorDialect(Dialect):
    def __init__(self, service: VendorEvoAI) -> None:
        super().__init__(service.contract, ours.CONTRACT)
        self.base_path = service.base_path
        self._adoption = service.adoption
        served = {each.label: each for each in service.contract.operations.values()}
        self._bindings: dict[Operation, Binding] = {}
        self._operations: dict[str, Operation] = {}
        self._conversations: dict[str, str] = {}  # of the run's messages, for paths that name both
        self._handles: dict[str, str] = {}  # of the run's objects, by their ids
        for binding in sorted(self._adoption.bindings, key=_drawbacks):
            if target := binding.target:
                endpoint = binding.endpoint
                operation = served[f"{endpoint.method} {endpoint.path}"]
                if endpoint.label != operation.label and endpoint.media and endpoint.body:  # its other body
                    operation = operation.taking(endpoint.media, endpoint.body)
                self._bindings[operation] = binding
                self._operations.setdefault(operation.own_id if binding.served_by else target.operation.id, operation)

    def operation(self, name: str) -> Operation | None:
        return self._operations.get(name)

    def name_of(self, operation: Operation) -> str | None:
        return operation.own_id if operation.action else None

    def to_wire(self, operation: Operation, fields: Mapping[str, Any]) -> dict[str, Any]:
        binding, wire = self._bindings[operation], dict[str, Any]()
        assert binding.target is not None
        if fields.get("response_mode") == "streaming":
            _require_plain_events(self._adoption.replies[binding].events)
        if fields.get("message_id") in self._conversations and binding.leaf_for("conversation_id"):
            fields = {"conversation_id": self._conversations[fields["message_id"]], **fields}
        if "tag_id" in fields and binding.leaf_for("tags"):
            fields = {name: value for name, value in fields.items() if name != "tag_id"} | {"tags": [fields["tag_id"]]}
        for name, value in fields.items():
            if leaf := _leaf(binding, name):
                handle = self._handles.get(value) if binding.links[leaf.key].is_alias else None
                put(wire, leaf.path, handle or _spelt(binding, leaf, name, fields))
            elif name not in binding.target.inputs and name not in _IMPLIED:
                wire[name] = value
            elif name not in _IMPLIED and not binding.leaf_for(binding.target.stand_in(name)):
                raise NotInContract(f"{operation.label} has no counterpart of {name}")
        return wire

    def wire_name(self, operation: Operation, field: str) -> str:
        leaf = _leaf(self._bindings[operation], field)
        return ".".join(leaf.path) if leaf else field

    def completed(self, operation: Operation, wire: dict[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
        binding = self._bindings[operation]
        assert binding.target is not None
        required = {each["name"]: sample(each["schema"]) for each in binding.endpoint.parameters if each["required"]}
        needed = [leaf for leaf in binding.inputs if leaf.required and leaf.key in binding.links]
        if binding.target.action == "update" and any(dig(wire, leaf.path) is ABSENT for leaf in needed):
            raise NotInContract(f"{operation.label} cannot change only a part of an object")
        if binding.batch:
            names = {leaf.path[0] for leaf in binding.inputs if leaf.place == "body"}
            item = {name: wire.pop(name) for name in list(wire) if name in names}
            schema = binding.endpoint.body_definition["properties"][binding.batch]["items"]
            wire[binding.batch] = [completed(item, schema)]
        whole: dict[str, Any] = required | completed(wire, binding.endpoint.body_definition)
        if binding.target.operation.id == "createKnowledgeBase" and "name" not in fields:  # left out on purpose
            if not ((name := binding.leaf_for("name")) and name.required):
                raise NotInContract(f"{operation.label} does not require a name")
            del dig(whole, name.path[:-1])[name.path[-1]]
        return whole

    def from_wire(self, operation: Operation, data: Any, *, is_frame: bool = False) -> Any:
        binding = self._bindings[operation]
        whole, events = self._adoption.replies[binding]
        if is_frame:
            view = read_event(events, data) if events.piece else data
        else:
            view = as_ours(binding, read_reply(whole, data)) if whole else data
        if isinstance(view, dict) and isinstance(own_id := view.get("message_id" if is_frame else "id"), str):
            if self.name_of(operation) == "sendMessage" and "conversation_id" in view:
                self._conversations[own_id] = view["conversation_id"]
            if HANDLE in view:
                self._handles[own_id] = view[HANDLE]
        return view

    def reply_field(self, operation: Operation, path: FieldPath, *, is_frame: bool = False) -> FieldPath | None:
        whole, events = self._adoption.replies[self._bindings[operation]]
        if not (events.piece if is_frame else whole and whole.schema):  # it is sent as the bundled contract has it
            return path
        shapes = events.shapes() if is_frame else [whole] if whole else []
        return next(filter(None, (our_path(shape, path) for shape in shapes)), None)

    def from_error(self, operation: Operation, status: int, data: Any) -> Any:
        endpoint = self._bindings[operation].endpoint
        failure = endpoint.response(status)
        if failure and failure.schema and not isinstance(dig(data, ("error",)), dict):
            known = {"code": "", "message": "", "status": status}
            envelope = error_body({"error": {"code": "", "message": ""}}, failure.schema, known)
            if any(len(problem.at) < 2 for problem in endpoint.reply_problems(status, envelope)):
                raise NotInContract(f"the contract's {status} is not in the platform's envelope")
        if not (failure and failure.schema and isinstance(data, dict) and isinstance(data.get("error"), dict)):
            return data
        declared = failure.schema.get("properties", {})
        added = declared.get("error", {}).get("properties", {}).keys() - {"code", "message", "details"}
        error = {key: value for key, value in data["error"].items() if key not in added}
        return {key: value for key, value in data.items() if key not in declared} | {"error": error}


def _drawbacks(binding: Binding) -> tuple[bool, bool, int]:
    """Of several for one operation of ours, rules use one that can answer whole, goes by ids, and takes the most."""
    return binding.endpoint.only_streams, any(link.is_alias for link in binding.links.values()), -len(binding.links)


def _require_plain_events(events: Events) -> None:
    """The rules read a stream as JSON pieces that add up, and one JSON event that closes it."""
    if events.doubt:
        raise NotInContract(events.doubt)
    if piece := events.piece:
        is_closed = any(isinstance(each.data, Shape) for each in events.closing)
        if piece.holds != "piece" or not isinstance(piece.data, Shape) or not is_closed:
            raise NotInContract("its stream is not JSON pieces and then a closing event")


def _leaf(binding: Binding, name: str) -> Leaf | None:
    return binding.leaf_for(name) or (binding.leaf_for("offset") if name == "page" else None)


def _spelt(binding: Binding, leaf: Leaf, name: str, fields: Mapping[str, Any]) -> Any:
    """A rule's value is valid or invalid on purpose, so it is of use only if both contracts agree on that."""
    assert binding.target is not None
    value, link = fields[name], binding.links[leaf.key]
    if isinstance(value, tuple):  # a file
        return value
    sent = link.values.get(values.spelt(value), value)
    if name == "page" and type(value) is int:
        is_offset = link.field == "offset"
        sent = (value - 1) * fields.get("limit", DEFAULT_LIMIT) if is_offset else value - 1 + first_page(binding)
    if isinstance(value, str) and values.text_key(leaf.schema):
        sent = chat_entries.as_parts(value, leaf.schema, "user")
    if name == "user" and type_of(leaf.schema) == "integer":
        sent = int(value) if str(value).isdecimal() else crc32(str(value).encode()) >> 1
    own = binding.target.operation.query.properties.get(name, binding.target.inputs[name].schema)
    if name != "user" and bool(Schema(own).problems(value)) != bool(Schema(leaf.schema).problems(sent)):
        raise NotInContract(f"the contracts differ on whether {leaf.key} can be {sent!r:.40}")
    is_joined = isinstance(sent, list) and SEPARATOR in leaf.schema
    return leaf.schema[SEPARATOR].join(map(str, sent)) if is_joined else sent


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
        if source and shape.links[leaf.key].is_alias:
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
