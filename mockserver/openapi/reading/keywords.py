"""The keywords of a schema that hold no other schema, from any dialect, as JSON Schema 2020-12 writes them.

A contract's patterns are JavaScript's, and the validator's engine is stricter about some of their spellings.
"""

import re
from functools import lru_cache

from mockserver.documents.schema import compiled, type_of
from mockserver.documents.yamltree import core_scalar
from mockserver.errors import MockServerError
from mockserver.openapi.reading.source import expect
from mockserver.openapi.schemas import BOUNDS, Node

ANNOTATIONS = ("description", "default", "example", "readOnly", "writeOnly", "contentMediaType", "contentEncoding")
SINGLES = frozenset(
    (
        *("items", "contains", "unevaluatedItems", "additionalProperties", "unevaluatedProperties", "propertyNames"),
        *("not", "if", "then", "else", "contentSchema"),
    )
)
OPEN_CHOICES = "x-extensible-enum"  # choices to which a service may add

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_COUNTS = {key for key in BOUNDS if not key.endswith("imum")}
_KINDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys((*BOUNDS, "multipleOf"), (int, float)),
    **dict.fromkeys(("format", "pattern", "contentMediaType", "contentEncoding"), str),
    **dict.fromkeys(("uniqueItems", "readOnly", "writeOnly"), bool),
    **dict.fromkeys(("default", "example"), object),
    "enum": list,
}
_KNOWN = frozenset(
    (
        *_KINDS,
        *SINGLES,
        *("type", "const", "nullable", "required", "properties", "patternProperties", "prefixItems", "additionalItems"),
        *("$ref", "allOf", "anyOf", "oneOf", "discriminator", "dependencies", "dependentRequired", "dependentSchemas"),
        *("title", "summary", "description", "examples", "deprecated", "externalDocs"),
        *("$comment", "$schema", "$id", "$anchor", "$defs", "definitions"),
        *("name", "in", "style", "explode", "collectionFormat", "allowEmptyValue"),  # Swagger's parameter is its schema
    )
)
_ESCAPE = r"\\(?:[pPu]\{[^}]*\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|k<\w+>|0[0-7]{0,2}|.)"
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\{{[0-9]+(?:,[0-9]*)?\}}|.", re.DOTALL)
_MEMBER = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_GROUP = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|(\((?:\?<(\w+)>|(?!\?)))")
_SET = re.compile(r"\\(?:[dDwWsS]|[pP]\{.*)")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]..")
_SURROGATE_PAIR = re.compile(r"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_NEEDLESS_ESCAPE = re.compile(r"\\(?:[^\x00-\x7f]|[<>ceghijklmopquxyCEFGHIJKLMNOPQRTUVXY])")
_LONG_RUN = re.compile(r"\^(\.|\\[dDwWsS]|\[(?:\\.|[^\]\\])*\])\{([0-9]{1,9}),([0-9]{3,9})\}\$")
_ASCII_SETS = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}
_WHOLE_CLASSES = {"[^]": r"[\s\S]", "[]": r"[^\s\S]"}


def unread_keywords(raw: Node) -> Node:
    """Gives the keywords that may mean something to a service, though no rule holds them."""
    unread = {key: raw[key] for key in raw.keys() - _KNOWN}
    return {key: value for key, value in unread.items() if key == OPEN_CHOICES or not key.startswith("x-")}


def own_keywords(raw: Node) -> Node:
    raw = _with_numeric_bounds(raw)
    own: Node = {key: _checked(key, value) for key, value in raw.items() if key in _KINDS and value is not None}
    if "pattern" in own:
        own |= _pattern(own)
    if isinstance(raw.get("examples"), list) and raw["examples"]:
        own.setdefault("example", raw["examples"][0])
    if raw.get("description") is not None:
        own["description"] = str(raw["description"])
    if "const" in raw:
        own["enum"] = [raw["const"]]
    if raw.get("required") is not None and not isinstance(raw["required"], bool):
        own["required"] = _names(raw["required"], '"required"')
    for key in ("dependencies", "dependentRequired"):
        for name, others in expect(raw.get(key) or {}, dict, f'"{key}"').items():
            if isinstance(others, list):
                own.setdefault("dependentRequired", {})[name] = _names(others, f'"{key}"')
    if raw.get("type") is not None:
        own |= _type(raw["type"])
        _mend_quotes(own)
    return own


def _with_numeric_bounds(raw: Node) -> Node:
    """Before OpenAPI 3.1, `exclusiveMinimum` was a switch on `minimum`."""
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(raw.get(exclusive), bool):
            raw = raw | ({exclusive: raw.get(bound), bound: None} if raw[exclusive] else {exclusive: None})
    return raw


