"""Our side of a binding: what each handler takes, and what each kind of object can show."""

from collections.abc import Container, Iterator
from functools import cache
from typing import NamedTuple

from mockserver.bundled import CONTRACTS
from mockserver.openapi.contract import Action, Operation
from mockserver.openapi.reader import describe
from mockserver.openapi.schemas import Node, allowing_null
from mockserver.services.evoai.handlers import checks
from mockserver.services.evoai.service import EvoAIService

CONTRACT = EvoAIService().contract
_OPERATIONS = [each for each in CONTRACT.operations.values() if not checks.is_previous_version(each)]


def _kind(operation: Operation) -> str:
    """The kind as the bindings file and the contract's schemas spell it: `KnowledgeBase`."""
    return str(operation.kind).title().replace(" ", "")


def _parents(kind: str) -> tuple[str, ...]:
    """The kinds whose id may come right before this kind in a path. The last is its usual place."""
    paths = [each.path_schemas for each in _OPERATIONS if _kind(each) == kind]
    above = [other for ids in paths for name in ids for other in ID_OF if ID_OF[other] == name and other != kind]
    parent = above[-1] if above else "Agent" if kind in AGENT_KINDS and kind != "Agent" else None
    return (*_parents(parent), parent) if parent else ()


# An agent is named by its key, so only a vendor's paths hold its id.
_PATH_IDS = {"agent_id", *(name for each in _OPERATIONS for name in each.path_schemas)}
_ID_NAMES = {_kind(each): f"{each.kind}_id".replace(" ", "_") for each in _OPERATIONS}
ID_OF = {kind: name for kind, name in _ID_NAMES.items() if name in _PATH_IDS}
AGENT_KINDS = {_kind(each) for each in _OPERATIONS if each.scheme == checks.AGENT_KEY}
PARENTS = {kind: _parents(kind) for kind in _ID_NAMES}
_STAND_INS = {("attach", "tag_id"): "tags", ("detach", "tag_id"): "tags", ("stop", "message_id"): "conversation_id"}

_ID: Node = {"type": "string", "format": "uuid"}
_TEXT: Node = {"type": "string"}
_COUNT: Node = {"type": "integer", "minimum": 0}
_TIME: Node = {"type": "string", "format": "date-time"}
_FLAG: Node = {"type": "boolean"}
_RATING: Node = {"type": "string", "enum": ["like", "dislike"]}
_ROLE: Node = {"type": "string", "enum": ["assistant", "user"]}

# Every list can be paged in any of these ways, and some have filters that our own contract lacks: see `paging`.
PAGING = {"page": _COUNT, "limit": _COUNT, "offset": _COUNT, "cursor": _ID}
FILTERS: dict[str, dict[str, Node]] = {
    "listKnowledgeBases": {"keyword": _TEXT, "tag_ids": {"type": "array", "items": _TEXT}},
    "listDocuments": {"keyword": _TEXT, "enabled": _FLAG},
    "listChunks": {"enabled": _FLAG},
    "listConversations": {"keyword": _TEXT},
    "listTags": {"keyword": _TEXT},
    "listFeedback": {"rating": _RATING, "user": _TEXT, "conversation_id": _ID, "message_id": _ID},
}
# What the model knows beyond our own replies: see `outbound.FACTS`.
_FACTS: dict[str, dict[str, Node]] = {
    "Feedback": {"agent_id": _ID},
    "Source": {"knowledge_base_name": _TEXT},
    "Conversation": {"user": _TEXT, "agent_id": _ID, "message_count": _COUNT},
    "Message": {"user": _TEXT, "agent_id": _ID, "usage.credits": _COUNT, "role": _ROLE},
    "File": {"user": _TEXT},
    "KnowledgeBase": {"api_enabled": _FLAG, "chunk_count": _COUNT},
    "Document": {"indexed_at": _TIME},
    "Chunk": {"knowledge_base_id": _ID, "character_count": _COUNT},
    "Tag": {"base_count": _COUNT},
    "Page": {
        "items": {"type": "array", "items": {"type": "object"}},
        "has_more": _FLAG,
        "next_cursor": _TEXT,
        **dict.fromkeys(("total", "page", "limit", "offset", "pages", "next_page", "next_offset", "returned"), _COUNT),
    },
    "Frame": {
        "event": {"type": "string", "enum": ["message", "message_end", "error"]},
        **dict.fromkeys(("message_id", "conversation_id"), _ID),
        **dict.fromkeys(("answer", "error.code", "error.message"), _TEXT),
        **dict.fromkeys(("usage.prompt_tokens", "usage.completion_tokens", "usage.total_tokens"), _COUNT),
        "sources": {"type": "array", "items": {"type": "object"}},
        "created_at": _TIME,
    },
    "Receipt": {"id": _ID},  # the reply to an action that has no result of ours
}
KINDS = (*PARENTS, "Source", "Variable", "Page", "Frame", "Receipt")
# The kind of the items of each list inside an object.
ITEM_KINDS = {"tags": "Tag", "files": "File", "sources": "Source", "inputs": "Variable"}


