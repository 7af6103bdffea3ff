"""The vendor's side of a binding: its endpoints, their fields as one flat list, and the examples of their values."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

from mockserver.documents.schema import Schema, type_of
from mockserver.openapi.composed import ComposedSchema
from mockserver.openapi.contract import FORM, Operation, is_json
from mockserver.openapi.schemas import Node, schema_type
from mockserver.services.evoai.adoption.matching import synonyms
from mockserver.services.evoai.adoption.matching.words import WRAPPERS, Vocabulary, noun_of, word_set

WITH_FILE = " (multipart)"  # ends the label of the second of two endpoints

_TEXT = re.compile("text|content|body", re.IGNORECASE)

MAX_FIELDS = 300  # of one request or object
MAX_FIELD_DEPTH = 4
OUTSIDE = "$."  # marks a field of the envelope itself, which says nothing about the object in it

_ABOUT_THE_CALL = word_set(synonyms.ABOUT_THE_CALL)
_OF_ONE_OBJECT = ("id", "name", "answer", "opening_statement")
_ALTERNATIVE_ANSWERS = ("choices", "candidates")  # lists that hold one object, and are read as that object


def endpoints_of(operation: Operation) -> Iterator[Operation]:
    """Copies of the operation, to be bound. One that takes either a text or a file gives two."""
    bodies = list(operation.bodies.items())
    if list(operation.bodies) == [FORM] and (textual := _without_file(operation.bodies[FORM])):
        bodies.insert(0, (FORM, textual))
    if not bodies:
        yield copy(operation)
    for index, (media, body) in enumerate(bodies):
        endpoint = operation.taking(media, body)
        endpoint.label += WITH_FILE if index else ""
        yield endpoint


def label_under(prefix: str, endpoint: Operation) -> str:
    """The label that the endpoint would have if its server's path were `prefix`."""
    own_steps = endpoint.path.split("/")[-endpoint.written_path.count("/") :]
    return endpoint.label.replace(endpoint.path, "/".join([prefix, *own_steps]), 1)


def _without_file(form: Schema) -> Schema | None:
    """The rest of a form that takes either a file or a text."""
    files = {name for name, part in form.properties.items() if part.get("format") == "binary"}
    is_optional = files and files.isdisjoint(form.definition.get("required", ()))
    has_text = any(map(_TEXT.search, form.properties.keys() - files))
    return form.without(files) if is_optional and has_text and isinstance(form, ComposedSchema) else None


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


def examples_of(media: Node) -> list[Any]:
    """The values that a contract shows for one media type of a body."""
    return [each["value"] for each in media.get("examples", {}).values() if "value" in each]


def request_examples(endpoint: Operation) -> list[Any]:
    return examples_of(endpoint.spec.get("requestBody", {}).get("content", {}).get(endpoint.media, {}))


def reply_examples(endpoint: Operation) -> list[Any]:
    content = endpoint.responses[str(endpoint.status)].content
    return [each for media in filter(is_json, content) for each in examples_of(content[media])]


def own_example(schema: Node) -> list[Any]:
    return [schema["example"]] if "example" in schema else []


def objects_in(examples: Sequence[Any]) -> list[Node]:
    """The objects among some examples, and among the items of those that are lists."""
    items = (item for each in examples for item in (each if isinstance(each, list) else [each]))
    return [item for item in items if isinstance(item, dict)]


def values_at(name: str, examples: Sequence[Any]) -> list[Any]:
    """What the examples of an object show for one of its fields."""
    return [each[name] for each in objects_in(examples) if name in each]


def schema_of(example: Any) -> Node:
    """A schema that describes one example, and requires all that it shows but an error."""
    if isinstance(example, dict):
        parts = {name: schema_of(value) for name, value in example.items()}
        required = [name for name in parts if name != "error" or not example[name]]
        return {"type": "object", "properties": parts, "required": required, "example": example}
    if isinstance(example, list):
        contents = {"items": schema_of(example[0])} if example else {"maxItems": 0}
        return {"type": "array", "example": example, **contents}
    return {"type": schema_type(example), "example": example}