def _checked(key: str, value: object) -> object:
    checked = expect(value, _KINDS[key], f'"{key}"')
    if _KINDS[key] == (int, float) and isinstance(checked, bool):
        raise MockServerError(f'"{key}" must be a number')
    if key in _COUNTS:
        if checked < 0 or checked != int(checked):
            raise MockServerError(f'"{key}" must be a whole number, 0 or more')
        return min(int(checked), 2**63 - 1)
    if key == "multipleOf" and checked <= 0:
        raise MockServerError('"multipleOf" must be more than 0')
    return checked


def _pattern(own: Node) -> Node:
    if (run := _as_run(own["pattern"])) is None:
        return {"pattern": portable(own["pattern"])}
    pattern, least, most = run
    least, most = max(least, own.get("minLength", 0)), min(most, own.get("maxLength", most))
    return {"pattern": portable(pattern), "minLength": least, "maxLength": most}


def _names(names: object, what: str) -> list[str]:
    return [*dict.fromkeys(map(str, expect(names, list, what)))]


def _type(written: object) -> Node:
    if written == "file":
        return {"type": "string", "format": "binary"}
    types = ["null" if each is None else each for each in written] if isinstance(written, list) else []
    if unknown := [each for each in types or [written] if each not in _TYPES]:
        raise MockServerError(f'unknown type "{unknown[0]!s:.80}"; expected one of: {", ".join(_TYPES)}')
    return {"type": [*dict.fromkeys(types)] or written}


def _mend_quotes(own: Node) -> None:
    """People leave the quotes off text that looks like a number, and put them on numbers."""
    if own["type"] in ("string", ["string", "null"]) and "enum" in own:
        own["enum"] = [str(each) if type(each) in (int, float) else each for each in own["enum"]]
    if type_of(own) in ("integer", "number", "boolean") and "string" not in own["type"]:
        own |= {key: _unquoted(own[key]) for key in ("default", "example") if key in own}
        own |= {"enum": [_unquoted(each) for each in own["enum"]]} if "enum" in own else {}


def _unquoted(value: object) -> object:
    scalar = core_scalar(value) if isinstance(value, str) and len(value) < 18 else None
    return scalar if isinstance(scalar, (int, float)) and abs(scalar) < 2**63 else value


def _as_run(pattern: str) -> tuple[str, int, int] | None:
    """`^.{1,5000}$` as `^.*$` and its least and greatest length. The engine would build each repeat apart."""
    run = _LONG_RUN.fullmatch(pattern)
    return (f"^{run[1]}*$", int(run[2]), int(run[3])) if run else None


@lru_cache(maxsize=4096)
def portable(pattern: str) -> str:
    """The pattern as it is, if the validator reads it as JavaScript does, and otherwise spelt so that it does."""
    groups = [name for opening, name in _GROUP.findall(pattern) if opening]
    numbered = {f"\\k<{name}>": f"\\{number}" for number, name in enumerate(groups, 1)}
    tokens = _TOKEN.findall(_SURROGATE_PAIR.sub(_joined, pattern))
    respelt = "".join(numbered.get(token) or _token(token) for token in tokens)
    is_misread = any(each in pattern for each in ("(?=", "(?!", "(?<", r"\<", r"\>", "&&"))
    for candidate in (respelt, pattern) if is_misread else (pattern, respelt):
        try:
            compiled({"pattern": candidate})
        except ValueError:
            continue
        return candidate
    raise MockServerError(f'the pattern "{pattern[:100]}" is not valid')


def _joined(pair: re.Match[str]) -> str:
    return bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")


def _token(token: str) -> str:
    if token.startswith("[") and len(token) > 1:
        return _WHOLE_CLASSES.get(token) or _character_class(token[1:-1])
    if token in _ASCII_SETS:
        return f"[{_ASCII_SETS[token]}]"
    return f"\\{token}" if token in ("{", "}", "]") else _character(token)


def _character(token: str) -> str:
    if token.startswith(r"\0"):
        return f"\\x{int(token[1:], 8):02x}"
    if _SURROGATE.fullmatch(token):  # here a pair is one character, so its halves stand for all such characters
        return "\U00010000" if token[2:].upper() in ("D800", "DC00") else "\U0010ffff"
    return token[1] if _NEEDLESS_ESCAPE.fullmatch(token) else token


def _character_class(inside: str) -> str:
    members, spelt = _MEMBER.findall(inside.removeprefix("^")), ""
    while members:
        first, rest = members[0], members[1:3]
        # A dash makes a range only between two single characters.
        is_range = len(rest) == 2 and rest[0] == "-" and not _SET.fullmatch(first) and not _SET.fullmatch(rest[1])
        spelt += f"{_member(first)}-{_member(rest[1])}" if is_range else _member(first)
        del members[: 3 if is_range else 1]
    return f"[^{spelt}]" if inside.startswith("^") else f"[{spelt}]"


def _member(token: str) -> str:
    if token in ("-", "[", "&", "~", "^"):
        return f"\\x{ord(token):02x}"
    return r"\x08" if token == r"\b" else _ASCII_SETS.get(token) or _character(token)
