"""A user's bindings file, checked against both contracts."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Any

from mockserver.documents.document import InvalidDocument, UserDocument
from mockserver.documents.schema import Location, Schema
from mockserver.errors import did_you_mean
from mockserver.openapi.contract import Operation
from mockserver.openapi.references import bundled_contract
from mockserver.services.evoai.adoption.events import BUNDLED, Events
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.fields import IGNORED, Link, Links, link_to
from mockserver.services.evoai.adoption.matching.operations import Binding, Proposer
from mockserver.services.evoai.adoption.matching.ours import Field
from mockserver.services.evoai.adoption.matching.shapes import Shapes
from mockserver.services.evoai.adoption.matching.theirs import OUTSIDE, Leaf, label_under


class Corrections:
    def __init__(self, path: Path | None, endpoints: list[Operation], base_path: str) -> None:
        schema = Schema(bundled_contract("evoai-bindings.yaml"))
        self._document = UserDocument.read(path, schema) if path else UserDocument({"version": 1}, schema, "bindings")
        self._is_trial = self._are_saved = False
        self.pasted: str = self._document.data.get("events", "").strip()
        self.operations: dict[str, Any] = {}
        self.kinds: dict[Operation, str] = {}  # of the endpoints that it binds
        known = {each.label: each for each in endpoints}
        by_label = _as_labelled(endpoints, base_path, self._document.data.get("operations", {}))
        for label, entry in self._document.data.get("operations", {}).items():
            if label not in by_label:
                self._report(("operations", label), f"the contract has no such operation{did_you_mean(label, known)}")
                continue
            self.operations[by_label[label].label] = entry
            if target := ours.targets().get(entry["operation"] if isinstance(entry, dict) else entry):
                self.kinds[by_label[label]] = target.kind

    @contextmanager
    def trial(self) -> Iterator[None]:
        """A round whose problems do not count, because the next round knows more."""
        self._is_trial = True
        yield
        self._is_trial = False

    def replace_events(self, saved: str) -> None:
        self.pasted, self._are_saved = saved, True

    def binding(self, endpoint: Operation, proposer: Proposer) -> Binding:
        """The file's, or else the proposer's."""
        if endpoint.problem:
            return Binding(endpoint, remark=endpoint.problem)
        if endpoint.label not in self.operations:
            return proposer.propose(endpoint)
        entry, at = self.operations[endpoint.label], ("operations", endpoint.label)
        name, request = (entry["operation"], entry.get("request", {})) if isinstance(entry, dict) else (entry, {})
        if name is None:
            return Binding(endpoint, remark="the bindings file leaves it unbound")
        if name not in ours.targets():
            self._report(at, f'unknown operation "{name}"{did_you_mean(name, ours.targets())}')
            return Binding(endpoint)
        target = ours.targets()[name]
        theirs = proposer.inputs(endpoint, target)
        given = self._links(request, theirs, target.inputs, (*at, "request"))
        fields = [link.field for link in given.values() if link.field]
        for repeated in sorted({field for field in fields if fields.count(field) > 1}):
            self._report((*at, "request"), f'two fields are bound to "{repeated}"; keep one')
        binding = proposer.bind(endpoint, target, given)
        if binding.reading is None:
            self._report(at, f'{binding.remark}; name the field under "request", or write null')
        # To confirm an operation is to confirm that its path holds the ids that it needs.
        for key, link in list(binding.guesses.items()):
            if key.startswith("{") and link.field in ours.ID_OF.values():
                binding.links[key] = binding.guesses.pop(key)._replace(doubt="")
        binding.is_confirmed = True
        return binding

    def objects(self, proposed: Shapes) -> dict[str, Links]:
        given = {}
        for kind, entries in self._document.data.get("objects", {}).items():
            if kind not in ours.KINDS:
                self._report(("objects", kind), f"unknown kind of object{did_you_mean(kind, ours.KINDS)}")
            elif proposed.by_kind[kind]:  # otherwise nothing that is bound shows one
                theirs = [leaf for shape in proposed.by_kind[kind] for leaf in shape.fields.values()]
                if kind == "Frame" and self._are_saved:  # its other lines were about the events that these replace
                    keys = {name for leaf in theirs for name in (leaf.key, ".".join(leaf.path))}
                    entries = {key: entry for key, entry in entries.items() if key in keys}
                given[kind] = self._links(entries, theirs, ours.fields_of(kind), ("objects", kind))
        return given

    def finish(self, streams: list[Events]) -> None:
        if self.pasted not in ("", BUNDLED) and not any(each.piece for each in streams):
            problem = next((each.doubt for each in streams if each.doubt), "no chat can send a stream")
            if self._are_saved:
                advice = 'put these under "events" in a bindings file, mend them there, and pass it as --bindings'
                raise InvalidDocument([f"the saved stream: {problem}; {advice}:", *self.pasted.splitlines()])
            self._report(("events",), problem)
        self._document.raise_problems()

    def _links(self, entries: Mapping[str, Any], theirs: list[Leaf], known: Mapping[str, Field], at: Location) -> Links:
        links = {}
        for key, entry in entries.items():
            name, pairs = (entry["field"], entry.get("values")) if isinstance(entry, dict) else (entry, None)
            named = [leaf for leaf in theirs if leaf.key == key]
            # An envelope may be spelt out, or left out.
            named = named or [
                each for each in theirs if key.removeprefix(OUTSIDE) in map(".".join, (each.path, each.path[1:]))
            ]
            if not named:
                hint = did_you_mean(key, dict.fromkeys(leaf.key for leaf in theirs))
                self._report((*at, key), f"the contract has no such field here{hint}")
            elif name is None:
                links[named[0].key] = Link(None)
            elif name == IGNORED:
                links[named[0].key] = Link(None, is_ignored=True)
            elif name not in known:
                self._report((*at, key), f'unknown field "{name}"{did_you_mean(name, known)}')
            elif pairs:
                self._check_values(pairs, known[name], named, (*at, key, "values"))
                links[named[0].key] = Link(name, pairs)
            elif leaf := next((leaf for leaf in named if values.fits(known[name], leaf.schema, key)), None):
                links[leaf.key] = link_to(known[name], leaf)._replace(doubt="")
            else:
                advice = '; pair them under "values"' if values.choices(known[name].schema) else ""
                self._report((*at, key), f'its values are not of the kind that "{name}" has{advice}')
        return links

    def _check_values(self, pairs: Mapping[str, Any], field: Field, theirs: list[Leaf], at: Location) -> None:
        known = [values.spelt(each) for each in values.choices(field.schema)]
        for own, value in pairs.items():
            if own not in known:
                self._report((*at, own), f'"{field.name}" has no such value{did_you_mean(own, known)}')
            elif all(problems := [Schema(leaf.schema).problems(value) for leaf in theirs]):
                self._report((*at, own), f"the contract does not allow it: {problems[0][0]}")

    def _report(self, at: Location, message: str) -> None:
        if not self._is_trial:
            self._document.report(at, message)


def _as_labelled(endpoints: list[Operation], base_path: str, labels: Collection[str]) -> dict[str, Operation]:
    """The endpoints by their labels in a bindings file, whose paths may all begin with another reading of the base."""
    steps = base_path.split("/")[1:]
    parts = ["/".join(["", *steps[start:end]]) for start, end in combinations(range(len(steps) + 1), 2)]
    readings = [{each.label: each for each in endpoints}]
    readings += [{label_under(prefix, each): each for each in endpoints} for prefix in ("/v1", *parts)]
    return readings[0] | max(readings, key=lambda reading: len(reading.keys() & labels))
