"""Compares the old and the new rules of a value, and of everything in it. Each pair of rules is compared once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from mockserver.openapi.comparison.constraints import ABSENT, ValueChange, constraint_differences, is_absent
from mockserver.openapi.comparison.variants import ANY, Variant, Variants, shown
from mockserver.openapi.rules import ANYTHING, Merged, Rules, Side

MAX_PLACES = 4  # at which one schema's differences are reported within a body

_OUTLINE_DEPTH = 4
_ALWAYS_LISTED_DEPTH = 5
_ENOUGH_BREAKING = 10  # of one body


class Each(Enum):
    ITEM = "[]"
    OTHER_FIELD = "*"


Step = str | int | Each
Found = tuple[str, ValueChange]  # with its place, such as `data[].name`


class Pairing(NamedTuple):
    """An old case and the new one that it has become."""

    old: Variant
    differences: list[ValueChange]
    inside: list[tuple[Step, "Pair"]]


@dataclass(eq=False)
class Pair:
    old: Rules
    new: Rules
    is_text: bool  # it travels as text, in which a number is also a string
    differences: list[ValueChange] = field(default_factory=list)
    pairings: list[Pairing] = field(default_factory=list)
    has_changed: bool = False  # here, or anywhere inside


class Values:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._is_request = side is Side.REQUEST
        self._variants = Variants(side)
        self._pairs: dict[tuple[Rules, Rules, bool], Pair] = {}
        self._unread: list[Pair] = []
        self._users: defaultdict[Pair, list[Pair]] = defaultdict(list)

    def pair(self, old: Rules, new: Rules, *, is_text: bool = False) -> Pair:
        root = self._pair(old, new, is_text)
        changed = []
        while self._unread:
            self._read(pair := self._unread.pop())
            inside = [inner for each in pair.pairings for _, inner in each.inside]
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

    def _pair(self, old: Rules, new: Rules, is_text: bool) -> Pair:
        key = (old or (ANYTHING,), new or (ANYTHING,), is_text)
        if key not in self._pairs:
            self._pairs[key] = Pair(*key)
            self._unread.append(self._pairs[key])
        return self._pairs[key]

    def _read(self, pair: Pair) -> None:
        old, new = self._variants.of(pair.old), self._variants.of(pair.new)
        sent, taken = (old.variants, new.variants) if self._is_request else (new.variants, old.variants)
        is_typed = all(each.kind != ANY for each in (*sent, *taken))
        if old.nullable != new.nullable and is_typed and not pair.is_text:
            if new.nullable:
                pair.differences.append(ValueChange("became nullable", not self._is_request))
            else:
                pair.differences.append(ValueChange("is no longer nullable", self._is_request, lambda v: v is None))
        for index, variant in enumerate(sent):
            other = self._counterpart(variant, index, sent, taken, pair.is_text)
            if other is None:
                pair.differences.append(self._unmatched(variant, old.variants, new.variants))
            else:
                before, after = (variant, other) if self._is_request else (other, variant)
                pair.pairings.append(self._pairing(before, after, pair.is_text))
        if not self._is_request and len(sent) >= len(taken):
            self._pair_the_rest(pair, old.variants, new.variants)

    def _pair_the_rest(self, pair: Pair, old: list[Variant], new: list[Variant]) -> None:
        """A reply's alternative that lost a field may now look like another one. It was not dropped, but changed."""
        paired = [each.old for each in pair.pairings]
        for index, variant in enumerate(old):
            alike = [each for each in new if each.kind == variant.kind and not _are_told_apart(variant, each)]
            if variant not in paired and variant.kind == "object" and alike:
                outlines = [self._variants.outline(each, _OUTLINE_DEPTH) for each in alike]
                if self._variants.outline(variant, _OUTLINE_DEPTH) not in outlines:
                    successor = new[index] if new[index] in alike else alike[0]
                    pair.pairings.append(self._pairing(variant, successor, pair.is_text))

    def _counterpart(
        self, variant: Variant, index: int, sent: list[Variant], taken: list[Variant], is_text: bool
    ) -> Variant | None:
        """The case in which the receiver would take what the sender sends."""
        candidates = [each for each in taken if _holds(each.kind, variant.kind, is_text)]
        if len(sent) > 1 or len(taken) > 1:
            candidates = [each for each in candidates if not _are_told_apart(variant, each)]
        if len(candidates) < 2:
            return next(iter(candidates), None)

        def likeness(other: Variant) -> tuple[float, ...]:
            outlines = [self._variants.outline(each, _OUTLINE_DEPTH) for each in (variant, other)]
            before, after = (variant, other) if self._is_request else (other, variant)
            faults = sum(each.breaks for each in self._differences(before, after))
            names, others = variant.merged.properties.keys(), other.merged.properties.keys()
            shared = len(names & others) / (len(names | others) or 1)
            return outlines[0] == outlines[1], not faults, shared, -faults, taken.index(other) == index

        return max(candidates, key=likeness)

    def _unmatched(self, variant: Variant, old: list[Variant], new: list[Variant]) -> ValueChange:
        if len(old) == len(new) == 1:
            return ValueChange(f"its type is now {new[0].kind}; it was {old[0].kind}", True)
        if self._is_request:
            return ValueChange(f"may no longer be {variant}", True, variant.takes)
        return ValueChange(f"may now be {variant}", True)

    def _pairing(self, old: Variant, new: Variant, is_text: bool) -> Pairing:
        inside: list[tuple[Step, Rules, Rules]] = []
        if old.kind == new.kind and old.kind in ("object", ANY):
            inside += _fields_of_both(old.merged, new.merged)
        if old.kind == new.kind and old.kind in ("array", ANY):
            inside += _items_of_both(old.merged, new.merged)
        pairs = [(step, self._pair(was, now, is_text)) for step, was, now in inside]
        return Pairing(old, list(self._differences(old, new)), pairs)

    def _differences(self, old: Variant, new: Variant) -> Iterator[ValueChange]:
        if old.kind != new.kind:
            yield ValueChange(f"its type is now {new.kind}; it was {old.kind}", False)
        yield from constraint_differences(old, new, self._side)
        if old.kind == new.kind and old.kind in ("object", ANY):
            yield from self._fields(old, new)
            if self._is_request and new.merged.is_closed and not old.merged.is_closed:
                yield ValueChange("no longer takes fields that it does not name", True, partial(_has_others, old))

    def _fields(self, old: Variant, new: Variant) -> Iterator[ValueChange]:
        before, after = old.merged.properties, new.merged.properties
        was_required, is_required = old.merged.own.get("required", ()), new.merged.own.get("required", ())
        added = [name for name in after if name not in before]
        removed = [name for name in before if name not in after]
        for name in dict.fromkeys([*before, *was_required, *after, *is_required]):
            if name in removed and name in new.merged.hidden:
                yield ValueChange(f"became {self._side.value}", True, field=name)
            elif name in removed:
                yield ValueChange(f"was removed{self._rename(name, old, new, added)}", True, field=name)
            elif name in is_required and name not in was_required:
                text = "is new, and required" if name in added else "became required"
                yield ValueChange(text, self._is_request, is_absent, name)
            elif name in was_required and name not in is_required:
                yield ValueChange("became optional", not self._is_request, field=name)
            elif name in added:
                yield ValueChange("is new", False, field=name)
            elif self._is_request and name in before and name not in is_required:
                yield from self._default(name, before[name], after[name])

    def _default(self, name: str, old: Rules, new: Rules) -> Iterator[ValueChange]:
        was, now = self._variants.of(old).default, self._variants.of(new).default
        if was != now:
            texts = ["unset" if each is None else shown(each) for each in (now, was)]
            yield ValueChange(
                f"its default is now {texts[0]}; it was {texts[1]}", None not in (was, now), is_absent, name
            )

    def _rename(self, name: str, old: Variant, new: Variant, added: list[str]) -> str:
        def kinds(rules: Rules) -> set[str]:
            return {each.kind for each in self._variants.of(rules).variants}

        alike = [each for each in added if kinds(new.merged.properties[each]) == kinds(old.merged.properties[name])]
        is_only_one = len(old.merged.properties.keys() - new.merged.properties.keys()) == len(alike) == 1
        likely = alike if is_only_one else get_close_matches(name, alike, n=1)
        return f'; perhaps renamed to "{likely[0]}"' if likely else ""


