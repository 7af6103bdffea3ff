"""A value's rules as a list of plain cases, so that two ways to write the same thing compare as equal."""

from dataclasses import dataclass, replace
from typing import Any

import orjson

from mockserver.documents.schema import types_of
from mockserver.openapi.rules import NOTHING, Merged, Rules, SchemaRule, Side, merge
from mockserver.openapi.schemas import Node, schema_type

ANY = "any"
MAX_VARIANTS = 1000  # of one value; alternatives past that are compared only as they are written

Branches = dict[tuple[str, int], int]  # the one that was taken at each fork, by its keyword and its identity

_NOTES = ("description", "example", "default", "readOnly", "writeOnly")


@dataclass(eq=False)
class Variant:
    """One type, and one branch of each `oneOf` and `anyOf`."""

    kind: str
    merged: Merged
    tags: dict[str, list[Any]]  # the choices of each field that has some
    branches: Branches

    @property
    def required(self) -> list[str]:
        return list(self.merged.own.get("required", ()))

    @property
    def name(self) -> tuple[str, ...]:
        """Its type and the named schemas that its branches lead to, or nothing if they are written in place."""
        members = self.merged.members
        outer = {each.origin for each in members if each.alternatives}
        names = dict.fromkeys(each.origin for each in members if each.origin and each.origin not in outer)
        return (self.kind, *names) if names else ()

    @property
    def has_implied_type(self) -> bool:
        """Whether only its fields or items show its type, so that a validator lets any other type pass."""
        return self.kind != ANY and not any("type" in each.own or "enum" in each.own for each in self.merged.members)

    def values_of(self, keyword: str) -> list[Any]:
        """Gives what each of its rules has for a keyword that cannot be merged, such as `pattern`."""
        return [each[keyword] for each in (self.merged.own, *self.merged.also) if keyword in each]

    def excludes(self, other: "Variant") -> bool:
        """Whether they are two branches of a `oneOf`, which refuses a value that fits both."""
        return any(
            key == "oneOf" and other.branches.get((key, fork), index) != index
            for (key, fork), index in self.branches.items()
        )

    def takes(self, value: Any) -> bool:
        """Whether a value is meant to be this case."""
        if not holds(self.kind, schema_type(value)):
            return False
        tags = {name: choices for name, choices in self.tags.items() if len(choices) == 1}
        return not isinstance(value, dict) or all(value.get(name, each[0]) in each for name, each in tags.items())

    def __str__(self) -> str:
        if self.kind != "object" or not self.merged.properties:
            return "any value" if self.kind == ANY else f"{'an' if self.kind[0] in 'aio' else 'a'} {self.kind}"
        tag = min(self.tags, key=lambda name: len(self.tags[name]), default=None)
        if tag is not None and len(self.tags[tag]) == 1:
            return f"an object whose {tag} is {shown(self.tags[tag][0])}"
        names = dict.fromkeys([*self.required, *self.merged.properties])
        return f"an object with {', '.join(list(names)[:4])}"


@dataclass
class Cases:
    variants: list[Variant]
    nullable: bool
    default: Any


