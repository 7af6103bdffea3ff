"""A schema of a user's contract: it shows a merged view, and validates by the file's own composition."""

import copy
from functools import cached_property
from typing import Self

import orjson

from mockserver.documents.schema import Schema, types_of
from mockserver.openapi.enforcing import FieldPath, enforced
from mockserver.openapi.explaining import ExplainedSchema
from mockserver.openapi.rules import SchemaRule, Side
from mockserver.openapi.schemas import BOUNDS, Node

_AMENDABLE = ("type", "format", "enum", "pattern", *BOUNDS)


class ComposedSchema(ExplainedSchema):
    """A service adds its own rules by editing `definition` before first use. Those edits are validated by as well."""

    def __init__(self, view: Node, rule: SchemaRule, side: Side, *, strict: bool) -> None:
        super().__init__(view)
        self._rule = rule
        self._side = side
        self._strict = strict and side is Side.REQUEST
        self._unedited = orjson.dumps(view)

    def without(self, names: set[str]) -> Self:
        """A copy with a view of its own, which refuses these fields."""
        narrow = copy.copy(self)
        view = copy.deepcopy(self.definition)
        view["properties"] = {name: part for name, part in view["properties"].items() if name not in names}
        Schema.__init__(narrow, view)
        return narrow

    @cached_property
    def enforced(self) -> Node:
        nulls: set[FieldPath] = set()
        added = _amendments(orjson.loads(self._unedited), self.definition, (), nulls)
        schema = enforced(self._rule, self._side, strict=self._strict, nulls=frozenset(nulls))
        return {"$defs": schema.pop("$defs"), "allOf": [schema, added]} if added else schema


def _amendments(before: Node, after: Node, path: FieldPath, nulls: set[FieldPath]) -> Node:
    """A schema of what was edited into a view. The places where null was allowed are added to `nulls`."""
    added = {key: after[key] for key in _AMENDABLE if key in after and after[key] != before.get(key)}
    if "type" in before and "null" in types_of(after) and "null" not in types_of(before):
        nulls.add(path)
    fields: Node = {}
    for name, part in before.get("properties", {}).items():
        if name not in after.get("properties", ()):
            fields[name] = False
        elif inner := _amendments(part, after["properties"][name], (*path, name), nulls):
            fields[name] = inner
    if fields:
        added["properties"] = fields
    if "items" in after and (inner := _amendments(before.get("items", {}), after["items"], (*path, None), nulls)):
        added["items"] = inner
    return added
