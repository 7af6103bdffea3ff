"""Words that all code about JSON Schema shares."""

from typing import Any

from mockserver.documents.schema import types_of

Node = dict[str, Any]

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains")
BOUNDS = (*LOWER_BOUNDS, *UPPER_BOUNDS)
ALTERNATIVES = ("oneOf", "anyOf")


def allowing_null(schema: Node) -> Node:
    widened = dict(schema)
    if "type" in schema:
        widened["type"] = [*dict.fromkeys([*types_of(schema), "null"])]
    if "enum" in schema and None not in schema["enum"]:
        widened["enum"] = [*schema["enum"], None]
    for key in ALTERNATIVES:
        if key in schema and {"type": "null"} not in schema[key]:
            types = [each for each in types_of(schema) if each != "null"]
            typed = [{"type": types} | branch if types else branch for branch in schema[key]]
            widened[key] = [*typed, {"type": "null"}]
    return widened
