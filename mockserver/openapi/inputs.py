"""Reads a request's query, JSON and form into values that a schema can check.

Marks on a value's schema say in which style it travels as text.
"""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Any, NamedTuple, cast
from urllib.parse import parse_qsl

import orjson

from mockserver.documents.schema import Problem, Schema, levels, type_of, types_of
from mockserver.openapi.schemas import Node

MAX_JSON_DEPTH = 64
MAX_JSON_VALUES = 100_000
MAX_FIELDS = 100
_PIECE_BYTES = 64 * 1024  # the form parser copies what it is given, and fresh megabytes cost page faults

# It would print to stderr about each broken form, which the journal already explains.
logging.getLogger("python_multipart").addHandler(logging.NullHandler())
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


class Unreadable(Exception):
    """The input is not in its format at all, so no field can be named."""


class Upload(NamedTuple):
    name: str
    content: bytes


def read_json(body: bytes, max_values: int = MAX_JSON_VALUES, max_depth: int = MAX_JSON_DEPTH) -> Any:
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise Unreadable(f"the body is not JSON: {error}" if body else "the body is empty") from None
    if len(body) > max_values or body.count(b"{") + body.count(b"[") > max_depth:
        _check_size(value, max_values, max_depth)
    return value


def _check_size(value: Any, max_values: int, max_depth: int) -> None:
    seen = 0
    for depth, level in enumerate(levels(value, max_values), 1):
        seen += len(level)
        if seen > max_values:
            raise Unreadable(f"the JSON has more than {max_values} values")
        if depth > max_depth:
            raise Unreadable(f"the JSON is nested more than {max_depth} levels deep")


def read_query(query: bytes) -> list[tuple[str, str]]:
    if not query:
        return []
    try:
        return parse_qsl(query.decode(), keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)
    except UnicodeDecodeError:
        raise Unreadable("the query is not UTF-8") from None
    except ValueError:
        raise Unreadable(f"the query has more than {MAX_FIELDS} parameters") from None


def read_form(content_type: bytes, body: bytes) -> list[tuple[str, str | Upload]]:
    from python_multipart.multipart import Field, File, FormParser, parse_options_header

    fields: list[tuple[str, str | Upload]] = []
    ended = []

    def add(part: Field | File) -> None:
        name = (part.field_name or b"").decode()
        if isinstance(part, Field):
            fields.append((name, (part.value or b"").decode()))
        else:
            content = cast(BytesIO, part.file_object).getvalue()  # unlike read(), it makes no copy
            fields.append((name, Upload((part.file_name or b"").decode(), content)))
        if len(fields) > MAX_FIELDS:
            raise Unreadable(f"the form has more than {MAX_FIELDS} fields")

    media, options = parse_options_header(content_type)
    if media != b"multipart/form-data" or not options.get(b"boundary"):
        raise Unreadable("the Content-Type is not multipart/form-data with a boundary; let the HTTP library set it")
    try:
        limits = {"MAX_MEMORY_FILE_SIZE": len(body) + 1}  # never spill to disk
        parser = FormParser(media.decode(), add, add, lambda: ended.append(True), options[b"boundary"], config=limits)
        for start in range(0, len(body), _PIECE_BYTES):
            parser.write(body[start : start + _PIECE_BYTES])
    except ValueError as error:
        raise Unreadable(f"the multipart body is broken: {error}") from None
    if not ended:
        raise Unreadable("the multipart body ends before its closing boundary")
    return fields


def outline_form(fields: Iterable[tuple[str, str | Upload]]) -> dict[str, Any]:
    """For the journal: a file is its name and size."""
    return {
        name: {"name": value.name, "size": len(value.content)} if isinstance(value, Upload) else value[:1000]
        for name, value in fields
    }


def check_fields(fields: Iterable[tuple[str, str | Upload]], schema: Schema) -> tuple[dict[str, Any], list[Problem]]:
    """Types and validates a query's or a form's fields. The problem of a repeated one has the keyword `repeated`."""
    values: dict[str, Any] = {}
    problems = []
    for name, value in fields:
        try:
            if name in schema.properties:
                problems += _take(values, name, value, schema.properties[name])
            elif isinstance(value, str) and (keys := keys_in(name, schema)):
                put(values, keys, value, schema.definition)
            else:
                values[name] = typed(value, schema_of(schema.definition, name))
        except Misspelt as error:
            problems.append(Problem((name,), "type", str(error)))
    as_json = {name: value.name if isinstance(value, Upload) else value for name, value in values.items()}
    return values, problems + schema.problems(as_json)


def _take(values: dict[str, Any], name: str, sent: str | Upload, part: Node) -> list[Problem]:
    if sent == "" and EMPTY in part:
        return []
    problems = []
    is_list = "array" in types_of(part) and SEPARATOR not in part and part.get(STYLE) != AS_JSON
    if is_json_text(part):
        value = _json_or_text(sent, part)
    else:
        single = part.get("items", {}) if is_list else part
        if single and isinstance(sent, Upload) != (single.get("format") == "binary"):
            problems.append(Problem((name,), "type", "a file was sent for a text field, or text for a file"))
        value = unpacked(name, sent, single) if isinstance(sent, str) else sent
    if is_list and isinstance(values.setdefault(name, []), list):
        values[name] += value if isinstance(value, list) else [value.name if isinstance(value, Upload) else value]
        return problems
    if part and name in values:
        problems.append(Problem((name,), "repeated", "sent more than once"))
    values[name] = value
    return problems


def _json_or_text(sent: str | Upload, part: Node) -> Any:
    """A field that takes an object or a text is the text, unless it spells an object."""
    takes_text = "string" in types_of(part) and part.get(STYLE) != AS_JSON
    if takes_text and isinstance(sent, str):
        with suppress(Unreadable):
            return value if isinstance(value := read_json(sent.encode()), dict) else sent
        return sent
    return read_json(sent.encode() if isinstance(sent, str) else sent.content)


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
