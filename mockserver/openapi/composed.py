"""A schema of a user's contract: it shows a merged view, and validates by the file's own composition."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Self

import jsonschema_rs
import orjson

from mockserver.documents.schema import Problem, Schema, types_of
from mockserver.errors import did_you_mean
from mockserver.openapi.enforcing import FIELDS, FieldPath, enforced
from mockserver.openapi.rules import SchemaRule, Side
from mockserver.openapi.schemas import BOUNDS, Node

_AMENDABLE = ("type", "format", "enum", "pattern", *BOUNDS)

Errors = list[jsonschema_rs.ValidationError]


class ComposedSchema(Schema):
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

    def _explain(self, errors: Errors) -> Iterator[Problem]:
        said = set()
        for problem in self._explain_each(errors):
            if problem not in said:
                said.add(problem)
                yield problem

    def _explain_each(self, errors: Errors) -> Iterator[Problem]:
        for error in errors:
            at, keyword = tuple(error.instance_path), error.kind.name
            if keyword == "unevaluatedProperties":
                yield from self._unknown_fields(error, errors)
            elif keyword in ("anyOf", "oneOf") and all(branches := getattr(error.kind, "context", None) or [[]]):
                yield from self._explain_branches(error, branches)
            elif keyword == "falseSchema" and at:
                yield Problem(at, keyword, "no value is allowed here")
            else:
                yield from super()._explain([error])

    def _unknown_fields(self, error: jsonschema_rs.ValidationError, errors: Errors) -> Iterator[Problem]:
        """The validator also counts as unknown the fields of a part that failed for another reason."""
        at, known = tuple(error.instance_path), self._part(error.schema_path[:-1]).get(FIELDS, ())
        others = [each for each in errors if each is not error and tuple(each.instance_path[: len(at)]) == at]
        blamed = {each.instance_path[len(at)] for each in others if len(each.instance_path) > len(at)}
        for index, name in enumerate(error.kind.as_dict()["unexpected"]):
            if name not in known and name not in blamed:
                hint = did_you_mean(name, known) if index < 10 else ""
                yield Problem((*at, name), "additionalProperties", f'unknown key "{name[:80]}"{hint}')
            elif not others:
                message = f'the key "{name[:80]}" belongs to an alternative that the other values do not fit'
                yield Problem((*at, name), "additionalProperties", message)

    def _explain_branches(self, error: jsonschema_rs.ValidationError, branches: list[Errors]) -> Iterator[Problem]:
        """Names the faults of the alternative that the value was meant to be, where that is plain."""
        depth = len(error.instance_path)
        typed = [each for each in branches if not _faults(each, "type", depth)]
        meant = [each for each in typed if not _faults(each, "enum", depth + 1)]
        complete = [each for each in meant if not _faults(each, "required", depth)]
        tags = [_faults(each, "enum", depth + 1)[0] for each in typed] if not meant else []
        if likeliest := next((each for each in (typed, meant, complete) if len(each) == 1), None):
            yield from self._explain_each(likeliest[0])
        elif tags and all(each.instance_path == tags[0].instance_path for each in tags):
            value, choices = str(tags[0].instance), [str(one) for each in tags for one in self._part(each.schema_path)]
            message = f'unknown value "{value[:80]}"{did_you_mean(value, dict.fromkeys(choices))}'
            yield Problem(tuple(tags[0].instance_path), "enum", message)
        else:
            reasons = dict.fromkeys(str(next(self._explain_each(each), "")) for each in (meant or branches)[:4])
            message = f"fits none of its alternatives ({' | '.join(reasons):.400})"
            yield Problem(tuple(error.instance_path), error.kind.name, message)


def _faults(errors: Errors, keyword: str, depth: int) -> Errors:
    return [each for each in errors if each.kind.name == keyword and len(each.instance_path) == depth]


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
