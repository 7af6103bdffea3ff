"""What a replay must know of EvoAI."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from mockserver.client.sandbox import SandboxHandle
from mockserver.conformance.client import Client
from mockserver.conformance.guard import READING
from mockserver.conformance.replay.profile import OwnNames, ReplayedRequest, ReplayProfile, Treat, Treatment
from mockserver.conformance.target import CannotCheck, FieldPath
from mockserver.conformance.wire import parse
from mockserver.errors import MockServerError
from mockserver.har.model import HarEntry, HarReply
from mockserver.openapi.contract import Operation
from mockserver.openapi.schemas import Declared
from mockserver.services.evoai.conformance.guard import may_name_tags, needs_chat
from mockserver.services.evoai.conformance.recording import AGENT_KEY, ANY_UUID, KNOWLEDGE_KEY, gives_a_name

_IN_PROGRESS = ("waiting", "indexing")
_NO_ROOM = ("document_limit_reached", "storage_limit_reached")
_BY_PLAN = ("rate_limited", "credits_exhausted", "api_disabled", *_NO_ROOM)

_PAGING = ("total", "has_more", "next_page", "pages")
_RETRIEVED = ("sources", "retriever_resources")
# What a request set, and the choices and counts that follow from it.
_SETTLED = (
    *("name", "description", "content", "query", "user", "created_by", "rating", "enabled", "top_k"),
    *("score_threshold", "extension", "source", "status", "event", "mode", "document_count", "files", "tags"),
)


class EvoAIReplay(ReplayProfile):
    ids = ANY_UUID
    optional_prerequisites = ("createTag", "attachTag", "updateChunk", "updateDocument")

    def fake_keys(self, sandbox: SandboxHandle) -> Mapping[str, str]:
        keys = {}
        for role, name in ((AGENT_KEY, "agent_key"), (KNOWLEDGE_KEY, "kb_key")):
            with suppress(MockServerError):  # the fixtures may have only one kind
                keys[role] = getattr(getattr(sandbox, "evoai"), name)  # noqa: B009
        return keys

    def set_up_fake(self, sandbox: SandboxHandle, setting: Mapping[str, object], *, has_own_fixtures: bool) -> None:
        sandbox.reset()

    def obstacle(self, operation: Operation | None, entry: HarEntry, *, on_fake: bool) -> str | None:
        if (code := self.error_code(entry.reply)) in _BY_PLAN:
            return f"a special key or plan: it meets {code}"
        if operation and self.dialect.name_of(operation) is None:
            is_plain_read = operation.method in READING and not operation.path_schemas
            if on_fake or not is_plain_read:
                return f"it calls {operation.label}, which is not bound to the model"
        return None

    def permissions(self, operation: Operation | None, method: str, entry: HarEntry | None) -> Sequence[str]:
        if operation and needs_chat(operation):
            return "writes", "chat"
        return () if method in READING else ("writes",)

    def is_paid(self, permission: str) -> bool:
        return permission == "chat"

    def own_names(self, name: str | None, operation: Operation) -> OwnNames:
        if name is None:
            return OwnNames()
        suffixed = self._bounds(operation, "user")
        if gives_a_name(operation):
            suffixed |= self._bounds(operation, "name")
        if may_name_tags(operation) or operation.action == "detach" or name == "listKnowledgeBases":
            tags = self._bounds(operation, "tags") | self._bounds(operation, "tag_ids")
            suffixed |= dict.fromkeys(tags, self._tag_name())
        search = None
        if name == "listKnowledgeBases" and (creation := self.dialect.operation("createKnowledgeBase")):
            search = self.dialect.wire_name(operation, "keyword")
            suffixed[search] = next(iter(self._bounds(creation, "name").values()), {})
        return OwnNames(suffixed, search, self.dialect.wire_name(operation, "cursor"))

    def found_names(self, operation: Operation, reply: HarReply) -> Sequence[tuple[str, str]] | None:
        with suppress(CannotCheck, LookupError, TypeError, AttributeError):
            page = self.dialect.from_wire(operation, parse(reply.body))
            if page["items"] or not page.get("total"):
                return [(str(each["id"]), str(each["name"])) for each in page["items"]]
        return None

    def treatments(self, replayed: ReplayedRequest) -> Treat:
        if replayed.recorded.status >= 300:
            return _treat_in_refusal
        if replayed.name in ("getAgent", None):
            return lambda field: Treatment.ACCOUNT
        special = dict.fromkeys(_RETRIEVED, Treatment.ACCOUNT)
        if replayed.is_narrowed:
            special |= dict.fromkeys(("items", *_PAGING), Treatment.VALUE) | {"next_cursor": Treatment.CURSOR}
        else:
            special |= dict.fromkeys((*_PAGING, "next_cursor"), Treatment.ACCOUNT) | {
                "items": self._open_list(replayed)
            }
        assert replayed.operation is not None
        if replayed.operation.kind == "conversation":  # a model names it, until the client does
            special["name"] = Treatment.ECHO
        if replayed.operation.action == "upload":
            special["size"] = Treatment.VALUE
        if _starts_indexing(replayed.operation) or self._shows_work(replayed):
            special |= dict.fromkeys(("indexing_status", "error", "word_count", "chunk_count"), Treatment.ACCOUNT)
        else:
            special["indexing_status"] = Treatment.VALUE
        return lambda field: _treat(field, special)

    def cure(self) -> Sequence[str]:
        if self.dialect.contract is not self.dialect.ours:
            return [
                "correct the contract or its bindings where they differ from the service; `mockserver adopt FILE`",
                "shows how each field is bound. Then run your suite on them, mend the client, and record again.",
            ]
        return [
            "serve the service's own names. With the vendor's OpenAPI file, run `mockserver adopt FILE`.",
            "Without it, run `mockserver init DIR`, and edit DIR/contracts/evoai.yaml until it says what was replayed.",
            "Name either file as mockserver_evoai_contract in your pytest settings, mend the client, and record again.",
        ]

    def error_code(self, reply: HarReply) -> str | None:
        body = parse(reply.body) if reply.status >= 400 else None
        error = body.get("error", body) if isinstance(body, dict) else None
        code = error.get("code") if isinstance(error, dict) else None
        return code if isinstance(code, str) else None

    def is_throttled(self, reply: HarReply) -> bool:
        return reply.status == 429 and not self.is_exhausted(reply)

    def is_exhausted(self, reply: HarReply) -> bool:
        return self.error_code(reply) == "credits_exhausted"

    def refusal_by_account(self, operation: Operation | None, reply: HarReply) -> str | None:
        if (code := self.error_code(reply)) in _NO_ROOM:
            return f"the account's plan has no room: {code}"
        if operation is None or reply.status != 400 or not needs_chat(operation):
            return None
        # The field at fault is a key of `details` or, in the previous version, stands in the message's brackets.
        field, ending = ("file", '"?:') if operation.kind == "file" else ("inputs", r"\.")
        field_at_fault = re.escape(self.dialect.wire_name(operation, field)) + ending
        if re.search(f'["(]{field_at_fault}', reply.body.decode(errors="replace")):
            return "the account's agent takes other inputs or files than the test's agent"
        return None

    def unfinished_work(
        self, client: Client, name: str, fields: Mapping[str, object], reply: HarReply
    ) -> Callable[[], bool] | None:
        operation = self.dialect.operation(name)
        if operation is None or not _starts_indexing(operation) or not self.dialect.operation("getDocument"):
            return None
        made = self._view(operation, parse(reply.body))
        known = {"knowledge_base_id": made.get("knowledge_base_id"), "document_id": made.get("id"), **fields}
        document = {key: known[key] for key in ("knowledge_base_id", "document_id") if known[key] is not None}
        can_be_read = "document_id" in document and len(document) >= len(client.operation("getDocument").path_schemas)
        if not can_be_read or made.get("indexing_status", "waiting") not in _IN_PROGRESS:
            return None

        def is_indexed() -> bool:
            answer = client.call("getDocument", document)
            status = answer.data.get("indexing_status") if isinstance(answer.data, dict) else None
            return answer.status != 429 and status not in _IN_PROGRESS

        return is_indexed

    def event_kind(self, operation: Operation, document: object) -> str | None:
        if not isinstance(document, dict):
            return None
        named = (key for key in document if self.dialect.reply_field(operation, (key,), is_frame=True) == ("event",))
        kind = document.get(next(named, "event"), document.get("type"))
        return kind if isinstance(kind, str) else None

    def is_piece(self, operation: Operation, document: object) -> bool:
        view = self._view(operation, document, is_frame=True)
        return view.get("event") == "message" or ("answer" in view and view.get("event") != "message_end")

    def _bounds(self, operation: Operation, field: str) -> dict[str, Mapping[str, Any]]:
        """A request field's name on the wire, with its schema. It is empty if the operation has no such field."""
        wire = self.dialect.wire_name(operation, field)
        for parameter in operation.parameters:
            if parameter["name"] == wire:
                return {wire: parameter["schema"]}
        for body in operation.bodies.values():
            declared = Declared([body.definition])
            for step in wire.split("."):
                declared = declared.field(step) if declared.has_field(step) else Declared()
            if declared:
                cases = [case for case in declared.cases if case.get("type") != "null"]
                keywords = ("type", "minLength", "maxLength", "minimum", "maximum")
                return {wire: {key: case[key] for case in cases for key in keywords if key in case}}
        return {}

    def _tag_name(self) -> Mapping[str, object]:
        """The schema of a tag that is given by its name, and not by its id."""
        creation = self.dialect.operation("createTag")
        bounds = next(iter(self._bounds(creation, "name").values()), {}) if creation else {}
        return {**bounds, "type": "string", "not": {"format": "uuid"}}

    def _open_list(self, replayed: ReplayedRequest) -> Treatment:
        """A list on one page must show the test's own objects. On several pages, they may be on any."""
        assert replayed.operation is not None
        pages = [self._view(replayed.operation, parse(each.body)) for each in (replayed.recorded, replayed.live)]
        return Treatment.MEMBERS if all(_is_whole_list(page, replayed.name) for page in pages) else Treatment.TYPE

    def _shows_work(self, replayed: ReplayedRequest) -> bool:
        """Whether the recorded reply caught a document in the middle of indexing, which a replay has waited out."""
        if replayed.operation is None:
            return False
        view = self._view(replayed.operation, parse(replayed.recorded.body))
        documents = view["items"] if isinstance(view.get("items"), list) else [view]
        return any(isinstance(each, dict) and each.get("indexing_status") in _IN_PROGRESS for each in documents)

    def _view(self, operation: Operation, document: object, *, is_frame: bool = False) -> dict[str, Any]:
        """A reply under our names. It is empty if the reply has another shape, which the comparison reports."""
        if isinstance(document, (dict, list)) and self.dialect.name_of(operation):
            with suppress(CannotCheck, LookupError, TypeError, AttributeError, ValueError):
                view = self.dialect.from_wire(operation, document, is_frame=is_frame)
                return dict(view) if isinstance(view, dict) else {}
        return {}


def _starts_indexing(operation: Operation) -> bool:
    return operation.kind == "document" and operation.action in ("create", "upload", "update")


def _is_whole_list(page: Mapping[str, object], operation: str | None) -> bool:
    if not isinstance(items := page.get("items"), list):
        return False
    if "total" in page:
        return page["total"] == len(items)
    return operation == "listTags" and "has_more" not in page


def _treat(field: FieldPath | None, special: Mapping[str, Treatment]) -> Treatment:
    if not field:
        return Treatment.ECHO
    if "inputs" in field:
        return Treatment.VALUE
    name = field[-1]
    if name in special:
        return special[name]
    if name == "id":
        return Treatment.ID
    if name.endswith("_id"):
        return Treatment.REFERENCE
    if name == "keywords":  # a model may pick them
        return Treatment.ECHO
    return Treatment.VALUE if name in _SETTLED else Treatment.TYPE


def _treat_in_refusal(field: FieldPath | None) -> Treatment:
    is_code = field in (("code",), ("status",), ("error", "code"))
    return Treatment.VALUE if is_code else Treatment.TYPE
