"""EvoAI's data in one sandbox. A table's key names its owner, which is what keeps owners apart."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from mockserver.openapi.contract import Operation, is_aimed_at
from mockserver.runtime.advice import PASS_OPTIONAL, joined
from mockserver.runtime.clock import Clock
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.ids import Ids
from mockserver.runtime.table import Storage, Store, Table
from mockserver.runtime.world import Fixtures, ServiceState, World
from mockserver.services.evoai.limits import Usage
from mockserver.services.evoai.model import (
    LISTED,
    Agent,
    Chunk,
    Conversation,
    Document,
    Feedback,
    File,
    Key,
    KnowledgeBase,
    Message,
    Tag,
    Workspace,
)
from mockserver.services.evoai.search_index import SearchIndex

EXACT = "="  # in an `Extra`, it marks a field of ours that was sent beyond the model's bounds

# The kind of the objects in each table, by the first word of its key.
KIND_IN_TABLE = {
    "workspaces": "workspace",
    "agents": "agent",
    "knowledge bases": "knowledge base",
    "documents": "document",
    "chunks": "chunk",
    **{key: record.__name__.lower() for key, record in LISTED.items()},
    "conversations": "conversation",
    "messages": "message",
    "feedback": "feedback",
    "files": "file",
}
_ALL_MESSAGES = "all messages"  # the table that holds each message a second time, by its agent

# When it is due, a sequence number, the base's id, the document's id.
IndexingStep = tuple[float, int, str, str]


class Extra(NamedTuple):
    """What a vendor's contract lets a client say about a record, and the model has no place for."""

    id: str  # the record's
    order: int
    fields: Mapping[str, object]

    @property
    def weight(self) -> int:
        return 400 + 8 * len(str(self.fields))


@dataclass
class Demand:
    """A test's word that a script will be used, as often as it says."""

    subject: str
    times: int
    hint: str = ""
    used: int = 0

    def shortfall(self) -> str | None:
        if self.used >= self.times:
            return None
        outcome = f"was asked for {self.used} of {self.times} times" if self.used else "was never asked for"
        return joined(f"{self.subject} {outcome}{self.hint}; if it need not be, ", PASS_OPTIONAL)


class ScriptedResponse(NamedTuple):
    """A test's response to a vendor's operation that is not bound to the model."""

    operation: Operation
    pinned: Mapping[str, str]
    body: bytes
    times: int | None
    order: int


class RunningChat(Protocol):
    """A reply that has begun and not ended."""

    agent: Agent
    message: Message

    def close(self) -> None: ...


