"""Decides which case of one version has become which of the other, and finds a `oneOf` whose branches now overlap."""

from collections.abc import Callable, Iterator
from itertools import combinations

from mockserver.openapi.comparison.constraints import Difference, fitting, limits_of
from mockserver.openapi.comparison.variants import ANY, Variant, Variants, holds
from mockserver.openapi.rules import Rules, Side

_OUTLINE_DEPTH = 4
_OVERLAP_DEPTH = 3
_MOST_COMPARED = 20  # of the other version's cases, with each one that has no equal there


def could_take(taken: Variant, sent: Variant, *, is_text: bool) -> bool:
    """Whether the receiver's case has room for the type of the sender's. In text, a number is also a string."""
    return holds(taken.kind, sent.kind) or (is_text and taken.kind == "string" and sent.kind not in ("array", "object"))


def counterparts(
    sent: list[Variant],
    taken: list[Variant],
    variants: Variants,
    count_breaks: Callable[[Variant, Variant], int],
    *,
    is_text: bool,
) -> dict[Variant, Variant]:
    """Gives the case in which the receiver would take each of the sender's, if there is one.

    Those of one named schema are paired first, and then the most alike. Two cases share a counterpart only where
    that breaks nothing.
    """
    if len(sent) == len(taken) == 1:
        return {sent[0]: taken[0]} if could_take(taken[0], sent[0], is_text=is_text) else {}
    paired: dict[Variant, Variant] = {}
    _pair_equals(sent, taken, paired, lambda each: each.name)
    if not paired and len(sent) == len(taken) and all(map(_is_renamed, sent, taken)):
        return dict(zip(sent, taken, strict=True))
    _pair_equals(sent, taken, paired, lambda each: variants.outline(each, _OUTLINE_DEPTH))
    claimed = set(paired.values())
    # In a reply, a branch that lost a field may now look like another. It was not dropped, but changed.
    prefers_unclaimed = variants.side is Side.REPLY and len(sent) >= len(taken)
    candidates = [
        (one, other, count_breaks(one, other), distance)
        for place, one in enumerate(sent)
        if one not in paired
        for other, distance in _most_alike(one, place, taken, is_text=is_text)
    ]
    candidates.sort(key=lambda each: (each[2] > 0, -_share_of_fields(each[0], each[1]), each[2], each[3]))
    for may_share in (not prefers_unclaimed, True):
        for one, other, breaks, _ in candidates:
            if one not in paired and (other not in claimed or (may_share and not breaks)):
                paired[one] = other
                claimed.add(other)
    return paired


def _most_alike(one: Variant, place: int, taken: list[Variant], *, is_text: bool) -> list[tuple[Variant, int]]:
    """Gives the cases that are worth comparing in full, each with its distance from `place`."""
    able = [
        (other, abs(place - other_place))
        for other_place, other in enumerate(taken)
        if could_take(other, one, is_text=is_text) and not _are_told_apart(one, other)
    ]
    return sorted(able, key=lambda each: (-_share_of_fields(one, each[0]), each[1]))[:_MOST_COMPARED]


def _pair_equals(
    sent: list[Variant], taken: list[Variant], paired: dict[Variant, Variant], mark: Callable[[Variant], object]
) -> None:
    if len(paired) == len(sent):
        return
    claimed = set(paired.values())
    waiting: dict[object, list[Variant]] = {}
    for other in taken:
        if other not in claimed and (key := mark(other)):
            waiting.setdefault(key, []).append(other)
    for one in sent:
        if one not in paired and (equal := waiting.get(mark(one))) and not _are_told_apart(one, equal[0]):
            paired[one] = equal.pop(0)


def _is_renamed(one: Variant, other: Variant) -> bool:
    is_alike = one.kind == other.kind and _share_of_fields(one, other) > 0.8 and not _are_told_apart(one, other)
    return is_alike and bool(one.name and other.name)


def _share_of_fields(first: Variant, second: Variant) -> float:
    names, others = first.merged.properties.keys(), second.merged.properties.keys()
    return len(names & others) / (len(names | others) or 1)


def _are_told_apart(first: Variant, second: Variant) -> bool:
    """Whether a field such as `type` marks them as different alternatives."""
    return any(
        min(len(choices), len(second.tags[name])) == 1 and not any(each in second.tags[name] for each in choices)
        for name, choices in first.tags.items()
        if name in second.tags
    )


def absorbed(paired: dict[Variant, Variant]) -> Iterator[Difference]:
    """Finds a request's named alternative that is gone, and whose values only look like those of one that stays."""
    kept = {new.name for old, new in paired.items() if old.name == new.name}
    for old, new in paired.items():
        if old.kind == "object" and old.name and new.name and old.name not in kept and new.name in kept:
            yield Difference(
                f"may no longer be {old.name[-1]}, though {new.name[-1]} takes its fields", None, old.takes
            )


