"""A vendor's contract with its bindings: the user's where given, and otherwise worked out."""

from pathlib import Path
from typing import NamedTuple

from mockserver.documents.schema import type_of
from mockserver.errors import MockServerError
from mockserver.openapi.contract import EVENT_STREAM, Operation
from mockserver.openapi.schemas import Node
from mockserver.services.evoai.adoption.matching.corrections import Corrections
from mockserver.services.evoai.adoption.matching.endpoints import endpoints_of, read_vendor_contract
from mockserver.services.evoai.adoption.matching.operations import Binding, Proposer, settle_rivals
from mockserver.services.evoai.adoption.matching.shapes import Shape, Shapes


class Replies(NamedTuple):
    """The shapes of one endpoint's replies."""

    whole: Shape | None
    frames: list[Shape]


class Adoption:
    def __init__(self, contract: Path, bindings: Path | None = None) -> None:
        self.description = read_vendor_contract(contract)
        endpoints = [each for operation in self.description.operations for each in endpoints_of(operation)]
        self.proposer = proposer = Proposer(endpoints, self.description.base_path)
        corrections = Corrections(bindings)
        corrections.check_labels(endpoint.label for endpoint in endpoints)
        # Twice each: a field that one request names is then known in the others, and a corrected list brings the
        # fields of its items into view. Only the second round's complaints count.
        for corrections.reports in (False, True):
            self.bindings = [
                corrections.binding(each, proposer) if each.label in corrections.operations else proposer.propose(each)
                for each in endpoints
            ]
            settle_rivals([each for each in self.bindings if each.endpoint.label not in corrections.operations])
            proposer.learn(self.bindings)
        self._shape(Shapes(proposer, {}))
        for corrections.reports in (False, True):
            if given := corrections.objects(self.shapes):
                self._shape(Shapes(proposer, given))
        corrections.finish()
        if not any(corrections.operations.values()) and not self._is_evoai():
            bound = sum(each.target is not None for each in self.bindings)
            raise MockServerError(
                f'{contract}: "{self.description.title[:80]}" does not look like EvoAI\'s API: of its '
                f"{len(self.bindings)} operations, {bound} could be ours, and they hold neither a chat nor knowledge "
                "bases with documents; if it is the right file, bind its operations in a bindings file"
            )

    def _shape(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self.replies = {binding: _replies(shapes, binding) for binding in self.bindings}

    def _is_evoai(self) -> bool:
        bound = [each for each in self.bindings if each.target]
        kinds = {each.target.kind for each in bound if each.target and each.target.action in ("create", "upload")}
        chats = [self.replies[each].whole for each in bound if each.target and each.target.kind == "Message"]
        answers = any(
            not shape
            or not shape.fields
            or any(link.field == "answer" and not link.doubt for link in shape.links.values())
            for shape in chats
        )
        has_chat = "Message" in kinds and (
            answers or any(each.endpoint.path.lower().endswith("/chat") for each in bound)
        )
        return (has_chat or {"KnowledgeBase", "Document"} <= kinds) and 10 * len(bound) >= len(self.bindings)


def _replies(shapes: Shapes, binding: Binding) -> Replies:
    endpoint, target = binding.endpoint, binding.target
    if target is None:
        return Replies(None, [])
    whole = None if endpoint.reply is None else shapes.build(target.reply_kind, endpoint.reply, binding)
    return Replies(whole, [shapes.build("Frame", each, binding) for each in _events(endpoint)])


def _events(endpoint: Operation) -> list[Node]:
    """One schema for each kind of event, or one for them all."""
    frame = endpoint.responses[str(endpoint.status)].content.get(EVENT_STREAM, {}).get("itemSchema", {})
    fields = frame.get("properties")
    if not fields or type_of(fields.get("data")) == "string":  # it describes SSE itself
        return []
    return [
        {
            "type": "object",
            "properties": {
                name: part or frame["properties"].get(name, {}) for name, part in each["properties"].items()
            },
            "required": [*frame.get("required", ()), *each.get("required", ())],
        }
        for each in frame.get("oneOf") or frame.get("anyOf") or ()
        if "properties" in each
    ] or [frame]