def all_differences(root: Pair) -> Iterator[Found]:
    """Nearest first. Where schemas refer to each other, every body reaches all changes, so far ones are cut short."""
    breaking = 0
    for place, pair, depth in _changed_pairs(root):
        if depth > _ALWAYS_LISTED_DEPTH and breaking >= _ENOUGH_BREAKING:
            yield "", ValueChange("is not listed any further in; --usage lists those that a client meets", True)
            return
        found = [(place, each) for each in pair.differences]
        found += [(_under(place, each.field), each) for pairing in pair.pairings for each in pairing.differences]
        breaking += sum(each.breaks for _, each in found)
        yield from found


def _changed_pairs(root: Pair) -> Iterator[tuple[str, Pair, int]]:
    """Each with its place and its depth."""
    visits: Counter[Pair] = Counter()
    queue: list[tuple[str, Pair, tuple[Pair, ...]]] = [("", root, ())] if root.has_changed else []
    for place, pair, above in queue:
        yield place, pair, len(above)
        for pairing in pair.pairings:
            for step, inner in pairing.inside:
                if inner.has_changed and inner is not pair and inner not in above and visits[inner] < MAX_PLACES:
                    visits[inner] += 1
                    queue.append((_under(place, step), inner, (*above, pair)))


def differences_touching(pair: Pair, value: Any, place: str = "") -> Iterator[Found]:
    """Those that concern a value which was sent or received under the old rules."""
    if not pair.has_changed:
        return
    yield from ((place, each) for each in pair.differences if each.touches(value))
    meant = [each for each in pair.pairings if each.old.takes(value)]
    for pairing in meant or pair.pairings:
        for each in pairing.differences:
            if each.field is None:
                is_touched = each.touches(value)
            else:
                is_touched = isinstance(value, dict) and each.touches(value.get(each.field, ABSENT))
            if is_touched:
                yield _under(place, each.field), each
        for step, inner in pairing.inside:
            for part in _parts(value, step, pairing.old):
                yield from differences_touching(inner, part, _under(place, step))


