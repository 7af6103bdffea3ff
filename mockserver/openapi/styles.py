"""How a value travels as text in a query, a path, a header or a form. Marks on its schema say which style it has."""

import re
from typing import Any

from mockserver.documents.schema import Schema, type_of, types_of
from mockserver.openapi.schemas import Node

STYLE = "x-style"
SEPARATOR = "x-separator"
EXPLODES = "x-explodes"
EMPTY = "x-may-be-empty"
AS_JSON = "json"  # the style of a value that travels as JSON text

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_EXPLODED_SEPARATORS = {"simple": ",", "label": ".", "matrix": ";"}
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,2})?")
_KEYS = re.compile(r"(?:\[[^\[\]]*\]){1,16}")


class Misspelt(Exception):
    """The text is not written in its field's style."""


def style_marks(schema: Node, style: str, explodes: bool) -> Node:
    types = types_of(schema)
    marks: Node = {STYLE: style} if style in (AS_JSON, "label", "matrix") else {}
    if style == AS_JSON or not {"array", "object"} & set(types):
        return marks
    if style == "deepObject" or (style == "form" and explodes and "object" in types):
        return {STYLE: style}
    if not explodes:
        return marks | {SEPARATOR: _SEPARATORS.get(style, ",")}
    return marks | {SEPARATOR: _EXPLODED_SEPARATORS[style], EXPLODES: True} if style in _EXPLODED_SEPARATORS else {}


def typed(text: Any, schema: Any) -> Any:
    """The text as the number or switch that the schema wants, if it spells one."""
    types = types_of(schema)
    if isinstance(text, str):
        if "integer" in types and _INTEGER.fullmatch(text):
            return int(text)
        if "number" in types and _NUMBER.fullmatch(text):
            return float(text)
        if "boolean" in types and text in ("true", "false"):
            return text == "true"
    return text


def unpacked(name: str, text: str, schema: Node) -> Any:
    """The whole of a value that comes in one piece of text, such as `a,b` or `;id=5`."""
    style, explodes = schema.get(STYLE), EXPLODES in schema
    is_object = "object" in types_of(schema) and "array" not in types_of(schema)
    prefix = "." if style == "label" else ""
    if style == "matrix":
        prefix = ";" if explodes and is_object else f";{name}="
    if not text.startswith(prefix):
        raise Misspelt(f'it must start with "{prefix}"')
    text = text.removeprefix(prefix)
    if SEPARATOR not in schema:
        return typed(text, schema)
    pieces = text.split(prefix if style == "matrix" and explodes else schema[SEPARATOR]) if text else []
    if not is_object:
        return [typed(piece, schema_of(schema, index)) for index, piece in enumerate(pieces)]
    if explodes:
        pieces = [half for piece in pieces for half in piece.split("=", 1)]
    if len(pieces) % 2:
        raise Misspelt("it must hold a value for each key")
    return {key: typed(value, schema_of(schema, key)) for key, value in zip(pieces[::2], pieces[1::2], strict=True)}


def keys_in(name: str, fields: Schema) -> list[str]:
    """Where a name such as `filter[size][min]` leads among the fields: the field, and then its keys. Or nowhere."""
    for field, schema in fields.properties.items():
        is_deep = schema.get(STYLE) == "deepObject" and name.startswith(field)
        if is_deep and _KEYS.fullmatch(name, len(field)):
            return [field, *name[len(field) + 1 : -1].split("][")]
    exploded = [field for field, schema in fields.properties.items() if schema.get(STYLE) == "form"]
    owners = [field for field in exploded if name in fields.properties[field].get("properties", ())] or exploded
    return [owners[0], name] if owners else []


def put(holder: Any, keys: list[str], text: str, schema: Node) -> None:
    """Stores a text under its keys. In a list the key is a position, or empty for the next one."""
    key: Any = keys[0]
    if isinstance(holder, list):
        if key and not (key.isascii() and key.isdecimal() and len(key) < 5 and int(key) <= len(holder)):
            raise Misspelt("the positions in a list count up from 0")
        key = int(key) if key else len(holder)
        holder += [None] * (key == len(holder))
    inner, held = schema_of(schema, key), holder[key] if isinstance(holder, list) else holder.get(key)
    is_list = "array" in types_of(inner)
    if keys[1:] or is_list:
        holder[key] = held = ([] if is_list or keys[1] == "" else {}) if held is None else held
        if not isinstance(held, (dict, list)):
            raise Misspelt("sent both as a value and with keys")
        put(held, keys[1:] or [""], text, inner)
    elif held is None:
        holder[key] = typed(text, inner)
    else:
        raise Misspelt("sent more than once")


def schema_of(container: Node, key: str | int) -> Node:
    """The schema of one field of an object, or of one item of a list."""
    if isinstance(key, int):
        prefix = container.get("prefixItems", ())
        found = prefix[key] if key < len(prefix) else container.get("items")
    else:
        patterns = container.get("patternProperties", {}).items()
        matching = (part for pattern, part in patterns if not Schema({"pattern": pattern}).problems(key))
        found = container.get("properties", {}).get(key) or next(matching, container.get("additionalProperties"))
    return found if isinstance(found, dict) else {}


def is_json_text(schema: Node) -> bool:
    """An object that has no other style travels as JSON, alone or as an item of a list."""
    if STYLE in schema or SEPARATOR in schema:
        return schema.get(STYLE) in (AS_JSON, "form")
    return type_of(schema.get("items", schema)) == "object"
