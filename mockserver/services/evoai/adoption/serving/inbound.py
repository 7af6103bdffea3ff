"""A vendor's request as a handler's arguments, and as what is kept beside a record because the model has no place."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from mockserver.documents.schema import Problem, Schema, type_of
from mockserver.openapi.inputs import Upload
from mockserver.openapi.schemas import Node
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.adoption import swapped
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.fields import Link
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import Field, OurOperation
from mockserver.services.evoai.adoption.matching.theirs import Leaf
from mockserver.services.evoai.adoption.serving import chat_entries
from mockserver.services.evoai.adoption.serving.intake import Sent
from mockserver.services.evoai.adoption.serving.refusals import not_served
from mockserver.services.evoai.errors import ApiError, field_name, invalid
from mockserver.services.evoai.state import EXACT, Extra, State

ABSENT: Any = object()

_FEWEST_TO_SWEEP = 8  # as a power of two

UNNAMED = "Без названия"
CHARACTERS_PER_WORD = 8  # the model cuts text by words

_CHARACTERS = re.compile("char|symbol|символ|знак", re.IGNORECASE)
_LISTING = {*ours.PAGING, "status"}


def extras_of(state: State, record_id: Any) -> Mapping[str, Any]:
    extra = state.extras().by_id.get(record_id)
    return extra.fields if extra else {}


def keep(state: State, record_id: str, changes: Mapping[str, Any]) -> None:
    """A change replaces what was kept inside or around the same field. ABSENT removes."""
    old = extras_of(state, record_id)
    fields = {key: value for key, value in old.items() if not any(_overlap(key, other) for other in changes)}
    fields |= {key: value for key, value in changes.items() if value is not ABSENT}
    if fields or old:
        extra = state.set_extra(record_id, fields)
        if not old and extra.order % (1 << max(_FEWEST_TO_SWEEP, len(state.extras().rows).bit_length() - 2)) == 0:
            _sweep(state)


def _overlap(one: str, other: str) -> bool:
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")


def _sweep(state: State) -> None:
    """Drops those of deleted records. It is rare enough to cost each write a constant time."""
    table = state.extras()
    live = {*state.runs}.union(*(each.by_id for each in state.store.tables() if each.key != table.key))
    gone: list[Extra] = [extra for extra in table.rows if extra.id not in live]
    for extra in reversed(gone):
        state.store.remove(table, extra)


@dataclass
class Arguments:
    args: dict[str, Any] = field(default_factory=dict)  # by our names, and within our contract's bounds
    listing: dict[str, Any] = field(default_factory=dict)  # paging and filters, by our names, as they were sent
    extra: dict[str, Any] = field(default_factory=dict)  # to keep beside the record: see `keep`
    unknown: list[str] = field(default_factory=list)  # the fields that were sent and that the model does not know


class Inbound:
    def __init__(self, binding: Binding, target: OurOperation, echoed: set[str]) -> None:
        """`echoed` are the fields of replies about this kind that nothing in the model fills."""
        self._binding = binding
        self._target = target
        self._echoed = echoed
        self._schemas = {name: Schema(_without_counts(each.schema)) for name, each in target.inputs.items()}
        bound = [leaf.path for leaf in binding.inputs if self._link(leaf).field and leaf.place == "body"]
        self._leaves = [
            leaf
            for leaf in binding.inputs
            if leaf.place != "body" or not any(leaf.path[: len(path)] == path != leaf.path for path in bound)
        ]
        self._holders = {leaf.path[:-1] for leaf in self._leaves if leaf.place == "body"}
        rating = binding.leaf_for("rating")
        self._can_take_back = rating is not None and not Schema(rating.schema).problems(None)
        self._names = {name: ".".join(leaf.path) for leaf in self._leaves if (name := self._link(leaf).field)}

    def guessed(self, sent: Sent) -> str | None:
        """A field that was sent, and whose meaning is only guessed."""
        guesses = (leaf for leaf in self._leaves if leaf.key in self._binding.guesses)
        parts = self._parts(sent)
        return next(
            (leaf.key for leaf in guesses for part in parts if dig(part.at(leaf.place), leaf.path) is not ABSENT), None
        )

    def translate(self, sent: Sent, exchange: Exchange) -> list[Arguments]:
        """One request, or one for each item of a batch."""
        if isinstance(sent.body, bytes):
            reason = f"the fake cannot read a body of this media type; it reads {self._binding.endpoint.media}"
            raise not_served(exchange, "not_modelled", reason)
        requests = [self._arguments(part) for part in self._parts(sent)]
        for request in requests:
            self._require(request, exchange)
        return requests

    def _parts(self, sent: Sent) -> list[Sent]:
        if self._binding.batch is None or not isinstance(sent.body, dict):
            return [sent]
        return [sent._replace(body=item) for item in sent.body.get(self._binding.batch) or ()]

    def _arguments(self, sent: Sent) -> Arguments:
        request, target = Arguments(), self._target
        for leaf in self._leaves:
            value = dig(sent.at(leaf.place), leaf.path)
            is_sent = value is not ABSENT
            value = value if is_sent else self._default(leaf)
            if value is ABSENT or (leaf.place == "body" and leaf.path in self._holders and isinstance(value, dict)):
                continue
            self._place(request, leaf, value)
            if is_sent and self._link(leaf).field is None:
                request.unknown.append(leaf.key)
        if target.operation.id in ("createKnowledgeBase", "createTextDocument", "createTag"):
            request.args.setdefault("name", UNNAMED)
        if target.operation.id == "setFeedback" and self._can_take_back:
            request.args.setdefault("rating", None)
        return request

    def _default(self, leaf: Leaf) -> Any:
        """An update leaves alone what it does not name, whatever the default."""
        default = leaf.schema.get("default")
        if default is None or self._target.action == "update" or Schema(leaf.schema).problems(default):
            return ABSENT
        return default

    def _place(self, request: Arguments, leaf: Leaf, value: Any) -> None:
        link, target = self._link(leaf), self._target
        if link.field is None or leaf.key in self._echoed:
            request.extra[leaf.key] = value.name if isinstance(value, Upload) else value
        if link.field is None:
            return
        if target.action != "list" or link.field not in {*_LISTING, *ours.FILTERS.get(target.operation.id, ())}:
            self._take(request, target.inputs[link.field], value, leaf, link)
        elif value is not None:
            request.listing[link.field] = value

    def renamed(self, error: ApiError) -> ApiError:
        """With the vendor's names for the fields at fault."""
        problems = [each._replace(at=tuple(self._vendor_name(field_name(each)).split("."))) for each in error.problems]
        return invalid(problems) if problems else error

    def _link(self, leaf: Leaf) -> Link:
        return self._binding.links.get(leaf.key, Link(None))

    def _vendor_name(self, name: str) -> str:
        first, dot, rest = name.partition(".")
        return self._names.get(name) or self._names.get(first, first) + dot + rest

    def _take(self, request: Arguments, own: Field, sent: Any, leaf: Leaf, link: Link) -> None:
        if sent is None or (own.is_id and sent == ""):
            if (value := self._cleared(own)) is ABSENT:
                return
            is_faithful = isinstance(value, (str, list)) and "enum" not in own.schema
        elif own.name == "query" and isinstance(sent, list):
            value, is_faithful = chat_entries.text_of(sent, leaf.schema), False
            request.args.setdefault("file_ids", chat_entries.files_of(sent, leaf.schema))
        else:
            value = _converted(sent, own, leaf, link)
            is_faithful = value is not ABSENT
            value = value if is_faithful else values.choices(own.schema)[0]
        fitted = within_bounds(value, own.schema)
        if own.name == "file" and not isinstance(value, Upload):
            raise invalid([Problem(("file",), "type", "send it as a file in a multipart form")])
        if not isinstance(value, Upload) and (problems := self._schemas[own.name].problems(fitted)):
            raise invalid([problem._replace(at=(own.name, *problem.at)) for problem in problems])
        # The model gets the nearest value that it can hold, and replies show the one that was sent.
        if is_faithful:
            request.extra[EXACT + own.name] = ABSENT if fitted == value else value
        else:
            request.extra[EXACT + own.name] = sent
        put(request.args, own.name.split("."), fitted.lower() if own.is_id else fitted)

    def _cleared(self, own: Field) -> Any:
        if "default" in own.schema:
            return own.schema["default"]
        if self._target.action != "update" or own.name == "user" or own.schema.get("format"):
            return ABSENT
        return {"string": "", "array": []}.get(type_of(own.schema) or "", ABSENT)

    def _require(self, request: Arguments, exchange: Exchange) -> None:
        lacking = self._target.lacking(request.args)
        if lacking and self._target.action == "list":
            message = f"the fake can list these only for one {self._vendor_name(lacking[0])}; send it"
            raise not_served(exchange, "not_modelled", message)
        if lacking:
            reasons = [(name, f'the model cannot do without "{self._vendor_name(name)}"') for name in lacking]
            raise invalid([Problem((name,), "required", reason) for name, reason in reasons])


