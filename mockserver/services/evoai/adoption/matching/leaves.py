"""A vendor's nested fields as one flat list, under names that leave out its envelopes."""

from collections import deque
from typing import NamedTuple

from mockserver.openapi.schemas import Node
from mockserver.services.evoai.adoption.matching import synonyms
from mockserver.services.evoai.adoption.matching.words import WRAPPERS, Vocabulary, noun_of, word_set

MAX_FIELDS = 300  # of one request or object
MAX_FIELD_DEPTH = 4
OUTSIDE = "$."  # marks a field of the envelope itself, which says nothing about the object in it

_ABOUT_THE_CALL = word_set(synonyms.ABOUT_THE_CALL)


class Leaf(NamedTuple):
    """One of the vendor's fields."""

    key: str  # as the bindings file names it: dotted, and without envelopes
    path: tuple[str, ...]
    schema: Node
    required: bool
    place: str = "body"


def leaves(schema: Node, kind: str, vocabulary: Vocabulary, *, is_request: bool = False) -> list[Leaf]:
    """An object's fields and those of the objects in it, outermost first."""
    parts = schema.get("properties", {})

    def is_envelope(name: str) -> bool:
        # An object with an id of its own is no envelope: what it holds under its own noun is another object.
        words = WRAPPERS if "id" in parts else WRAPPERS | {noun_of(kind)}
        as_a_noun = vocabulary.words(name, "id") - {"id"} if is_request else vocabulary.words(name)
        return (
            "." not in name and name != "inputs" and (vocabulary.words(name) <= words or as_a_noun == {noun_of(kind)})
        )

    inner = {name for key, part in parts.items() if is_envelope(key) for name in part.get("properties", ())}
    found: list[Leaf] = []
    queue = deque([Leaf("", (), schema, True)])
    while queue:
        parent = queue.popleft()
        for name, part in list(parent.schema.get("properties", {}).items())[: MAX_FIELDS - len(found)]:
            key = name if is_envelope(parent.key) else f"{parent.key}.{name}"
            is_about_the_call = not is_request and "id" not in parts and vocabulary.words(name) <= _ABOUT_THE_CALL
            if inner and not parent.path and "properties" not in part and (name in inner or is_about_the_call):
                key = OUTSIDE + name
            required = parent.required and name in parent.schema.get("required", ())
            found.append(leaf := Leaf(key, (*parent.path, name), part, required))
            if "properties" in part and len(leaf.path) < MAX_FIELD_DEPTH:
                queue.append(leaf)
    return found
