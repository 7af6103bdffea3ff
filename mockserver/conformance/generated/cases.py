"""Adjusts generated cases: real ids in place of random ones, and values as the wire will carry them."""

from collections.abc import Mapping
from typing import Any

from schemathesis import Case

from mockserver.conformance.wire import as_text
from mockserver.documents.schema import Schema
from mockserver.openapi.contract import FORM, Operation, is_json


def is_valid(case: Case[Any]) -> bool:
    return case.meta is not None and case.meta.generation.mode.is_positive


def put_in(case: Case[Any], operation: Operation, real: Mapping[str, object]) -> None:
    """Puts real values in place of a case's valid ones, so that an invalid case stays invalid."""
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


def _replacements(
    given: Mapping[str, object], schemas: Mapping[str, Any], real: Mapping[str, object]
) -> dict[str, object]:
    changes: dict[str, object] = {}
    for name, value in real.items():
        if name not in given or name not in schemas:
            continue
        if isinstance(value, dict) and isinstance(generated := given[name], dict):
            changes[name] = generated | _replacements(generated, schemas[name].get("properties", {}), value)
        elif _fits(given[name], schemas[name]):
            changes[name] = value
    return changes


def write_integers_plainly(case: Case[Any]) -> None:
    """Writes 3.0 as 3. JSON Schema takes both for an integer, and the decoders of real services do not."""
    if is_valid(case) and repr(plain := _plain(case.body)) != repr(case.body):
        case.body = plain


def drop_unsendable_parts(case: Case[Any]) -> None:
    """Drops the parts of a form whose names a header cannot carry, since one would break the whole form."""
    if is_valid(case) and case.media_type == FORM and isinstance(case.body, dict):
        sendable = {name: value for name, value in case.body.items() if name.isprintable() and "\\" not in name}
        if len(sendable) < len(case.body):
            case.body = sendable


def is_valid_as_form(case: Case[Any], operation: Operation) -> bool:
    """Whether a case is valid once it is a form, in which a number in place of a string is text too."""
    if case.media_type != FORM or not isinstance(case.body, dict) or case.query:
        return False
    parts = {name: value if isinstance(value, list) else [value] for name, value in case.body.items()}
    texts = {name: [as_text(each) for each in values] for name, values in parts.items() if values}
    form = Schema(operation.spec["requestBody"]["content"].get(FORM, {}).get("schema", {"not": {}}))
    return not form.problems({name: each[0] if len(each) == 1 else each for name, each in texts.items()})


def is_misjudged(case: Case[Any], operation: Operation) -> bool:
    """Whether a vendor's schema judges a body otherwise than the merged view that the case came from."""
    body = operation.body_for(case.media_type or "") if is_json(case.media_type) else None
    if body is None or body.enforced is body.definition or case.meta is None or not isinstance(case.body, (dict, list)):
        return False
    if is_valid(case):
        return bool(body.problems(case.body))
    spoilt = [place.value for place, part in case.meta.components.items() if not part.mode.is_positive]
    return spoilt == ["body"] and not body.problems(case.body)


def _fits(value: object, schema: dict[str, Any]) -> bool:
    return isinstance(value, (str, int, list)) and not Schema(schema).problems(value)


def _plain(value: object) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**64 else value
