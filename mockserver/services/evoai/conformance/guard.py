"""Which requests may go to an EvoAI that holds someone's data."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote

from mockserver.conformance.guard import Guard, Routed, Undo
from mockserver.conformance.target import CannotCheck, Target
from mockserver.conformance.wire import Response, body_of, documents, is_stream, parse
from mockserver.openapi.contract import Operation
from mockserver.services.evoai.conformance.recording import ids_in

# The value of a form's field that is not a file.
_FORM_TEXT = re.compile(rb'; name="[^"]*"\r\n(?:[^\r]+\r\n)*\r\n([^\r]*)')
CHAT = ("sendMessage", "previousSendMessage")
UPLOADS = ("uploadFile", "previousUploadFile")
# What is created at the top level: the operation that deletes it, and that operation's name for its id.
_UNDO = {
    "createKnowledgeBase": ("deleteKnowledgeBase", "knowledge_base_id"),
    "createTag": ("deleteTag", "tag_id"),
    **dict.fromkeys(CHAT, ("deleteConversation", "conversation_id")),
}


class EvoAIGuard(Guard):
    """A write may name no id but those of objects that this run created."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._own: set[str] = set()
        self._seen: set[str] = set()

    def invent_id(self) -> str:
        self._own.add(invented := super().invent_id())
        return invented

    def _problem_with_write(self, call: Routed) -> str | None:
        if call.name in CHAT + UPLOADS and (problem := self._problem_with_paying(call, "chat")):
            return problem
        if "writes" not in self.target.permissions:
            return "needs --allow-writes"
        if call.name in _UNDO and self.target.dialect.operation(undo := _UNDO[call.name][0]) is None:
            return f"the contract has no counterpart of {undo}, so the run could not clean up"
        headers = [value for name, value in call.request.headers.items() if name.lower() != "authorization"]
        body = body_of(call.request)
        texts = [parse(body), *_FORM_TEXT.findall(body), unquote(call.request.path_url.partition("?")[2]), *headers]
        named = ids_in(str(texts))
        if not call.path and not named and call.name not in (*_UNDO, *UPLOADS):
            return "what it would change is not known"
        if not self._own.issuperset([*named, *call.path.values()]):
            return "it names an object that this run did not create"
        return None

    def observe(self, call: Routed, response: Response) -> None:
        if call.name in CHAT + UPLOADS:
            self._count_payment(call, response)
        if call.name and call.operation and 200 <= response.status_code < 300:
            if call.name in {undo for undo, _ in _UNDO.values()}:
                self._forget(call)
            elif self.target.dialect.ours.operations[call.name].method == "POST":
                self._adopt(call, call.name, call.operation, response)
            elif call.name == "listChunks" and call.path and self._own.issuperset(call.path.values()):
                self._adopt_chunks(call.operation, response)
        self._seen |= ids_in(response.content.decode(errors="replace"))

    def _adopt(self, call: Routed, name: str, operation: Operation, response: Response) -> None:
        # A vendor's stream may name the conversation only in its last event.
        for document in (each for each in documents(response) if isinstance(each, dict)):
            made = self.target.dialect.from_wire(operation, document, is_frame=is_stream(response))
            fields = ("id", "message_id", "task_id", "conversation_id") if name in CHAT else ("id",)
            # An id met before is not ours: a server may answer a repeated name with the object that has it.
            new = {each: made[each].lower() for each in fields if isinstance(made.get(each), str)}
            new = {each: value for each, value in new.items() if value not in self._seen}
            self._own.update(new.values())
            if name in _UNDO and (made_id := new.get("conversation_id" if name in CHAT else "id")):
                undo, parameter = _UNDO[name]
                authorization = str(call.request.headers.get("Authorization", ""))
                self.created[made_id] = Undo(
                    undo, {parameter: made_id, **self._author(call, name, operation)}, authorization
                )

    def _adopt_chunks(self, operation: Operation, response: Response) -> None:
        """Indexing made them, from a document of the run's own."""
        with suppress(CannotCheck, LookupError, TypeError, AttributeError):
            chunks = self.target.dialect.from_wire(operation, parse(response.content))["items"]
            self._own |= {chunk["id"].lower() for chunk in chunks} - self._seen

    def _author(self, call: Routed, name: str, operation: Operation) -> dict[str, object]:
        if name not in CHAT:
            return {}
        request, wire_name = call.request, self.target.dialect.wire_name(operation, "user")
        user = parse(body_of(request))
        for step in wire_name.split("."):
            user = user.get(step) if isinstance(user, dict) else None
        query = dict(parse_qsl(request.path_url.partition("?")[2]))
        return {"user": request.headers.get(wire_name, query.get(wire_name)) if user is None else user}

    def _forget(self, call: Routed) -> None:
        # Deleting a conversation as another user also gives 204, so only the cleaning itself counts for those.
        for value in call.path.values():
            if value in self.created and "user" not in self.created[value].fields:
                del self.created[value]
