"""A vendor's nested fields as one flat list, under names that leave out its envelopes."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from mockserver.documents.schema import type_of
from mockserver.openapi.schemas import Node
from mockserver.services.evoai.adoption.examples import own_example, values_at
from mockserver.services.evoai.adoption.matching import synonyms
from mockserver.services.evoai.adoption.matching.words import WRAPPERS, Vocabulary, noun_of, word_set

MAX_FIELDS = 300  # of one request or object
MAX_FIELD_DEPTH = 4
OUTSIDE = "$."  # marks a field of the envelope itself, which says nothing about the object in it

_ABOUT_THE_CALL = word_set(synonyms.ABOUT_THE_CALL)
_OF_ONE_OBJECT = ("id", "name", "answer", "opening_statement")
_ALTERNATIVE_ANSWERS = ("choices", "candidates")  # lists that hold one object, and are read as that object


class Leaf(NamedTuple):
    """One of the vendor's fields."""

    key: str  # as the bindings file names it: dotted, and without envelopes
    path: tuple[str, ...]
    schema: Node
    required: bool
    place: str = "body"
    examples: Sequence[Any] = ()  # its own, and what the examples of the objects around it show

    @property
    def inside(self) -> Node:
        """The schema whose properties are the fields in this one."""
        is_list_of_one = self.key in _ALTERNATIVE_ANSWERS and type_of(self.schema) == "array"
        return self.schema.get("items", {}) if is_list_of_one else self.schema


def leaves(
    schema: Node, kind: str, vocabulary: Vocabulary, *, is_request: bool = False, examples: Sequence[Any] = ()
) -> list[Leaf]:
    """An object's fields and those of the objects in it, outermost first."""
    parts = schema.get("properties", {})

    def is_envelope(name: str) -> bool:
        # An object with an id of its own is no envelope: what it holds under its own noun is another object.
        words = WRAPPERS if "id" in parts else WRAPPERS | {noun_of(kind)}
        as_a_noun = vocabulary.words(name, "id") - {"id"} if is_request else vocabulary.words(name)
        is_named_so = vocabulary.words(name) <= words or as_a_noun == {noun_of(kind)}
        return is_named_so and "." not in name and name != "inputs"

    inner = {name for key, part in parts.items() if is_envelope(key) for name in part.get("properties", ())}

    def is_outside(name: str) -> bool:
        is_about_the_call = not is_request and "id" not in parts and vocabulary.words(name) <= _ABOUT_THE_CALL
        return bool(inner) and "properties" not in parts[name] and (name in inner or is_about_the_call)

    found: list[Leaf] = []
    queue = deque([Leaf("", (), schema, True, examples=[*examples, *own_example(schema)])])
    while queue:
        parent = queue.popleft()
        for name, part in list(parent.inside.get("properties", {}).items())[: MAX_FIELDS - len(found)]:
            key = name if is_envelope(parent.key) else f"{parent.key}.{name}"
            if not parent.path and is_outside(name):
                key = OUTSIDE + name
            required = parent.required and name in parent.inside.get("required", ())
            shown = [*values_at(name, parent.examples), *own_example(part)]
            found.append(leaf := Leaf(key, (*parent.path, name), part, required, examples=shown))
            if "properties" in leaf.inside and len(leaf.path) < MAX_FIELD_DEPTH:
                queue.append(leaf)
    return found


def listed(reply: Node | None, vocabulary: Vocabulary) -> Node | None:
    """The schema of a list's items, if the reply is a list."""
    if reply is None or type_of(reply) == "array":
        return reply and reply.get("items", {})
    fields = [leaf for leaf in leaves(reply, "Page", vocabulary) if "." not in leaf.key]
    lists = [leaf.schema["items"] for leaf in fields if type_of(leaf.schema.get("items", {})) == "object"]
    names = [vocabulary.words(leaf.key) for leaf in fields if type_of(leaf.schema) == "string"]
    names = [name for name in names if not name <= _ABOUT_THE_CALL]
    is_one_object = any(vocabulary.phrases("", own).get(name) for name in names for own in _OF_ONE_OBJECT)
    return lists[0] if lists and not is_one_object else None
