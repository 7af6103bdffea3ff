"""A reply's schema, with the source of each of its fields."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mockserver.documents.schema import Schema, type_of
from mockserver.openapi.samples import completed
from mockserver.openapi.schemas import Node
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.fields import FieldMatcher, Link, Links, fields_in, guessed, sure
from mockserver.services.evoai.adoption.matching.operations import Binding, Proposer
from mockserver.services.evoai.adoption.matching.theirs import (
    Leaf,
    leaves,
    objects_in,
    own_example,
    schema_of,
    values_at,
)
from mockserver.services.evoai.adoption.matching.words import split

_EITHER_WAY = {"text", "content", "message"}  # a question and its answer may both be called this


class Shape(NamedTuple):
    kind: str
    schema: Node
    fields: dict[tuple[str, ...], Leaf]
    links: Links
    guesses: Links
    items: dict[str, "Shape"]  # of the lists of objects in it, by their keys; under "" if it is a list itself
    by_type: Mapping[str, str] = {}  # where its one key names its type, as in {"select": {...}}: the key for each

    def source(self, leaf: Leaf) -> str | None:
        return self.links[leaf.key].field if leaf.key in self.links else None


def shapes_in(shape: Shape | None) -> Iterator[Shape]:
    """A shape, and those of the lists in it."""
    if shape:
        yield shape
        yield from (inner for item in shape.items.values() for inner in shapes_in(item))


class Shapes:
    """Builds shapes, and remembers them all for reports."""

    def __init__(self, proposer: Proposer, given: Mapping[str, Links]) -> None:
        self.by_kind: defaultdict[str, list[Shape]] = defaultdict(list)
        self._proposer = proposer
        self._given = dict(given)

    def name_field(self, kind: str, key: str, field: str) -> None:
        """Binds one more field in the shapes of a kind, which must then be built again."""
        self._given[kind] = {**self._given.get(kind, {}), key: Link(field)}
        self.by_kind.pop(kind, None)

    def build(
        self, kind: str, schema: Node, binding: Binding, examples: Sequence[Any] = (), without: Sequence[str] = ()
    ) -> Shape:
        """`without` are fields of ours that it cannot show. An example stands in for a schema without fields."""
        assert binding.reading is not None
        subject, shown = binding.reading.kind, [*examples, *own_example(schema)]
        if not {"properties", "items"} & schema.keys() and objects_in(shown[:1]):
            schema = schema_of(shown[0])
        matcher, given = self._proposer.matcher(kind, binding.reading, is_request=False), self._given.get(kind, {})
        theirs = leaves(schema, subject if kind == "Receipt" else kind, matcher.vocabulary, examples=examples)
        without = [*without, "next_page" if binding.leaf_for("cursor") else "next_cursor"]
        known = {name: field for name, field in ours.fields_of(kind).items() if name not in without}
        links = matcher.match(theirs, known, given)
        if kind == "Message" and "answer" not in fields_in(links):
            links |= _answer([leaf for leaf in theirs if leaf.key not in given], links, binding, matcher)
        _link_lists(theirs, links, matcher)
        shape = Shape(kind, schema, {leaf.path: leaf for leaf in theirs}, sure(links), guessed(links), {})
        if kind == "Page" and type_of(schema) == "array":
            shape.items[""] = self.build(subject, schema.get("items", {}), binding, objects_in(shown))
        for leaf in theirs:
            self._add_items(shape, leaf, binding, subject)
        self.by_kind[kind].append(shape)
        return shape

    def _add_items(self, shape: Shape, leaf: Leaf, binding: Binding, subject: str) -> None:
        """Builds the shape of a field's items, if it is a list of our objects."""
        source, item, shown = shape.source(leaf), leaf.schema.get("items", {}), objects_in(leaf.examples)
        kind = subject if source == "items" else ours.ITEM_KINDS.get(source or "")
        if kind is None or "properties" not in item:
            return
        parts, keys = item["properties"], _keys_by_type(kind, item)
        inner = {key: self.build(kind, parts[key], binding, values_at(key, shown)) for key in keys.values()}
        built = self.build(kind, item, binding, shown)
        shape.items[leaf.key] = built._replace(items=inner, by_type=keys) if keys else built
        is_unfit = any(Schema(item).problems({key: completed({}, parts[key])}) for key in inner)
        if is_unfit and leaf.key not in self._given.get(shape.kind, {}):
            doubt = 'its items fit several branches of their "oneOf", which the file forbids'
            shape.guesses[leaf.key] = shape.links.pop(leaf.key)._replace(doubt=doubt)


def _keys_by_type(kind: str, item: Node) -> Mapping[str, str]:
    """For items that hold their fields under the name of their type: that name, for every type of ours."""
    parts, own = item["properties"], ours.fields_of(kind).get("type")
    if own is None or not all("properties" in part for part in parts.values()):
        return {}
    keys = values.pair_values(own, {"enum": list(parts)}, "")
    return keys if len(keys) == len(own.schema["enum"]) else {}


def _answer(theirs: list[Leaf], links: Links, binding: Binding, matcher: FieldMatcher) -> Links:
    """Where no name says which field is the answer: the one that is called just a text, or else the one free text."""
    texts = [leaf for leaf in theirs if values.could_be(ours.fields_of("Message")["answer"], leaf)]
    plain = [leaf for leaf in texts if set(split(leaf.path[-1])) <= _EITHER_WAY]
    plain = [leaf for leaf in plain if links.get(leaf.key, Link(None)).field in (None, "query")]
    echoes = [leaf for leaf in plain if matcher.taught.get(leaf.path[-1]) == "query"]
    found = [leaf for leaf in plain if leaf not in echoes] or [each for each in texts if each.key not in links] + echoes
    if not found:
        return {}
    doubt = f"ambiguous: {' or '.join(leaf.key for leaf in found[:5])} could be answer" if len(found) > 1 else ""
    if binding.endpoint.method == "POST" and found == echoes and "chat" not in split(binding.endpoint.path):
        doubt = "it may only repeat the question"
    return {found[0].key: Link("answer", doubt=doubt)}


def _link_lists(theirs: list[Leaf], links: Links, matcher: FieldMatcher) -> None:
    """A page's one list of objects is its items, and an answer's one list that names documents is its sources."""
    name = "items" if matcher.kind == "Page" else "sources"
    lists = {leaf.key: leaf.schema.get("items", {}).get("properties") for leaf in theirs if leaf.key not in links}
    cited = {key: matcher.vocabulary.words(*names) & {"document", "chunk"} for key, names in lists.items() if names}
    found = [key for key in cited if cited[key] or name == "items"]
    if len(found) == 1 and name in ours.fields_of(matcher.kind) and name not in fields_in(links):
        links[found[0]] = Link(name)
