"""A value's rules as a list of plain cases, so that two ways to write the same thing compare as equal."""

from dataclasses import dataclass, replace
from typing import Any

import orjson

from mockserver.documents.schema import types_of
from mockserver.openapi.reading.keywords import ANNOTATIONS
from mockserver.openapi.rules import NOTHING, Merged, Rules, SchemaRule, Side, members_of, merge

ANY = "any"
MAX_VARIANTS = 1000  # of one value; alternatives past that stay unopened

_KINDS = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


@dataclass(eq=False)
class Variant:
    """One type, and one branch of each `oneOf` and `anyOf`."""

    kind: str
    merged: Merged
    tags: dict[str, list[Any]]  # the choices of each field that has some

    def takes(self, value: Any) -> bool:
        """Whether a value is meant to be this case."""
        if self.kind not in (ANY, kind_of(value)) and (self.kind, kind_of(value)) != ("number", "integer"):
            return False
        tags = {name: choices for name, choices in self.tags.items() if len(choices) == 1}
        return not isinstance(value, dict) or all(value.get(name, each[0]) in each for name, each in tags.items())

    def __str__(self) -> str:
        if self.kind != "object" or not self.merged.properties:
            return "any value" if self.kind == ANY else f"{'an' if self.kind[0] in 'aio' else 'a'} {self.kind}"
        tag = min(self.tags, key=lambda name: len(self.tags[name]), default=None)
        if tag is not None and len(self.tags[tag]) == 1:
            return f"an object whose {tag} is {shown(self.tags[tag][0])}"
        return f"an object with {', '.join(list(self.merged.properties)[:4])}"


@dataclass
class Cases:
    variants: list[Variant]
    nullable: bool
    default: Any


class Variants:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._cases: dict[Rules, Cases] = {}
        self._outlines: dict[tuple[Variant, int], int] = {}

    def of(self, rules: Rules) -> Cases:
        if rules not in self._cases:
            whole = merge(rules, self._side)
            opened = self._opened(rules, whole)
            variants = _with_choices_united([each for merged in opened for each in self._by_type(merged)])
            is_marked = any(each.nullable for each in members_of(rules))
            nullable = whole.nullable and (is_marked or any(each.nullable for each in opened))
            self._cases[rules] = Cases([] if NOTHING in rules else variants, nullable, whole.own.get("default"))
        return self._cases[rules]

    def outline(self, variant: Variant, depth: int) -> int:
        """A number that is the same for cases which are the same down to this depth."""
        if (variant, depth) not in self._outlines:
            merged = variant.merged
            inner = {**merged.properties, "[]": merged.items, "{}": merged.others} if depth else {}
            parts = frozenset(
                (name, frozenset(self.outline(each, depth - 1) for each in self.of(rules).variants))
                for name, rules in inner.items()
            )
            self._outlines[variant, depth] = hash((variant.kind, _constraints(merged.own), parts))
        return self._outlines[variant, depth]

    def _opened(self, rules: Rules, whole: Merged) -> list[Merged]:
        opened = []
        queue: list[tuple[Rules, Merged, frozenset[int]]] = [(rules, whole, frozenset())]
        for chosen, merged, done in queue:
            branches = next((each for _, each in merged.forks if id(each) not in done), None)
            if branches is None or len(queue) > MAX_VARIANTS:
                opened.append(merged)
            else:
                narrower = [(*chosen, each) for each in branches]
                queue += [(each, merge(each, self._side), done | {id(branches)}) for each in narrower]
        return opened

    def _by_type(self, merged: Merged) -> list[Variant]:
        fields = {name: merge(rules, self._side).own for name, rules in merged.properties.items() if _may_list(rules)}
        tags = {name: own["enum"] for name, own in fields.items() if "enum" in own}
        kinds = types_of(merged.own) or [*dict.fromkeys(map(kind_of, merged.own.get("enum", ())))] or [ANY]
        return [Variant(kind, merged, tags) for kind in kinds if kind != "null"]


def kind_of(value: Any) -> str:
    return _KINDS.get(type(value), "null")


def shown(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()[:200]


def letter(rule: SchemaRule, depth: int = 6) -> object:
    """A rule as it is written, to tell whether a condition is still the same one."""
    names = (*sorted(rule.properties), *sorted(rule.singles), *sorted(rule.alternatives))
    inner = {**rule.properties, **{f"${key}": each for key, each in rule.singles.items()}}
    others = [each for each in rule.children() if each not in inner.values()]
    if not depth:
        return names
    named = frozenset((name, letter(each, depth - 1)) for name, each in inner.items())
    return _constraints(rule.own), names, named, frozenset(letter(each, depth - 1) for each in others)


def _constraints(own: dict[str, Any]) -> frozenset[tuple[str, object]]:
    return frozenset(
        (key, frozenset(map(shown, value)) if isinstance(value, list) else shown(value))
        for key, value in own.items()
        if key not in ANNOTATIONS and value != []
    )


def _may_list(rules: Rules) -> bool:
    return any("enum" in each.own or each.all_of for each in rules)


def _with_choices_united(variants: list[Variant]) -> list[Variant]:
    """Alternatives that are each a constant are one list of choices."""
    listed: dict[str, Variant] = {}
    others = []
    for variant in variants:
        if "enum" not in variant.merged.own:
            others.append(variant)
            continue
        earlier = listed[variant.kind].merged.own["enum"] if variant.kind in listed else []
        choices = [*earlier, *(each for each in variant.merged.own["enum"] if variant.takes(each))]
        listed[variant.kind] = replace(
            variant, merged=replace(variant.merged, own=variant.merged.own | {"enum": choices})
        )
    return [*listed.values(), *others]
