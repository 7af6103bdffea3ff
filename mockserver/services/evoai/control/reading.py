"""Control operations that read EvoAI's data, in our model's names. They are no requests, and spend nothing."""

import base64
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from mockserver.control.call import ControlCall, Handler
from mockserver.openapi.contract import Handlers
from mockserver.services.evoai.chunking import text_as_sent
from mockserver.services.evoai.control.references import agent_of, base_of, workspace_of
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.knowledge import advance_indexing
from mockserver.services.evoai.limits import RATES
from mockserver.services.evoai.model import (
    Agent,
    Conversation,
    Document,
    Feedback,
    File,
    KnowledgeBase,
    Message,
    Tag,
    Workspace,
)
from mockserver.services.evoai.state import EXACT, State

operation = Handlers[Handler]()

Item = TypeVar("Item", KnowledgeBase, Document, Conversation, File, Tag, Feedback, Workspace, Agent)
Holder = TypeVar("Holder", Workspace, Agent, KnowledgeBase)

_TEXT_FIELDS = ("name", "description", "content", "text", "query")


class _Reading:
    def __init__(self, call: ControlCall) -> None:
        self.call = call
        self.state = call.state_of("evoai", State)
        self.is_brief: bool = call.args.get("brief", False)
        self.is_of_all: bool = call.args.get("all", False)
        self._holders: dict[str, dict[str, str]] = {}  # by a record's id: the names of what holds it, by their kinds
        advance_indexing(self.state, self.state.clock.now())  # shows what the next request would find

    def workspaces(self) -> Sequence[Workspace]:
        """The one that is named, or else the first, or with `all` every one."""
        rows = self.state.workspaces().rows
        if "workspace" in self.call.args:
            return [workspace_of(self.call, self.state)]
        return rows if self.is_of_all else rows[:1]

    def agents(self) -> Sequence[Agent]:
        """The one that is named, or else the first, or with `all` every one."""
        rows = self.state.agents().rows
        if "agent" in self.call.args:
            return [agent_of(self.call, self.state)]
        return rows if self.is_of_all else rows[:1]

    def bases(self) -> list[KnowledgeBase]:
        return self.gather("workspace", self.workspaces(), lambda each: self.state.bases(each.id).rows)

    def gather(
        self, kind: str, holders: Sequence[Holder], records_of: Callable[[Holder], Iterable[Item]]
    ) -> list[Item]:
        """Lists the holders' records. A list of all mixes them, so there each record names what holds it."""
        gathered: list[Item] = []
        for holder in holders:
            records = list(records_of(holder))
            gathered += records
            if self.is_of_all:
                names = {kind: holder.name, **self._holders.get(holder.id, {})}
                self._holders |= {record.id: names for record in records}
        return gathered

    def page(self, records: Sequence[Item], view: Callable[[Item], View]) -> View:
        args = self.call.args
        if "id" in args:
            records = [each for each in records if each.id == args["id"].lower()]
        if "user" in args:
            records = [each for each in records if getattr(each, "user", None) == args["user"]]
        if args.get("newest") or self.is_of_all:
            records = sorted(records, key=attrgetter("order"))

        def describe(record: Item) -> View:
            return self.as_sent(view(record)) | self._holders.get(record.id, {})

        return self.call.page(records, describe, lambda each: [describe(each), self._texts(each)])

    def _texts(self, record: Item) -> list[str | None]:
        """What a search looks through beside a brief view."""
        if isinstance(record, Document):
            return [text_as_sent(record), *(chunk.content for chunk in self.state.chunks(record.id).rows)]
        if isinstance(record, Conversation):
            return [text for each in self.state.messages(record.id).rows for text in (each.query, each.answer)]
        return []

    def as_sent(self, view: View) -> View:
        """Adds what a vendor's contract let the client say beyond the model's fields and bounds."""
        extra = self.state.extras().by_id.get(view["id"])
        if extra is None:
            return view
        sent = {name: extra.fields.get(EXACT + name) for name in _TEXT_FIELDS if name in view}
        own = {name: value for name, value in extra.fields.items() if not name.startswith(EXACT)}
        return view | {name: text for name, text in sent.items() if isinstance(text, str)} | {"extra": own}

    def agent(self, record: Agent) -> View:
        return {
            "id": record.id,
            "name": record.name,
            "workspace": self.state.workspaces().by_id[record.workspace_id].name,
            "description": record.description,
            "api_enabled": record.api_enabled,
        }

    def document(self, record: Document) -> View:
        if self.is_brief:
            return views.document(record)
        chunks = [self.as_sent(views.chunk(each)) for each in self.state.chunks(record.id).rows]
        bulk = {"text": text_as_sent(record), "content_base64": _base64(record.content), "chunks": chunks}
        return views.document(record) | bulk

    def conversation(self, record: Conversation) -> View:
        messages = self.state.messages(record.id).rows
        view = views.conversation(record) | {"user": record.user, "message_count": len(messages)}
        return view if self.is_brief else view | {"messages": [self.as_sent(_message(each)) for each in messages]}

    def file(self, record: File) -> View:
        return _file(record) if self.is_brief else _file(record) | {"content_base64": _base64(record.content)}

    def spent(self, workspace: Workspace) -> View:
        usage, now = self.state.usage(workspace.id), self.state.clock.now()
        return {
            "id": workspace.id,
            "name": workspace.name,
            **{name: usage.spent(workspace.plan, name, now) for name in RATES},
            "concurrent_chats": usage.open_chats,
            "documents": usage.documents,
            "storage_bytes": usage.storage_bytes,
            "plan": workspace.plan,
        }