def overlaps(paired: dict[Variant, Variant], new: list[Variant], variants: Variants) -> Iterator[Difference]:
    """Finds the cases of a request that now also fit another branch of a `oneOf`, and so are refused."""
    for old, counterpart in paired.items():
        rivals = [each for each in new if counterpart.excludes(each) and not _are_told_apart(old, each)]
        rivals = [each for each in rivals if _can_share([old, counterpart, each], variants)]
        if not rivals:
            continue
        former = [each for each in paired if old.excludes(each) and _can_share([old, each], variants)]
        if any(_takes_all(each, old, variants) for each in former):
            continue  # the old version was never meant to the letter, by which it refused all of this case
        if rival := next((each for each in rivals if each not in map(paired.get, former)), None):
            is_plain = not any(each.merged.conditional or each.values_of("pattern") for each in (counterpart, rival))
            yield _overlap(old, rival, True if is_plain else None)
        elif former and any(_has_changed(each, paired[each], variants) for each in (old, *former)):
            yield _overlap(old, rivals[0], None)  # they overlapped already, but perhaps less


def _takes_all(taker: Variant, case: Variant, variants: Variants) -> bool:
    """Whether an object that asks nothing more of its fields takes every value of another."""
    fields, given = taker.merged.properties, case.merged.properties
    if case.kind != "object" or taker.merged.others or taker.merged.pattern_properties or taker.merged.conditional:
        return False
    shared = fields.keys() & given.keys()
    are_alike = all(variants.outlines(fields[name], 1) == variants.outlines(given[name], 1) for name in shared)
    return are_alike and set(taker.required) <= set(case.required)


def _has_changed(old: Variant, new: Variant, variants: Variants) -> bool:
    return variants.outline(old, _OVERLAP_DEPTH) != variants.outline(new, _OVERLAP_DEPTH)


def _overlap(old: Variant, rival: Variant, breaks: bool | None) -> Difference:
    text = f"oneOf refuses a value that fits two branches, and one may now also fit {rival}"

    def fits_both(value: object) -> bool:
        return old.takes(value) and rival.takes(value) and bool(fitting([value], rival))

    return Difference(text, breaks, fits_both)


def _can_share(cases: list[Variant], variants: Variants, depth: int = _OVERLAP_DEPTH) -> bool:
    """Whether a value that a client would send as the first case can fit them all. Patterns are taken to allow it."""
    cases = [each for each in cases if each.kind == cases[0].kind or not each.has_implied_type]
    if not all(holds(a.kind, b.kind) or holds(b.kind, a.kind) for a, b in combinations(cases, 2)):
        return False
    if listed := next((each for each in cases if "enum" in each.merged.own), None):
        choices = listed.merged.own["enum"]
        for each in cases:
            choices = fitting(choices, each)
        return bool(choices)
    kind = next((each.kind for each in cases if each.kind != ANY), ANY)
    formats = {written for each in cases for written in each.values_of("format")}
    if (kind == "string" and len(formats) > 1) or not _have_common_range(cases, kind):
        return False
    if not depth or kind not in ("object", "array", ANY):
        return True
    if kind == "array":  # an empty list is seldom sent, so it does not count
        return _have_common_value([each.merged.items for each in cases], variants, depth)
    return _have_common_fields(cases, variants, depth)


def _have_common_range(cases: list[Variant], kind: str) -> bool:
    limits = [limits_of(each, kind) for each in cases]
    for least in (name for name in limits[0] if name.startswith("min")):
        low, is_low_open = max(each[least][0] for each in limits)
        negated_high, is_high_open = max(each[least.replace("min", "max")][0] for each in limits)
        if low > -negated_high or (low == -negated_high and (is_low_open or is_high_open)):
            return False
    return True


def _have_common_fields(cases: list[Variant], variants: Variants, depth: int) -> bool:
    required = {name for each in cases for name in each.required}
    first = cases[0]
    if first.merged.properties and not required <= {*first.merged.properties, *first.required}:
        return False  # a client sends only the fields that it knows
    return all(
        _have_common_value([each.merged.properties.get(name, each.merged.others) for each in cases], variants, depth)
        for name in required
    )


def _have_common_value(values: list[Rules], variants: Variants, depth: int) -> bool:
    chosen: list[list[Variant]] = [[]]
    for rules in values:
        wider = ([*cases, each] for cases in chosen for each in variants.of(rules).variants)
        chosen = [cases for cases in wider if len(cases) == 1 or _can_share(cases, variants, depth - 1)]
    return bool(chosen)