def _fields_of_both(old: Merged, new: Merged) -> Iterator[tuple[Step, Rules, Rules]]:
    is_typed_map = not old.is_closed and old.others not in ((), (ANYTHING,))
    for name, rules in new.properties.items():
        if name in old.properties or is_typed_map:
            yield name, old.properties.get(name, old.others), rules
    if not old.is_closed and not new.is_closed and (old.others or new.others):
        yield Each.OTHER_FIELD, old.others, new.others
    for pattern, rules in old.pattern_properties.items():
        yield Each.OTHER_FIELD, rules, new.pattern_properties.get(pattern, new.others)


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


def _under(place: str, step: Step | None) -> str:
    if step is None:
        return place
    if step is Each.ITEM or isinstance(step, int):
        return f"{place}[{'' if step is Each.ITEM else step}]"
    name = step.value if isinstance(step, Each) else step
    return f"{place}.{name}" if place else name


def _holds(taken: str, sent: str, is_text: bool) -> bool:
    """Whether one type has room for every value of another."""
    is_spelt = is_text and taken == "string" and sent not in ("array", "object")
    return taken in (sent, ANY) or (taken, sent) == ("number", "integer") or is_spelt


def _are_told_apart(first: Variant, second: Variant) -> bool:
    """Whether a field such as `type` marks them as different alternatives."""
    return any(
        min(len(choices), len(second.tags[name])) == 1 and not any(each in second.tags[name] for each in choices)
        for name, choices in first.tags.items()
        if name in second.tags
    )