def dig(value: Any, path: tuple[str, ...]) -> Any:
    for step in path:
        value = value[0] if isinstance(value, list) and value else value  # see `Leaf.inside`
        value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def put(holder: Any, path: Sequence[str], value: Any) -> None:
    for step in path[:-1]:
        holder = holder.setdefault(step, {}) if isinstance(holder, dict) else None
    if isinstance(holder, dict):  # otherwise validation will refuse it
        holder[path[-1]] = value


def _converted(sent: Any, own: Field, leaf: Leaf, link: Link) -> Any:
    """ABSENT for a choice that the model does not have."""
    if link.is_alias and isinstance(sent, str):
        return swapped(sent)
    if choices := values.choices(own.schema):
        pairs = link.values or {values.spelt(each): each for each in choices}
        return next((each for each in choices if pairs.get(values.spelt(each), ABSENT) == sent), ABSENT)
    if own.name == "file_ids":
        return _file_ids(sent if isinstance(sent, list) else [sent], values.id_key(leaf.schema))
    if own.name == "user" and type(sent) is int:
        return str(sent)
    is_length = own.name.startswith("chunking.") and type(sent) in (int, float)
    if is_length and _CHARACTERS.search(f"{leaf.key} {leaf.schema.get('description', '')}"):
        return int(sent) // CHARACTERS_PER_WORD
    return int(sent) if type_of(own.schema) == "integer" and isinstance(sent, float) else sent


def _file_ids(attachments: list[Any], id_key: str | None) -> list[Any]:
    """A file that is given by its address is not fetched."""
    stored = [each for each in attachments if not isinstance(each, dict) or id_key in each or "url" not in each]
    return [each.get(id_key) if isinstance(each, dict) else each for each in stored]


def within_bounds(value: Any, schema: Node) -> Any:
    if isinstance(value, str):
        longest = schema.get("maxLength", len(value))
        if len(value) > longest:  # two long names that start alike stay different
            return value[: longest - 8] + sha256(value.encode()).hexdigest()[:8]
        return value.ljust(schema.get("minLength", 0))
    if type(value) in (int, float):
        return min(max(value, schema.get("minimum", value)), schema.get("maximum", value))
    return value


def _without_counts(schema: Node) -> Node:
    # How many files a message may have is the vendor's to say, and then the agent's.
    return {key: part for key, part in schema.items() if key != "maxItems"}
