"""The keywords of a schema that hold no other schema, from any dialect, as JSON Schema 2020-12 writes them."""

from mockserver.documents.schema import type_of
from mockserver.documents.yamltree import core_scalar
from mockserver.errors import MockServerError
from mockserver.openapi.reading.patterns import as_run, portable
from mockserver.openapi.reading.source import expect
from mockserver.openapi.schemas import BOUNDS, Node

ANNOTATIONS = ("description", "default", "example", "readOnly", "writeOnly", "contentMediaType", "contentEncoding")

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_COUNTS = {key for key in BOUNDS if not key.endswith("imum")}
_KINDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys((*BOUNDS, "multipleOf"), (int, float)),
    **dict.fromkeys(("format", "pattern", "contentMediaType", "contentEncoding"), str),
    **dict.fromkeys(("uniqueItems", "readOnly", "writeOnly"), bool),
    **dict.fromkeys(("default", "example"), object),
    "enum": list,
}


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
    if (run := as_run(own["pattern"])) is None:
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
