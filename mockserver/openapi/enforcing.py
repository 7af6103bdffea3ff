"""Writes a rule as the JSON Schema that validates by it. The file's composition stays as it is, recursion included."""

from functools import cached_property
from typing import NamedTuple

from mockserver.documents.schema import types_of
from mockserver.openapi.reading.keywords import ANNOTATIONS
from mockserver.openapi.rules import (
    ANYTHING,
    NOTHING,
    Part,
    SchemaRule,
    Side,
    implied_type,
    integer_range,
    is_hidden,
    parts_of,
)
from mockserver.openapi.schemas import Node, allowing_null

FIELDS = "x-fields"  # beside `unevaluatedProperties`: every name that some part of the object declares
DEFINITIONS = "#/$defs/"

FieldPath = tuple[str | None, ...]  # None stands for the items of a list

_OTHERS = ("additionalProperties", "unevaluatedProperties")
_TESTS = ("not", "if", "contains", "propertyNames")


class Use(NamedTuple):
    """A rule in one of the places where it describes a whole value."""

    rule: SchemaRule
    companions: frozenset[SchemaRule] = frozenset()  # other descriptions of the same field, whose fields are known too
    nulls: frozenset[FieldPath] = frozenset()  # where null passes although the rule refuses it
    is_test: bool = False  # it only asks a question, as under `if`, so it is taken to the letter
    is_outermost: bool = False


def enforced(rule: SchemaRule, side: Side, *, strict: bool, nulls: frozenset[FieldPath] = frozenset()) -> Node:
    """With `strict`, an object that names its fields has no others, and an integer fits its format."""
    definitions = _Definitions(side, strict)
    root = _Value(Use(rule, nulls=nulls, is_outermost=True), definitions).schema()
    return root | {"$defs": definitions.written()}


class _Definitions:
    def __init__(self, side: Side, strict: bool) -> None:
        self.side = side
        self.strict = strict
        self._names: dict[Use, str] = {}
        self._uses: list[Use] = []

    def reference(self, use: Use) -> Node | bool:
        if use.rule in (ANYTHING, NOTHING):
            return use.rule is ANYTHING
        if use.rule.is_leaf:
            return _Value(use, self).schema()
        if use not in self._names:
            self._names[use] = str(len(self._names))
            self._uses.append(use)
        # Under `if`, the validator lists no problems. It would list a deep one once for every way down to it.
        return {"if": {"$ref": DEFINITIONS + self._names[use]}, "else": False}

    def written(self) -> Node:
        # Writing one may add more to the list.
        return {self._names[use]: _Value(use, self).schema() for use in self._uses}