class Field(NamedTuple):
    name: str  # dotted, if it is nested
    schema: Node
    required: bool = False

    @property
    def is_id(self) -> bool:
        return self.schema.get("format") == "uuid"


class OurOperation(NamedTuple):
    """One of our operations."""

    operation: Operation
    kind: str
    inputs: dict[str, Field]

    @property
    def action(self) -> Action | None:
        return self.operation.action

    @property
    def stores_its_request(self) -> bool:
        """Whether it makes or replaces an object from the fields that it is sent."""
        return self.action in ("create", "upload", "send", "set")

    @property
    def writes(self) -> bool:
        return self.stores_its_request or self.action == "update"

    @property
    def as_agent(self) -> bool:
        return self.operation.scheme == checks.AGENT_KEY

    def lacking(self, given: Container[str | None]) -> list[str]:
        """The inputs that it cannot do without."""
        required = (name for name, each in self.inputs.items() if each.required)
        return [name for name in required if name not in given and self.stand_in(name) not in given]

    def stand_in(self, name: str) -> str:
        """The input that does as well as this one: a list of tags for a tag, or the conversation to stop in."""
        return _STAND_INS.get((str(self.action), name), name)

    @property
    def is_action(self) -> bool:
        """Whether a client can do without anything that its reply says."""
        return self.operation.status == 204 or self.action == "set"

    @property
    def reply_kind(self) -> str:
        return "Page" if self.action == "list" else "Receipt" if self.operation.status == 204 else self.kind


@cache
def targets() -> dict[str, OurOperation]:
    return {each.id: OurOperation(each, _kind(each), _inputs(each)) for each in _OPERATIONS}


def like(operation: Operation) -> OurOperation:
    """The operation of the current version that does what this one does."""
    return next(each for each in targets().values() if (each.kind, each.action) == (_kind(operation), operation.action))


def find(kind: str, action: Action | None) -> OurOperation | None:
    return next((each for each in targets().values() if (each.kind, each.action) == (kind, action)), None)


def copied_route(endpoint: Operation) -> Operation | None:
    """Our route of the previous version, if the endpoint is an unchanged copy of it. No binding has its leniency."""
    own = CONTRACT.operations.get(endpoint.id)
    if own is None or own in _OPERATIONS or own.label != endpoint.label:
        return None
    return own if _as_read()[own.id] == (endpoint.parameters, endpoint.body_definition, endpoint.responses) else None


@cache
def _as_read() -> dict[str, object]:
    operations = describe(CONTRACTS / "evoai.yaml", strict=True).operations
    return {each.id: (each.parameters, each.body_definition, each.responses) for each in operations}


@cache
def fields_of(kind: str) -> dict[str, Field]:
    schema = CONTRACT.document["components"]["schemas"].get(kind, {}) if kind != "Frame" else {}
    facts = {name: Field(name, part) for name, part in _FACTS.get(kind, {}).items()}
    return {field.name: field._replace(required=False) for field in _flatten(schema)} | facts


def request_fields(operation: Operation) -> dict[str, Field]:
    """The fields of its query and its body, as the bundled contract has them."""
    return {each.name: each for each in (*_flatten(operation.query.definition), *_flatten(operation.body_definition))}


@cache
def reply_fields(kind: str) -> dict[str, Field]:
    """The fields that the bundled contract's replies show of a kind."""
    names = {"Page": ("items", "total", "has_more", "next_cursor"), "Frame": fields_of("Frame").keys() - {"created_at"}}
    own = names.get(kind, fields_of(kind).keys() - _FACTS.get(kind, {}).keys())
    return {name: field for name, field in fields_of(kind).items() if name in own}


def _inputs(operation: Operation) -> dict[str, Field]:
    # Only the last id is needed: it says which objects are above it. Two ids that meet in a link are both needed.
    names, action = list(operation.path_schemas), operation.action
    needed = names if action in ("attach", "detach") else names[-1:]
    fields = [Field(name, _ID, name in needed) for name in names]
    fields += request_fields(operation).values()
    if action == "list":
        fields = [field for field in fields if field.name != "tag_id"]
        fields += [Field(name, part) for name, part in (PAGING | FILTERS.get(operation.id, {})).items()]
    if operation.id in ("createKnowledgeBase", "updateKnowledgeBase", "attachTag", "detachTag"):
        fields.append(Field("tags", {"type": "array", "items": _TEXT}))  # see `actions.handle_with_tags`
    if operation.scheme == checks.AGENT_KEY:
        fields.append(Field("agent_id", _ID))
    if operation.id == "listTags":
        fields.append(Field("knowledge_base_id", _ID))
    if "message_id" in names:
        fields.append(Field("conversation_id", _ID))
    # A missing user is looked up, and a missing name is made up.
    return {each.name: each._replace(required=each.required and each.name not in ("user", "name")) for each in fields}


def _flatten(schema: Node, prefix: str = "") -> Iterator[Field]:
    for name, part in schema.get("properties", {}).items():
        part = allowing_null(part["anyOf"][0]) if "anyOf" in part else part
        if "properties" in part:
            yield from _flatten(part, f"{prefix}{name}.")
        else:
            yield Field(prefix + name, part, not prefix and name in schema.get("required", ()))
