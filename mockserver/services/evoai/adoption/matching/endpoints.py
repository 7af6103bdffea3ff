"""A vendor's file as the platform means it, and its operations as endpoints, each of which takes one kind of body."""

import re
from collections.abc import Iterator
from copy import copy, deepcopy
from pathlib import Path

from mockserver.documents.schema import Schema, type_of
from mockserver.openapi.contract import FORM, Operation
from mockserver.openapi.reader import Description, describe
from mockserver.openapi.schemas import Node

WITH_FILE = " (multipart)"  # ends the label of the second of two endpoints

_TEXT = re.compile("text|content|body", re.IGNORECASE)


def read_vendor_contract(path: Path) -> Description:
    return describe(path, "/v1", _closed)  # the platform's documented base URL ends in /v1


def _closed(schema: Node, is_outermost: bool) -> Node:
    """The platform refuses unknown fields, and integers that a typed server cannot hold."""
    if fields := schema.get("properties"):
        overrules_the_file = is_outermost and not all(part.get("readOnly") for part in fields.values())
        if overrules_the_file or "additionalProperties" not in schema:
            schema = schema | {"additionalProperties": False}
    if type_of(schema) == "integer":
        bits = 31 if schema.get("format") == "int32" else 63
        return {"minimum": -(2**bits), "maximum": 2**bits - 1} | schema
    return schema


def endpoints_of(operation: Operation) -> Iterator[Operation]:
    """Copies of the operation, to be bound. One that takes either a text or a file gives two."""
    bodies = list(operation.bodies.items())
    if list(operation.bodies) == [FORM] and (textual := _without_file(operation.body_definition)):
        bodies.insert(0, (FORM, Schema(textual)))
    if not bodies:
        yield copy(operation)
    for index, (media, body) in enumerate(bodies):
        endpoint = operation.taking(media, body)
        endpoint.label += WITH_FILE if index else ""
        yield endpoint


def _without_file(form: Node) -> Node | None:
    """The rest of a form that takes either a file or a text."""
    parts = form.get("properties", {})
    rest = {name: part for name, part in parts.items() if part.get("format") != "binary"}
    is_optional = len(rest) < len(parts) and rest.keys() >= set(form.get("required", ()))
    return deepcopy(form | {"properties": rest}) if is_optional and any(map(_TEXT.search, rest)) else None
