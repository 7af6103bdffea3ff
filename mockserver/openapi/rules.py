"""A contract's schemas as a graph, in which a reference is an edge. A recursive schema is a cycle in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from mockserver.documents.schema import types_of
from mockserver.openapi.schemas import Node


class Side(Enum):
    """Who sends a value. Each side's value is the mark of the fields that it never sends."""

    REQUEST = "readOnly"
    REPLY = "writeOnly"


@dataclass(eq=False, repr=False, slots=True)
class SchemaRule:
    """One schema, composed as its file composes it, with JSON Schema 2020-12's meanings."""

    own: Node = field(default_factory=dict)  # the keywords that hold no schema
    nullable: bool = False  # null passes, whatever the rest says
    properties: dict[str, "SchemaRule"] = field(default_factory=dict)
    all_of: list["SchemaRule"] = field(default_factory=list)
    alternatives: dict[str, list["SchemaRule"]] = field(default_factory=dict)  # under oneOf and anyOf
    singles: dict[str, "SchemaRule"] = field(default_factory=dict)  # under items, additionalProperties, not, if, ...
    prefix_items: list["SchemaRule"] = field(default_factory=list)
    pattern_properties: dict[str, "SchemaRule"] = field(default_factory=dict)
    dependent_schemas: dict[str, "SchemaRule"] = field(default_factory=dict)

    @property
    def is_leaf(self) -> bool:
        return not (
            self.properties
            or self.all_of
            or self.alternatives
            or self.singles
            or self.prefix_items
            or self.pattern_properties
            or self.dependent_schemas
        )

    def children(self) -> list["SchemaRule"]:
        return [
            *self.properties.values(),
            *self.all_of,
            *(branch for branches in self.alternatives.values() for branch in branches),
            *self.singles.values(),
            *self.prefix_items,
            *self.pattern_properties.values(),
            *self.dependent_schemas.values(),
        ]


ANYTHING = SchemaRule()
NOTHING = SchemaRule({"not": {}})

# The branch that was taken at each fork, which is a rule and one of its keywords.
Forks = dict[tuple[SchemaRule, str], int]


class Part(NamedTuple):
    """One of the rules that describe the same value."""

    rule: SchemaRule
    forks: Forks
    above: tuple[SchemaRule, ...] = ()

    def goes_with(self, other: "Part") -> bool:
        """Whether both can apply at once, which two branches of one fork cannot."""
        return all(self.forks.get(fork, branch) == branch for fork, branch in other.forks.items())

    def inner(self) -> Iterator[tuple[str, str, "Part"]]:
        """The parts right inside it, each with its keyword and, under `dependentSchemas`, its field."""
        rule, above = self.rule, (*self.above, self.rule)
        found = [("allOf", "", member, self.forks) for member in rule.all_of]
        for key, branches in rule.alternatives.items():
            found += [(key, "", each, self.forks | {(rule, key): index}) for index, each in enumerate(branches)]
        for index, key in enumerate(("then", "else")):
            if key in rule.singles:
                found.append((key, "", rule.singles[key], self.forks | {(rule, "if"): index}))
        for name, each in rule.dependent_schemas.items():
            found.append(("dependentSchemas", name, each, self.forks | {(rule, f"with {name}"): 0}))
        return ((key, name, Part(each, forks, above)) for key, name, each, forks in found if each not in above)


def parts_of(rule: SchemaRule) -> Iterator[Part]:
    """The rule, and all those that it applies to the same value."""
    queue = [Part(rule, {})]
    for part in queue:
        yield part
        if not part.rule.is_leaf:
            queue += (inner for _, _, inner in part.inner())


def members_of(rules: Iterable[SchemaRule]) -> list[SchemaRule]:
    """The rules and all that they include through `allOf`, each base before what builds on it."""
    members: list[SchemaRule] = []
    seen: set[SchemaRule] = set()

    def visit(rule: SchemaRule) -> None:
        if rule not in seen:
            seen.add(rule)
            for member in rule.all_of:
                visit(member)
            members.append(rule)

    for rule in rules:
        visit(rule)
    return members


def is_hidden(rules: Iterable[SchemaRule], side: Side) -> bool:
    return any(member.own.get(side.value) for member in members_of(rules))


def accepts_null(rule: SchemaRule, above: tuple[SchemaRule, ...] = ()) -> bool:
    if rule.nullable or rule in above:
        return True
    if "null" not in (types_of(rule.own) or ["null"]) or None not in rule.own.get("enum", [None]):
        return False
    above = (*above, rule)
    return all(accepts_null(member, above) for member in rule.all_of) and all(
        any(accepts_null(branch, above) for branch in branches) for branches in rule.alternatives.values()
    )


def implied_type(rule: SchemaRule) -> str | None:
    """Authors leave the type out where the other keywords make it plain."""
    if rule.properties:
        return "object"
    if "items" in rule.singles or rule.prefix_items:
        return "array"
    kinds = {type(each) for each in rule.own.get("enum", ()) if each is not None}
    return {str: "string", int: "integer", bool: "boolean"}.get(kinds.pop()) if len(kinds) == 1 else None


def integer_range(own: Node) -> Node:
    """What a typed server can hold, for a schema of integers."""
    types = types_of(own)
    if "integer" not in types or "number" in types:
        return {}
    bits = 31 if own.get("format") == "int32" else 63
    return {"minimum": -(2**bits), "maximum": 2**bits - 1}
