"""A vendor's file as the platform means it, and its operations as endpoints, each of which takes one kind of body."""

import re
from collections.abc import Iterator
from copy import copy
from pathlib import Path

from mockserver.documents.schema import Schema
from mockserver.openapi.composed import ComposedSchema
from mockserver.openapi.contract import FORM, Operation
from mockserver.openapi.reader import Description, describe

WITH_FILE = " (multipart)"  # ends the label of the second of two endpoints

_TEXT = re.compile("text|content|body", re.IGNORECASE)


def read_vendor_contract(path: Path) -> Description:
    """The platform's documented base URL ends in /v1, and it refuses unknown fields."""
    return describe(path, "/v1", strict=True)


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


def _without_file(form: Schema) -> Schema | None:
    """The rest of a form that takes either a file or a text."""
    files = {name for name, part in form.properties.items() if part.get("format") == "binary"}
    is_optional = files and files.isdisjoint(form.definition.get("required", ()))
    has_text = any(map(_TEXT.search, form.properties.keys() - files))
    return form.without(files) if is_optional and has_text and isinstance(form, ComposedSchema) else None
