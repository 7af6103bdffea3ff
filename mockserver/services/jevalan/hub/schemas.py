"""A capability's JSON Schemas, checked by the daemon's own validator, so that the messages are the same."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import jsonschema_rs

from mockserver.services.jevalan.errors import Invalid, LimitExceeded
from mockserver.services.jevalan.values import at_pointer, member, to_json, with_sorted_keys

MAX_APPLICATIONS = 200_000
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_ON_ITEMS = ("items", "additionalItems", "contains", "unevaluatedItems")


class UserSchema:
    def __init__(self, definition: Any) -> None:
        properties = member(definition, "properties")
        self.fields = sorted(properties) if isinstance(properties, dict) else []
        # As text, because the binding would read a schema that is itself a string as JSON.
        text = to_json(definition).decode()
        self._definition = definition
        self._has_references = '"$ref"' in text
        try:
            self._validator = jsonschema_rs.validator_for(text, offline=True)
        except ValueError as error:
            raise Invalid(f"esquema inválido: {getattr(error, 'message', error)}") from None

    def first_error(self, value: Any) -> str | None:
        """Raises `LimitExceeded`."""
        if self._has_references:
            self._check_cost(value)
        if self._validator.is_valid(value):
            return None
        return next(self._validator.iter_errors(with_sorted_keys(value))).message

    def _check_cost(self, value: Any) -> None:
        """References can double the work at each level, and the validator cannot be interrupted."""
        pending: list[tuple[Any, Any, frozenset[str]]] = [(self._definition, value, frozenset())]
        left = MAX_APPLICATIONS
        while pending:
            schema, value, followed = pending.pop()
            if not isinstance(schema, dict):
                continue
            steps = [(part, value, followed) for part in _in_place(schema)]
            steps += [(part, child, frozenset()) for part, child in _on_children(schema, value)]
            reference = schema.get("$ref")
            if isinstance(reference, str) and reference not in followed:
                target = at_pointer(self._definition, unquote(reference).split("/")[1:])
                steps.append((target, value, followed | {reference}))
            left -= len(steps) + len(followed) // 100
            if left < 0:
                raise LimitExceeded(f"the schema applies its parts more than {MAX_APPLICATIONS} times to this value")
            pending += steps


def _listed(part: Any) -> list[Any]:
    return part if isinstance(part, list) else [part] if isinstance(part, dict) else []


def _named(part: Any) -> dict[str, Any]:
    return part if isinstance(part, dict) else {}


def _in_place(schema: dict[str, Any]) -> list[Any]:
    parts = [part for keyword in _IN_PLACE for part in _listed(schema.get(keyword))]
    return [*parts, *_named(schema.get("dependentSchemas")).values()]


def _on_children(schema: dict[str, Any], value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, list):
        yield from zip(_listed(schema.get("prefixItems")), value, strict=False)
        yield from ((part, item) for key in _ON_ITEMS for part in _listed(schema.get(key)) for item in value)
    elif isinstance(value, dict):
        known, patterns = _named(schema.get("properties")), _named(schema.get("patternProperties")).values()
        other = _listed(schema.get("additionalProperties", schema.get("unevaluatedProperties")))
        for name, child in value.items():
            yield from ((part, child) for part in (*patterns, *([known[name]] if name in known else other)))
