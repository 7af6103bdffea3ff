"""Adjusts generated cases: real ids in place of random ones, and values as the wire will carry them."""

from collections.abc import Mapping
from typing import Any

from schemathesis import Case

from mockserver.conformance.wire import as_text
from mockserver.documents.schema import Schema
from mockserver.openapi.contract import FORM, Operation, is_json


def is_valid(case: Case[Any]) -> bool:
    return case.meta is not None and case.meta.generation.mode.is_positive


def put_in(case: Case[Any], operation: Operation, real: Mapping[str, Any]) -> None:
    """Replaces only valid values, so that an invalid case stays invalid."""
    parameters = operation.spec.get("parameters", ())
    for place, schemas in (
        ("path_parameters", operation.path_schemas),
        ("query", operation.query.properties),
        ("headers", {each["name"]: each["schema"] for each in parameters if each["in"] == "header"}),
        ("body", operation.body.properties if operation.body else {}),
    ):
        given = getattr(case, place)
        if isinstance(given, Mapping) and (changes := _replacements(given, schemas, real)):
            setattr(case, place, {**given, **changes})


def _replacements(given: Mapping[str, Any], schemas: Mapping[str, Any], real: Mapping[str, Any]) -> dict[str, Any]:
    changes = {}
    for name in (name for name in real if name in given and name in schemas):
        if isinstance(real[name], dict) and isinstance(given[name], dict):
            changes[name] = given[name] | _replacements(given[name], schemas[name].get("properties", {}), real[name])
        elif _fits(given[name], schemas[name]):
            changes[name] = real[name]
    return changes


def write_integers_plainly(case: Case[Any]) -> None:
    """JSON Schema takes 3.0 for an integer, which the typed decoders of real services do not."""
    if is_valid(case) and repr(plain := _plain(case.body)) != repr(case.body):
        case.body = plain


def drop_unsendable_parts(case: Case[Any]) -> None:
    """A part's name travels in a header, so an unknown field with a control character in it breaks the whole form."""
    if is_valid(case) and case.media_type == FORM and isinstance(case.body, dict):
        sendable = {name: value for name, value in case.body.items() if name.isprintable() and "\\" not in name}
        if len(sendable) < len(case.body):
            case.body = sendable


def is_valid_as_form(case: Case[Any], operation: Operation) -> bool:
    """A form carries only text, so a number in place of a string is no fault by the time that it arrives."""
    if case.media_type != FORM or not isinstance(case.body, dict) or case.query:
        return False
    parts = {name: value if isinstance(value, list) else [value] for name, value in case.body.items()}
    texts = {name: [as_text(each) for each in values] for name, values in parts.items() if values}
    form = Schema(operation.spec["requestBody"]["content"].get(FORM, {}).get("schema", {"not": {}}))
    return not form.problems({name: each[0] if len(each) == 1 else each for name, each in texts.items()})


def is_misjudged(case: Case[Any], operation: Operation) -> bool:
    """Cases come from a merged view of a vendor's schema. This one's body is judged otherwise by the schema itself."""
    body = operation.body_for(case.media_type or "") if is_json(case.media_type) else None
    if body is None or body.enforced is body.definition or case.meta is None or not isinstance(case.body, (dict, list)):
        return False
    spoilt = [place.value for place, part in case.meta.components.items() if not part.mode.is_positive]
    return bool(body.problems(case.body)) if is_valid(case) else spoilt == ["body"] and not body.problems(case.body)


def _fits(value: Any, schema: dict[str, Any]) -> bool:
    return isinstance(value, (str, int, list)) and not Schema(schema).problems(value)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**64 else value
