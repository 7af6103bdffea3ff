"""Compares what two cases of a value say about the value itself: its choices, bounds, format and conditions."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from mockserver.documents.schema import Schema, types_of
from mockserver.openapi.comparison.variants import ANY, Variant, Variants, holds, shown
from mockserver.openapi.reading.keywords import OPEN_CHOICES
from mockserver.openapi.rules import CONDITIONS, NOTHING, SchemaRule, Side
from mockserver.openapi.schemas import Node

ABSENT: Any = object()

_MEASURES = {
    "string": ("Length",),
    "array": ("Items", "Contains"),
    "object": ("Properties",),
    ANY: ("Length", "Items", "Contains", "Properties"),
}
_WIDTHS = {"int8": 8, "int16": 16, "int32": 32, "int64": 64, "float": 32, "double": 64, None: 64}
_CONTENT_BY_FORMAT = {
    "byte": {"contentEncoding": "base64"},
    "base64": {"contentEncoding": "base64"},
    "binary": {"contentMediaType": "application/octet-stream"},
}
_ANY_LINE = re.compile(r"\^\(?(\.|\[\\s\\S\])\*\)?\$")
_HINTS = (None, "password", "text", "string", "textarea", "html", "markdown")  # formats that any text has


def is_present(value: Any) -> bool:
    return value is not ABSENT


def is_absent(value: Any) -> bool:
    return value is ABSENT


@dataclass(frozen=True, eq=False)
class Difference:
    text: str
    breaks: bool | None  # None if that could not be judged
    touches: Callable[[Any], bool] = is_present  # whether it concerns a value that was sent or received
    field: str | None = None  # of the object, if it is about one; `touches` is then given that field's value


def constraint_differences(old: Variant, new: Variant, variants: Variants) -> Iterator[Difference]:
    side, before, after = variants.side, old.merged.own, new.merged.own
    yield from _choices(old, new, side)
    yield from _conditions(old, new, variants)
    yield from _unread(old, new, side)
    if side is Side.REQUEST:
        for text in sorted({*_literal_refusals(new, old)} - {*_literal_refusals(old, old)}):
            yield Difference(f"a validator now refuses {text}", None)
        if old.branches and old.has_implied_type and new.kind != ANY and not new.has_implied_type:
            yield Difference(f"a branch that took any type now takes only {new}", None)
    if "enum" in (before if side is Side.REQUEST else after):
        return  # its choices are all that it can be, and each was checked
    yield from _bounds(old, new, side)
    yield from _format(old, new, side)
    if side is Side.REQUEST:
        yield from _demands(old, new, "must now", breaks=True)
    else:
        yield from _demands(new, old, "may no longer", breaks=False)
    yield from _dependencies(old, new, side)


def _choices(old: Variant, new: Variant, side: Side) -> Iterator[Difference]:
    before, after = old.merged.own, new.merged.own
    lost, gained = _not_taken(old, new), _not_taken(new, old)
    if lost:
        text = "no longer takes" if side is Side.REQUEST else "is never"
        yield Difference(f"{text} {_listed(lost)}", side is Side.REQUEST, lambda value: value in lost)
    if gained:
        yield Difference(f"has the new choice{'s' * (len(gained) > 1)} {_listed(gained)}", side is Side.REPLY)
    if "enum" in after and "enum" not in before:
        yield Difference(f"is now one of {_listed(after['enum'])}", side is Side.REQUEST)
    if "enum" in before and "enum" not in after:
        yield Difference(f"is no longer limited to {_listed(before['enum'])}", side is Side.REPLY)


def _not_taken(source: Variant, other: Variant) -> list[Any]:
    """The choices of one case that the other refuses."""
    is_same = source.merged.own == other.merged.own and source.merged.also == other.merged.also
    if is_same or "enum" not in source.merged.own:
        return []
    possible = fitting(source.merged.own["enum"], source)
    taken = set(map(id, fitting(possible, other)))
    return [each for each in possible if id(each) not in taken]


def fitting(values: list[Any], variant: Variant) -> list[Any]:
    """Gives the values that meet a case's own keywords, whatever their type."""
    own = {key: part for key, part in variant.merged.own.items() if key != "type"}
    schema = Schema({"allOf": [own, *variant.merged.also]})
    return [each for each in values if not schema.problems(each)]


