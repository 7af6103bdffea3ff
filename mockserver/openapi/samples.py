"""Values that fit a schema, for required fields that nothing else fills."""

from typing import Any

from mockserver.documents.schema import Schema, type_of
from mockserver.openapi.schemas import Node

MAX_SAMPLE_LENGTH = 1000  # of text; a list gets a hundredth of it

_BY_FORMAT = {
    "uuid": "00000000-0000-4000-8000-000000000000",
    "date-time": "2026-01-01T00:00:00Z",
    "date": "2026-01-01",
    "time": "00:00:00Z",
    "duration": "PT0S",
    "email": "nobody@example.invalid",
    "hostname": "example.invalid",
    "ipv4": "192.0.2.1",
    **dict.fromkeys(("uri", "url", "iri"), "https://example.invalid/"),
}
_USUAL_CHOICES = ("assistant", "ok", "success")
_SUCCESS_FLAGS = ("ok", "success", "successful", "deleted", "removed", "result", "stopped")


def sample(schema: Node, name: str = "", depth: int = 0) -> Any:
    """Its example, else its default, else the least value that the schema allows."""
    for key in ("example", "default"):
        if key in schema and not Schema(schema).problems(schema[key]):
            return schema[key]
    if schema.get("enum"):
        return next((each for each in _USUAL_CHOICES if each in schema["enum"]), schema["enum"][0])
    if "null" in schema.get("type", ()):
        return None
    if branches := schema.get("oneOf") or schema.get("anyOf"):
        branch = branches[0]
        required = [*schema.get("required", ()), *branch.get("required", ())]
        own = {name: part for name, part in branch.get("properties", {}).items() if part}
        whole = {key: part for key, part in schema.items() if key not in ("oneOf", "anyOf")} | branch
        return sample(whole | {"required": required, "properties": schema.get("properties", {}) | own}, name, depth)
    match type_of(schema):
        case "string":
            length = min(int(schema.get("minLength", 0)), MAX_SAMPLE_LENGTH)
            return _BY_FORMAT.get(schema.get("format", ""), "x" * length)
        case "integer" | "number":
            return _least_number(schema)
        case "boolean":
            return name.lower() in _SUCCESS_FLAGS
        case "array":
            count = min(int(schema.get("minItems", 0)), 1 if depth else MAX_SAMPLE_LENGTH // 100)
            return [sample(schema.get("items", {}), "", depth + 1)] * count if count else []
    return completed({}, schema, depth=depth)


def completed(value: dict[str, Any], schema: Node, known: dict[str, Any] | None = None, depth: int = 0) -> Any:
    """An object with the required fields that it lacks, taken from `known` or else sampled."""
    parts, known = schema.get("properties", {}), known or {}
    missing = [name for name in schema.get("required", ()) if name not in value]
    return {
        name: completed(each, parts[name], known, depth) if isinstance(each, dict) and name in parts else each
        for name, each in value.items()
    } | {name: known[name] if name in known else sample(parts.get(name, {}), name, depth) for name in missing}


def _least_number(schema: Node) -> float:
    low = max([-(2**53), *(schema[key] for key in ("minimum", "exclusiveMinimum") if key in schema)])
    high = min([2**53, *(schema[key] for key in ("maximum", "exclusiveMaximum") if key in schema)])
    step = schema.get("multipleOf", 1)
    candidates = [0, low, low - low % step + step, (low + high) / 2, high, high - step]
    whole = [int(each) if abs(each) <= 2**53 and each == int(each) else each for each in candidates]
    return next((each for each in whole if not Schema(schema).problems(each)), 0)
