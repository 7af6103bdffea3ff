"""Checks that a schema has room for a value that a test expects, which may be partial or a wildcard."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from mockserver.control.matching.values import ANY, fits, pattern_of, show
from mockserver.documents.schema import Location, Schema, show_location, types_of
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import UUID

_COMPOSITIONS = ("allOf", "anyOf", "oneOf")


def require_room(expected: object, schemas: Iterable[object], at: Location) -> None:
    """Requires that at least one of the schemas has room for the partial value."""
    branches = list(branches_of(schemas))
    if not branches or expected == ANY:
        return
    pattern = pattern_of(expected)
    fitting = [each for each in branches if _allows_type(each, "" if pattern else expected)]
    if not fitting:
        types = {kind for each in branches for kind in types_of(each)}
        wanted = "a dict of its fields" if types == {"object"} else f"a value of type {' or '.join(sorted(types))}"
        raise MockServerError(f"{show_location(at)} is {show(expected)}; expected {wanted}")
    if pattern or not isinstance(expected, dict | list):
        _check_choice(expected, fitting, at)
    elif isinstance(expected, list):
        for index, item in enumerate(expected):
            require_room(item, [each.get("items", {}) for each in fitting], (*at, index))
    else:
        _check_fields(expected, fitting, at)


def _check_fields(expected: Mapping[str, object], objects: list[Mapping[str, Any]], at: Location) -> None:
    known = dict.fromkeys(name for each in objects for name in each.get("properties", ()))
    takes_no_others = all(map(is_closed, objects))
    if at[0] == "response":  # the fake sends no field that the contract leaves out
        takes_no_others = all("properties" in each and not each.get("additionalProperties") for each in objects)
    for name, value in expected.items():
        if name in known:
            require_room(value, schemas_of_field(objects, name), (*at, name))
        elif takes_no_others or is_slip(name, known):  # where unknown fields pass, only a near miss is taken for a slip
            raise MockServerError(f'{show_location(at)} has no field "{name}"{did_you_mean(name, known)}')


def _check_choice(expected: object, schemas: list[Mapping[str, Any]], at: Location) -> None:
    if all("enum" in each or "const" in each for each in schemas):
        choices = [choice for each in schemas for choice in each.get("enum", [each.get("const")])]
        if not any(fits(expected, choice) for choice in choices):
            hint = did_you_mean(str(expected), dict.fromkeys(map(str, choices)))
            raise MockServerError(f"{show_location(at)} has no value {show(expected)}{hint}")
    takes_only_uuids = all(each.get("format") == "uuid" for each in schemas)
    if takes_only_uuids and expected and isinstance(expected, str) and not UUID.fullmatch(expected.lower()):
        raise MockServerError(f"{show_location(at)} is {show(expected)}; expected a UUID")


def branches_of(schemas: Iterable[object]) -> Iterator[Mapping[str, Any]]:
    """Spreads out the schemas' compositions, which allows more than they do, and never less."""
    for schema in schemas:
        schema = schema if isinstance(schema, dict) else {}
        parts = [part for keyword in _COMPOSITIONS for part in schema.get(keyword, ())]
        if parts and "properties" in schema and "allOf" not in schema:
            shared = {keyword: value for keyword, value in schema.items() if keyword not in _COMPOSITIONS}
            for branch in branches_of(parts):  # each narrows the fields that they all have
                yield {**shared, **branch, "properties": {**shared["properties"], **branch.get("properties", {})}}
            continue
        if not parts or schema.keys() & {"properties", "items"}:
            yield schema
        yield from branches_of(parts)


def schemas_of_field(objects: Iterable[Mapping[str, Any]], name: str) -> list[Any]:
    return [each["properties"][name] for each in objects if name in each.get("properties", ())]


def _allows_type(schema: Mapping[str, Any], value: object) -> bool:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # the two compare equal
    types = types_of(schema)
    if isinstance(value, dict | list):
        value = type(value)()  # only its type is in question
    return not types or not Schema({"type": types}).problems(value)


def is_closed(schema: Mapping[str, Any]) -> bool:
    return schema.get("additionalProperties") is False and "patternProperties" not in schema


def is_slip(name: str, known: Collection[str]) -> bool:
    has_swapped_letters = any(sorted(name) == sorted(each) for each in known)
    return has_swapped_letters or bool(get_close_matches(name, known, cutoff=0.8))
