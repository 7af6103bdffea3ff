"""A schema of a user's contract: it shows a merged view, and validates by the file's own composition.

It names a value's problems in time that grows only with the value's size, however many alternatives there are.
"""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Self

import orjson
from jsonschema_rs import ValidationError

from mockserver.documents.schema import Problem, Schema, types_of
from mockserver.errors import did_you_mean
from mockserver.openapi.enforcing import DEFINITIONS, FIELDS, FieldPath, enforced
from mockserver.openapi.rules import SchemaRule, Side
from mockserver.openapi.schemas import BOUNDS, Node

Errors = list[ValidationError]
Explained = dict[tuple[str, str], list[Problem]]  # by a definition's name and a value as text

_MOST_ALTERNATIVES_NAMED = 4
_AMENDABLE = ("type", "format", "enum", "pattern", *BOUNDS)


class ExplainedSchema(Schema):
    """The validator stops at each reference that `enforcing` wrote, and what lies behind it is explained once."""

    @cached_property
    def _definitions(self) -> dict[str, "ExplainedSchema"]:
        return {}

    def _explain(self, errors: Errors) -> Iterator[Problem]:
        return iter(dict.fromkeys(self._explain_each(errors, {})))

    def _explain_each(self, errors: Errors, explained: Explained) -> Iterator[Problem]:
        for error in errors:
            at, keyword = tuple(error.instance_path), error.kind.name
            branches = getattr(error.kind, "context", None) if keyword in ("anyOf", "oneOf") else None
            if keyword == "unevaluatedProperties":
                yield from self._unknown_fields(error, errors)
            elif branches and all(branches):
                yield from self._explain_branches(error, branches, explained)
            elif keyword == "falseSchema" and (name := self._definition_behind(error)):
                for problem in self._explain_definition(name, error, explained):
                    yield problem._replace(at=at + problem.at)
            elif keyword == "falseSchema" and at:
                yield Problem(at, keyword, "no value is allowed here")
            else:
                yield from super()._explain([error])

    def _definition_behind(self, error: ValidationError) -> str:
        if error.schema_path[-1:] != ["else"]:
            return ""
        condition = self._part(error.schema_path[:-1]).get("if")
        return str(condition.get("$ref", "")).removeprefix(DEFINITIONS) if isinstance(condition, dict) else ""

    def _explain_definition(self, name: str, error: ValidationError, explained: Explained) -> list[Problem]:
        key = name, repr(error.instance)
        if key not in explained:
            if name not in self._definitions:
                written = self.enforced["$defs"]
                self._definitions[name] = ExplainedSchema(written[name] | {"$defs": written})
                self._definitions[name]._definitions = self._definitions
            schema = self._definitions[name]
            explained[key] = list(dict.fromkeys(schema._explain_each(list(schema._errors(error.instance)), explained)))
        return explained[key]

    def _unknown_fields(self, error: ValidationError, errors: Errors) -> Iterator[Problem]:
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

    def _explain_branches(self, error: ValidationError, branches: list[Errors], explained: Explained) -> list[Problem]:
        """Names the problems of the alternative that the value was meant to be, where that is plain."""
        depth = len(error.instance_path)
        typed = [each for each in branches if not _errors_at(each, "type", depth)]
        meant = [each for each in typed if not _errors_at(each, "enum", depth + 1)]
        complete = [each for each in meant if not _errors_at(each, "required", depth)]
        for candidates in (typed, meant, complete):
            if len(candidates) == 1:
                return list(self._explain_each(candidates[0], explained))
        if not meant and (problem := self._unknown_tag([_errors_at(each, "enum", depth + 1)[0] for each in typed])):
            return [problem]
        candidates = (meant or branches)[:_MOST_ALTERNATIVES_NAMED]
        reasons = list(dict.fromkeys(next(self._explain_each(each, explained), None) for each in candidates))
        if len(reasons) == 1 and reasons[0]:  # they all fail in the same place
            return [reasons[0]]
        message = f"fits none of its alternatives ({' | '.join(map(str, filter(None, reasons))):.400})"
        return [Problem(tuple(error.instance_path), error.kind.name, message)]

    def _unknown_tag(self, tags: Errors) -> Problem | None:
        """The problem of a value that every alternative refuses for the same field."""
        if not tags or any(each.instance_path != tags[0].instance_path for each in tags):
            return None
        value = str(tags[0].instance)
        choices = dict.fromkeys(str(choice) for each in tags for choice in self._part(each.schema_path))
        message = f'unknown value "{value[:80]}"{did_you_mean(value, choices)}'
        return Problem(tuple(tags[0].instance_path), "enum", message)


def _errors_at(errors: Errors, keyword: str, depth: int) -> Errors:
    return [each for each in errors if each.kind.name == keyword and len(each.instance_path) == depth]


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
