"""A contract's schemas, in whichever dialect, as flat JSON Schema 2020-12."""

import math
from collections.abc import Callable
from typing import Any

import jsonschema_rs

from mockserver.documents.schema import type_of, types_of
from mockserver.documents.yamltree import core_scalar
from mockserver.errors import MockServerError
from mockserver.openapi.references import TooLarge

Node = dict[str, Any]
# Adds a service's own rules to one part of a request's schema, and is told whether that part is the outermost.
Tighten = Callable[[Node, bool], Node]

MAX_SCHEMAS = 200_000
MAX_SCHEMA_DEPTH = 40

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
BOUNDS = (*_LOWER_BOUNDS, *_UPPER_BOUNDS)
_KEPT: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys((*BOUNDS, "multipleOf"), (int, float)),
    **dict.fromkeys(("format", "pattern", "contentMediaType"), str),
    **dict.fromkeys(("uniqueItems", "readOnly", "writeOnly"), bool),
    "enum": list,
    "dependentRequired": dict,
}
_ALTERNATIVES = ("oneOf", "anyOf")
# Only validated by, so they are neither merged nor tightened.
_CONDITIONS = ("not", "if", "then", "else", "contains", "propertyNames")


class Schemas:
    """Converts the schemas of one contract, within one budget."""

    def __init__(self, tighten: Tighten) -> None:
        self._tighten = tighten
        self._left = MAX_SCHEMAS

    def for_request(self, raw: Any) -> Node:
        return _checked(self._finished(self._tighten(self._flat(raw, 0), True), "readOnly"))

    def for_reply(self, raw: Any) -> Node:
        return _checked(self._finished(self._flat(raw, 0), "writeOnly"))

    def _spend(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise TooLarge(f"its operations expand to more than {MAX_SCHEMAS} schemas")

    def _flat(self, raw: Any, depth: int) -> Node:
        self._spend()
        if depth > MAX_SCHEMA_DEPTH:
            raise TooLarge(f"a schema is nested more than {MAX_SCHEMA_DEPTH} levels deep")
        if raw is None or isinstance(raw, bool):
            return {"not": {}} if raw is False else {}
        schema = _own_keywords(expect(raw, dict, "a schema"))
        if (properties := raw.get("properties")) is not None:
            parts = expect(properties, dict, '"properties"').items()
            schema["properties"] = {name: self._flat(part, depth + 1) for name, part in parts}
            marked = [name for name, part in parts if isinstance(part, dict) and part.get("required") is True]
            schema["required"] = [*dict.fromkeys([*schema.get("required", ()), *marked])]
        for key in ("items", "additionalProperties", *_CONDITIONS):
            if isinstance(raw.get(key), (dict, bool)):
                is_switch = key == "additionalProperties" and isinstance(raw[key], bool)
                schema[key] = raw[key] if is_switch else self._flat(raw[key], depth + 1)
        for part in expect(raw.get("allOf", []), list, '"allOf"'):
            schema = self._merged(self._flat(part, depth + 1), schema)
        nullable = raw.get("nullable") is True or raw.get("x-nullable") is True
        for key in _ALTERNATIVES:
            branches = [self._flat(part, depth + 1) for part in expect(raw.get(key, []), list, f'"{key}"')]
            others = [branch for branch in branches if types_of(branch) != ["null"]]
            nullable |= len(others) < len(branches)
            if len(others) == 1:
                schema = self._merged(others[0], schema)
            elif others:
                schema = _with_alternatives(schema, "anyOf" if "discriminator" in raw else key, others)
        if "type" not in schema and (implied := _implied_type(schema)):
            schema["type"] = implied
        return allowing_null(schema) if nullable else schema

    def _merged(self, base: Node, own: Node) -> Node:
        self._spend()
        merged = base | own
        for key in base.keys() & own.keys():
            if key == "properties":
                shared = {name: self._merged(base[key][name], own[key][name]) for name in base[key] if name in own[key]}
                merged[key] = base[key] | own[key] | shared
            elif key == "items":
                merged[key] = self._merged(base[key], own[key])
            elif key == "required":
                merged[key] = [*dict.fromkeys(base[key] + own[key])]
            elif key in BOUNDS:
                merged[key] = (max if key in _LOWER_BOUNDS else min)(base[key], own[key])
            elif key == "enum":
                merged[key] = [value for value in own[key] if value in base[key]] or own[key]
        return merged

    def _finished(self, schema: Node, hidden: str, *, is_condition: bool = False) -> Node:
        """A copy that shares no part, without the properties that are marked as `hidden`."""
        self._spend()
        copy = dict(self._tighten(schema, False) if hidden == "readOnly" and not is_condition else schema)
        for key in ("items", "additionalProperties", *_CONDITIONS):
            if isinstance(schema.get(key), dict):
                copy[key] = self._finished(schema[key], hidden, is_condition=is_condition or key in _CONDITIONS)
        for key in _ALTERNATIVES:
            if key in schema:
                copy[key] = [self._finished(branch, hidden, is_condition=is_condition) for branch in schema[key]]
        if parts := schema.get("properties"):
            shown = {name: part for name, part in parts.items() if not part.get(hidden)}
            copy["properties"] = {
                name: self._finished(part, hidden, is_condition=is_condition) for name, part in shown.items()
            }
            copy["required"] = [name for name in schema.get("required", ()) if name in shown or name not in parts]
            copy["properties"] |= {name: {} for name in copy["required"] if name not in parts}
        return copy


def expect(value: Any, kind: type | tuple[type, ...], what: str) -> Any:
    if not isinstance(value, kind):
        names = {dict: "a mapping", list: "a list", str: "text", bool: "true or false"}
        raise MockServerError(f"{what} must be {names[kind] if isinstance(kind, type) else 'a number'}")
    return value


def allowing_null(schema: Node) -> Node:
    widened = dict(schema)
    if "type" in schema:
        widened["type"] = [*dict.fromkeys([*types_of(schema), "null"])]
    if "enum" in schema and None not in schema["enum"]:
        widened["enum"] = [*schema["enum"], None]
    for key in _ALTERNATIVES:
        if key in schema:
            objects = [{"type": schema["type"]} | branch if "type" in schema else branch for branch in schema[key]]
            widened[key] = [*objects, {"type": "null"}]
    return widened


def _own_keywords(raw: Node) -> Node:
    raw = {key: value for key, value in raw.items() if value is not None}
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(raw.get(exclusive), bool) and raw.pop(exclusive) and bound in raw:
            raw[exclusive] = raw.pop(bound)
    schema = {key: expect(raw[key], kind, f'"{key}"') for key, kind in _KEPT.items() if key in raw}
    schema |= {key: raw[key] for key in ("default", "example") if key in raw}
    if isinstance(raw.get("examples"), list) and raw["examples"]:
        schema.setdefault("example", raw["examples"][0])
    if "description" in raw:
        schema["description"] = str(raw["description"])
    if "const" in raw:
        schema["enum"] = [raw["const"]]
    if not isinstance(required := raw.get("required", False), bool):
        schema["required"] = [str(name) for name in expect(required, list, '"required"')]
    if raw.get("type") == "file":
        schema |= {"type": "string", "format": "binary"}
    elif "type" in raw:
        types = ["null" if each is None else each for each in raw["type"]] if isinstance(raw["type"], list) else None
        if unknown := [each for each in types or [raw["type"]] if each not in _TYPES]:
            raise MockServerError(f'unknown type "{unknown[0]!s:.80}"; expected one of: {", ".join(_TYPES)}')
        schema["type"] = types or raw["type"]
    if type_of(schema) == "string" and "enum" in schema:  # written without quotes
        schema["enum"] = [str(each) if type(each) in (int, float) else each for each in schema["enum"]]
    for key in ("default", "example") if type_of(schema) in ("integer", "number", "boolean") else ():
        if isinstance(schema.get(key), str) and len(schema[key]) < 18:  # written in quotes
            value = core_scalar(schema[key])
            schema[key] = value if isinstance(value, (int, float)) and math.isfinite(value) else schema[key]
    return schema


def _implied_type(schema: Node) -> str | None:
    if "properties" in schema or "items" in schema:
        return "object" if "properties" in schema else "array"
    return "string" if schema.get("enum") and all(isinstance(each, str) for each in schema["enum"]) else None


def _with_alternatives(schema: Node, key: str, branches: list[Node]) -> Node:
    """The branches still decide what passes. Their fields and types are also listed above them, to be bound."""
    own: Node = schema.get("properties", {})
    united: Node = {}
    for branch in branches:
        for name, part in branch.get("properties", {}).items():
            united.setdefault(name, part)
            other = united[name]
            if other != part:
                united[name] = {"type": part["type"]} if "type" in part and other.get("type") == part["type"] else {}
                if "enum" in part and "enum" in other:
                    united[name]["enum"] = other["enum"] + [each for each in part["enum"] if each not in other["enum"]]
    lifted: Node = {"properties": united | own} if united else {}
    if all("type" in branch for branch in branches):
        lifted["type"] = [*dict.fromkeys(each for branch in branches for each in types_of(branch))]
    anything: Node = {name: {} for name in own}
    opened = [
        each | {"properties": anything | each["properties"]} if "properties" in each else each for each in branches
    ]
    return schema | lifted | {key: opened}


def _checked(schema: Node) -> Node:
    try:
        jsonschema_rs.Draft202012Validator(schema, validate_formats=True)  # it holds no reference to retrieve
    except ValueError as error:
        raise MockServerError(f"a schema is not valid: {str(error).splitlines()[0][:200]}") from None
    return schema
