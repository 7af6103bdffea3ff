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
    for each in binding.endpoint.parameters:
        is_free_text = type_of(each["schema"]) in ("string", None) and not {"enum", "pattern"} & each["schema"].keys()
        words = set(split(each["name"]))
        is_id = each["name"] in path_ids or (words & {"id", "uuid"} and "user" not in words)
        is_other = not UUID.fullmatch(str(each["schema"].get("example", NOBODY)))
        if each["in"] == "path" and is_free_text and is_id and not is_other and not binding.reading:
            _make_uuid(each["schema"])
    if target := binding.target:
        for leaf in binding.inputs:
            if (link := binding.links.get(leaf.key)) and link.field:
                _apply_to(leaf, target.inputs[link.field], target, binding)
    for leaf in reply.fields.values() if reply else ():
        # The last page has no next one, and no value of such a field could say so.
        is_plain_text = type_of(leaf.schema) == "string" and not {"format", "minLength", "pattern"} & leaf.schema.keys()
        if reply and leaf.required and (reply.source(leaf) or "").startswith("next_") and not is_plain_text:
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
        if type_of(schema) in (None, "number"):  # JavaScript's generators know no other number
            schema["type"] = "integer"
        if "exclusiveMinimum" not in schema and schema.get("minimum", -_NO_BOUND) <= -_NO_BOUND:
            schema["minimum"] = int(field.name != "offset" and schema.get("default") != 0)
        is_unbounded = "exclusiveMaximum" not in schema and schema.get("maximum", _NO_BOUND) >= _NO_BOUND
        if field.name == "limit" and binding.leaf_for("cursor") and is_unbounded:
            schema["maximum"] = _MAX_CURSOR_LIMIT
    if target.action == "update" and leaf.place == "body":
        if field.name == "description":
            schema.update(allowing_null(schema))
        elif _cannot_be_cleared(field, target):
            _refuse_null(schema)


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
