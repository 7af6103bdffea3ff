"""JSON Schema validation that names each bad field."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple, NoReturn

import jsonschema_rs

from mockserver.errors import did_you_mean

Location = tuple[str | int, ...]
_IntegerTree = dict[str | None, "_IntegerTree"]

_MOST_VALUES_FULLY_EXPLAINED = 20_000
_PATTERNS = jsonschema_rs.FancyRegexOptions(size_limit=2**27)  # "\p{L}{1,255}" alone is past the usual 10 MiB


class Problem(NamedTuple):
    at: Location
    keyword: str  # the JSON Schema keyword that was broken
    message: str

    def __str__(self) -> str:
        # These two messages name the key themselves.
        at = self.at[:-1] if self.keyword in ("required", "additionalProperties") else self.at
        return f"{show_location(at)}: {self.message}" if at else self.message


def show_location(at: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in at).removeprefix(".")


class Schema:
    """A schema without references, compiled on first use."""

    def __init__(self, definition: dict[str, Any]) -> None:
        self.definition = definition
        self.properties: dict[str, Any] = definition.get("properties", {})

    @cached_property
    def enforced(self) -> dict[str, Any]:
        """What the validator is given."""
        return self.definition

    @cached_property
    def _validator(self) -> jsonschema_rs.Draft202012Validator:
        return compiled(self.enforced)

    @cached_property
    def _integers(self) -> _IntegerTree | None:
        return _integer_tree(self.definition)

    def problems(self, value: object) -> list[Problem]:
        found = [] if self._validator.is_valid(value) else list(self._explain(list(self._errors(value))))
        if self._integers is not None:
            _find_whole_floats(value, self._integers, (), found)
        return found

    def _explain(self, errors: list[jsonschema_rs.ValidationError]) -> Iterator[Problem]:
        for error in errors:
            at, keyword, facts = tuple(error.instance_path), error.kind.name, error.kind.as_dict()
            if keyword == "additionalProperties":
                known = self._part(error.schema_path[:-1]).get("properties", ())
                for index, name in enumerate(facts["unexpected"]):
                    hint = did_you_mean(name, known) if index < 10 else ""
                    yield Problem((*at, name), keyword, f'unknown key "{name[:80]}"{hint}')
            elif keyword == "required":
                yield Problem((*at, str(facts["property"])), keyword, f'missing key "{facts["property"]}"; add it')
            elif keyword == "enum" and isinstance(error.instance, str):
                options = map(str, self._part(error.schema_path))
                yield Problem(
                    at, keyword, f'unknown value "{error.instance[:80]}"{did_you_mean(error.instance, options)}'
                )
            else:
                text = _nearest_alternative(error).message
                yield Problem(at, keyword, text if len(text) <= 200 else f"{text[:80]} ... {text[-100:]}")

    def _errors(self, value: object) -> Iterator[jsonschema_rs.ValidationError]:
        # The validator builds all errors before it gives one, which for a huge value could take gigabytes.
        if sum(len(level) for level in levels(value, _MOST_VALUES_FULLY_EXPLAINED)) <= _MOST_VALUES_FULLY_EXPLAINED:
            yield from self._validator.iter_errors(value)
            return
        try:
            self._validator.validate(value)
        except jsonschema_rs.ValidationError as first:
            yield first

    def _part(self, path: list[str | int]) -> Any:
        part: Any = self.enforced
        for step in path:
            part = part[str(step)] if isinstance(part, dict) else part[int(step)]
        return part


def _nearest_alternative(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """What a failed `anyOf` has against the value in an alternative of its type, or else in the first."""
    if not isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AnyOf):
        return error
    faults = [alternative[0] for alternative in error.kind.context if alternative]
    return min(faults, key=lambda fault: fault.kind.name == "type", default=error)


def compiled(schema: dict[str, Any]) -> jsonschema_rs.Draft202012Validator:
    """Raises `ValueError` if the schema is not valid. No reference is ever fetched."""
    return jsonschema_rs.Draft202012Validator(
        schema, validate_formats=True, retriever=_stay_home, pattern_options=_PATTERNS
    )


def levels(value: object, most: int) -> Iterator[list[object]]:
    """What the JSON value's containers hold, level by level. It ends early, once more than `most` have been given."""
    level = [value]
    while most >= 0 and (containers := [each for each in level if isinstance(each, (dict, list))]):
        items = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in containers)
        yield (level := list(islice(items, most + 1)))
        most -= len(level)


def types_of(schema: object) -> list[str]:
    declared = schema.get("type", []) if isinstance(schema, dict) else []
    return [declared] if isinstance(declared, str) else list(declared)


def type_of(schema: object) -> str | None:
    """The schema's first type other than null."""
    return next((each for each in types_of(schema) if each != "null"), None)


def _stay_home(uri: str) -> NoReturn:
    raise ValueError(f"{uri} is not fetched")


def _integer_tree(schema: object) -> _IntegerTree | None:
    """The branches that lead to integers: by property name, or None for items. An integer is an empty tree."""
    if not isinstance(schema, dict):
        return None
    types = types_of(schema)
    if "integer" in types and "number" not in types:
        return {}
    children = {**schema.get("properties", {}), None: schema.get("items")}
    return {key: tree for key, child in children.items() if (tree := _integer_tree(child)) is not None} or None


def _find_whole_floats(value: object, tree: _IntegerTree, at: Location, found: list[Problem]) -> None:
    # JSON Schema calls 5.0 an integer; a typed server does not.
    if isinstance(value, dict):
        for key, branch in tree.items():
            if key is not None and key in value:
                _find_whole_floats(value[key], branch, (*at, key), found)
    elif isinstance(value, list) and None in tree:
        for index, item in enumerate(value):
            _find_whole_floats(item, tree[None], (*at, index), found)
    elif not tree and isinstance(value, float) and value.is_integer():
        found.append(Problem(at, "type", f'{value} is not of type "integer"'))
