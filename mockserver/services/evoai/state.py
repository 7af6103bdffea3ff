"""EvoAI's data in one sandbox. A table's key names its owner, which is what keeps owners apart."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from mockserver.openapi.contract import Operation
from mockserver.runtime.clock import Clock
from mockserver.runtime.ids import Ids
from mockserver.runtime.storage import Storage
from mockserver.runtime.table import Store, Table
from mockserver.runtime.world import Fixtures, ServiceState, World
from mockserver.services.evoai.limits import Usage
from mockserver.services.evoai.model import (
    Agent,
    Chunk,
    Conversation,
    Document,
    Feedback,
    File,
    Key,
    KnowledgeBase,
    Message,
    ReplyRule,
    Tag,
    Workspace,
)

# When it is due, a sequence number, the base's id, the document's id.
IndexingStep = tuple[float, int, str, str]


class Extra(NamedTuple):
    """What a vendor's contract lets a client say about a record, and the model has no place for."""

    id: str  # the record's
    order: int
    fields: Mapping[str, Any]

    @property
    def weight(self) -> int:
        return 400 + 8 * len(str(self.fields))


@dataclass
class ScriptedResponse:
    """A test's response to a vendor's operation that is not bound to the model."""

    on: str
    operation: Operation
    pinned: Mapping[str, str]
    body: bytes
    was_asked: bool = False


class RunningChat(Protocol):
    """A reply that has begun and not ended."""

    agent: Agent
    message: Message

    def close(self) -> None: ...


class State(Fixtures["State"], ServiceState):
    def __init__(self, clock: Clock, ids: Ids, storage: Storage, origin: "State | None" = None) -> None:
        """`origin` is the state that the fixtures were loaded into. It is only ever read."""
        self.clock = clock
        self.storage = storage
        self.store: Store = Store(origin.store.own if origin else {}, storage)
        self.indexing_steps: list[IndexingStep] = list(origin.indexing_steps) if origin else []  # a heap
        self.given_ids: set[str] = set()  # chosen by the user, so the generator must avoid them
        self.runs: dict[str, RunningChat] = {}  # replies being streamed, by message id
        self.unasked: list[ReplyRule] = []  # scripted by the test and not yet used
        self.scripts: list[ScriptedResponse] = []
        self._ids = ids
        self._order: int = origin._order if origin else 0
        self._usage: dict[str, Usage] = {}
        self._origin = origin

    def start(self, world: World) -> "State":
        return State(world.clock, world.ids, world.storage, self)

    def new_id(self) -> str:
        while True:
            new = self._ids.next()
            if new not in self.given_ids and not (self._origin and new in self._origin.given_ids):
                return new

    def knows_id(self, record_id: str) -> bool:
        return (
            record_id in self.given_ids
            or self._ids.has_issued(record_id)
            or (self._origin is not None and self._origin.knows_id(record_id))
        )

    def next_order(self) -> int:
        self._order += 1
        return self._order

    def usage(self, workspace_id: str) -> Usage:
        usage = self._usage.get(workspace_id)
        if usage is None:
            usage = self._usage[workspace_id] = Usage(self._origin._usage.get(workspace_id) if self._origin else None)
        return usage

    def keys(self) -> Table[Key]:
        return self.store.table(("keys",))

    def workspaces(self) -> Table[Workspace]:
        return self.store.table(("workspaces",))

    def agents(self) -> Table[Agent]:
        return self.store.table(("agents",))

    def files(self, agent_id: str) -> Table[File]:
        return self.store.table(("files", agent_id))

    def conversations(self, agent_id: str, user: str) -> Table[Conversation]:
        return self.store.table(("conversations", agent_id, user))

    def messages(self, conversation_id: str) -> Table[Message]:
        return self.store.table(("messages", conversation_id))

    def all_messages(self, agent_id: str) -> Table[Message]:
        return self.store.table(("all messages", agent_id))

    def feedback(self, agent_id: str) -> Table[Feedback]:
        return self.store.table(("feedback", agent_id))

    def tags(self, workspace_id: str) -> Table[Tag]:
        return self.store.table(("tags", workspace_id))

    def bases(self, workspace_id: str) -> Table[KnowledgeBase]:
        return self.store.table(("knowledge bases", workspace_id))

    def documents(self, base_id: str) -> Table[Document]:
        return self.store.table(("documents", base_id))

    def chunks(self, document_id: str) -> Table[Chunk]:
        return self.store.table(("chunks", document_id))

    def extras(self) -> Table[Extra]:
        return self.store.table(("extras",))

    def set_extra(self, record_id: str, fields: Mapping[str, Any]) -> Extra:
        table = self.extras()
        old, last = table.by_id.get(record_id), table.rows[-1].order if table.rows else 0
        return self.store.put(table, Extra(record_id, old.order if old else last + 1, fields))

    def copy(self) -> "State":
        """One that later writes to this one do not reach, for an export."""
        copy = State(self.clock, self._ids, Storage())
        copy.store = self.store.copy()
        copy._usage = {each.id: Usage(self.usage(each.id)) for each in self.workspaces().rows}
        return copy

    def problems(self) -> list[str]:
        return [
            f'the scripted reply "{rule.answer[:80]}" was never asked for'
            + (f' (no query contained "{rule.contains}", or another rule came first)' if rule.contains else "")
            for rule in self.unasked
        ] + [f"the scripted response to {each.on} was never asked for" for each in self.scripts if not each.was_asked]

    def summary(self) -> dict[str, int]:
        counts = dict.fromkeys(("workspaces", "agents", "knowledge bases", "documents", "chunks", "tags"), 0)
        counts |= dict.fromkeys(("conversations", "messages", "feedback", "files"), 0)
        for table in self.store.tables():
            if table.key[0] in counts:
                counts[table.key[0]] += len(table.rows)
        return counts

    def access(self) -> dict[str, str | None]:
        """The first key of the first workspace, and of its first agent."""
        workspace = next((each.id for each in self.workspaces().rows), None)
        agent = next((each.id for each in self.agents().rows if each.workspace_id == workspace), "")
        keys = (key for key in reversed(self.keys().rows) if key.workspace_id == workspace)
        first = {key.agent_id: key.id for key in keys}
        return {"agent_key": first.get(agent), "kb_key": first.get(None)}

    def public_credentials(self) -> Collection[str]:
        return self.keys().by_id
