"""A vendor's contract with its bindings: the user's where given, and otherwise what the evidence leaves."""

from pathlib import Path
from typing import NamedTuple

from mockserver.documents.memory import collection_paused
from mockserver.errors import MockServerError
from mockserver.services.evoai.adoption.events import Events, events_of
from mockserver.services.evoai.adoption.examples import reply_examples
from mockserver.services.evoai.adoption.matching.corrections import Corrections
from mockserver.services.evoai.adoption.matching.doubts import decide
from mockserver.services.evoai.adoption.matching.endpoints import endpoints_of, read_vendor_contract
from mockserver.services.evoai.adoption.matching.leaves import listed
from mockserver.services.evoai.adoption.matching.operations import Binding, Proposer
from mockserver.services.evoai.adoption.matching.shapes import Shape, Shapes, shapes_in
from mockserver.services.evoai.adoption.matching.words import split


class Replies(NamedTuple):
    """The shapes of one endpoint's replies."""

    whole: Shape | None = None
    events: Events = Events()

    def shapes(self) -> list[Shape]:
        """Those of the whole reply, of the events, and of the lists in them."""
        return [shape for each in (self.whole, *self.events.shapes()) for shape in shapes_in(each)]


class Adoption:
    @collection_paused()
    def __init__(self, contract: Path, bindings: Path | None = None) -> None:
        self.description = read_vendor_contract(contract)
        endpoints = [each for operation in self.description.operations for each in endpoints_of(operation)]
        self.corrections = corrections = Corrections(bindings, endpoints, self.description.base_path)
        self.proposer = proposer = Proposer(endpoints, self.description.base_path, corrections.kinds)
        # Twice each: a field that one request names is then known in the others, and a corrected list brings the
        # fields of its items into view. Only the second round's complaints count.
        for corrections.reports in (False, True):
            self.bindings = [corrections.binding(each, proposer) for each in endpoints]
            for binding in self.bindings:
                if binding.target:
                    proposer.learn(binding, binding.target)
        self._shape(Shapes(proposer, {}))
        for corrections.reports in (False, True):
            if given := corrections.objects(self.shapes):
                self._shape(Shapes(proposer, given))
        corrections.finish([each.events for each in self.replies.values()])
        decide({binding: replies.whole for binding, replies in self.replies.items()})
        self._require_likeness(contract)

    def _shape(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self.replies = {binding: self._replies(binding) for binding in self.bindings}

    def _replies(self, binding: Binding) -> Replies:
        endpoint, target, whole = binding.endpoint, binding.reading, None
        if target and endpoint.reply is not None:
            may_be_listed = binding.batch or (target.action == "get" and "status" in split(endpoint.path))
            is_listed = may_be_listed and listed(endpoint.reply, self.proposer.vocabularies[target.as_agent])
            kind = "Page" if is_listed else target.reply_kind
            whole = self.shapes.build(kind, endpoint.reply, binding, reply_examples(endpoint))
        if target and "query" in target.inputs and (endpoint.streams or binding.leaf_for("response_mode")):
            return Replies(whole, events_of(binding, self.shapes, self.corrections.pasted))
        return Replies(whole)

    def _require_likeness(self, contract: Path) -> None:
        """In a file that is mostly about other things, even our own nouns may mean something else."""
        read = [each for each in self.bindings if each.reading]
        certain = {each.target.operation.id for each in read if each.target}
        posts = [each.endpoint.path for each in self.bindings if each.endpoint.method == "POST"]
        has_chat = "sendMessage" in certain or any("chat" in split(path) for path in posts)
        has_knowledge = "createKnowledgeBase" in certain and bool(
            {"createTextDocument", "createFileDocument"} & certain
        )
        is_alike = (has_chat or has_knowledge) and 10 * len(read) >= len(self.bindings)
        if not (is_alike or any(each.is_confirmed for each in read) or any(path.endswith("/chat") for path in posts)):
            cause = next((f"; {each.remark}" for each in self.bindings if each.endpoint.problem), "")
            raise MockServerError(
                f'{contract}: "{self.description.title[:80]}" does not look like EvoAI\'s API: of its '
                f"{len(self.bindings)} operations, {len(read)} could be ours; it needs a tenth, with a chat or with "
                f"knowledge bases and documents; if it is the right file, bind one in a bindings file{cause}"
            )
        for binding in read:
            if not binding.is_confirmed and not is_alike:
                binding.remark = binding.remark or "too little of the file looks like EvoAI's API"
