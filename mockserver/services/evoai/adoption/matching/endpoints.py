"""A vendor's operations as endpoints, each of which takes one kind of body."""

import re
from collections.abc import Iterator
from copy import copy

from mockserver.documents.schema import Schema
from mockserver.openapi.composed import ComposedSchema
from mockserver.openapi.contract import FORM, Operation

WITH_FILE = " (multipart)"  # ends the label of the second of two endpoints

_TEXT = re.compile("text|content|body", re.IGNORECASE)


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
