"""Compares two JSON documents field by field, each in the way that the service's profile says."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, TypeVar

from mockserver.conformance.privacy import LARGEST_COUNT, form_of, is_word
from mockserver.conformance.replay.profile import Treatment
from mockserver.conformance.replay.rewriting import CURSOR, IdMap
from mockserver.conformance.target import FieldPath
from mockserver.documents.schema import types_of
from mockserver.openapi.contract import UUID
from mockserver.openapi.schemas import Declared, Node, json_type

MISSING = "missing"
_DEEPEST = 64

T = TypeVar("T")


class FieldDifference(NamedTuple):
    """One place where the replies differ, with each side in words."""

    field: str
    recorded: str
    live: str
    is_declared: bool = False  # it is about a shape that the contract spells out
    is_addition: bool = False  # only the real service sends the field, which is no failure
    is_route: bool = False  # it is about the method and the path, and no field
    details: str = ""  # what a refusal says is wrong


@dataclass(frozen=True)
class Place:
    """A place in both documents."""

    declared: Declared
    shown: str = ""
    path: FieldPath = ()
    unlike: Collection[str] = ()  # our names of the fields in which the copy of a seeded object differs

    @property
    def is_too_deep(self) -> bool:
        return self.shown.count(".") + self.shown.count("[") > _DEEPEST

    def field(self, key: str) -> "Place":
        shown = f"{self.shown}.{key}" if self.shown and not self.shown.endswith(" ") else self.shown + key
        return Place(self.declared.field(key), shown, (*self.path, key), self.unlike)

    def item(self) -> "Place":
        return replace(self, declared=self.declared.items(), shown=f"{self.shown}[]")


class BodyComparer:
    """Collects the differences between documents, and teaches the map the ids and cursors that it meets."""

    def __init__(
        self, id_map: IdMap, treat: Callable[[FieldPath, Collection[str]], Treatment], *, real_is_recorded: bool
    ) -> None:
        """`treat` is given a field's path on the wire, and the fields that are known to be unlike."""
        self.differences: list[FieldDifference] = []
        self._id_map, self._treat, self._real_is_recorded = id_map, treat, real_is_recorded

    def compare(self, recorded: object, live: object, place: Place) -> None:
        treatment = self._treat(place.path, place.unlike)
        if treatment is Treatment.ECHO:
            is_echo = bool(place.path) and self._id_map.was_sent(place.path[-1], recorded)
            treatment = Treatment.VALUE if is_echo else Treatment.TYPE
        self._compare(recorded, live, place, treatment)

    def compare_shapes(self, recorded: list[object], live: list[object], place: Place) -> None:
        """Compares only the shapes of values that are of one kind and are not about the same thing."""
        self._samples(recorded, live, place, Treatment.DECLARED)

    def _compare(self, recorded: object, live: object, place: Place, treatment: Treatment) -> None:
        if treatment is Treatment.IGNORED or place.is_too_deep:
            return
        if treatment is Treatment.CURSOR and isinstance(recorded, str) and isinstance(live, str):
            self._id_map.learn(recorded, live, CURSOR)
        elif treatment in (Treatment.ACCOUNT, Treatment.DECLARED):
            if isinstance(recorded, str) and isinstance(live, str):
                self._id_map.learn(recorded, live, CURSOR)  # it may be the cursor of a list of the account's
            self._samples([recorded], [live], place, treatment)
        elif json_type(recorded) != json_type(live) or _is_fraction(place, *self._sides(recorded, live)):
            show = typed if treatment is Treatment.VALUE or str not in map(type, (recorded, live)) else json_type
            self._add(place, show(recorded), show(live), is_declared=bool(place.declared))
        elif isinstance(recorded, dict) and isinstance(live, dict):
            self._objects(recorded, live, place)
        elif isinstance(recorded, list) and isinstance(live, list):
            if treatment is Treatment.VALUE:
                self._whole_lists(recorded, live, place)
            else:
                self._open_lists(recorded, live, place, has_all=treatment is Treatment.MEMBERS)
        else:
            self._scalars(recorded, live, place, treatment)

    def _scalars(self, recorded: object, live: object, place: Place, treatment: Treatment) -> None:
        if treatment in (Treatment.ID, Treatment.REFERENCE) and isinstance(recorded, str) and isinstance(live, str):
            if (sent := self._id_map.in_request.get(recorded)) is None:
                self._id_map.learn(recorded, live, place.path[-1], is_identity=treatment is Treatment.ID)
            elif sent.lower() != live.lower():
                self._add(place, "the id that the request sent", "another id")
        elif treatment is Treatment.VALUE and not self._id_map.agree(recorded, live):
            self._add(place, spelt(recorded), spelt(live), is_declared=self._is_new_choice(place, [recorded], [live]))
        elif self._is_new_choice(place, [recorded], [live]):
            self._add(place, spelt(recorded), spelt(live), is_declared=True)
        else:
            self._rules([recorded], [live], place, spelt)

    def _rules(self, recorded: list[object], live: list[object], place: Place, show: Callable[[object], str]) -> None:
        """A value that is not compared must still keep the format and the bounds that the fake's values keep."""
        ours, real = self._sides(recorded, live)
        for value in real:
            if (rule := _broken_rule(place, value)) and not any(_broken_rule(place, each) for each in ours):
                self._add(place, *self._sides(rule, show(value)), is_declared=True)
                return

    def _objects(self, recorded: dict[str, object], live: dict[str, object], place: Place) -> None:
        if identity := self._identity(recorded, place):
            place = replace(place, unlike=self._id_map.unlike.get(identity, ()))
        for key in recorded | live:
            field = place.field(key)
            if key in recorded and key in live:
                self.compare(recorded[key], live[key], field)
            elif self._treat(field.path, ()) is not Treatment.IGNORED:
                sides = [[each[key]] if key in each else [] for each in (recorded, live)]
                self._one_sided(sides[0], sides[1], field, is_declared=place.declared.has_field(key))

    def _whole_lists(self, recorded: list[object], live: list[object], place: Place) -> None:
        item = place.item()
        expected = [self._id_map.live_id(self._identity(each, item)) for each in recorded]
        found = [self._identity(each, item) for each in live]
        if len(recorded) != len(live):
            self._add(place, _count(recorded), _count(live))
        elif None not in found and any(each not in (None, other) for each, other in zip(expected, found, strict=True)):
            is_reordered = set(expected) - {None} <= set(found)
            self._add(place, "the test's objects", "the same in another order" if is_reordered else "other objects")
        for index, (each, identity) in enumerate(zip(recorded, expected, strict=True)):
            if identity is not None and identity in found:
                self._compare(each, live[found.index(identity)], item, Treatment.VALUE)
            elif len(recorded) == len(live) and (identity is None or found[index] is None):
                self._compare(each, live[index], item, Treatment.VALUE)

    def _open_lists(self, recorded: list[object], live: list[object], place: Place, *, has_all: bool) -> None:
        """The test's own objects are compared in full, and the others only in their shape."""
        item = place.item()
        by_id = {self._identity(each, item): each for each in live}
        others = []
        for each in recorded:
            identity = self._id_map.live_id(self._identity(each, item))
            if identity is not None and identity in by_id:
                self._compare(each, by_id[identity], item, Treatment.VALUE)
            else:
                others.append(each)
        foreign = [each for each in live if not self._id_map.is_own(self._identity(each, item))]
        self._samples(others or recorded, foreign, item, Treatment.ACCOUNT)
        own = [each for each in recorded if self._id_map.live_id(self._identity(each, item))]
        if has_all and None not in by_id and len(own) != len(live) - len(foreign):
            self._add(place, f"{len(own)} of the test's objects", f"{len(live) - len(foreign)} of the test's objects")

    def _samples(self, recorded: list[object], live: list[object], place: Place, treatment: Treatment) -> None:
        """Compares values that stand in the same place and are not of the same object."""
        if not recorded or not live or place.is_too_deep:
            return
        ours, real = self._sides(recorded, live)
        known = {json_type(each) for each in ours}
        strange = [each for each in real if json_type(each) not in known]
        strange = [each for each in strange if not _allows_type(place, json_type(each))]
        if strange and (place.declared or known != {"null"}):
            self._add(place, *self._sides(" or ".join(sorted(known)), json_type(strange[0])), is_declared=True)
        elif self._is_new_choice(place, recorded, live):
            choices = place.declared.choices() or []
            new = next(each for each in real if each is not None and each not in choices)
            self._add(
                place,
                *self._sides(f"one of {spelt(choices)}", spelt(new) if is_word(new) else _without_text(new)),
                is_declared=True,
            )
        else:
            self._rules(recorded, live, place, _without_text)
        self._sample_objects(_of_type(recorded, dict), _of_type(live, dict), place, treatment)
        items = [[item for each in _of_type(side, list) for item in each] for side in (recorded, live)]
        self._samples(items[0], items[1], place.item(), treatment)

    def _sample_objects(
        self,
        recorded: Sequence[Mapping[str, object]],
        live: Sequence[Mapping[str, object]],
        place: Place,
        treatment: Treatment,
    ) -> None:
        if not recorded or not live:
            return
        declared = place.declared
        our_objects, real_objects = self._sides(recorded, live)
        data: tuple[list[object], list[object]] = [], []
        for key in dict.fromkeys(key for each in (*recorded, *live) for key in each):
            in_recorded, in_live = ([each[key] for each in side if key in each] for side in (recorded, live))
            ours, real = self._sides(in_recorded, in_live)
            if declared.is_data(key):
                data[0].extend(in_recorded)
                data[1].extend(in_live)
                continue
            self._samples(in_recorded, in_live, place.field(key), treatment)
            if declared.requires(key):
                real_lacks_it = len(real) < len(real_objects)
            else:
                real_lacks_it = not real and treatment is Treatment.ACCOUNT
            if real_lacks_it and len(ours) == len(our_objects):
                sides = self._sides(json_type(ours[0]), MISSING)
                self._add(place.field(key), *sides, is_declared=declared.has_field(key))
            elif not ours and not declared.has_field(key):
                self._one_sided(in_recorded, in_live, place.field(key), is_declared=False)
        self._samples(*data, Place(declared.values(), place.field("*").shown), treatment)

    def _one_sided(self, recorded: list[object], live: list[object], place: Place, *, is_declared: bool) -> None:
        """Notes a field that only one side has. Each side is given as the field's values."""
        is_addition = not self._sides(recorded, live)[0]
        sides = [json_type(side[0]) if side else MISSING for side in (recorded, live)]
        shown, key = place.shown, place.path[-1]
        if is_addition and not is_declared and not is_word(key.replace("-", "_")):  # the key may be someone's data
            shown = shown.removesuffix(key) + "*"
        self.differences.append(FieldDifference(shown, sides[0], sides[1], is_declared, is_addition))

    def _is_new_choice(self, place: Place, recorded: list[object], live: list[object]) -> bool:
        choices, (ours, real) = place.declared.choices(), self._sides(recorded, live)
        return choices is not None and any(each not in (None, *choices, *ours) for each in real)

    def _identity(self, item: object, place: Place) -> str | None:
        """Gives the item's id, if it is an object that has one."""
        if not isinstance(item, dict):
            return None
        for key, value in item.items():
            if isinstance(value, str) and self._treat((*place.path, key), ()) is Treatment.ID:
                return value
        return None

    def _sides(self, recorded: T, live: T) -> tuple[T, T]:
        """Puts the fake's side first and the real service's second. Done twice, it gives the first order back."""
        return (live, recorded) if self._real_is_recorded else (recorded, live)

    def _add(self, place: Place, recorded: str, live: str, *, is_declared: bool = False) -> None:
        self.differences.append(FieldDifference(place.shown or "the body", recorded, live, is_declared))


