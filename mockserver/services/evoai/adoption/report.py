"""For people: what is served of a vendor's contract and what is not, and how it differs from ours."""

from collections.abc import Iterator

from mockserver.openapi.schemas import BOUNDS
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.adoption import Adoption
from mockserver.services.evoai.adoption.matching.leaves import Leaf
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import Field
from mockserver.services.evoai.adoption.serving.refusals import Refusals
from mockserver.services.evoai.adoption.serving.undecided import PASTE_EVENTS

_ANY_INTEGER = (-(2**63), 2**63 - 1)  # bounds that we added


def notices(adoption: Adoption) -> list[str]:
    """What a user must know before trusting the fake: the count, and all that is undecided or unbound."""
    bindings = adoption.bindings
    bound = [each for each in bindings if each.target]
    lines = [f'"{adoption.description.title[:80]}": {len(bound)} of {len(bindings)} operations are bound']
    for each in bindings:
        if each.reading and not each.target:
            lines.append(f"  undecided (501): {each.endpoint.label} as {each.reading.operation.id}: {each.remark}")
    lines += dict.fromkeys(line for each in bound for line in _gaps(each, adoption))
    lines += [f"  unbound (501): {each.endpoint.label}: {each.remark}" for each in bindings if not each.reading]
    lines += [f"  not served: {path}: a parameter must be a whole segment" for path in adoption.description.skipped]
    return [printable(line) for line in lines]


def _gaps(binding: Binding, adoption: Adoption) -> Iterator[str]:
    """What is not known about an operation that is served."""
    label, replies = binding.endpoint.label, adoption.replies[binding]
    for key, link in binding.guesses.items():
        yield f"  undecided (501 if sent): {key} of {label} as {link.field or 'null'}: {link.doubt}"
    if replies.events.doubt:
        yield f"  undecided (501 if streamed): {label}: {replies.events.doubt}; {PASTE_EVENTS}"
    elif replies.events.piece is None and (binding.endpoint.streams or binding.leaf_for("response_mode")):
        yield f"  not described: the events of {label}, so they are the bundled contract's; {PASTE_EVENTS}"
    for shape in replies.shapes():
        for key, link in shape.guesses.items():
            yield f"  undecided (not filled): {key} of {shape.kind} as {link.field or 'null'}: {link.doubt}"
        for leaf in shape.fields.values():
            if leaf.required and leaf.schema.get("format") == "uuid" and not shape.source(leaf):
                yield f"  unbound: {leaf.key} of {shape.kind}: an id that names nothing"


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
            found += [f"has the error {code}" for code in Refusals(binding).own]
            lines += [binding.endpoint.label, *(f"  {line}" for line in found)] if found else []
    served = {each.target.operation.id for each in adoption.bindings if each.target}
    if missing := [each.operation.label for name, each in ours.targets().items() if name not in served]:
        lines += ["Ours, and not served with this contract", *(f"  {label}" for label in missing)]
    return [printable(line) for line in lines]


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
