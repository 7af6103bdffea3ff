"""A capability's JSON Schemas, checked by the daemon's own validator, so that the messages are the same."""

from collections.abc import Iterator
from itertools import islice
from typing import NoReturn
from urllib.parse import unquote

import jsonschema_rs

from mockserver.services.jevalan.errors import Invalid, LimitExceeded
from mockserver.services.jevalan.values import Json, at_pointer, member, to_json, with_sorted_keys
from mockserver.wire.reply import FieldsAtFault

MAX_APPLICATIONS = 200_000
_MOST_FIELDS_NAMED = 20
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_ON_ITEMS = ("items", "additionalItems", "contains", "unevaluatedItems")


class UserSchema:
    def __init__(self, definition: Json) -> None:
        properties = member(definition, "properties")
        self.fields = sorted(properties) if isinstance(properties, dict) else []
        # As text, because the binding would read a schema that is itself a string as JSON.
        text = to_json(definition).decode()
        self._definition = definition
        self._has_references = '"$ref"' in text
        try:
            self._validator = jsonschema_rs.validator_for(text, retriever=_refuse_to_fetch)
        except ValueError as error:
            message = str(getattr(error, "message", error)).replace("ValueError: Retrieval", "Retrieval")
            raise Invalid(f"esquema inválido: {message}") from None

    def first_error(self, value: Json) -> str | None:
        """Gives the validator's first message about a value, if any. It raises `LimitExceeded` for too much work."""
        if self._has_references:
            self._check_cost(value)
        if self._validator.is_valid(value):
            return None
        return next(self._validator.iter_errors(with_sorted_keys(value))).message

    def fields_at_fault(self, value: Json) -> FieldsAtFault:
        """Names each bad field of a hub call's input, both as `input.command` and as `command`."""
        places = []
        for error in islice(self._validator.iter_errors(value), _MOST_FIELDS_NAMED):
            facts = error.kind.as_dict()
            keys = [facts["property"]] if error.kind.name == "required" else facts.get("unexpected", [])
            places += [[*error.instance_path, key] for key in keys] or [error.instance_path]
        names = (".".join(map(str, ["input", *place]))[:200] for place in places[:_MOST_FIELDS_NAMED])
        return tuple((name, name.removeprefix("input.")) for name in dict.fromkeys(names))

    def _check_cost(self, value: Json) -> None:
        """Counts the work beforehand: references can double it at each level, and the validator cannot be stopped."""
        pending: list[tuple[Json, Json, frozenset[str]]] = [(self._definition, value, frozenset())]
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


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise ValueError(f"Retrieval is disabled, cannot fetch {uri}")


def _listed(part: Json) -> list[Json]:
    if isinstance(part, dict):
        return [part]
    return part if isinstance(part, list) else []


def _named(part: Json) -> dict[str, Json]:
    return part if isinstance(part, dict) else {}


def _in_place(schema: dict[str, Json]) -> list[Json]:
    parts = [part for keyword in _IN_PLACE for part in _listed(schema.get(keyword))]
    return [*parts, *_named(schema.get("dependentSchemas")).values()]


def _on_children(schema: dict[str, Json], value: Json) -> Iterator[tuple[Json, Json]]:
    if isinstance(value, list):
        yield from zip(_listed(schema.get("prefixItems")), value, strict=False)
        yield from ((part, item) for key in _ON_ITEMS for part in _listed(schema.get(key)) for item in value)
    elif isinstance(value, dict):
        known, patterns = _named(schema.get("properties")), _named(schema.get("patternProperties")).values()
        other = _listed(schema.get("additionalProperties", schema.get("unevaluatedProperties")))
        for name, child in value.items():
            own = [known[name]] if name in known else other
            yield from ((part, child) for part in (*patterns, *own))
