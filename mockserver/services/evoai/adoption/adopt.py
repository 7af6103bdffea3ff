"""`mockserver adopt`, and its tables of what has moved from the bundled contract."""

import argparse
import math
import sys
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from mockserver.documents.document import InvalidDocument
from mockserver.documents.output import OutputFile
from mockserver.documents.schema import type_of
from mockserver.openapi.contract import PATH_PARAMETER, Operation
from mockserver.openapi.schemas import NO_BOUND
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption import writing
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.fields import Link, fields_in
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.matching.theirs import OUTSIDE, Leaf
from mockserver.services.evoai.adoption.service import VendorEvoAI

_LOWER_BOUNDS, _UPPER_BOUNDS = ("minimum", "minLength", "minItems"), ("maximum", "maxLength", "maxItems")
_MOST_PLACES_NAMED = 3
_GONE = "(none)"
_IN_PLACE_OF = {"tag_id": "tag_ids", "page": "offset"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("contract", type=Path, metavar="FILE", help="Swagger 2.0 or OpenAPI 3.x, in YAML or JSON")
    parser.add_argument("--bindings", type=Path, metavar="FILE", help="check these corrections, and build on them")
    parser.add_argument(
        "--events",
        type=Path,
        action="append",
        default=[],
        metavar="SOURCE",
        help="take the events of a chat's stream from the saved output of `curl -N`, or from a HAR file; repeatable",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="a new file to write the bindings to")
    parser.epilog = "Without --output the bindings go to standard output. The report goes to standard error."


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output and OutputFile(arguments.output)  # an old one may hold corrections, so it must be new
    try:
        service = VendorEvoAI(arguments.contract, arguments.bindings, arguments.events)
        service.load_file(None)  # for its notices
    except InvalidDocument as invalid:  # all of them, where other commands show the first
        print(*(f"mockserver: {printable(problem)}" for problem in invalid.problems), sep="\n", file=sys.stderr)
        return 2
    text = writing.bindings_file(service.adoption)
    if output is None:
        print(text, end="", flush=True)
    else:
        output.write(text)
    written = [printable(f"Wrote {arguments.output}; pass it as --evoai-bindings")] if arguments.output else []
    print(*moves(service.adoption), "", *service.notices, *written, sep="\n", file=sys.stderr)
    return 0


class _Move(NamedTuple):
    old: str
    new: str
    place: str = ""  # the operation or the kind of object that has it


def moves(adoption: Adoption) -> list[str]:
    """Tables of the bundled contract's paths and names, each beside what the vendor's file has in its place."""
    bound = [each for each in adoption.bindings if each.target and not each.served_by]
    shapes = [shape for each in bound for shape in adoption.replies[each].shapes()]
    lines = [
        *_table("Operation", _operation_moves(adoption.bindings)),
        *_table("Request field", (move for each in bound for move in _request_moves(each))),
        *_table(
            "Reply field", (move for each in bound for move in _reply_moves(each, adoption.replies[each].shapes()))
        ),
        *_lacks(shapes),
    ]
    return [printable(line) for line in lines] or ["No path or name differs from the bundled contract's."]


def _table(subject: str, found: Iterable[_Move]) -> list[str]:
    """Each move stands once, with all the places that have it."""
    places: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for old, new, place in found:
        if old != new:
            places[old, new][place] = None
    rows = [(old, new, _listed(list(where))) for (old, new), where in places.items()]
    if not rows:
        return []
    rows.sort(key=lambda row: (row[1] == _GONE, row[0] == _GONE))
    rows.insert(0, (f"{subject} in the bundled contract", "In this file", "Where" if rows[0][2] else ""))
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return [*(f"{old:{first}}  {new:{second}}  {where}".rstrip() for old, new, where in rows), ""]


def _listed(places: list[str]) -> str:
    if len(places) > _MOST_PLACES_NAMED:
        return f"{', '.join(places[: _MOST_PLACES_NAMED - 1])} and {len(places) - _MOST_PLACES_NAMED + 1} more"
    return ", ".join(places)


def _operation_moves(bindings: list[Binding]) -> Iterator[_Move]:
    in_the_file = {_short(each.endpoint) for each in bindings}
    for own in ours.CONTRACT.operations.values():
        alike = [each for each in bindings if each.reading and (each.served_by or each.reading.operation) is own]
        for binding in [each for each in alike if each.target] or alike:
            notes = [] if binding.target else ["undecided"]
            notes += [] if binding.endpoint.status == own.status else [f"answers {binding.endpoint.status}"]
            aliases = [key for key, link in binding.links.items() if link.is_alias]
            yield _Move(_short(own), _noted(_short(binding.endpoint, aliases), notes))
        if not alike and _short(own) not in in_the_file:
            yield _Move(_short(own), _GONE)


def _short(operation: Operation, kept: Container[str] = ()) -> str:
    return PATH_PARAMETER.sub(lambda found: found[0] if found[0] in kept else "{id}", operation.label)


def _request_moves(binding: Binding) -> Iterator[_Move]:
    assert binding.target is not None
    own, name = ours.request_fields(binding.target.operation), binding.target.operation.id
    links = binding.links | binding.guesses
    for field in own.values():
        leaf = binding.leaf_for(field.name) or binding.leaf_for(_IN_PLACE_OF.get(field.name, ""))
        if leaf is None and field.name not in fields_in(links):
            yield _Move(field.name, _GONE, name)
        elif leaf:
            notes = [f"in the {leaf.place}"] if leaf.place not in ("body", "query") else []
            notes += ["required"] if leaf.required and not field.required and leaf.place != "path" else []
            notes += [*_other_form(field, leaf, links[leaf.key]), *_narrower_bounds(field, leaf)]
            yield _Move(field.name, _noted(".".join(leaf.path), notes), name)
    for leaf in binding.unbound_inputs():
        if leaf.required:
            yield _Move(_GONE, _noted(".".join(leaf.path), ["required"]), name)


def _reply_moves(binding: Binding, shapes: list[Shape]) -> Iterator[_Move]:
    assert binding.target is not None
    for shape in shapes:
        if "" in shape.items:
            yield _Move("items", "(the reply itself)", binding.target.operation.id)
        own = ours.reply_fields(shape.kind)
        for leaf in shape.fields.values():
            name = shape.source(leaf) or ""
            if name in own and (name == leaf.key or shape.links.get(name, Link(None)).field != name):
                notes = list(_other_form(own[name], leaf, shape.links[leaf.key]))
                yield _Move(name, _noted(leaf.key, notes), shape.kind)
                if envelope := ".".join(leaf.path).removesuffix(leaf.key.removeprefix(OUTSIDE)):
                    yield _Move("(the reply itself)", envelope.removesuffix("."), binding.target.operation.id)


def _lacks(shapes: list[Shape]) -> Iterator[str]:
    shown: defaultdict[str, set[str]] = defaultdict(set)
    for shape in shapes:
        shown[shape.kind] |= fields_in(shape.links | shape.guesses)
    for kind, names in shown.items():
        if kind != "Frame" and (gone := [name for name in ours.reply_fields(kind) if name not in names]):
            yield f"No reply in this file shows these fields of {kind}: {', '.join(gone)}"


def _other_form(field: ours.Field, leaf: Leaf, link: Link) -> Iterator[str]:
    pairs = {own: values.spelt(theirs) for own, theirs in link.values.items()}
    if renamed := [f"{own} is {theirs}" for own, theirs in pairs.items() if own != theirs]:
        yield from renamed
    elif (kind := type_of(leaf.schema)) not in (type_of(field.schema), None, "number"):
        yield str(kind)


def _narrower_bounds(field: ours.Field, leaf: Leaf) -> Iterator[str]:
    for key in (*_LOWER_BOUNDS, *_UPPER_BOUNDS):
        own, theirs = field.schema.get(key, 0 if key in _LOWER_BOUNDS else math.inf), leaf.schema.get(key)
        if theirs is not None and theirs < NO_BOUND and (theirs > own if key in _LOWER_BOUNDS else theirs < own):
            yield f"{key} {theirs}"


def _noted(name: str, notes: list[str]) -> str:
    return f"{name} ({', '.join(notes)})" if notes else name