@operation("readWorkspaces")
def read_workspaces(call: ControlCall) -> View:
    reading = _Reading(call)
    workspaces = reading.state.workspaces().rows
    return reading.page(workspaces, lambda each: {"id": each.id, "name": each.name, "plan": each.plan})


@operation("readAgents")
def read_agents(call: ControlCall) -> View:
    reading = _Reading(call)
    return reading.page(reading.state.agents().rows, reading.agent)


@operation("readKnowledgeBases")
def read_knowledge_bases(call: ControlCall) -> View:
    reading = _Reading(call)
    return reading.page(reading.bases(), lambda base: views.base(base) | {"api_enabled": base.api_enabled})


@operation("readDocuments")
def read_documents(call: ControlCall) -> View:
    reading = _Reading(call)
    wanted = call.args.get("knowledge_base")
    bases = reading.bases() if wanted is None or reading.is_of_all else []
    if wanted is not None:
        bases = [base for base in bases if base.name == wanted] or [base_of(call, reading.state)]
    documents = reading.gather("knowledge_base", bases, lambda base: reading.state.documents(base.id).rows)
    return reading.page(documents, reading.document)


@operation("readConversations")
def read_conversations(call: ControlCall) -> View:
    reading = _Reading(call)
    user = call.args.get("user")
    found = reading.gather("agent", reading.agents(), lambda agent: _conversations(reading.state, agent, user))
    return reading.page(sorted(found, key=attrgetter("order")), reading.conversation)


@operation("readFiles")
def read_files(call: ControlCall) -> View:
    reading = _Reading(call)
    files = reading.gather("agent", reading.agents(), lambda agent: reading.state.files(agent.id).rows)
    return reading.page(files, reading.file)


@operation("readTags")
def read_tags(call: ControlCall) -> View:
    reading = _Reading(call)
    tags = reading.gather("workspace", reading.workspaces(), lambda workspace: reading.state.tags(workspace.id).rows)
    return reading.page(tags, views.tag)


@operation("readFeedback")
def read_feedback(call: ControlCall) -> View:
    reading = _Reading(call)
    feedback = reading.gather("agent", reading.agents(), lambda agent: reading.state.feedback(agent.id).rows)
    return reading.page(feedback, views.feedback)


@operation("readSpent")
def read_spent(call: ControlCall) -> View:
    reading = _Reading(call)
    return reading.page(reading.workspaces(), reading.spent)


def _conversations(state: State, agent: Agent, user: str | None) -> Iterable[Conversation]:
    if user is not None:
        return state.conversations(agent.id, user).rows
    return (each for table in state.conversations_of_all_users(agent.id) for each in table.rows)


def _message(record: Message) -> View:
    return views.message(record) | {"files": [_file(each) for each in record.files]}


def _file(record: File) -> View:
    return views.file(record) | {"user": record.user}


def _base64(content: bytes | None) -> str | None:
    return None if content is None else base64.b64encode(content).decode()