class _Value:
    """The schema of one value. Whether a field is known depends on all the parts that describe it."""

    def __init__(self, use: Use, definitions: _Definitions) -> None:
        self._use = use
        self._definitions = definitions
        self._strict = definitions.strict and not use.is_test
        optional = [SchemaRule(alternatives={"anyOf": [each, ANYTHING]}) for each in use.companions]
        self._root = SchemaRule(all_of=[use.rule, *optional]) if optional else use.rule
        self._parts = list(parts_of(self._root))
        self._declarations: dict[str, list[Part]] = {}
        for part in self._parts:
            for name in part.rule.properties:
                self._declarations.setdefault(name, []).append(part)

    def schema(self) -> Node:
        schema = self._written(self._parts[0])
        if not self._use.is_test:
            schema |= self._implied_type()
        if self._is_closed and not schema.keys() & set(_OTHERS):
            self._close(schema)
        if "unevaluatedProperties" in schema:
            schema[FIELDS] = [name for name, parts in self._declarations.items() if not self._hides(name, parts[0])]
        return _or_null(schema) if () in self._use.nulls else schema

    def _implied_type(self) -> Node:
        certain = [part.rule for part in self._parts if not part.forks]
        implied = next(filter(None, map(implied_type, certain)), None)
        if implied not in ("object", "array") or any("type" in part.rule.own for part in self._parts):
            return {}
        return {"type": [implied, "null"] if any(rule.nullable for rule in certain) else implied}

    def _close(self, schema: Node) -> None:
        """Refuses the fields that no part declares or requires."""
        required = (name for part in self._parts for name in part.rule.own.get("required", ()))
        undeclared = {name: True for name in required if name not in self._declarations}
        schema["properties"] = schema.get("properties", {}) | undeclared
        is_simple = len(self._parts) == 1 and "if" not in schema
        schema["additionalProperties" if is_simple else "unevaluatedProperties"] = False

    @cached_property
    def _is_closed(self) -> bool:
        return bool(self._declarations) and (self._strict or any(map(self._shuts_out_companions, self._parts)))

    def _shuts_out_companions(self, part: Part) -> bool:
        """Generators close a base and its heir alike. They mean the whole object, which is closed in their place."""
        if self._use.is_test or part.rule.singles.get("additionalProperties") is not NOTHING:
            return False
        return any(name not in part.rule.properties and self._beside(name, part) for name in self._declarations)

    def _beside(self, name: str, part: Part) -> list[SchemaRule]:
        """The descriptions of a field that can hold together with this part."""
        return [each.rule.properties[name] for each in self._declarations.get(name, ()) if each.goes_with(part)]

    def _hides(self, name: str, part: Part) -> bool:
        return not self._use.is_test and is_hidden(self._beside(name, part), self._definitions.side)

    def _written(self, part: Part) -> Node:
        rule = part.rule
        schema = {key: value for key, value in rule.own.items() if key not in ANNOTATIONS}
        if self._strict:
            schema = integer_range(schema) | schema
        if "required" in schema:
            schema["required"] = [name for name in schema["required"] if not self._hides(name, part)]
        if rule.is_leaf:
            return allowing_null(schema) if rule.nullable else schema
        schema |= self._contents(part) | self._composition(part)
        return _or_null(schema) if rule.nullable else schema

    def _contents(self, part: Part) -> Node:
        rule, schema = part.rule, Node()
        if rule.properties or "additionalProperties" in rule.singles:  # without it, an error names no field
            shown = [name for name in rule.properties if not self._hides(name, part)]
            schema["properties"] = {name: self._field(name, part) for name in shown}
        if rule.pattern_properties:
            schema["patternProperties"] = {key: self._inner(each) for key, each in rule.pattern_properties.items()}
        if rule.prefix_items:
            schema["prefixItems"] = [self._inner(each) for each in rule.prefix_items]
        for key, inner in rule.singles.items():
            if key in _TESTS:
                schema[key] = self._definitions.reference(Use(inner, is_test=True))
            elif key == "items":
                beside = [each.rule.singles.get(key, ANYTHING) for each in self._parts if each.goes_with(part)]
                schema[key] = self._inner(inner, beside, self._nulls_under(None))
            elif key not in ("then", "else", "contentSchema") and not self._overrules(key, part):
                schema[key] = self._inner(inner)
        return schema

    def _overrules(self, key: str, part: Part) -> bool:
        """Whether the closing of the whole object takes the place of what this part says about other fields."""
        if key == "additionalProperties" and self._shuts_out_companions(part):
            return True
        is_open = key in _OTHERS and part.rule.singles[key] is ANYTHING
        has_fields = any(each.goes_with(part) and not self._hides(name, each) for name, each in self._fields())
        return is_open and self._strict and self._use.is_outermost and has_fields

    def _fields(self) -> list[tuple[str, Part]]:
        return [(name, part) for name, parts in self._declarations.items() for part in parts]

    def _field(self, name: str, part: Part) -> Node | bool:
        return self._inner(part.rule.properties[name], self._beside(name, part), self._nulls_under(name))

    def _nulls_under(self, step: str | None) -> frozenset[FieldPath]:
        return frozenset(path[1:] for path in self._use.nulls if path[:1] == (step,))

    def _inner(
        self, rule: SchemaRule, beside: list[SchemaRule] | None = None, nulls: frozenset[FieldPath] = frozenset()
    ) -> Node | bool:
        companions = frozenset(each for each in beside or () if each is not rule and not each.is_leaf)
        if companions and not any(part.rule.properties or "items" in part.rule.singles for part in parts_of(rule)):
            companions = frozenset()
        return self._definitions.reference(Use(rule, companions, nulls, self._use.is_test))

    def _composition(self, part: Part) -> Node:
        schema = Node()
        exclusive: list[Part] = []
        for key, name, inner in part.inner():
            written = self._written(inner)
            if key in ("oneOf", "anyOf") and self._is_closed and self._is_free_form(inner):
                written.setdefault("unevaluatedProperties", True)
            if key == "dependentSchemas":
                schema.setdefault(key, {})[name] = written
            elif key in ("then", "else"):
                schema[key] = written
            else:
                schema.setdefault(key, []).append(written)
                exclusive += [inner] if key == "oneOf" else []
        if exclusive and self._is_closed and (narrowed := self._told_apart(exclusive, schema["oneOf"])):
            schema.setdefault("allOf", []).append({"if": {"oneOf": narrowed}, "else": {"oneOf": schema.pop("oneOf")}})
        return schema

    def _is_free_form(self, branch: Part) -> bool:
        is_object = "object" in (types_of(branch.rule.own) or ["object"])
        return is_object and not any(part.goes_with(branch) for _, part in self._fields())

    def _told_apart(self, branches: list[Part], written: list[Node]) -> list[Node]:
        """Where unknown fields are refused, a field that only one branch of a `oneOf` has rules the others out."""
        foreign = [[name for name in self._declarations if not self._beside(name, each)] for each in branches]
        if not any(foreign):
            return []
        return [
            each if self._is_free_form(branch) else {"allOf": [each], "propertyNames": {"not": {"enum": names}}}
            for branch, each, names in zip(branches, written, foreign, strict=True)
        ]


def _or_null(schema: Node) -> Node:
    if schema.keys() & {"allOf", "oneOf", "anyOf", "not", "if"}:
        return {"if": {"type": "null"}, "else": schema}
    return allowing_null(schema)