def _bounds(old: Variant, new: Variant, side: Side) -> Iterator[Difference]:
    kind = (new if side is Side.REQUEST else old).kind
    # A bound that belongs to another type does nothing, but its author meant something by it.
    is_checked = side is Side.REQUEST and old.merged.own.get("type") == new.merged.own.get("type") == kind
    before, after = (limits_of(each, ANY if is_checked else kind) for each in (old, new))
    for name in before:
        (was, was_shown), (now, now_shown) = before[name], after[name]
        if was != now:
            is_stray = name not in limits_of(new, kind)
            may_be_empty = name == "minItems" and now == (0, False)
            breaks = now > was if side is Side.REQUEST else may_be_empty
            yield Difference(f"{name} is now {now_shown}; it was {was_shown}", None if breaks and is_stray else breaks)


def limits_of(variant: Variant, kind: str) -> dict[str, tuple[tuple[float, bool], str]]:
    """Each bound as a key that grows as the bound tightens, and as text."""
    own, limits = variant.merged.own, {}
    for measure in _MEASURES.get(kind, ()):
        least, most = own.get(f"min{measure}", 0), own.get(f"max{measure}", math.inf)
        limits[f"min{measure}"] = (least, False), str(least)
        limits[f"max{measure}"] = (-most, False), str(own.get(f"max{measure}", "unset"))
    if kind in ("integer", "number", ANY):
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


def _format(old: Variant, new: Variant, side: Side) -> Iterator[Difference]:
    before, after = old.merged.own.get("format"), new.merged.own.get("format")
    if before == after or (_content(old) == _content(new) and {before, after} <= {None, *_CONTENT_BY_FORMAT}):
        return
    sent, taken = (before, after) if side is Side.REQUEST else (after, before)
    breaks: bool | None = None
    if (new if side is Side.REQUEST else old).kind == "string":
        breaks = taken not in _HINTS
    elif taken in _WIDTHS:
        breaks = _WIDTHS[taken] < _width(old if side is Side.REQUEST else new, sent)
    yield Difference(f"its format is now {after or 'unset'}; it was {before or 'unset'}", breaks)


def _width(variant: Variant, written: str | None) -> int:
    """The bits that a number may need."""
    largest = max(abs(variant.merged.own.get(key, 2**62)) for key in ("minimum", "maximum"))
    return min(_WIDTHS.get(written, 64), int(largest).bit_length() + 1)


def _demands(sent: Variant, taken: Variant, verb: str, *, breaks: bool) -> Iterator[Difference]:
    """What the receiver asks of a value, and the sender does not promise."""
    promised = sent.values_of("pattern")
    for pattern in taken.values_of("pattern") if taken.kind in ("string", ANY) else ():
        if pattern not in promised and not _matches_anything(pattern):
            is_rewritten = breaks and any(each not in taken.values_of("pattern") for each in promised)
            yield Difference(f"{verb} match the pattern {shown(pattern)}", None if is_rewritten else breaks)
    steps = [Fraction(str(each)) for each in sent.values_of("multipleOf")] + [Fraction(1)] * (sent.kind == "integer")
    for step in taken.values_of("multipleOf"):
        if all(each % Fraction(str(step)) for each in steps):
            yield Difference(f"{verb} be a multiple of {step}", breaks)
    if taken.merged.own.get("uniqueItems") and not sent.merged.own.get("uniqueItems"):
        yield Difference(f"its items {verb} be unique", breaks)


def _matches_anything(pattern: str) -> bool:
    """A pattern is searched for, so one that can match nothing at one end of a text matches every text."""
    if ("^" in pattern and "$" in pattern) or re.search(r"\(\?<?[=!]|\\B", pattern):
        return bool(_ANY_LINE.fullmatch(pattern))
    return not Schema({"pattern": pattern}).problems("")


def _dependencies(old: Variant, new: Variant, side: Side) -> Iterator[Difference]:
    sent, taken = (old, new) if side is Side.REQUEST else (new, old)
    for name, other in sorted(_required_beside(taken) - _required_beside(sent)):
        verb = "now requires" if side is Side.REQUEST else "may now come without"
        yield Difference(f'{verb} "{other}" beside it', other not in sent.required, field=name)


