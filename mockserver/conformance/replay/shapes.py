"""What a contract says about one place in a reply."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from mockserver.documents.schema import types_of
from mockserver.openapi.contract import EVENT_STREAM, UUID, Operation

_TYPES = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "string", list: "array"}


def json_type(value: object) -> str:
    return _TYPES.get(type(value), "object")


class Declared:
    """The schemas that may apply to a value, with their branches laid side by side. It is false if there are none."""

    def __init__(self, schemas: Iterable[object] = ()) -> None:
        self._schemas = [branch for schema in schemas for branch in _branches(schema)]

    def __bool__(self) -> bool:
        return bool(self._schemas)

    def matching(self, document: object) -> "Declared":
        """Leaves out the branches that a constant in the document rules out, such as other kinds of event."""
        fields = document if isinstance(document, dict) else {}
        narrowed = Declared()
        for schema in self._schemas:
            parts = [(key, part) for key, part in schema.get("properties", {}).items() if isinstance(part, dict)]
            if all(part["const"] == fields[key] for key, part in parts if "const" in part and key in fields):
                narrowed._schemas.append(schema)
        return narrowed

    def has_field(self, key: str) -> bool:
        return any(key in schema.get("properties", ()) for schema in self._schemas)

    def requires(self, key: str) -> bool:
        return any(key in schema.get("required", ()) for schema in self._schemas)

    def is_data(self, key: str) -> bool:
        """Whether a key is data, as in a map by name, and not a field."""
        if not self or self.has_field(key):
            return False
        has_fields = any(schema.get("properties") for schema in self._schemas)
        return not has_fields or any(isinstance(schema.get("additionalProperties"), dict) for schema in self._schemas)

    def field(self, key: str) -> "Declared":
        if self.has_field(key):
            return Declared(schema.get("properties", {}).get(key) for schema in self._schemas)
        return self.values() if self.is_data(key) else Declared()

    def values(self) -> "Declared":
        """Gives the schemas of a map's values, which may be anything unless the map says otherwise."""
        return Declared(schema.get("additionalProperties") for schema in self._schemas) or Declared([{}])

    def items(self) -> "Declared":
        listed = Declared(schema.get("items") for schema in self._schemas)
        return listed or Declared([{}] if self else [])

    def allows_type(self, kind: str) -> bool:
        """Whether a value of this type fits. Where the contract is silent, only null does."""
        if not self:
            return kind == "null"
        types = self._types()
        return not types or kind in types or (kind == "number" and "integer" in types)

    @property
    def is_integer(self) -> bool:
        types = self._types()
        return "integer" in types and "number" not in types

    def bounds(self) -> dict[str, object]:
        """A schema of the type and the length that a plain value must have."""
        keywords = ("type", "minLength", "maxLength", "minimum", "maximum")
        parts = (schema for schema in self._schemas if types_of(schema) != ["null"])
        return {key: schema[key] for schema in parts for key in keywords if key in schema}

    def choices(self) -> list[object] | None:
        """Gives the values that are allowed, or None if they are not a fixed set."""
        choices: list[object] = []
        for schema in self._schemas:
            if own := _choices(schema):
                choices += own
            elif types_of(schema) not in ([], ["null"]):
                return None
        return choices or None

    def broken_rule(self, value: object) -> str | None:
        """Says what a value should have been, if each schema with a type refuses its format or its size."""
        rules = [_broken_rule(schema, value) for schema in self._schemas if types_of(schema) not in ([], ["null"])]
        return rules[0] if rules and all(rules) else None

    def _types(self) -> set[str]:
        declared = {each for schema in self._schemas for each in types_of(schema)}
        return declared | {json_type(choice) for schema in self._schemas for choice in _choices(schema)}


def declared_reply(operation: Operation | None, status: int, media_type: str) -> Declared:
    """Gives what the contract says of a reply's body or, for a stream or a WebSocket, of each event."""
    if operation is None or (response := operation.response(status)) is None:
        return Declared()
    if status == 101:
        return Declared([operation.spec["responses"]["101"].get("x-messages")])
    content = response.content.get(media_type, {})
    schema = content.get("itemSchema", content.get("schema", response.schema))
    if media_type != EVENT_STREAM:
        return Declared([schema])
    fields = content.get("itemSchema", content.get("schema", {})).get("properties", {})
    return Declared([fields.get("data", {}).get("contentSchema")])


def _branches(schema: object) -> Iterator[dict[str, Any]]:
    if isinstance(schema, dict):
        yield schema
        for keyword in ("allOf", "anyOf", "oneOf"):
            for branch in schema.get(keyword, ()):
                yield from _branches(branch)


def _broken_rule(schema: dict[str, Any], value: object) -> str | None:
    if isinstance(value, str):
        if schema.get("format") == "uuid" and not UUID.fullmatch(value):
            return "a UUID"
        if schema.get("format") == "date-time" and not _is_time(value):
            return "an ISO 8601 time"
    elif isinstance(value, int | float):
        if value < schema.get("minimum", value):
            return f"at least {schema['minimum']}"
        if value > schema.get("maximum", value):
            return f"at most {schema['maximum']}"
    return None


def _is_time(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _choices(schema: dict[str, Any]) -> list[object]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))
