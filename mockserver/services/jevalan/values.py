"""JSON values, read and written as the daemon's Rust libraries do."""

import math
import re
from typing import TypeAlias, TypeGuard

import orjson

from mockserver.documents.schema import levels

Json: TypeAlias = object  # a value whose shape is the user's own, such as a flow's input or an output's data

MAX_JSON_DEPTH = 127
_LIST_INDEX = re.compile(r"0|[1-9][0-9]{0,18}")
_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\0"}


class NotJson(Exception):
    """Text that is not JSON. The message gives the cause and its position."""


def parse_json(data: bytes) -> Json:
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise NotJson(f"{error.msg} at line {error.lineno} column {error.colno}") from None
    if len(data) > 2 * MAX_JSON_DEPTH and _is_too_deep(value, data):
        raise NotJson("recursion limit exceeded")
    return value


def _is_too_deep(value: Json, data: bytes) -> bool:
    if data.count(b"{") + data.count(b"[") <= MAX_JSON_DEPTH:
        return False
    return sum(1 for _ in levels(value, len(data))) > MAX_JSON_DEPTH


def to_json(value: Json) -> bytes:
    """Writes compact JSON, with the keys of every object sorted."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def with_sorted_keys(value: Json) -> Json:
    return orjson.loads(to_json(value))


def member(value: Json, *keys: str) -> Json:
    """Follows the keys into nested objects, and gives None as soon as one is absent."""
    for key in keys:
        if type(value) is not dict:
            return None
        value = value.get(key)
    return value


def at_pointer(value: Json, tokens: list[str]) -> Json:
    """Gives what the tokens of a JSON Pointer lead to, or None."""
    for token in tokens:
        if type(value) is dict:
            value = value.get(token.replace("~1", "/").replace("~0", "~"))
        elif type(value) is list and _LIST_INDEX.fullmatch(token) and int(token) < len(value):
            value = value[int(token)]
        else:
            return None
    return value


def is_number(value: Json) -> TypeGuard[float]:
    return type(value) is float or type(value) is int


def is_unsigned(value: Json) -> TypeGuard[int]:
    return type(value) is int and value >= 0


def trimmed(text: str) -> str:
    """Strips white space as Rust does: Python's own `strip` also takes the characters U+001C to U+001F."""
    return text.strip(_WHITE_SPACE)


def quoted(text: str) -> str:
    """Quotes text for a message, as Rust's `{:?}` does."""
    return f'"{"".join(map(_escaped, text))}"'


def _escaped(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    return char if char.isprintable() else f"\\u{{{ord(char):x}}}"


def number_text(number: float) -> str:
    """Spells a number as Rust shows a float, with no exponent and no trailing `.0`."""
    from decimal import Decimal

    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else repr(number)
    return format(Decimal(repr(float(number))), "f").removesuffix(".0")


def wrong_type(value: Json, expected: str) -> str:
    """Gives serde's message about a value in a typed field."""
    match value:
        case bool():
            got = f"boolean `{str(value).lower()}`"
        case int():
            got = f"integer `{value}`"
        case float():
            got = f"floating point `{value}`"
        case str():
            got = f"string {quoted(value)}"
        case list():
            got = "sequence"
        case dict():
            got = "map"
        case _:
            got = "null"
    return f"invalid type: {got}, expected {expected}"