def _required_beside(variant: Variant) -> set[tuple[str, str]]:
    written = variant.values_of("dependentRequired")
    return {(name, other) for each in written for name, others in each.items() for other in others}


def _conditions(old: Variant, new: Variant, variants: Variants) -> Iterator[Difference]:
    """A condition is not judged. It is harmless only if the receiver has none that the sender lacks."""
    before, after = _conditions_by_keyword(old), _conditions_by_keyword(new)
    for keyword in sorted(before.keys() | after.keys()):
        was, now = before.get(keyword, []), after.get(keyword, [])
        is_lost = any(not any(variants.are_written_alike(each, other) for other in now) for each in was)
        is_gained = any(not any(variants.are_written_alike(other, each) for other in was) for each in now)
        if is_lost or is_gained:
            what = "has a changed" if is_lost and is_gained else "no longer has a" if is_lost else "has a new"
            may_break = is_gained if variants.side is Side.REQUEST else is_lost
            yield Difference(f"{what} condition ({keyword})", None if may_break else False)


def _conditions_by_keyword(variant: Variant) -> dict[str, list[SchemaRule]]:
    found: dict[str, list[SchemaRule]] = {}
    for member in variant.merged.members:
        question = {key: rule for key, rule in member.singles.items() if key == "if"}
        for key, rule in member.singles.items():
            if key in ("then", "else"):
                found.setdefault(f"if and {key}", []).append(SchemaRule(singles=question | {key: rule}))
            elif key != "if" and key in (*CONDITIONS, "contentSchema"):
                found.setdefault(key, []).append(rule)
        for name, rule in member.dependent_schemas.items():
            found.setdefault(f"dependentSchemas of {name}", []).append(rule)
    for key, branches in variant.merged.forks:
        if (key, id(branches)) not in variant.branches:
            found.setdefault(key, []).append(SchemaRule(alternatives={key: branches}))
    return found


def _literal_refusals(variant: Variant, sent: Variant) -> Iterator[str]:
    """What a validator refuses by the letter of a schema, where `merge` goes by what its author must have meant."""
    merged = variant.merged
    stated = [types_of(each.own) for each in merged.members if "type" in each.own]
    choices = [each.own["enum"] for each in merged.members if "enum" in each.own]
    has_no_type = variant.kind != ANY and any(not any(holds(each, variant.kind) for each in types) for types in stated)
    if has_no_type or (choices and not any(all(each in listed for listed in choices) for each in choices[0])):
        yield "every value, because the parts of its allOf contradict each other"
    for member in merged.members:
        if member.singles.get("additionalProperties") is NOTHING:
            for name in (merged.properties.keys() & sent.merged.properties.keys()) - member.properties.keys():
                yield f'"{name}", because a part of its allOf takes only its own fields'


def _unread(old: Variant, new: Variant, side: Side) -> Iterator[Difference]:
    before, after = (_content(each) | _unread_keywords(each) for each in (old, new))
    for keyword in sorted(before.keys() | after.keys()):
        was, now = before.get(keyword), after.get(keyword)
        if keyword == OPEN_CHOICES and isinstance(was or [], list) and isinstance(now or [], list):
            if side is Side.REQUEST and was and now and (lost := [each for each in was if each not in now]):
                yield Difference(f"no longer takes {_listed(lost)}", True, lost.__contains__)
        elif was != now:
            texts = ["unset" if each is None else shown(each) for each in (now, was)]
            yield Difference(f"{keyword} is now {texts[0]}; it was {texts[1]}", None)


def _unread_keywords(variant: Variant) -> Node:
    return {key: value for member in variant.merged.members for key, value in member.unread.items()}


def _content(variant: Variant) -> Node:
    """Says how a text carries other data. Before OpenAPI 3.1, its format said so."""
    own = variant.merged.own
    written = {key: own[key] for key in ("contentEncoding", "contentMediaType") if key in own}
    return _CONTENT_BY_FORMAT.get(own.get("format", ""), {}) | written


def _listed(values: list[Any]) -> str:
    return ", ".join(map(shown, values[:10])) + (f" and {len(values) - 10} more" if len(values) > 10 else "")
