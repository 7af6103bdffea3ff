"""Turns differences into changes. One that a shared schema carries into many operations is a single change."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mockserver.openapi.comparison.constraints import Difference
from mockserver.openapi.comparison.values import Each, Pair, Step
from mockserver.openapi.comparison.variants import constraints_of
from mockserver.openapi.rules import SchemaRule, members_of

_LONGEST_PLACE = 300


class Change(NamedTuple):
    operations: tuple[str, ...]  # each one's method and path in the old contract, or in the new one if it was added
    part: str  # such as `query`, `request` or `reply 200`; empty for the operation itself
    place: str  # within that part, such as `data[].name`, or within a shared schema, such as `Pet.name`
    text: str
    breaks: bool | None  # whether a client of the old contract may fail; None if that could not be judged

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.part, self.place, self.text)))


class Root(NamedTuple):
    """A whole value in one operation, such as its query or the body of a reply."""

    operation: str
    part: str
    pair: Pair


class _Found(NamedTuple):
    difference: Difference
    place: str
    roots: int  # a bit for each root that reaches it


def changes_under(roots: Sequence[Root]) -> dict[Difference, Change]:
    """Gives the change that each difference stands for. The work grows with the schemas, not with the ways to them."""
    reach = _reach(roots)
    groups: defaultdict[tuple[object, ...], list[_Found]] = defaultdict(list)
    homes: dict[Difference, str] = {}
    for pair, place in _places(roots).items():
        first = roots[_first(reach[pair])]
        for difference, old, new in _differences_in(pair):
            found = _Found(difference, _under(place, difference.field), reach[pair])
            homes[difference] = home = _home(difference.field, old, new)
            groups[home or (first.part, found.place), difference.text, difference.breaks].append(found)
    changes: dict[Difference, Change] = {}
    described: dict[int, tuple[tuple[str, ...], str]] = {}
    for group in groups.values():
        difference, place, bits = group[0]
        for each in group:
            bits |= each.roots
        if bits not in described:
            described[bits] = _described(bits, roots)
        if len(group) > 1:
            place = homes[difference] or place
        change = Change(*described[bits], place, difference.text, difference.breaks)
        changes |= {each.difference: change for each in group}
    return changes


def _reach(roots: Sequence[Root]) -> dict[Pair, int]:
    reach: defaultdict[Pair, int] = defaultdict(int)
    for index, root in enumerate(roots):
        reach[root.pair] |= 1 << index
    pending = dict.fromkeys(reach)
    while pending:
        current, pending = pending, {}
        for pair in current:
            for _, inner in pair.inside():
                if inner.has_changed and reach[pair] & ~reach[inner]:
                    reach[inner] |= reach[pair]
                    pending[inner] = None
    return reach


def _places(roots: Sequence[Root]) -> dict[Pair, str]:
    """Gives the shortest way to each changed pair. It starts anew at a named schema to which several ways lead."""
    ways = Counter(root.pair for root in roots)
    queue = list(ways)
    first_ways: dict[Pair, tuple[Pair, Step]] = {}
    for pair in queue:
        for step, inner in pair.inside():
            if inner.has_changed:
                if inner not in ways:
                    first_ways[inner] = pair, step
                    queue.append(inner)
                ways[inner] += 1
    places: dict[Pair, str] = {}
    for pair in queue:
        places[pair] = (pair.old[0].origin or pair.new[0].origin) if ways[pair] > 1 else ""
        if not places[pair] and pair in first_ways:
            outer, step = first_ways[pair]
            places[pair] = _under(places[outer], step)
    return places


def _differences_in(pair: Pair) -> Iterator[tuple[Difference, list[SchemaRule], list[SchemaRule]]]:
    """Gives each with the old and the new rules between which it lies."""
    for difference in pair.differences:
        yield difference, members_of(pair.old), members_of(pair.new)
    for pairing in pair.pairings:
        for difference in pairing.differences:
            yield difference, pairing.old.merged.members, pairing.new.merged.members


def _home(field: str | None, old: list[SchemaRule], new: list[SchemaRule]) -> str:
    """Gives the place in a named schema at which a difference is written, if that can be told."""
    before, after = _statements(field, old), _statements(field, new)
    edited = [each for each in before if each in after and before[each] != after[each]]
    renamed = [each for each in reversed(before) if each not in after]
    origin = next(filter(None, edited + renamed), "")
    return origin and _under(origin, field)


def _statements(field: str | None, members: list[SchemaRule]) -> dict[str, list[object]]:
    """Gives what the rules of each origin say about a value, or about one of its fields."""
    said: dict[str, list[object]] = {}
    for rule in members:
        if field is None:
            forks = [[branch.origin for branch in branches] for branches in rule.alternatives.values()]
            statement: object = constraints_of(rule.own | {"required": []}), rule.nullable, forks, set(rule.singles)
        else:
            own = rule.properties[field].own if field in rule.properties else None
            marks = own and [own.get(key) for key in ("default", "readOnly", "writeOnly")]
            statement = marks, field in rule.own.get("required", ())
        said.setdefault(rule.origin, []).append(statement)
    return said


def _described(bits: int, roots: Sequence[Root]) -> tuple[tuple[str, ...], str]:
    """Gives the operations of some roots, and the part in which they lie."""
    reached = [root for root, bit in zip(roots, reversed(f"{bits:b}"), strict=False) if bit == "1"]
    parts = {root.part for root in reached}
    if len(parts) > 1:
        parts = {"reply" if part.startswith("reply") else "request" for part in parts}
    return tuple(dict.fromkeys(root.operation for root in reached)), " and ".join(sorted(parts, reverse=True))


def _first(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def _under(place: str, step: Step | None) -> str:
    if step is None:
        return place
    if len(place) > _LONGEST_PLACE:
        place = f"...{place[-_LONGEST_PLACE // 2 :]}"
    if step is Each.ITEM or isinstance(step, int):
        return f"{place}[{'' if step is Each.ITEM else step}]"
    name = step.value if isinstance(step, Each) else step
    return f"{place}.{name}" if place else name
