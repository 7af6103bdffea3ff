"""For people: the bindings as a file to correct, and how a vendor's contract differs from ours."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from mockserver.documents.yamltree import core_scalar
from mockserver.openapi.schemas import BOUNDS
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.adoption import Adoption
from mockserver.services.evoai.adoption.matching.fields import Link
from mockserver.services.evoai.adoption.matching.leaves import Leaf
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import Field
from mockserver.services.evoai.adoption.serving.refusals import Refusals

_PLAIN = re.compile(r"[A-Za-z_][\w.-]*(?: /[\w./{}-]*(?: \(multipart\))?)?", re.ASCII)
_ANY_INTEGER = (-(2**63), 2**63 - 1)  # bounds that we added
_HEADING = (
    "# Pass this file as --evoai-bindings. Each line is the vendor's name, then ours; null means that we have none.",
    "# Replies show such a field as a request sent it, or else, if it is required, with its example.",
    "# Correct what is marked. Whatever you delete is worked out from the contract again.",
    "version: 1",
)


def notices(adoption: Adoption) -> list[str]:
    """What a user must know before trusting the fake: the count, and all that is doubtful or unbound."""
    bindings = adoption.bindings
    bound = [each for each in bindings if each.target]
    lines = [f'"{adoption.description.title[:80]}": {len(bound)} of {len(bindings)} operations are bound']
    for each in bound:
        lines += [f"  doubtful: {each.endpoint.label} as {_name(each)}: {each.remark}"] if each.remark else []
        lines += [f"  {_doubt(link)}: {key} of {each.endpoint.label}" + _why(link) for key, link in _doubts(each.links)]
    for kind, fields in _objects(adoption).items():
        links = {key: link for key, (_, link) in fields.items()}
        lines += [f"  {_doubt(link)}: {key} of {kind}" + _why(link) for key, link in _doubts(links)]
        lines += [
            f"  unbound: {key} of {kind}: an id that names nothing"
            for key, (leaf, link) in fields.items()
            if leaf.required and leaf.schema.get("format") == "uuid" and not link.field and not link.doubt
        ]
    lines += [f"  unbound (501): {each.endpoint.label}: {each.remark}" for each in bindings if not each.target]
    lines += [f"  not served: {path}: a parameter must be a whole segment" for path in adoption.description.skipped]
    return [printable(line) for line in lines]


def differences(adoption: Adoption) -> list[str]:
    lines = []
    for binding in adoption.bindings:
        if target := binding.target:
            found = [] if binding.endpoint.label == target.operation.label else [f"ours is {target.operation.label}"]
            if binding.endpoint.status != target.operation.status:
                found.append(f"answers {binding.endpoint.status}; ours {target.operation.status}")
            for leaf in binding.inputs:
                if (link := binding.links.get(leaf.key)) and link.field and leaf.place != "path":
                    found += _field_differences(leaf, link.field, binding)
            found += [f"{leaf.key} is not in the model" for leaf in _unknown(binding.inputs, binding.links)]
            found += [f"has the error {code}" for code in Refusals(binding).own]
            lines += [binding.endpoint.label, *(f"  {line}" for line in found)] if found else []
    served = {each.target.operation.id for each in adoption.bindings if each.target}
    if missing := [each.operation.label for name, each in ours.targets().items() if name not in served]:
        lines += ["Ours, and not served with this contract", *(f"  {label}" for label in missing)]
    return [printable(line) for line in lines]


def bindings_file(adoption: Adoption) -> str:
    lines = [*_HEADING, "operations:"]
    for binding in adoption.bindings:
        label, target = _scalar(binding.endpoint.label), binding.target
        if target is None:
            lines.append(f"  {label}: null{_comment(binding.remark)}")
            continue
        remark = _comment(binding.remark and f"DOUBTFUL: {binding.remark}")
        placed = adoption.proposer.path_ids(binding.endpoint)
        links = {leaf.key: Link(None) for leaf in _unknown(binding.inputs, binding.links)} | binding.links
        links = {key: link for key, link in links.items() if link != placed.get(key)}
        if request := list(_entries(links, "      ")):
            lines += [f"  {label}:", f"    operation: {target.operation.id}{remark}", "    request:", *request]
        else:
            lines.append(f"  {label}: {target.operation.id}{remark}")
    lines.append("objects:")
    for kind, fields in _objects(adoption).items():
        links = {key: link for key, (_, link) in fields.items()}
        if entries := list(_entries(links, "    ")):
            lines += [f"  {kind}:", *entries]
    return "\n".join([*lines, ""])


def _objects(adoption: Adoption) -> dict[str, dict[str, tuple[Leaf, Link]]]:
    """By kind, the fields that mean the same in every reply that has them."""
    objects = {}
    for kind, shapes in adoption.shapes.by_kind.items():
        seen: dict[str, list[tuple[Leaf, Link]]] = {}
        for shape in shapes:
            leaves = list(shape.fields.values())
            shown = [leaf for leaf in leaves if leaf.key in shape.links] + _unknown(leaves, shape.links, whole=True)
            for leaf in shown:
                seen.setdefault(leaf.key, []).append((leaf, shape.links.get(leaf.key, Link(None))))
        objects[kind] = {
            key: max(found, key=lambda pair: pair[1].doubt)
            for key, found in seen.items()
            if all(link[:2] == found[0][1][:2] for _, link in found)
        }
    return objects


def _unknown(leaves: list[Leaf], links: dict[str, Link], *, whole: bool = False) -> list[Leaf]:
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


def _entries(links: dict[str, Link], indent: str) -> Iterator[str]:
    for key, link in links.items():
        is_renamed = any(own != values.spelt(value) for own, value in link.values.items())
        if link.field == key and not is_renamed and not link.doubt:
            continue
        pairs = ", ".join(f"{own}: {_scalar(value)}" for own, value in link.values.items())
        text = f"{{field: {link.field}, values: {{{pairs}}}}}" if is_renamed else link.field or "null"
        remark = f"{'DOUBTFUL' if link.field else 'UNBOUND'}: {link.doubt}" if link.doubt else ""
        yield f"{indent}{_scalar(key)}: {text}{_comment(remark)}"


def _field_differences(leaf: Leaf, name: str, binding: Binding) -> Iterator[str]:
    assert binding.target is not None
    operation = binding.target.operation
    own = Field(name, operation.query.properties.get(name) or binding.target.inputs[name].schema)
    if leaf.key != name:
        yield f"{leaf.key} is our {name}"
    theirs = {key: value for key, value in leaf.schema.items() if value not in _ANY_INTEGER}
    changed = [key for key in (*BOUNDS, "default") if theirs.get(key) != own.schema.get(key)]
    if changed and not binding.links[leaf.key].values:
        pairs = (f"{key} {theirs.get(key, 'none')!s:.40} (ours {own.schema.get(key, 'none')})" for key in changed)
        yield f"{leaf.key}: {', '.join(pairs)}"


def _name(binding: Binding) -> str:
    return binding.target.operation.id if binding.target else ""


def _doubts(links: dict[str, Link]) -> list[tuple[str, Link]]:
    return [(key, link) for key, link in links.items() if link.doubt]


def _doubt(link: Link) -> str:
    return "doubtful" if link.field else "unbound"


def _why(link: Link) -> str:
    return f" as {link.field}: {link.doubt}" if link.field else f": {link.doubt}"


def _scalar(value: Any) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value) and core_scalar(value) == value:
        return value
    text = orjson.dumps(value).decode()
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)


def _comment(text: str) -> str:
    return f"  # {printable(text)}" if text else ""
