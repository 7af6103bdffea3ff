"""A reply's schema, with the source of each of its fields."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from mockserver.documents.schema import type_of
from mockserver.openapi.schemas import Node
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.fields import FieldMatcher, Link
from mockserver.services.evoai.adoption.matching.leaves import Leaf, leaves
from mockserver.services.evoai.adoption.matching.operations import Binding, Proposer
from mockserver.services.evoai.adoption.matching.words import Vocabulary


class Shape(NamedTuple):
    kind: str
    schema: Node
    fields: dict[tuple[str, ...], Leaf]
    links: dict[str, Link]
    items: dict[str, "Shape"]  # of the lists of objects in it, by their keys; under "" if it is a list itself

    def source(self, leaf: Leaf) -> str | None:
        link = self.links.get(leaf.key)
        return link.field if link else None


class Shapes:
    """Builds shapes, and remembers them all for reports."""

    def __init__(self, proposer: Proposer, given: Mapping[str, Mapping[str, Link]]) -> None:
        self.by_kind: defaultdict[str, list[Shape]] = defaultdict(list)
        self._vocabularies = proposer.vocabularies
        self._taught = proposer.taught
        self._given = given

    def build(self, kind: str, schema: Node, binding: Binding) -> Shape:
        target = binding.target
        vocabulary = self._vocabularies[bool(target and target.as_agent) and kind != "Source"]
        theirs = leaves(schema, target.kind if target and kind == "Receipt" else kind, vocabulary)
        known = dict(ours.fields_of(kind))
        if kind == "Page" and not binding.leaf_for("cursor"):
            del known["next_cursor"]
        if kind == "Page" and binding.leaf_for("cursor"):
            del known["next_page"]
        if kind == "Message" and _lacks_answer(theirs, vocabulary):
            del known["query"]  # a message's only text is the answer
        matcher = FieldMatcher(kind, vocabulary, is_request=False, taught=self._taught[kind])
        links = matcher.match(theirs, known, self._given.get(kind, {}))
        shape = Shape(kind, schema, {leaf.path: leaf for leaf in theirs}, links, {})
        if kind == "Page" and target and type_of(schema) == "array":
            shape.items[""] = self.build(target.kind, schema.get("items", {}), binding)
        for leaf in theirs:
            source, item = shape.source(leaf), leaf.schema.get("items", {})
            item_kind = target.kind if target and source == "items" else ours.ITEM_KINDS.get(source or "")
            if item_kind and "properties" in item:
                shape.items[leaf.key] = self.build(item_kind, item, binding)
        self.by_kind[kind].append(shape)
        return shape


def _lacks_answer(theirs: list[Leaf], vocabulary: Vocabulary) -> bool:
    texts = [leaf for leaf in theirs if type_of(leaf.schema) == "string" and "." not in leaf.key]
    names = [vocabulary.words(leaf.key) for leaf in texts]
    questions = [name for name in names if name in vocabulary.phrases("Message", "query")]
    is_either = any(name & {"text", "content", "message"} for name in questions)
    return (
        len(questions) == 1 and is_either and not any(name in vocabulary.phrases("Message", "answer") for name in names)
    )
