"""Names the faults of a value under a schema with alternatives, in time that grows only with the value's size."""

from collections.abc import Iterator
from functools import cached_property

from jsonschema_rs import ValidationError

from mockserver.documents.schema import Problem, Schema
from mockserver.errors import did_you_mean
from mockserver.openapi.enforcing import DEFINITIONS, FIELDS

Errors = list[ValidationError]
Explained = dict[tuple[str, str], list[Problem]]  # by a definition's name and a value as text

_MOST_ALTERNATIVES_NAMED = 4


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
        """Names the faults of the alternative that the value was meant to be, where that is plain."""
        depth = len(error.instance_path)
        typed = [each for each in branches if not _faults(each, "type", depth)]
        meant = [each for each in typed if not _faults(each, "enum", depth + 1)]
        complete = [each for each in meant if not _faults(each, "required", depth)]
        for candidates in (typed, meant, complete):
            if len(candidates) == 1:
                return list(self._explain_each(candidates[0], explained))
        if not meant and (problem := self._unknown_tag([_faults(each, "enum", depth + 1)[0] for each in typed])):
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


def _faults(errors: Errors, keyword: str, depth: int) -> Errors:
    return [each for each in errors if each.kind.name == keyword and len(each.instance_path) == depth]
