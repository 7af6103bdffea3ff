"""Bindings as the lines of a file: the whole file for `adopt`, and the few that would confirm one guess."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson

from mockserver.documents.yamltree import core_scalar
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.events import BUNDLED
from mockserver.services.evoai.adoption.matching import values
from mockserver.services.evoai.adoption.matching.fields import IGNORED, Link, Links
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.shapes import Shape, shapes_in
from mockserver.services.evoai.adoption.matching.theirs import Leaf

_PLAIN = re.compile(r"[A-Za-z_][\w.-]*(?: /[\w./{}-]*(?: \(multipart\))?)?", re.ASCII)
_HEADING = (
    "# Pass this file as --evoai-bindings. Each line is the vendor's name, then ours; null means that we have none.",
    "# A line that ends in CONFIRM is a guess, and is not served. Check it, and remove the # before its lines.",
    "# Whatever you delete is worked out from the contract again.",
    "version: 1",
)
_NO_EVENTS = (
    "# `mockserver adopt --events FILE` writes the events of a saved stream here, and the fake sends that shape.",
    "# If you know that the service sends the events of the bundled contract, say so:",
    "# events: bundled",
)


def bindings_file(adoption: Adoption) -> str:
    lines = [*_HEADING, "operations:"]
    for binding in adoption.bindings:
        lines += _operation(binding, adoption)
    lines.append("objects:")
    for kind, shapes in adoption.shapes.by_kind.items():
        if entries := list(_entries(_shared_links(shapes), "    ")):
            lines += [f"  {kind}:", *entries]
    return "\n".join([*lines, *_events(adoption.corrections.pasted), ""])


def lines_to_confirm(binding: Binding, reply: Shape | None) -> str:
    """A bindings file that confirms all that was guessed about one operation."""
    assert binding.reading is not None
    label, name = _scalar(binding.endpoint.label), binding.reading.operation.id
    lines = ["version: 1", "operations:", f"  {label}: {name}"]
    if binding.guesses:
        lines[-1:] = [f"  {label}:", f"    operation: {name}", "    request:"]
        lines += [f"      {_entry(key, link)}" for key, link in binding.guesses.items()]
    guesses = {shape.kind: shape.guesses for shape in shapes_in(reply) if shape.guesses}
    lines += ["objects:"] if guesses else []
    for kind, links in guesses.items():
        lines += [f"  {kind}:", *(f"    {_entry(key, link)}" for key, link in links.items())]
    return "\n".join(lines)


def _operation(binding: Binding, adoption: Adoption) -> list[str]:
    label = _scalar(binding.endpoint.label)
    if binding.endpoint.problem:
        kept = adoption.corrections.operations  # what was said of it holds again once the contract is mended
        entry = orjson.dumps(kept[binding.endpoint.label]).decode() if binding.endpoint.label in kept else None
        return [f"  # {label} is disabled: {printable(binding.remark)}", *([f"  {label}: {entry}"] if entry else [])]
    if binding.served_by:
        return [f"  # {label} is served as in the bundled contract, for as long as it stays unchanged"]
    if binding.reading is None:
        return [f"  {label}: null  # {printable(binding.remark)}"]
    placed = adoption.proposer.path_ids(binding.endpoint)
    links = binding.links | binding.guesses
    links = {leaf.key: Link(None) for leaf in _unknown(binding.inputs, links)} | links
    links = {key: link for key, link in links.items() if link != placed.get(key) or link.doubt}
    name, remark = binding.reading.operation.id, "" if binding.target else _confirm(binding.remark)
    request = list(_entries(links, "      ", comments_out=binding.target is not None))
    lines = [f"  {label}:{remark}", f"    operation: {name}", "    request:", *request]
    lines = lines if request else [f"  {label}: {name}{remark}"]
    return lines if binding.target else [f"  # {line[2:]}" for line in lines]


def _shared_links(shapes: Iterable[Shape]) -> Links:
    """The fields that mean the same in every reply that has them, and those that are guessed in any."""
    seen: dict[str, list[Link]] = {}
    for shape in shapes:
        links = shape.links | shape.guesses
        unknown = {leaf.key: Link(None) for leaf in _unknown(list(shape.fields.values()), links, whole=True)}
        for key, link in (links | unknown).items():
            seen.setdefault(key, []).append(link)
    chosen = {key: max(found, key=lambda link: link.doubt) for key, found in seen.items()}
    return {key: link for key, link in chosen.items() if link.doubt or all(each == link for each in seen[key])}


def _unknown(leaves: list[Leaf], links: Links, *, whole: bool = False) -> list[Leaf]:
    """The outermost fields that have nothing bound in, around or to them. Envelopes are looked into."""
    bound = [leaf.path for leaf in leaves if leaf.key in links]
    free = [
        leaf
        for leaf in leaves
        if not any(path[: len(leaf.path)] == leaf.path[: len(path)] for path in bound)
        and (whole or "properties" not in leaf.schema)
    ]
    paths = {leaf.path for leaf in free}
    return [leaf for leaf in free if leaf.path[:-1] not in paths]


def _entries(links: Mapping[str, Link], indent: str, *, comments_out: bool = True) -> Iterator[str]:
    for key, link in links.items():
        if link.doubt:
            yield f"{indent}{'# ' if comments_out else ''}{_entry(key, link)}{_confirm(link.doubt)}"
        elif link.field != key or _renames_values(link):
            yield f"{indent}{_entry(key, link)}"


def _entry(key: str, link: Link) -> str:
    if not _renames_values(link):
        return f"{_scalar(key)}: {link.field or (IGNORED if link.is_ignored else 'null')}"
    pairs = ", ".join(f"{own}: {_scalar(value)}" for own, value in link.values.items())
    return f"{_scalar(key)}: {{field: {link.field}, values: {{{pairs}}}}}"


def _renames_values(link: Link) -> bool:
    return any(own != values.spelt(value) for own, value in link.values.items())


def _events(pasted: str) -> list[str]:
    if not pasted:
        return list(_NO_EVENTS)
    if pasted == BUNDLED:
        return [f"events: {BUNDLED}"]
    lines = pasted.strip().split("\n")
    if all(line.isprintable() for line in lines):
        return ["events: |", *(f"  {line}".rstrip() for line in lines)]
    return [f"events: {_scalar(pasted)}"]


def _scalar(value: Any) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value) and core_scalar(value) == value:
        return value
    text = orjson.dumps(value).decode()
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)


def _confirm(doubt: str) -> str:
    return f"  # {printable(doubt)}: CONFIRM"
