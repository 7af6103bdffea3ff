"""Reads a request's query, JSON and form into values that a schema can check."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Any, NamedTuple, cast
from urllib.parse import parse_qsl

import orjson

from mockserver.documents.schema import Problem, Schema, levels, types_of
from mockserver.openapi import styles
from mockserver.openapi.schemas import Node

MAX_JSON_DEPTH = 64
MAX_JSON_VALUES = 100_000
MAX_FIELDS = 100
_PIECE_BYTES = 64 * 1024  # the form parser copies what it is given, and fresh megabytes cost page faults

# It would print to stderr about each broken form, which the journal already explains.
logging.getLogger("python_multipart").addHandler(logging.NullHandler())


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
            elif isinstance(value, str) and (keys := styles.keys_in(name, schema)):
                styles.put(values, keys, value, schema.definition)
            else:
                values[name] = styles.typed(value, styles.schema_of(schema.definition, name))
        except styles.Misspelt as error:
            problems.append(Problem((name,), "type", str(error)))
    as_json = {name: value.name if isinstance(value, Upload) else value for name, value in values.items()}
    return values, problems + schema.problems(as_json)


def _take(values: dict[str, Any], name: str, sent: str | Upload, part: Node) -> list[Problem]:
    if sent == "" and styles.EMPTY in part:
        return []
    problems = []
    is_list = "array" in types_of(part) and styles.SEPARATOR not in part and part.get(styles.STYLE) != styles.AS_JSON
    if styles.is_json_text(part):
        value = _json_or_text(sent, part)
    else:
        single = part.get("items", {}) if is_list else part
        if single and isinstance(sent, Upload) != (single.get("format") == "binary"):
            problems.append(Problem((name,), "type", "a file was sent for a text field, or text for a file"))
        value = styles.unpacked(name, sent, single) if isinstance(sent, str) else sent
    if is_list and isinstance(values.setdefault(name, []), list):
        values[name] += value if isinstance(value, list) else [value.name if isinstance(value, Upload) else value]
        return problems
    if part and name in values:
        problems.append(Problem((name,), "repeated", "sent more than once"))
    values[name] = value
    return problems


def _json_or_text(sent: str | Upload, part: Node) -> Any:
    """A field that takes an object or a text is the text, unless it spells an object."""
    takes_text = "string" in types_of(part) and part.get(styles.STYLE) != styles.AS_JSON
    if takes_text and isinstance(sent, str):
        with suppress(Unreadable):
            return value if isinstance(value := read_json(sent.encode()), dict) else sent
        return sent
    return read_json(sent.encode() if isinstance(sent, str) else sent.content)
