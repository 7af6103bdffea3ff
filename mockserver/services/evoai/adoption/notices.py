"""For people: what is served of a vendor's contract and what is not."""

from collections.abc import Iterator

from mockserver.documents.schema import Schema
from mockserver.openapi.samples import sample
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.matching.theirs import Leaf
from mockserver.services.evoai.adoption.serving.filters import Filters
from mockserver.services.evoai.adoption.serving.refusals import GIVE_EVENTS

_ONE_PARAMETER = "a parameter must begin its segment, and be the only one in it"


def notices(adoption: Adoption) -> list[str]:
    """What a user must know before trusting the fake: the count, and all that is undecided or unbound."""
    bindings = adoption.bindings
    bound = [each for each in bindings if each.target]
    lines = [f'"{adoption.description.title[:80]}": {len(bound)} of {len(bindings)} operations are bound']
    for each in bindings:
        if each.reading and not each.target:
            lines.append(f"  undecided (501): {each.endpoint.label} as {each.reading.operation.id}: {each.remark}")
    lines += dict.fromkeys(line for each in bound if not each.served_by for line in _gaps(each, adoption))
    for each in bindings:
        if not each.reading:
            lines.append(
                f"  {'disabled' if each.endpoint.problem else 'unbound'} (501): {each.endpoint.label}: {each.remark}"
            )
    lines += [f"  not served: {problem}" for problem in adoption.description.unreadable]
    lines += [f"  not served: {path}: {_ONE_PARAMETER}" for path in adoption.description.skipped]
    return [printable(line) for line in lines]


def _gaps(binding: Binding, adoption: Adoption) -> Iterator[str]:
    """What is not known about an operation that is served."""
    label, replies = binding.endpoint.label, adoption.replies[binding]
    for key, link in binding.guesses.items():
        yield f"  undecided (501 if sent): {key} of {label} as {link.field or 'null'}: {link.doubt}"
    if replies.events.doubt:
        yield f"  undecided (501 if streamed): {label}: {replies.events.doubt}; {GIVE_EVENTS}"
    elif replies.events.are_unknown and binding.streams:
        yield f"  not described (a stream fails the test): the events of {label}; {GIVE_EVENTS}"
    if binding.target and binding.target.action == "list" and (keys := Filters(binding, adoption).unanswered()):
        yield f"  not modelled (fails the test if sent): {', '.join(keys)} of {label}"
    for shape in replies.shapes():
        yield from _gaps_in_reply(shape)


def _gaps_in_reply(shape: Shape) -> Iterator[str]:
    for key, link in shape.guesses.items():
        yield f"  undecided (not filled): {key} of {shape.kind} as {link.field or 'null'}: {link.doubt}"
    for key, item in shape.items.items():
        if not item.links and not item.by_type:
            yield f"  always empty: {key} of {shape.kind}: no field of its items is bound under {item.kind}"
    for leaf in shape.fields.values():
        if leaf.schema.get("maxItems") == 0 and shape.kind == "Frame":
            yield f"  always empty: {leaf.key} of Frame: the example of the events shows no item in it"
        if leaf.required and not shape.source(leaf) and _cannot_be_filled(leaf):
            yield f"  no value (501 unless one is stored): {leaf.key} of {shape.kind}: give the contract an example"
        if leaf.required and leaf.schema.get("format") == "uuid" and not shape.source(leaf):
            yield f"  unbound: {leaf.key} of {shape.kind}: an id that names nothing"


def _cannot_be_filled(leaf: Leaf) -> bool:
    schema, candidates = Schema(leaf.schema), [*leaf.examples, sample(leaf.schema, leaf.path[-1])]
    return "properties" not in leaf.inside and all(map(schema.problems, candidates))
