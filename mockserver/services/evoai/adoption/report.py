"""For people: what is served of a vendor's contract and what is not, and how it differs from ours."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mockserver.bundled import CONTRACTS
from mockserver.openapi.comparison import compare
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.serving.refusals import PASTE_EVENTS

_ONE_PARAMETER = "a parameter must begin its segment, and be the only one in it"


def notices(adoption: Adoption) -> list[str]:
    """What a user must know before trusting the fake: the count, and all that is undecided or unbound."""
    bindings = adoption.bindings
    bound = [each for each in bindings if each.target]
    lines = [f'"{adoption.description.title[:80]}": {len(bound)} of {len(bindings)} operations are bound']
    for each in bindings:
        if each.reading and not each.target:
            lines.append(f"  undecided (501): {each.endpoint.label} as {each.reading.operation.id}: {each.remark}")
    lines += dict.fromkeys(line for each in bound for line in _gaps(each, adoption))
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
        yield f"  undecided (501 if streamed): {label}: {replies.events.doubt}; {PASTE_EVENTS}"
    elif replies.events.piece is None and binding.streams:
        yield f"  not described: the events of {label}, so they are the bundled contract's; {PASTE_EVENTS}"
    for shape in replies.shapes():
        for key, link in shape.guesses.items():
            yield f"  undecided (not filled): {key} of {shape.kind} as {link.field or 'null'}: {link.doubt}"
        for key, item in shape.items.items():
            if not item.links and not item.by_type:
                yield f"  always empty: {key} of {shape.kind}: no field of its items is bound under {item.kind}"
        for leaf in shape.fields.values():
            if leaf.required and leaf.schema.get("format") == "uuid" and not shape.source(leaf):
                yield f"  unbound: {leaf.key} of {shape.kind}: an id that names nothing"


def differences(contract: Path, adoption: Adoption) -> list[str]:
    """What a client that was written against the bundled contract would have to change, by our operations."""
    pairs: dict[str, str] = {}
    for binding in adoption.bindings:
        if target := binding.target:
            pairs.setdefault(target.operation.label, f"{binding.endpoint.method} {binding.endpoint.path}")
    changes: defaultdict[str, list[str]] = defaultdict(list)
    for change in compare(CONTRACTS / "evoai.yaml", contract, default_base_path="/v1", pairs=pairs):
        if change.breaks:
            changes[change.operation].append(f"  {change}")
    lines = [line for label, found in changes.items() for line in (label, *found)]
    heading = "Differences that would break a client of the bundled contract:"
    return [heading, *map(printable, lines)] if lines else ["Nothing would break a client of the bundled contract."]