class State(Fixtures["State"], ServiceState):
    heeds_switches = True  # False lets a request past an API that is switched off

    def __init__(self, clock: Clock, ids: Ids, storage: Storage, origin: "State | None" = None) -> None:
        """`origin` is a frozen state. It is only ever read."""
        self.clock = clock
        self.storage = storage
        self.store: Store = Store(origin.store if origin else None, storage, annotations=("extras",))
        self.indexing_steps: list[IndexingStep] = list(origin.indexing_steps) if origin else []  # a heap
        self.half_indexed: Iterator[None] | None = None  # the rest of a large document's time slices
        self.given_ids: set[str] = set()  # chosen by the user, so the generator must avoid them
        self.runs: dict[str, RunningChat] = {}  # replies being streamed, by message id
        self.scripts: list[ScriptedResponse] = list(origin.scripts) if origin else []  # the first match wins
        self.demands: dict[int | str, Demand] = {}  # by a script's order, or by a workspace's id for its indexing
        self.defaults_until: int = origin._order if origin else 0  # the last order that came from the origin
        self._ids = ids
        self._earlier_ids: tuple[Ids, ...] = (*origin._earlier_ids, origin._ids) if origin else ()
        self._order: int = self.defaults_until
        self._usage: dict[str, Usage] = {}
        self._search_indexes: dict[str, SearchIndex] = {}
        self._origin = origin

    def start(self, world: World) -> "State":
        return State(world.clock, world.ids, world.storage, self)

    def frozen(self) -> "State":
        """A copy that later writes to this state do not reach. It lacks the replies that are still streaming."""
        copy = State(self.clock, Ids(self._ids.seed, self._ids.issued), Storage())
        copy.store = self.store.copy()
        copy.indexing_steps = list(self.indexing_steps)
        copy.given_ids = self.given_ids.union(self._origin.given_ids if self._origin else ())
        copy.scripts = list(self.scripts)
        copy._earlier_ids = self._earlier_ids
        copy._order = self._order
        copy._usage = {each.id: Usage(self.usage(each.id)) for each in self.workspaces().rows}
        copy._search_indexes = {each.id: self.search_index(each.id).frozen() for each in self.workspaces().rows}
        return copy

    def new_id(self) -> str:
        while True:
            new = self._ids.next()
            if new not in self.given_ids and not (self._origin and new in self._origin.given_ids):
                return new

    def knows_id(self, record_id: str) -> bool:
        return (
            record_id in self.given_ids
            or (self._origin is not None and record_id in self._origin.given_ids)
            or any(ids.has_issued(record_id) for ids in (self._ids, *self._earlier_ids))
        )

    def kind_of(self, record_id: str) -> str | None:
        """The kind of object that an id names, whoever owns it."""
        table, *_ = self.store.home_of(record_id) or ("",)
        return "message" if record_id in self.runs or table == _ALL_MESSAGES else KIND_IN_TABLE.get(table)

    def next_order(self) -> int:
        self._order += 1
        return self._order

    def usage(self, workspace_id: str) -> Usage:
        usage = self._usage.get(workspace_id)
        if usage is None:
            usage = self._usage[workspace_id] = Usage(self._origin._usage.get(workspace_id) if self._origin else None)
        return usage

    def search_index(self, workspace_id: str) -> SearchIndex:
        index = self._search_indexes.get(workspace_id)
        if index is None:
            shared = self._origin._search_indexes.get(workspace_id) if self._origin else None
            index = self._search_indexes[workspace_id] = SearchIndex(shared.segments if shared else ())
        return index

    def is_stored(self, chunk: Chunk) -> bool:
        return self.chunks(chunk.document_id).by_id.get(chunk.id) is chunk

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

    def conversations_of_all_users(self, agent_id: str) -> list[Table[Conversation]]:
        return [table for table in self.store.tables() if table.key[:2] == ("conversations", agent_id)]

    def messages(self, conversation_id: str) -> Table[Message]:
        return self.store.table(("messages", conversation_id))

    def all_messages(self, agent_id: str) -> Table[Message]:
        return self.store.table((_ALL_MESSAGES, agent_id))

    def feedback(self, agent_id: str) -> Table[Feedback]:
        return self.store.table(("feedback", agent_id))

    def listed(self, key: str, workspace_id: str) -> Table[Any]:
        return self.store.table((key, workspace_id))

    def tags(self, workspace_id: str) -> Table[Tag]:
        return self.store.table(("tags", workspace_id))

    def bases(self, workspace_id: str) -> Table[KnowledgeBase]:
        return self.store.table(("knowledge bases", workspace_id))

    def bases_of(self, agent: Agent) -> list[KnowledgeBase]:
        """Gives the knowledge bases that the agent searches, in its order."""
        table = self.bases(agent.workspace_id)
        if agent.base_ids is None:
            return table.rows
        return [table.by_id[base_id] for base_id in agent.base_ids if base_id in table.by_id]

    def documents(self, base_id: str) -> Table[Document]:
        return self.store.table(("documents", base_id))

    def chunks(self, document_id: str) -> Table[Chunk]:
        return self.store.table(("chunks", document_id))

    def extras(self) -> Table[Extra]:
        return self.store.table(("extras",))

    def set_extra(self, record_id: str, fields: Mapping[str, object]) -> Extra:
        table = self.extras()
        old, last = table.by_id.get(record_id), table.rows[-1].order if table.rows else 0
        return self.store.put(table, Extra(record_id, old.order if old else last + 1, fields))

    def take_response(self, exchange: Exchange) -> ScriptedResponse | None:
        """Uses the first scripted response that is aimed at the request."""
        for place, script in enumerate(self.scripts):
            if is_aimed_at(script.operation, script.pinned, exchange.operation, exchange.params):
                self.count_use(script.order)
                if script.times == 1:
                    del self.scripts[place]
                elif script.times:
                    self.scripts[place] = script._replace(times=script.times - 1)
                return script
        return None

    def count_use(self, key: int | str) -> None:
        if demand := self.demands.get(key):
            demand.used += 1

    def problems(self) -> list[str]:
        return [text for demand in self.demands.values() if (text := demand.shortfall())]

    def summary(self) -> dict[str, int]:
        counts = dict.fromkeys(KIND_IN_TABLE, 0)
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
