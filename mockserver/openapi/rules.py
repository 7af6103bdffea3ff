"""A contract's schemas as a graph of rules, and what several rules say about one value when put together.

A reference is an edge of the graph, and a recursive schema is a cycle in it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from mockserver.documents.schema import types_of
from mockserver.openapi.schemas import LOWER_BOUNDS, UPPER_BOUNDS, Node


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
    origin: str = ""  # where it is written, such as `Pet` or `Pet.tags[]`; empty outside a named schema
    unread: Node = field(default_factory=dict)  # the keywords that nothing validates by, such as `$dynamicRef`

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


Rules = tuple[SchemaRule, ...]  # all of them hold

CONDITIONS = ("not", "if", "then", "else", "contains", "propertyNames", "unevaluatedItems")

_UNMERGEABLE = ("pattern", "multipleOf", "format", "dependentRequired")


@dataclass
class Merged:
    own: Node = field(default_factory=dict)  # its type and choices leave null out
    also: list[Node] = field(default_factory=list)  # keywords that `own` has with another value, as a second pattern
    nullable: bool = False
    properties: dict[str, Rules] = field(default_factory=dict)  # without the hidden ones
    hidden: frozenset[str] = frozenset()  # the fields that this side never sends
    pattern_properties: dict[str, Rules] = field(default_factory=dict)
    others: Rules = ()  # for the fields that it does not name
    items: Rules = ()
    prefix_items: list[Rules] = field(default_factory=list)
    forks: list[tuple[str, list[SchemaRule]]] = field(default_factory=list)  # each oneOf and anyOf
    members: list[SchemaRule] = field(default_factory=list)

    @property
    def conditional(self) -> list[SchemaRule]:
        """The members that have `not`, `if` or the like."""
        return [
            each for each in self.members if each.dependent_schemas or not each.singles.keys().isdisjoint(CONDITIONS)
        ]

    @property
    def has_fields(self) -> bool:
        return bool(self.properties or self.hidden)

    @property
    def is_closed(self) -> bool:
        return NOTHING in self.others


def merge(rules: Rules, side: Side) -> Merged:
    merged = Merged(nullable=all(map(accepts_null, rules)), members=members_of(rules))
    for member in merged.members:
        _add_keywords(merged, member.own)
        if not member.is_leaf:
            _add_contents(merged, member)
    _settle_type(merged)
    if merged.properties:
        _hide_fields(merged, side)
    return merged


def _settle_type(merged: Merged) -> None:
    """Adds the type that is only implied, and takes null out of the type and the choices."""
    own, members = merged.own, merged.members
    if "type" not in own and (implied := next(filter(None, map(implied_type, members)), None)):
        own["type"] = implied
        merged.nullable = merged.nullable and any(each.nullable or "enum" in each.own for each in members)
    if types := [each for each in types_of(own) if each != "null"]:
        own["type"] = types[0] if len(types) == 1 else types
    if own.get("enum", [None]) != [None]:
        own["enum"] = [each for each in own["enum"] if each is not None]


def _hide_fields(merged: Merged, side: Side) -> None:
    merged.hidden = hidden = frozenset(name for name, each in merged.properties.items() if is_hidden(each, side))
    merged.properties = {name: each for name, each in merged.properties.items() if name not in hidden}
    merged.own["required"] = [name for name in merged.own.get("required", ()) if name not in hidden]


def _add_keywords(merged: Merged, added: Node) -> None:
    own = merged.own
    for key, value in added.items():
        if key not in own or own[key] == value:
            own[key] = value
        elif key == "required":
            own[key] = [*dict.fromkeys(own[key] + value)]
        elif key in LOWER_BOUNDS or key in UPPER_BOUNDS:
            own[key] = (max if key in LOWER_BOUNDS else min)(own[key], value)
        elif key == "enum":
            own[key] = [each for each in value if each in own[key]] or value
        elif key == "type":
            own[key] = _common_types(types_of(own), types_of(added)) or value
        elif key in _UNMERGEABLE:
            merged.also.append({key: value})
        else:
            own[key] = value


def _common_types(first: list[str], second: list[str]) -> list[str]:
    common = [each for each in first if each in second]
    are_numbers = all({"integer", "number"} & set(types) for types in (first, second))
    return [*common, "integer"] if are_numbers and not {"integer", "number"} & set(common) else common


def _add_contents(merged: Merged, member: SchemaRule) -> None:
    for name, rule in member.properties.items():
        merged.properties[name] = (*merged.properties.get(name, ()), rule)
    for pattern, rule in member.pattern_properties.items():
        merged.pattern_properties[pattern] = (*merged.pattern_properties.get(pattern, ()), rule)
    for key, rule in member.singles.items():
        if key == "items":
            merged.items += (rule,)
        elif key in ("additionalProperties", "unevaluatedProperties"):
            merged.others += (rule,)
    merged.prefix_items += [()] * (len(member.prefix_items) - len(merged.prefix_items))
    for index, rule in enumerate(member.prefix_items):
        merged.prefix_items[index] += (rule,)
    merged.forks += member.alternatives.items()
