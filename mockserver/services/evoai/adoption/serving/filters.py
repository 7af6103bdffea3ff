"""A list's parameters that the model lacks: one that is named after a field filters by it, and others fail the test."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from mockserver.documents.schema import Schema, type_of
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.matching import values
from mockserver.services.evoai.adoption.matching.fields import IGNORED, Link
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.shapes import shapes_in
from mockserver.services.evoai.adoption.matching.theirs import Leaf
from mockserver.services.evoai.adoption.matching.words import all_words, split
from mockserver.services.evoai.adoption.serving.inbound import ABSENT, Arguments, dig, extras_of
from mockserver.services.evoai.adoption.serving.outbound import Outbound
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.handlers.views import View

_SCALARS = ("string", "boolean", "integer", "number")


class _Filter(NamedTuple):
    field: Leaf  # of the listed objects
    allowed: Schema  # for one value of it
    is_shown: bool  # in the list's reply; otherwise only the request that made the object has it


class Filters:
    def __init__(self, binding: Binding, adoption: Adoption) -> None:
        assert binding.target is not None
        kind, self._label = binding.target.kind, binding.endpoint.label
        item = next((each for each in shapes_in(adoption.replies[binding].whole) if each.kind == kind), None)
        self._item = Outbound(item) if item else None
        writes = [each for each in adoption.bindings if each.target and each.target.kind == kind and each.target.writes]
        fields = [(leaf, False) for each in writes for leaf in each.unbound_inputs()]
        fields += [(leaf, True) for leaf in (item.fields.values() if item else ())]
        by_name = {_words(leaf): _Filter(leaf, Schema(_one(leaf)), shown) for leaf, shown in fields if _is_plain(leaf)}
        self._parameters = {
            leaf.key: (leaf, by_name.get(_words(leaf)))
            for leaf in binding.unbound_inputs()
            if not binding.links.get(leaf.key, Link(None)).is_ignored
        }

    def unanswered(self) -> list[str]:
        """The parameters that no field answers."""
        return [key for key, (_, found) in self._parameters.items() if found is None]

    def for_request(self, call: Call, request: Arguments) -> Iterator[Callable[[View], bool]]:
        """A test of an object for each filter that was sent or has a default. Any other parameter fails the test."""
        for key in self._parameters.keys() & request.extra.keys():
            (parameter, found), value = self._parameters[key], request.extra[key]
            wanted = value if isinstance(value, list) else [value]
            if value in (None, "", []):
                continue
            if found and not any(map(found.allowed.problems, wanted)):
                yield partial(self._passes, call, key, found, wanted, key in request.unknown)
            elif value != parameter.schema.get("default"):
                self._flag(call, key, "the model has nothing like it, so the list is as it would be without it")

    def _passes(self, call: Call, key: str, found: _Filter, wanted: list[Any], is_sent: bool, view: View) -> bool:
        field = found.field
        if found.is_shown and self._item:
            value = dig(self._item.draw(call, view, {}), field.path)
        else:
            value = extras_of(call.state, view["id"]).get(field.key, field.schema.get("default", ABSENT))
        if value is ABSENT or value is None:
            return not is_sent or wanted[0] is False
        if any(each in wanted for each in (value if isinstance(value, list) else [value])):
            return True
        is_free_text = isinstance(value, str) and not values.choices(field.schema)
        parts = [part.strip().lower() for each in wanted for part in re.split("[,|*%]", str(each))]
        if is_free_text and any(part in value.lower() for part in parts if part):
            self._flag(call, key, "the contract does not say whether a part of a text, another case or a list matches")
        return False

    def _flag(self, call: Call, key: str, reason: str) -> None:
        call.exchange.flag(
            f'the fake cannot answer "{key}" of {self._label}: {reason}; bind it to a filter of ours, or, if your '
            f'tests do not depend on it, write "{key}: {IGNORED}" under its "request" in the bindings file'
        )


def _words(leaf: Leaf) -> frozenset[str]:
    """`is_archived` filters by `archived`, but `with_archived` and `from_position` do something else."""
    return frozenset(all_words(leaf.key)) - {"filter", "is"}


def _one(leaf: Leaf) -> Any:
    return leaf.schema.get("items", leaf.schema)


def _is_plain(leaf: Leaf) -> bool:
    """Whether equality is the way to filter by it. For a time it is not."""
    is_time = _one(leaf).get("format") in ("date", "date-time") or split(leaf.key)[-1:] == ("at",)
    return (type_of(_one(leaf)) in _SCALARS or "enum" in _one(leaf)) and not is_time
