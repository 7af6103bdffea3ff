"""Compares what two cases of a value say about the value itself: its choices, bounds, format and conditions."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from mockserver.documents.schema import Schema
from mockserver.openapi.comparison.variants import ANY, Variant, letter, shown
from mockserver.openapi.rules import CONDITIONS, SchemaRule, Side
from mockserver.openapi.schemas import Node

ABSENT: Any = object()

_MEASURES = {
    "string": ("Length",),
    "array": ("Items", "Contains"),
    "object": ("Properties",),
    ANY: ("Length", "Items", "Properties"),
}
_WIDTHS = {"int8": 8, "int16": 16, "int32": 32}
_HINTS = (None, "password", "text", "string", "textarea", "html", "markdown")  # formats that any text has


def is_present(value: Any) -> bool:
    return value is not ABSENT


def is_absent(value: Any) -> bool:
    return value is ABSENT


class ValueChange(NamedTuple):
    text: str
    breaks: bool
    touches: Callable[[Any], bool] = is_present  # whether it concerns a value that was sent or received
    field: str | None = None  # of the object, if it is about one; `touches` is then given that field's value


def constraint_differences(old: Variant, new: Variant, side: Side) -> Iterator[ValueChange]:
    before, after = old.merged.own, new.merged.own
    yield from _choices(before, after, side)
    if "enum" in (before if side is Side.REQUEST else after):
        return  # its choices are all that it can be, and each was checked
    yield from _bounds(old, new, side)
    yield from _format(old, new, side)
    if side is Side.REQUEST:
        yield from _demands(old, new)
    elif (was := _values(old, "pattern")) and was != _values(new, "pattern"):
        yield ValueChange(f"may no longer match the pattern {_listed(was)}", False)


def _choices(before: Node, after: Node, side: Side) -> Iterator[ValueChange]:
    lost, gained = _not_taken(before, after), _not_taken(after, before)
    if lost:
        text = "no longer takes" if side is Side.REQUEST else "is never"
        yield ValueChange(f"{text} {_listed(lost)}", side is Side.REQUEST, lambda value: value in lost)
    if gained:
        yield ValueChange(f"has the new choice{'s' * (len(gained) > 1)} {_listed(gained)}", side is Side.REPLY)
    if "enum" in after and "enum" not in before:
        yield ValueChange(f"is now one of {_listed(after['enum'])}", side is Side.REQUEST)
    if "enum" in before and "enum" not in after:
        yield ValueChange(f"is no longer limited to {_listed(before['enum'])}", side is Side.REPLY)


def _not_taken(source: Node, other: Node) -> list[Any]:
    """The choices of one schema that the other refuses, and that it would take itself."""
    if "enum" not in source or source == other:
        return []
    own, theirs = (Schema({key: part for key, part in each.items() if key != "type"}) for each in (source, other))
    return [each for each in source["enum"] if theirs.problems(each) and not own.problems(each)]


def _bounds(old: Variant, new: Variant, side: Side) -> Iterator[ValueChange]:
    before, after = _limits(old), _limits(new)
    for name in filter(after.__contains__, before):
        (was, was_shown), (now, now_shown) = before[name], after[name]
        if was != now:
            may_be_empty = name == "minItems" and now == (0, False)
            breaks = now > was if side is Side.REQUEST else may_be_empty
            yield ValueChange(f"{name} is now {now_shown}; it was {was_shown}", breaks)


def _limits(variant: Variant) -> dict[str, tuple[tuple[float, bool], str]]:
    """Each bound as a key that grows as the bound tightens, and as text."""
    own, limits = variant.merged.own, {}
    for measure in _MEASURES.get(variant.kind, ()):
        least, most = own.get(f"min{measure}", 0), own.get(f"max{measure}", math.inf)
        limits[f"min{measure}"] = (least, False), str(least)
        limits[f"max{measure}"] = (-most, False), str(own.get(f"max{measure}", "unset"))
    if variant.kind in ("integer", "number", ANY):
        limits["minimum"] = _numeric_limit(variant, "minimum", "exclusiveMinimum", 1)
        limits["maximum"] = _numeric_limit(variant, "maximum", "exclusiveMaximum", -1)
    return limits


def _numeric_limit(variant: Variant, inclusive: str, exclusive: str, sign: int) -> tuple[tuple[float, bool], str]:
    own = variant.merged.own
    written = [(sign * own[key], key == exclusive) for key in (inclusive, exclusive) if key in own]
    if not written:
        return (-math.inf, False), "unset"
    bound, is_open = max(written)
    text = f"{sign * bound} (exclusive)" if is_open else str(sign * bound)
    if variant.kind == "integer":
        return (math.floor(bound) + 1 if is_open else math.ceil(bound), False), text
    return (bound, is_open), text


def _format(old: Variant, new: Variant, side: Side) -> Iterator[ValueChange]:
    before, after = old.merged.own.get("format"), new.merged.own.get("format")
    if before == after:
        return
    sent, taken = (before, after) if side is Side.REQUEST else (after, before)
    if new.kind == "string":
        breaks = taken not in _HINTS
    else:
        breaks = _WIDTHS.get(taken or "", 64) < _width(old if side is Side.REQUEST else new, sent)
    yield ValueChange(f"its format is now {after or 'unset'}; it was {before or 'unset'}", breaks)


def _width(variant: Variant, written: str | None) -> int:
    """The bits that a number may need."""
    largest = max(abs(variant.merged.own.get(key, 2**62)) for key in ("minimum", "maximum"))
    return min(_WIDTHS.get(written or "", 64), int(largest).bit_length() + 1)


def _demands(old: Variant, new: Variant) -> Iterator[ValueChange]:
    """What a request must now meet, and did not have to."""
    if new.kind in ("string", ANY):
        for pattern in _values(new, "pattern"):
            if pattern not in _values(old, "pattern"):
                yield ValueChange(f"must now match the pattern {shown(pattern)}", True)
    steps = [Fraction(str(each)) for each in _values(old, "multipleOf")] + [Fraction(1)] * (old.kind == "integer")
    for step in _values(new, "multipleOf"):
        if all(each % Fraction(str(step)) for each in steps):
            yield ValueChange(f"must now be a multiple of {step}", True)
    if new.merged.own.get("uniqueItems") and not old.merged.own.get("uniqueItems"):
        yield ValueChange("its items must now be unique", True)
    for name, other in sorted(_dependencies(new) - _dependencies(old)):
        yield ValueChange(
            f'now requires "{other}" beside it', other not in old.merged.own.get("required", ()), field=name
        )
    for keywords in sorted({keywords for keywords, _ in _conditions(new) - _conditions(old)}):
        yield ValueChange(f"has a new or changed condition ({keywords})", True)


def _values(variant: Variant, key: str) -> list[Any]:
    return [each[key] for each in (variant.merged.own, *variant.merged.also) if key in each]


def _dependencies(variant: Variant) -> set[tuple[str, str]]:
    written = _values(variant, "dependentRequired")
    return {(name, other) for each in written for name, others in each.items() for other in others}


def _conditions(variant: Variant) -> set[tuple[str, object]]:
    found: set[tuple[str, object]] = set()
    for member in variant.merged.conditional:
        singles = {key: member.singles[key] for key in CONDITIONS if key in member.singles}
        question = {key: singles.pop(key) for key in ("if",) if key in singles}
        for key, rule in singles.items():
            parts = question | {key: rule} if key in ("then", "else") else {key: rule}
            found.add((" and ".join(parts), letter(SchemaRule(singles=parts))))
        found |= {("dependentSchemas", (name, letter(rule))) for name, rule in member.dependent_schemas.items()}
    return found


def _listed(values: list[Any]) -> str:
    return ", ".join(map(shown, values[:10])) + (f" and {len(values) - 10} more" if len(values) > 10 else "")
