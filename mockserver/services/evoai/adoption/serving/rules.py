"""Writes the platform's rules into a vendor's schemas, where the file leaves them unsaid."""

import re
from collections.abc import Collection

from mockserver.documents.schema import type_of
from mockserver.openapi.contract import UUID
from mockserver.openapi.schemas import Node, allowing_null
from mockserver.services.evoai.adoption.matching import values
from mockserver.services.evoai.adoption.matching.leaves import Leaf
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import Field, OurOperation
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.matching.words import split
from mockserver.services.evoai.adoption.serving.owners import NOBODY

_EMPTY = re.compile(r"empty|blank|пуст|\"\"", re.IGNORECASE)
_MAX_CURSOR_LIMIT = 100
_NO_BOUND = 2**31 - 1  # or more: the end of an integer's type


def apply_rules(binding: Binding, reply: Shape | None, path_ids: Collection[str]) -> None:
    if binding.reading is None:
        for name, schema in binding.endpoint.path_schemas.items():
            if _is_an_id_of_ours(name, schema, path_ids):
                _make_uuid(schema)
    if target := binding.target:
        for leaf in binding.inputs:
            if (link := binding.links.get(leaf.key)) and link.field:
                _apply_to(leaf, target.inputs[link.field], target, binding)
    if reply:
        _allow_a_last_page(reply)


def _is_an_id_of_ours(name: str, schema: Node, path_ids: Collection[str]) -> bool:
    """Whether a parameter of a path is called an id, and nothing shows it to be other than a UUID."""
    words = set(split(name))
    is_id = name in path_ids or (not words.isdisjoint(("id", "uuid")) and "user" not in words)
    is_free_text = type_of(schema) in ("string", None) and not {"enum", "pattern"} & schema.keys()
    return is_id and is_free_text and UUID.fullmatch(str(schema.get("example", NOBODY))) is not None


def _allow_a_last_page(reply: Shape) -> None:
    """The last page has no next one, which a required field can say only by null or by an empty text."""
    for leaf in reply.fields.values():
        is_plain_text = type_of(leaf.schema) == "string" and not {"format", "minLength", "pattern"} & leaf.schema.keys()
        if leaf.required and (reply.source(leaf) or "").startswith("next_") and not is_plain_text:
            leaf.schema.update(allowing_null(leaf.schema))


def _apply_to(leaf: Leaf, field: Field, target: OurOperation, binding: Binding) -> None:
    schema = leaf.schema
    if "type" not in schema and "enum" not in schema and leaf.place == "body":
        schema["type"] = field.schema["type"]
    if field.schema.get("format") == "uuid":
        if _may_be_empty(leaf):
            schema.setdefault("pattern", f"^(?:{UUID.pattern.replace('a-f', 'a-fA-F')})?$")
        elif "anyOf" not in schema:
            _make_uuid(schema)
    elif field.name == "file_ids":
        item, key = schema.get("items", schema), values.id_key(schema)
        _make_uuid(item["properties"][key] if key else item)
    elif field.name == "tags" and "id" in split(leaf.key):
        _make_uuid(schema.setdefault("items", {}))
    elif field.name in ("page", "limit", "offset"):
        _bound_paging(schema, field.name, has_cursor=binding.leaf_for("cursor") is not None)
    if target.action == "update" and leaf.place == "body":
        if field.name == "description":
            schema.update(allowing_null(schema))
        elif _cannot_be_cleared(field, target):
            _refuse_null(schema)


def _bound_paging(schema: Node, name: str, *, has_cursor: bool) -> None:
    if type_of(schema) in (None, "number"):  # JavaScript's generators know no other number
        schema["type"] = "integer"
    if "exclusiveMinimum" not in schema and schema.get("minimum", -_NO_BOUND) <= -_NO_BOUND:
        schema["minimum"] = 0 if name == "offset" or schema.get("default") == 0 else 1
    is_unbounded = "exclusiveMaximum" not in schema and schema.get("maximum", _NO_BOUND) >= _NO_BOUND
    if name == "limit" and has_cursor and is_unbounded:
        schema["maximum"] = _MAX_CURSOR_LIMIT


def _may_be_empty(leaf: Leaf) -> bool:
    """Whether the file shows or says that an id may be sent empty, which is the same as leaving it out."""
    is_shown = "" in (leaf.schema.get("default"), *leaf.examples)
    is_said = not leaf.required and _EMPTY.search(leaf.schema.get("description", ""))
    return leaf.place != "path" and "format" not in leaf.schema and bool(is_shown or is_said)


def _cannot_be_cleared(field: Field, target: OurOperation) -> bool:
    is_optional_text = target.kind == "Conversation" and field.name == "name"
    return not is_optional_text and ("minLength" in field.schema or type_of(field.schema) == "boolean")


def _refuse_null(schema: Node) -> None:
    if isinstance(schema.get("type"), list) and (types := [each for each in schema["type"] if each != "null"]):
        schema["type"] = types


def _make_uuid(schema: Node) -> None:
    schema.setdefault("type", "string")
    schema["format"] = "uuid"