def spelt(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _without_text(value: object) -> str:
    """Shows a value of the account's own data."""
    return spelt(value) if isinstance(value, int | float) and abs(value) < LARGEST_COUNT else form_of(value)


def typed(value: object) -> str:
    kind = json_type(value)
    return kind if kind in ("null", "object", "array") else f"{kind} {spelt(value)}"


def _is_fraction(place: Place, ours: object, real: object) -> bool:
    """Whether the real service sends a float for an integer, which a typed client cannot read even as 3.0."""
    return type(ours) is int and type(real) is float and place.declared.types() & {"integer", "number"} == {"integer"}


def _allows_type(place: Place, kind: str) -> bool:
    """Whether a value of this type fits. Where the contract is silent, only null does."""
    if not place.declared:
        return kind == "null"
    types = place.declared.types()
    return not types or kind in types or (kind == "number" and "integer" in types)


def _broken_rule(place: Place, value: object) -> str | None:
    """Says what a value should have been, if each schema with a type refuses its format or its size."""
    rules = [_rule_against(case, value) for case in place.declared.cases if types_of(case) not in ([], ["null"])]
    return rules[0] if rules and all(rules) else None


def _rule_against(schema: Node, value: object) -> str | None:
    if isinstance(value, str):
        if schema.get("format") == "uuid" and not UUID.fullmatch(value):
            return "a UUID"
        if schema.get("format") == "date-time" and not _is_time(value):
            return "an ISO 8601 time"
    elif isinstance(value, int | float):
        if value < schema.get("minimum", value):
            return f"at least {schema['minimum']}"
        if value > schema.get("maximum", value):
            return f"at most {schema['maximum']}"
    return None


def _is_time(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _of_type(values: Sequence[object], kind: type[T]) -> list[T]:
    return [each for each in values if isinstance(each, kind)]


def _count(items: Sequence[object]) -> str:
    return "1 item" if len(items) == 1 else f"{len(items)} items"
