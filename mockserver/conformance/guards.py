"""Which requests may go to a server that holds someone's data. The gate asks before each one."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from requests import PreparedRequest, Response

from mockserver.conformance.target import Target
from mockserver.conformance.wire import NOT_JSON, body_of, documents, is_stream, parse
from mockserver.openapi.contract import UUID, Operation

ABSENT = "mockserver-conform-absent"  # the name of no flow, backend or capability
MAX_PAID_CALLS = 25  # of each operation

_READING = ("GET", "HEAD", "OPTIONS")
_ANY_UUID = re.compile(UUID.pattern, re.IGNORECASE)
# The value of a form's field that is not a file.
_FORM_TEXT = re.compile(rb'; name="[^"]*"\r\n(?:[^\r]+\r\n)*\r\n([^\r]*)')
_CHAT = ("sendMessage", "previousSendMessage")
_UPLOADS = ("uploadFile", "previousUploadFile")
# What is created at the top level: the operation that deletes it, and that operation's name for its id.
_UNDO = {
    "createKnowledgeBase": ("deleteKnowledgeBase", "knowledge_base_id"),
    "createTag": ("deleteTag", "tag_id"),
    **dict.fromkeys(_CHAT, ("deleteConversation", "conversation_id")),
}


class Routed(NamedTuple):
    request: PreparedRequest
    name: str | None  # our operationId
    path: Mapping[str, str]
    operation: Operation | None = None


class Undo(NamedTuple):
    operation: str
    fields: dict[str, Any]
    authorization: str


class Guard:
    """Lets only reads pass."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.created: dict[str, Undo] = {}  # by id; what the run has yet to delete
        self._paid_calls: Counter[str | None] = Counter()

    def objection(self, call: Routed) -> str | None:
        if self.target.disposable or call.request.method in _READING:
            return None
        if call.name is None:
            return "what it would change is not known"
        return self._objection_to_write(call)

    def observe(self, call: Routed, response: Response) -> None:
        pass

    def _objection_to_write(self, call: Routed) -> str | None:
        return "it is not a read"

    def _objection_to_paying(self, call: Routed, allowed: bool, flag: str) -> str | None:
        if not allowed:
            return f"needs {flag}"
        if self._paid_calls[call.name] >= MAX_PAID_CALLS:
            return f"a run pays for at most {MAX_PAID_CALLS} calls of {call.name}"
        return None


class EvoAIGuard(Guard):
    """A write may name no id but those of objects that this run created."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._own: set[str] = set()
        self._seen: set[str] = set()

    def _objection_to_write(self, call: Routed) -> str | None:
        permissions = self.target.permissions
        if call.name in _CHAT + _UPLOADS:
            if objection := self._objection_to_paying(call, permissions.writes and permissions.chat, "--allow-chat"):
                return objection
        elif not permissions.writes:
            return "needs --allow-writes"
        headers = [value for name, value in call.request.headers.items() if name.lower() != "authorization"]
        body = body_of(call.request)
        texts = [parse(body), *_FORM_TEXT.findall(body), unquote(call.request.path_url.partition("?")[2]), *headers]
        named = _ids(str(texts))
        if not call.path and not named and call.name not in (*_UNDO, *_UPLOADS):
            return "what it would change is not known"
        if not self._own.issuperset([*named, *call.path.values()]):
            return "it names an object that this run did not create"
        return None

    def observe(self, call: Routed, response: Response) -> None:
        self._paid_calls[call.name] += call.name in _CHAT + _UPLOADS and _may_have_cost(response)
        if call.name and call.operation and 200 <= response.status_code < 300:
            if call.name in {undo for undo, _ in _UNDO.values()}:
                self._forget(call)
            elif self.target.dialect.ours.operations[call.name].method == "POST":
                self._adopt(call, call.name, call.operation, response)
        self._seen |= _ids(response.content.decode(errors="replace"))

    def _adopt(self, call: Routed, name: str, operation: Operation, response: Response) -> None:
        # A vendor's stream may name the conversation only in its last event.
        for document in (each for each in documents(response) if isinstance(each, dict)):
            made = self.target.dialect.from_wire(operation, document, is_frame=is_stream(response))
            fields = ("id", "message_id", "conversation_id") if name in _CHAT else ("id",)
            # An id met before is not ours: a server may answer a repeated name with the object that has it.
            new = {each: made[each].lower() for each in fields if isinstance(made.get(each), str)}
            new = {each: value for each, value in new.items() if value not in self._seen}
            self._own.update(new.values())
            if name in _UNDO and (made_id := new.get("conversation_id" if name in _CHAT else "id")):
                undo, parameter = _UNDO[name]
                authorization = str(call.request.headers.get("Authorization", ""))
                self.created[made_id] = Undo(
                    undo, {parameter: made_id, **self._author(call, name, operation)}, authorization
                )

    def _author(self, call: Routed, name: str, operation: Operation) -> dict[str, Any]:
        if name not in _CHAT:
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


class JevalanGuard(Guard):
    """No route changes the daemon, but several call a model or a provider."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._flows_of_rules: set[str] = set()

    def _objection_to_write(self, call: Routed) -> str | None:
        if self._is_free(call):
            return None
        return self._objection_to_paying(call, self.target.permissions.models, "--allow-models")

    def observe(self, call: Routed, response: Response) -> None:
        if call.name == "listFlows" and response.status_code == 200:
            self._flows_of_rules = set(flows_of_rules(parse(response.content)))
        elif call.request.method not in _READING and not self._is_free(call):
            self._paid_calls[call.name] += _may_have_cost(response)

    def _is_free(self, call: Routed) -> bool:
        body = parse(body_of(call.request))
        fields = body if isinstance(body, dict) else {}
        match call.name:
            case "validateFlow":
                return True
            case "decide":
                return call.path["flow"] in (ABSENT, *self._flows_of_rules)
            case "passthrough":
                return call.path["backend"] == ABSENT
            case "runDraft":  # an array is read as the fields in order
                return not isinstance(body, list) and fields.get("transport") not in ("live", "record")
            case "askHub":
                return body is NOT_JSON or fields.get("capability") == ABSENT
        return False


def flows_of_rules(listing: Any) -> list[str]:
    """The flows that ask no model."""
    try:
        flows = listing["flows"].items()
        return [name for name, flow in flows if {node["type"] for node in flow["nodes"].values()} == {"rule"}]
    except (AttributeError, LookupError, TypeError):
        return []


def guard_for(target: Target) -> Guard:
    return {"evoai": EvoAIGuard, "jevalan": JevalanGuard}.get(target.service, Guard)(target)


def _may_have_cost(response: Response) -> bool:
    return not 400 <= response.status_code < 500


def _ids(text: str) -> set[str]:
    return {each.lower() for each in _ANY_UUID.findall(text)}
