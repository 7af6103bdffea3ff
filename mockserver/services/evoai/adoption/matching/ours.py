"""Our side of a binding: what each handler takes, and what each kind of object can show."""

from collections.abc import Container, Iterator
from functools import cache
from typing import NamedTuple

from mockserver.openapi.contract import Contract, Operation
from mockserver.openapi.schemas import Node, allowing_null
from mockserver.services.evoai.handlers import checks
from mockserver.services.evoai.service import EvoAIService

# The operations on each kind, by action. Most are named after both.
ACTIONS = {
    kind: {"list": f"list{kind}s"} | {action: action + kind for action in ("create", "get", "update", "delete")}
    for kind in ("Conversation", "KnowledgeBase", "Document", "Chunk", "Tag")
}
del ACTIONS["Conversation"]["create"], ACTIONS["Tag"]["get"]
ACTIONS["Document"] |= {"create": "createTextDocument", "upload": "createFileDocument"}
ACTIONS["Tag"] |= {"attach": "attachTag", "detach": "detachTag"}
ACTIONS["Agent"] = {"get": "getAgent"}
ACTIONS["Message"] = {"create": "sendMessage", "list": "listMessages", "stop": "stopMessage"}
ACTIONS["Feedback"] = {"create": "setFeedback", "list": "listFeedback", "delete": "deleteFeedback"}
ACTIONS["File"] = {"upload": "uploadFile"}
# The kinds whose id may come right before each kind in a path. The last is its usual place.
PARENTS: dict[str, tuple[str, ...]] = {
    "Agent": (),
    "Conversation": ("Agent",),
    "Message": ("Agent", "Conversation"),
    "Feedback": ("Agent", "Conversation", "Message"),
    "File": ("Agent",),
    "KnowledgeBase": (),
    "Document": ("KnowledgeBase",),
    "Chunk": ("KnowledgeBase", "Document"),
    "Tag": ("KnowledgeBase",),
}
AGENT_KINDS = ("Agent", "Message", "Conversation", "Feedback", "File")
ID_OF = {kind: f"{kind.lower()}_id" for kind in ("Agent", "Message", "Conversation", "Document", "Chunk", "Tag")}
ID_OF["KnowledgeBase"] = "knowledge_base_id"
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
# What the model knows beyond our own replies: see `facts`.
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
KINDS = (*ACTIONS, "Source", "Variable", "Page", "Frame", "Receipt")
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
    action: str
    inputs: dict[str, Field]

    @property
    def as_agent(self) -> bool:
        return self.operation.scheme == checks.AGENT_KEY

    def lacking(self, given: Container[str | None]) -> list[str]:
        """The inputs that it cannot do without."""
        required = (name for name, each in self.inputs.items() if each.required)
        return [name for name in required if name not in given and self.stand_in(name) not in given]

    def stand_in(self, name: str) -> str:
        """The input that does as well as this one: a list of tags for a tag, or the conversation to stop in."""
        return _STAND_INS.get((self.action, name), name)

    @property
    def is_action(self) -> bool:
        """Whether a client can do without anything that its reply says."""
        return self.operation.status == 204 or self.operation.id == "setFeedback"

    @property
    def reply_kind(self) -> str:
        return "Page" if self.action == "list" else "Receipt" if self.operation.status == 204 else self.kind


@cache
def contract() -> Contract:
    return EvoAIService().contract


@cache
def targets() -> dict[str, OurOperation]:
    return {
        name: OurOperation(contract().operations[name], kind, action, _inputs(contract().operations[name], action))
        for kind, actions in ACTIONS.items()
        for action, name in actions.items()
    }


@cache
def fields_of(kind: str) -> dict[str, Field]:
    schema = contract().document["components"]["schemas"].get(kind, {}) if kind != "Frame" else {}
    facts = {name: Field(name, part) for name, part in _FACTS.get(kind, {}).items()}
    return {field.name: field._replace(required=False) for field in _flatten(schema)} | facts


def _inputs(operation: Operation, action: str) -> dict[str, Field]:
    # Only the last id is needed: it says which objects are above it. Two ids that meet in a link are both needed.
    names = list(operation.path_schemas)
    needed = names if action in ("attach", "detach") else names[-1:]
    fields = [Field(name, _ID, name in needed) for name in names]
    fields += [*_flatten(operation.query.definition), *_flatten(operation.body_definition)]
    if action == "list":
        fields = [field for field in fields if field.name != "tag_id"]
        fields += [Field(name, part) for name, part in (PAGING | FILTERS.get(operation.id, {})).items()]
    if operation.id in ("createKnowledgeBase", "updateKnowledgeBase", "attachTag", "detachTag"):
        fields.append(Field("tags", {"type": "array", "items": _TEXT}))  # see `tagging`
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
