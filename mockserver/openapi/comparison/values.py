"""Compares the old and the new rules of a value, and of everything in it. Each pair of rules is compared once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple, TypeVar

from mockserver.documents.schema import Schema
from mockserver.openapi.comparison.alternatives import absorbed, could_take, counterparts, overlaps
from mockserver.openapi.comparison.constraints import ABSENT, Difference, constraint_differences, is_absent
from mockserver.openapi.comparison.variants import ANY, Variant, Variants, shown
from mockserver.openapi.rules import ANYTHING, Merged, Rules, Side

_LIKENESS_DEPTH = 3


class Each(Enum):
    ITEM = "[]"
    OTHER_FIELD = "*"


Step = str | int | Each
T = TypeVar("T")


class Travel(Enum):
    """How a value is sent."""

    JSON = auto()
    TEXT = auto()
    FIELDS = auto()  # as an object whose fields are each sent as text: a query, the headers or a form

    def inside(self, kind: str) -> "Travel":
        return Travel.TEXT if self is Travel.FIELDS or (self is Travel.TEXT and kind == "array") else Travel.JSON


class Pairing(NamedTuple):
    """An old case and the new one that it has become."""

    old: Variant
    new: Variant
    differences: list[Difference]
    inside: list[tuple[Step, "Pair"]]


@dataclass(eq=False)
class Pair:
    old: Rules
    new: Rules
    travel: Travel
    differences: list[Difference] = field(default_factory=list)
    pairings: list[Pairing] = field(default_factory=list)
    has_changed: bool = False  # here, or anywhere inside

    def inside(self) -> list[tuple[Step, "Pair"]]:
        return [each for pairing in self.pairings for each in pairing.inside]


class Values:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._is_request = side is Side.REQUEST
        self._variants = Variants(side)
        self._pairs: dict[tuple[Rules, Rules, Travel], Pair] = {}
        self._breaks: dict[tuple[Variant, Variant, Travel, int], int] = {}
        self._unread: list[Pair] = []
        self._users: defaultdict[Pair, list[Pair]] = defaultdict(list)

    def pair(self, old: Rules, new: Rules, travel: Travel = Travel.JSON) -> Pair:
        root = self._pair(old, new, travel)
        changed = []
        while self._unread:
            self._read(pair := self._unread.pop())
            inside = [inner for _, inner in pair.inside()]
            for inner in inside:
                self._users[inner].append(pair)
            is_different = pair.differences or any(each.differences for each in pair.pairings)
            if is_different or any(inner.has_changed for inner in inside):
                changed.append(pair)
        for pair in changed:
            if not pair.has_changed:
                pair.has_changed = True
                changed += self._users[pair]
        return root

    def _pair(self, old: Rules, new: Rules, travel: Travel) -> Pair:
        key = (old or (ANYTHING,), new or (ANYTHING,), travel)
        if key not in self._pairs:
            self._pairs[key] = Pair(*key)
            self._unread.append(self._pairs[key])
        return self._pairs[key]

    def _read(self, pair: Pair) -> None:
        old, new = self._variants.of(pair.old), self._variants.of(pair.new)
        is_text = pair.travel is not Travel.JSON
        if is_text and self._is_request and (items := _items_if_made_a_list(old.variants, new.variants)) is not None:
            pair.differences.append(Difference("is now a list, of which it was one item", False))
            new = self._variants.of(items)
        sent, taken = self._in_order(old.variants, new.variants)
        if old.nullable != new.nullable and not is_text and all(each.kind != ANY for each in (*sent, *taken)):
            if new.nullable:
                pair.differences.append(Difference("became nullable", not self._is_request))
            else:
                pair.differences.append(Difference("is no longer nullable", self._is_request, lambda v: v is None))
        count_breaks = partial(self._count_breaks, travel=pair.travel, depth=_LIKENESS_DEPTH)
        paired = counterparts(sent, taken, self._variants, count_breaks, is_text=is_text)
        for variant in sent:
            if variant in paired:
                pair.pairings.append(self._pairing(*self._in_order(variant, paired[variant]), pair.travel))
            else:
                pair.differences.append(self._unmatched(variant, old.variants, new.variants))
        if self._is_request:
            pair.differences += [*overlaps(paired, taken, self._variants), *absorbed(paired)]

    def _in_order(self, first: T, second: T) -> tuple[T, T]:
        """Turns the old and the new into the sender's and the receiver's, or back."""
        return (first, second) if self._is_request else (second, first)

    def _count_breaks(self, sent: Variant, taken: Variant, travel: Travel, depth: int) -> int:
        """Counts what would break, down to this depth, if one case had become the other."""
        key = sent, taken, travel, depth
        if key not in self._breaks:
            old, new = self._in_order(sent, taken)
            count = sum(each.breaks is not False for each in self._differences(old, new))
            inner = travel.inside(old.kind)
            is_text = inner is Travel.TEXT
            for _, was, now in _inside_both(old, new) if depth else ():
                sent_cases, taken_cases = self._in_order(self._variants.of(was), self._variants.of(now))
                for one in sent_cases.variants:
                    able = [each for each in taken_cases.variants if could_take(each, one, is_text=is_text)]
                    # Alternatives inside alternatives would multiply, so only their types count.
                    count += self._count_breaks(one, able[0], inner, depth - 1) if len(able) == 1 else not able
            self._breaks[key] = count
        return self._breaks[key]

    def _unmatched(self, variant: Variant, old: list[Variant], new: list[Variant]) -> Difference:
        if len(old) == len(new) == 1:
            return Difference(f"its type is now {new[0].kind}; it was {old[0].kind}", True)
        if self._is_request:
            return Difference(f"may no longer be {variant}", True, variant.takes)
        return Difference(f"may now be {variant}", True)

    def _pairing(self, old: Variant, new: Variant, travel: Travel) -> Pairing:
        inside = [(step, self._pair(was, now, travel.inside(old.kind))) for step, was, now in _inside_both(old, new)]
        return Pairing(old, new, list(self._differences(old, new)), inside)

    def _differences(self, old: Variant, new: Variant) -> Iterator[Difference]:
        if old.kind != new.kind:
            yield Difference(f"its type is now {new.kind}; it was {old.kind}", False)
        yield from constraint_differences(old, new, self._variants)
        if old.kind == new.kind and old.kind in ("object", ANY):
            yield from self._fields(old, new)
            if self._is_request and new.merged.is_closed and not old.merged.is_closed:
                yield Difference("no longer takes fields that it does not name", True, partial(_has_others, old))

    def _fields(self, old: Variant, new: Variant) -> Iterator[Difference]:
        before, after = old.merged.properties, new.merged.properties
        was_required, is_required = old.required, new.required
        added = [name for name in after if name not in before]
        removed = [name for name in before if name not in after]
        for name in dict.fromkeys([*before, *was_required, *after, *is_required]):
            if name in removed and name in new.merged.hidden:
                yield Difference(f"became {self._side.value}", True, field=name)
            elif name in removed:
                yield Difference(f"was removed{self._rename(name, old, new, added)}", True, field=name)
            elif name in is_required and name not in was_required:
                text = "is new, and required" if name in added else "became required"
                yield Difference(text, self._is_request, is_absent, name)
            elif name in was_required and name not in is_required:
                yield Difference("became optional", not self._is_request, field=name)
            elif name in added:
                yield Difference("is new", False, field=name)
            elif self._is_request and name in before and name not in is_required:
                yield from self._default(name, before[name], after[name])

    def _default(self, name: str, old: Rules, new: Rules) -> Iterator[Difference]:
        was, now = self._variants.of(old).default, self._variants.of(new).default
        if was != now:
            texts = ["unset" if each is None else shown(each) for each in (now, was)]
            yield Difference(
                f"its default is now {texts[0]}; it was {texts[1]}", None not in (was, now), is_absent, name
            )

    def _rename(self, name: str, old: Variant, new: Variant, added: list[str]) -> str:
        def kinds(rules: Rules) -> set[str]:
            return {each.kind for each in self._variants.of(rules).variants}

        alike = [each for each in added if kinds(new.merged.properties[each]) == kinds(old.merged.properties[name])]
        is_only_one = len(old.merged.properties.keys() - new.merged.properties.keys()) == len(alike) == 1
        likely = alike if is_only_one else get_close_matches(name, alike, n=1)
        return f'; perhaps renamed to "{likely[0]}"' if likely else ""


def differences_touching(pair: Pair, value: Any) -> Iterator[Difference]:
    """Those that concern a value which was sent or received under the old rules."""
    if not pair.has_changed:
        return
    yield from (each for each in pair.differences if each.touches(value))
    meant = [each for each in pair.pairings if each.old.takes(value)]
    for pairing in meant or pair.pairings:
        for each in pairing.differences:
            if each.field is None:
                is_touched = each.touches(value)
            else:
                is_touched = isinstance(value, dict) and each.touches(value.get(each.field, ABSENT))
            if is_touched:
                yield each
        for step, inner in pairing.inside:
            for part in _parts(value, step, pairing.old):
                yield from differences_touching(inner, part)


def _items_if_made_a_list(old: list[Variant], new: list[Variant]) -> Rules | None:
    """In text, a single value is also a list of one."""
    if len(new) != 1 or new[0].kind != "array" or any(each.kind in ("array", "object", ANY) for each in old):
        return None
    merged = new[0].merged
    is_plain = merged.own.get("minItems", 0) <= 1 <= merged.own.get("maxItems", 1)
    return merged.items if is_plain and not merged.prefix_items and not merged.conditional else None


def _inside_both(old: Variant, new: Variant) -> Iterator[tuple[Step, Rules, Rules]]:
    if old.kind == new.kind and old.kind in ("object", ANY):
        yield from _fields_of_both(old.merged, new.merged)
    if old.kind == new.kind and old.kind in ("array", ANY):
        yield from _items_of_both(old.merged, new.merged)


def _fields_of_both(old: Merged, new: Merged) -> Iterator[tuple[Step, Rules, Rules]]:
    is_typed_map = not old.is_closed and old.others not in ((), (ANYTHING,))
    for name in new.properties:
        if (was := _field_rules(old, name)) or is_typed_map:
            yield name, was or old.others, _field_rules(new, name)
    if not old.is_closed and not new.is_closed and (old.others or new.others):
        yield Each.OTHER_FIELD, old.others, new.others
    for pattern in old.pattern_properties | ({} if old.is_closed else new.pattern_properties):
        was, now = (each.pattern_properties.get(pattern, each.others) for each in (old, new))
        yield Each.OTHER_FIELD, was, now


def _field_rules(merged: Merged, name: str) -> Rules:
    rules = merged.properties.get(name, ())
    for pattern, more in merged.pattern_properties.items():
        if not Schema({"pattern": pattern}).problems(name):
            rules += more
    return rules


def _items_of_both(old: Merged, new: Merged) -> Iterator[tuple[Step, Rules, Rules]]:
    for index in range(max(len(old.prefix_items), len(new.prefix_items))):
        was, now = (each.prefix_items[index] if index < len(each.prefix_items) else each.items for each in (old, new))
        yield index, was, now
    if old.items or new.items:
        yield Each.ITEM, old.items, new.items


def _parts(value: Any, step: Step, old: Variant) -> list[Any]:
    if isinstance(value, dict) and step is Each.OTHER_FIELD:
        return [part for name, part in value.items() if name not in old.merged.properties]
    if isinstance(value, dict):
        return [value[step]] if step in value else []
    if isinstance(value, list) and step is Each.ITEM:
        return value[len(old.merged.prefix_items) :]
    return value[step : step + 1] if isinstance(value, list) and isinstance(step, int) else []


def _has_others(old: Variant, value: Any) -> bool:
    return isinstance(value, dict) and not value.keys() <= old.merged.properties.keys()
