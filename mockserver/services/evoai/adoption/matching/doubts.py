"""Decides which readings leave no doubt. Any other keeps a remark, and is not served."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from mockserver.documents.schema import type_of
from mockserver.services.evoai.adoption.matching.fields import fields_in
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.matching.shapes import Shape, shapes_in

# A field that says what an operation is, where its path only hints at it.
_SIGNS = {"sendMessage": "conversation_id", "stopMessage": "user", "uploadFile": "user", "setFeedback": "rating"}
_SIGNS |= {"listFeedback": "rating", "getAgent": "opening_statement"}
# Of endpoints that would do the very same, these pick one, in turn.
_PREFERENCES: list[Callable[[Binding], object]] = [
    lambda each: not each.endpoint.spec["deprecated"],
    lambda each: each.resource == ("chat",),  # the one path that the platform documents
    lambda each: each.leaf_for("conversation_id"),
    lambda each: not each.is_hinted,
]


def decide(replies: Mapping[Binding, Shape | None]) -> None:
    signed = [binding for binding, reply in replies.items() if _has_sign(binding, reply)]
    certain = {each.target.operation.id for each in signed if each.target}
    groups: defaultdict[object, list[Binding]] = defaultdict(list)
    for binding, reply in replies.items():
        endpoint, name = binding.endpoint, binding.reading.operation.id if binding.reading else ""
        if binding.is_hinted and binding in signed and name not in certain:
            binding.remark = ""
        if target := binding.target:
            # One object may be changed by several routes, each for fields of its own.
            keys = [key for key in binding.links if key.startswith("{") or target.action == "update"]
            about = frozenset(binding.links[key].field for key in keys)
            groups[name, about, endpoint.method, endpoint.media, endpoint.only_streams].append(binding)
            binding.remark = _needed_guess(binding, target, reply) or _gap_in_reply(binding, target, reply)
    for rivals in groups.values():
        _settle(rivals)


def _has_sign(binding: Binding, reply: Shape | None) -> bool:
    shown = [shape.links for shape in shapes_in(reply)] if binding.endpoint.method == "GET" else [binding.links]
    return any(_SIGNS.get(binding.reading.operation.id) in fields_in(each) for each in shown if binding.reading)


def _settle(rivals: list[Binding]) -> None:
    best = rivals
    for preference in _PREFERENCES:
        best = list(filter(preference, best)) or best
    for binding in rivals:
        # Two routes under one noun are two ways to do one thing.
        others = [each for each in best if each is not binding and (each.resource or each) != binding.resource]
        if others and not binding.is_confirmed:
            binding.remark = f"{others[0].endpoint.label} fits it {'as well' if binding in best else 'better'}"


def _needed_guess(binding: Binding, target: OurOperation, reply: Shape | None) -> str:
    """A guess at a field that is always there, or that the operation cannot do without."""
    needed = {"answer", "items", *target.lacking(fields_in(binding.links))}
    fields = [(leaf, binding.guesses) for leaf in binding.inputs]
    fields += [(leaf, shape.guesses) for shape in shapes_in(reply) for leaf in shape.fields.values()]
    for leaf, guesses in fields:
        if leaf.key in guesses and (leaf.required or guesses[leaf.key].field in needed):
            return f"{leaf.key}: {guesses[leaf.key].doubt}"
    return ""


def _gap_in_reply(binding: Binding, target: OurOperation, reply: Shape | None) -> str:
    """Says so if the reply does not show what was asked for."""
    is_read = target.action in ("get", "list") or target.kind == "Message"
    has_no_body = binding.endpoint.only_streams or (binding.endpoint.status == 204 and not is_read)
    if binding.is_confirmed or has_no_body or target.is_action:
        return ""
    shown = next((each for each in shapes_in(reply) if each.kind == target.kind and each.fields), None)
    if shown is None:
        return "the file does not say what its reply holds, so the reply would be that of the bundled contract"
    id_types = [type_of(leaf.schema) for leaf in shown.fields.values() if leaf.key == "id"]
    if "id" not in fields_in(shown.links) and "integer" in id_types:
        return "its ids are numbers, and ours are UUIDs"
    if target.kind == "Message" and "answer" not in fields_in(shown.links):
        return 'no field of its reply was found for the answer; name one under "objects: Message:"'
    return "its reply shows nothing that the model has" if is_read and not shown.links else ""
