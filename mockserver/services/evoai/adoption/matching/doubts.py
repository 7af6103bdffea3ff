"""Decides which readings leave no doubt, and whether the file is EvoAI's at all. Nothing doubtful is served."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from mockserver.documents.schema import type_of
from mockserver.errors import MockServerError
from mockserver.openapi.contract import PATH_PARAMETER
from mockserver.services.evoai.adoption.matching.fields import fields_in
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.matching.shapes import Shape, shapes_in
from mockserver.services.evoai.adoption.matching.words import NOUNS, split

# A field that says what an operation is, where its path only hints at it.
_SIGNS = {"sendMessage": "conversation_id", "stopMessage": "user", "uploadFile": "user", "setFeedback": "rating"}
_SIGNS |= {"listFeedback": "rating", "getAgent": "opening_statement"}
# Of endpoints that would do the very same, each of these narrows the choice.
_PREFERENCES: list[Callable[[Binding], object]] = [
    lambda each: not each.endpoint.spec["deprecated"],
    lambda each: each.resource == ("chat",),  # the one path that the platform documents
    lambda each: each.leaf_for("conversation_id"),
    lambda each: not each.is_hinted,
]

_MOST_READ_WITHOUT_A_SIGN = 200  # operations
_NEW_DOCUMENT = {"createTextDocument", "createFileDocument"}


def decide(replies: Mapping[Binding, Shape | None]) -> None:
    signed = [binding for binding, reply in replies.items() if _has_sign(binding, reply)]
    certain = {each.target.operation.id for each in signed if each.target}
    groups: defaultdict[object, list[Binding]] = defaultdict(list)
    for binding, reply in replies.items():
        endpoint, name = binding.endpoint, binding.reading.operation.id if binding.reading else ""
        if binding.is_hinted and binding in signed and name not in certain:
            binding.remark = ""
        if (target := binding.target) and not binding.served_by:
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


def require_likely_paths(contract: Path, posts: list[str], operations: int) -> None:
    """Refuses a large file by the paths of its POSTs, which spares reading all its schemas."""
    nouns = [{NOUNS.get(word) for word in _words(path)} for path in posts]
    has_sign = any(each >= {"base", "document"} or each >= {"conversation", "message"} for each in nouns)
    if operations > _MOST_READ_WITHOUT_A_SIGN and not has_sign and not any(map(_names_a_chat, posts)):
        raise _unlike(contract, f"none of its {operations} operations posts to a chat or to a knowledge base")


def require_likeness(contract: Path, bindings: list[Binding]) -> None:
    """Refuses a file that has nothing to serve or to confirm. In one that is only a little alike, serves no guess."""
    certain = [each.target.operation.id for each in bindings if each.target]
    posts = [each.endpoint.path for each in bindings if each.endpoint.method == "POST"]
    names_a_chat = any(map(_names_a_chat, posts))
    has_knowledge = "createKnowledgeBase" in certain and not _NEW_DOCUMENT.isdisjoint(certain)
    has_core = has_knowledge or "sendMessage" in certain
    # Without that core, operations that only might be ours prove nothing.
    alike = [each for each in bindings if (each.reading if has_core else each.target)]
    if (has_core or names_a_chat) and 10 * len(alike) >= len(bindings):
        return
    if not names_a_chat and not any(each.is_confirmed for each in bindings):
        cause = next((f"; {each.remark}" for each in bindings if each.endpoint.problem), "")
        count = f"{len(alike)} of its {len(bindings)} operations look like ours"
        raise _unlike(contract, f"{count}; it needs a tenth, with a chat or with knowledge bases and documents{cause}")
    for binding in bindings:
        if binding.target and not binding.is_confirmed:
            binding.remark = "too little of the file looks like EvoAI's API"


def _words(path: str) -> list[str]:
    return [word for step in PATH_PARAMETER.sub("", path).split("/") for word in split(step)]


def _names_a_chat(path: str) -> bool:
    return "chat" in _words(path)


def _unlike(contract: Path, reason: str) -> MockServerError:
    advice = "if it is the right file, bind one of its operations in a bindings file"
    return MockServerError(f"{contract}: does not look like EvoAI's API: {reason}; {advice}")