class Variants:
    def __init__(self, side: Side) -> None:
        self.side = side
        self._same: set[tuple[SchemaRule, SchemaRule]] = set()
        self._cases: dict[Rules, Cases] = {}
        self._outlines: dict[tuple[Variant, int], int] = {}

    def of(self, rules: Rules) -> Cases:
        if rules not in self._cases:
            whole = merge(rules, self.side)
            opened = self._opened(rules, whole)
            variants = _with_choices_united([each for case in opened for each in self._by_type(*case)])
            is_marked = any(member.nullable for each, _ in opened for member in each.members)
            nullable = whole.nullable and (is_marked or any(each.nullable for each, _ in opened))
            self._cases[rules] = Cases([] if NOTHING in rules else variants, nullable, whole.own.get("default"))
        return self._cases[rules]

    def outline(self, variant: Variant, depth: int) -> int:
        """A number that is the same for cases which are the same down to this depth."""
        if (variant, depth) not in self._outlines:
            merged = variant.merged
            inner = {**merged.pattern_properties, **merged.properties, "[]": merged.items, "{}": merged.others}
            parts = frozenset((name, self.outlines(rules, depth - 1)) for name, rules in inner.items() if depth)
            conditions = frozenset(key for each in merged.conditional for key in each.singles)
            self._outlines[variant, depth] = hash((variant.kind, constraints_of(merged.own), conditions, parts))
        return self._outlines[variant, depth]

    def outlines(self, rules: Rules, depth: int) -> frozenset[int]:
        return frozenset(self.outline(each, depth) for each in self.of(rules).variants)

    def are_written_alike(self, first: SchemaRule, second: SchemaRule) -> bool:
        """Compares two rules to the letter and to any depth, but for their descriptions and the order of keys."""
        queue, seen = [(first, second)], set()
        for pair in queue:
            if pair not in seen and pair not in self._same:
                seen.add(pair)
                (own, inner), (other_own, other_inner) = map(_as_written, pair)
                if own != other_own or inner.keys() != other_inner.keys():
                    return False
                queue += [(rule, other_inner[key]) for key, rule in inner.items()]
        self._same |= seen
        return True

    def _opened(self, rules: Rules, whole: Merged) -> list[tuple[Merged, Branches]]:
        opened = []
        queue: list[tuple[Rules, Merged, Branches]] = [(rules, whole, {})]
        for chosen, merged, taken in queue:
            forks = [(key, each) for key, each in merged.forks if (key, id(each)) not in taken]
            if not forks or len(queue) > MAX_VARIANTS:
                opened.append((merged, taken))
                continue
            key, branches = forks[0]
            for index, branch in enumerate(branches):
                narrower = (*chosen, branch)
                queue.append((narrower, merge(narrower, self.side), taken | {(key, id(branches)): index}))
        return opened

    def _by_type(self, merged: Merged, branches: Branches) -> list[Variant]:
        fields = {name: merge(rules, self.side).own for name, rules in merged.properties.items() if _may_list(rules)}
        tags = {name: own["enum"] for name, own in fields.items() if "enum" in own}
        kinds = types_of(merged.own) or [*dict.fromkeys(map(schema_type, merged.own.get("enum", ())))] or [ANY]
        return [Variant(kind, merged, tags, branches) for kind in kinds if kind != "null"]


def holds(taken: str, sent: str) -> bool:
    """Whether one type has room for every value of another."""
    return taken in (sent, ANY) or (taken, sent) == ("number", "integer")


def shown(value: Any, limit: int | None = 200) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()[:limit]


def _as_written(rule: SchemaRule) -> tuple[object, dict[tuple[str, object], SchemaRule]]:
    """Gives what a rule says itself, and each rule inside it by its place."""
    named = {"properties": rule.properties, "patterns": rule.pattern_properties, "with": rule.dependent_schemas}
    listed = {"allOf": rule.all_of, "prefixItems": rule.prefix_items, **rule.alternatives}
    inner: dict[tuple[str, object], SchemaRule] = {(key, None): each for key, each in rule.singles.items()}
    inner |= {(key, name): each for key, rules in named.items() for name, each in rules.items()}
    inner |= {(key, index): each for key, rules in listed.items() for index, each in enumerate(rules)}
    return (constraints_of(rule.own), rule.nullable, rule.unread), inner


def constraints_of(own: Node) -> frozenset[tuple[str, object]]:
    return frozenset(
        (key, frozenset(shown(each, None) for each in value) if isinstance(value, list) else shown(value, None))
        for key, value in own.items()
        if key not in _NOTES and value != []
    )


def _may_list(rules: Rules) -> bool:
    return any("enum" in each.own or each.all_of for each in rules)


def _with_choices_united(variants: list[Variant]) -> list[Variant]:
    """Alternatives that are each a constant are one list of choices."""
    united, others = [], [each for each in variants if "enum" not in each.merged.own]
    listed = [each for each in variants if "enum" in each.merged.own]
    for kind in dict.fromkeys(each.kind for each in listed):
        choices: list[Any] = []
        owners: dict[str, list[Variant]] = {}
        for variant in (each for each in listed if each.kind == kind):
            for choice in filter(variant.takes, variant.merged.own["enum"]):
                owners.setdefault(shown(choice, None), []).append(variant)
                choices.append(choice)
        # A `oneOf` refuses a value that two of its branches list.
        twice = {text for text, (first, *rest) in owners.items() if any(map(first.excludes, rest))}
        own = variant.merged.own | {"enum": [each for each in choices if shown(each, None) not in twice]}
        united.append(replace(variant, merged=replace(variant.merged, own=own)))
    return [*united, *others]
