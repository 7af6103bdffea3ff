"""What all code about JSON Schema shares, and the one way to walk a schema beside a value."""

from collections.abc import Iterable, Iterator
from typing import Any

from mockserver.documents.schema import types_of

Node = dict[str, Any]

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains")
BOUNDS = (*LOWER_BOUNDS, *UPPER_BOUNDS)
NO_BOUND = 2**31 - 1  # or more: the end of an integer's type
ALTERNATIVES = ("oneOf", "anyOf")

_COMPOSITIONS = ("allOf", *ALTERNATIVES)
_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}


def allowing_null(schema: Node) -> Node:
    widened = dict(schema)
    if "type" in schema:
        widened["type"] = [*dict.fromkeys([*types_of(schema), "null"])]
    if "enum" in schema and None not in schema["enum"]:
        widened["enum"] = [*schema["enum"], None]
    for key in ALTERNATIVES:
        if key in schema and {"type": "null"} not in schema[key]:
            types = [each for each in types_of(schema) if each != "null"]
            typed = [{"type": types} | branch if types else branch for branch in schema[key]]
            widened[key] = [*typed, {"type": "null"}]
    return widened


def schema_type(value: object) -> str:
    return _TYPES.get(type(value), "object")


def json_type(value: object) -> str:
    return schema_type(value).replace("integer", "number")


class Declared:
    """What a contract says about one place in a value. It is false if the contract says nothing.

    Its `cases` are plain schemas, one for each alternative, into which the schemas around them are merged.
    """

    def __init__(self, schemas: Iterable[object] = (), fields: Node | None = None) -> None:
        """Any one of the schemas may hold. They have no references."""
        self._schemas = [each for each in schemas if isinstance(each, dict)]
        self.cases = [case for schema in self._schemas for case in _cases(schema, fields)]

    def __bool__(self) -> bool:
        return bool(self.cases)

    def matching(self, value: object) -> "Declared":
        """Leaves out the alternatives that an object is not meant to be, such as other kinds of event."""
        return Declared(self._schemas, value) if isinstance(value, dict) else self

    def keyword(self, name: str) -> list[Any]:
        """Gives the keyword's value in each case that has it."""
        return [case[name] for case in self.cases if name in case]

    def has_field(self, key: str) -> bool:
        return any(key in fields for fields in self.keyword("properties"))

    def requires(self, key: str) -> bool:
        return any(key in names for names in self.keyword("required"))

    @property
    def is_map(self) -> bool:
        """Whether its keys are data, such as the names of flows."""
        return any(isinstance(each, dict) for each in self.keyword("additionalProperties"))

    def is_data(self, key: str) -> bool:
        """Whether a key is data, and not a field."""
        return bool(self) and not self.has_field(key) and (self.is_map or not any(self.keyword("properties")))

    def field(self, key: str) -> "Declared":
        if self.has_field(key):
            return Declared(fields.get(key) for fields in self.keyword("properties"))
        return self.values() if self.is_data(key) else Declared()

    def values(self) -> "Declared":
        """Gives the schemas of a map's values, which may be anything unless the map says otherwise."""
        return Declared(self.keyword("additionalProperties")) or Declared([{}])

    def items(self) -> "Declared":
        return Declared(self.keyword("items")) or Declared([{}] if self else [])

    def types(self) -> set[str]:
        declared = {each for case in self.cases for each in types_of(case)}
        return declared | {json_type(choice) for case in self.cases for choice in choices_of(case) or ()}

    def choices(self) -> list[object] | None:
        """Gives the values that are allowed, or None if they are not a fixed set."""
        if any(choices_of(case) is None and types_of(case) not in ([], ["null"]) for case in self.cases):
            return None
        return [choice for case in self.cases for choice in choices_of(case) or ()] or None


def choices_of(schema: Node) -> list[object] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _cases(schema: Node, fields: Node | None) -> list[Node]:
    """The branches of two forks are not combined, which would multiply them, so it may allow more than the schema."""
    if schema.keys().isdisjoint(_COMPOSITIONS):
        return [schema]
    shared: Node = {}
    branches: list[Node] = []
    for part in _parts(schema):
        shared = _merged(shared, part)
        branches += [each for key in ALTERNATIVES for each in part.get(key, ()) if isinstance(each, dict)]
    cases = [_merged(shared, case) for branch in branches for case in _cases(branch, fields)]
    if fields is not None:
        cases = [case for case in cases if _has_constants(fields, case)]
        cases = [case for case in cases if fields.keys() >= set(case.get("required", ()))] or cases
    return cases or [shared]


def _parts(schema: Node) -> Iterator[Node]:
    """Gives a schema after all that it includes through `allOf`."""
    for member in schema.get("allOf", ()):
        if isinstance(member, dict):
            yield from _parts(member)
    yield schema


def _merged(wide: Node, narrow: Node) -> Node:
    merged = wide | {key: value for key, value in narrow.items() if key not in _COMPOSITIONS}
    if "required" in wide and "required" in narrow:
        merged["required"] = [*wide["required"], *narrow["required"]]
    if "properties" in wide and "properties" in narrow:
        first, second = wide["properties"], narrow["properties"]
        both = {name: {"allOf": [part, second[name]]} for name, part in first.items() if name in second}
        merged["properties"] = first | second | both
    return merged


def _has_constants(fields: Node, case: Node) -> bool:
    described = [(name, part) for name, part in case.get("properties", {}).items() if isinstance(part, dict)]
    constants = {name: each["const"] for name, part in described for each in _parts(part) if "const" in each}
    return all(fields.get(name, constant) == constant for name, constant in constants.items())
