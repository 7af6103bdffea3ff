"""EvoAI's data, as the handle's readers give it."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, partial
from typing import Any, TypeVar, cast, get_args, get_origin

from mockserver.client.connection import record
from mockserver.services.evoai.model import Plan
from mockserver.unpatched import datetime

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class StoredObject:
    id: str
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)  # fields that only a vendor's contract has


@dataclass(frozen=True, kw_only=True)
class StoredWorkspace(StoredObject):
    name: str
    plan: Plan


@dataclass(frozen=True, kw_only=True)
class StoredAgent(StoredObject):
    name: str
    workspace: str  # its name
    description: str
    api_enabled: bool


@dataclass(frozen=True, kw_only=True)
class StoredTag(StoredObject):
    name: str


@dataclass(frozen=True, kw_only=True)
class StoredRetrieval:
    top_k: int
    score_threshold: float


@dataclass(frozen=True, kw_only=True)
class StoredKnowledgeBase(StoredObject):
    name: str
    description: str
    api_enabled: bool
    document_count: int
    word_count: int
    tags: list[StoredTag]
    retrieval: StoredRetrieval
    created_at: datetime = field(repr=False)
    updated_at: datetime = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class StoredChunk(StoredObject):
    document_id: str = field(repr=False)
    position: int
    content: str
    keywords: list[str]
    word_count: int
    enabled: bool
    created_at: datetime = field(repr=False)
    updated_at: datetime = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class StoredDocument(StoredObject):
    knowledge_base_id: str = field(repr=False)
    name: str
    source: str
    indexing_status: str
    error: str | None
    enabled: bool
    size: int
    word_count: int
    chunk_count: int
    text: str | None = field(repr=False)  # None for an upload that is not text, or where fixtures gave only chunks
    content: bytes | None = field(repr=False)  # None unless it was uploaded
    chunks: list[StoredChunk] = field(repr=False)
    created_at: datetime = field(repr=False)
    updated_at: datetime = field(repr=False)

    @property
    def status(self) -> str:
        """The document's `indexing_status`, under the name that a message's status has."""
        return self.indexing_status


@dataclass(frozen=True, kw_only=True)
class StoredAttachment(StoredObject):
    user: str
    name: str
    size: int
    extension: str
    mime_type: str
    created_at: datetime = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class StoredFile(StoredAttachment):
    content: bytes | None = field(repr=False)  # None where fixtures did not give it


@dataclass(frozen=True, kw_only=True)
class StoredFeedback(StoredObject):
    message_id: str
    conversation_id: str
    user: str
    rating: str
    content: str
    created_at: datetime = field(repr=False)
    updated_at: datetime = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class StoredSource:
    knowledge_base_id: str = field(repr=False)
    document_id: str = field(repr=False)
    document_name: str
    chunk_id: str = field(repr=False)
    content: str
    score: float


@dataclass(frozen=True, kw_only=True)
class StoredUsage:
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


@dataclass(frozen=True, kw_only=True)
class StoredMessage(StoredObject):
    conversation_id: str = field(repr=False)
    query: str
    answer: str
    status: str
    inputs: Mapping[str, Any]
    files: list[StoredAttachment]
    feedback: StoredFeedback | None
    sources: list[StoredSource] = field(repr=False)
    usage: StoredUsage = field(repr=False)
    created_at: datetime = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class StoredConversation(StoredObject):
    user: str
    name: str
    inputs: Mapping[str, Any]
    messages: list[StoredMessage]
    created_at: datetime = field(repr=False)
    updated_at: datetime = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Spent:
    """What a workspace has used, under the names of the plan's limits."""

    chat_runs: int
    knowledge_writes: int
    credits: int
    concurrent_chats: int
    documents: int
    storage_bytes: int
    plan: Plan


def read(kind: type[T], item: Mapping[str, object]) -> T:
    """Builds a record, and those inside it, from the control API's JSON."""
    values = dict(item)
    for key, name, reader in _readers(cast(type, kind)):
        if key in item:
            values[name] = None if item[key] is None else reader(item[key])
    return record(kind, values)


@cache
def _readers(kind: type) -> list[tuple[str, str, Callable[[Any], object]]]:
    """For each field whose type JSON lacks: its key there, its name, and what converts it."""
    readers: list[tuple[str, str, Callable[[Any], object]]] = []
    for each in fields(kind):
        inner = next(iter(get_args(each.type)), each.type)  # of a list, or of a value that may be None
        if inner is datetime:
            readers.append((each.name, each.name, datetime.fromisoformat))
        elif inner is bytes:
            readers.append((f"{each.name}_base64", each.name, base64.b64decode))
        elif isinstance(inner, type) and is_dataclass(inner):
            reader = _read_list if get_origin(each.type) is list else read
            readers.append((each.name, each.name, partial(reader, inner)))
    return readers


def _read_list(kind: type[T], items: list[Mapping[str, object]]) -> list[T]:
    return [read(kind, item) for item in items]
