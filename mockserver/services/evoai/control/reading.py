"""Control operations that read EvoAI's data, in our model's names. They are no requests, and spend nothing."""

import base64
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from mockserver.control.call import ControlCall, Handler
from mockserver.openapi.handlers import Handlers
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

_TEXT_FIELDS = ("name", "description", "content", "text", "query")


class _Reading:
    def __init__(self, call: ControlCall) -> None:
        self.call = call
        self.state = call.state_of("evoai", State)
        self.is_brief: bool = call.args.get("brief", False)
        advance_indexing(self.state, self.state.clock.now())  # shows what the next request would find

    def workspaces(self) -> list[Workspace]:
        """The one that is named, or else the first. A sandbox without any has nothing to list."""
        is_empty = "workspace" not in self.call.args and not self.state.workspaces().rows
        return [] if is_empty else [workspace_of(self.call, self.state)]

    def agents(self) -> list[Agent]:
        """The one that is named, or else the first. A sandbox without any has nothing to list."""
        is_empty = "agent" not in self.call.args and not self.state.agents().rows
        return [] if is_empty else [agent_of(self.call, self.state)]

    def bases(self) -> list[KnowledgeBase]:
        return [base for workspace in self.workspaces() for base in self.state.bases(workspace.id).rows]

    def page(self, records: Sequence[Item], view: Callable[[Item], View]) -> View:
        args = self.call.args
        if "id" in args:
            records = [each for each in records if each.id == args["id"].lower()]
        if "user" in args:
            records = [each for each in records if getattr(each, "user", None) == args["user"]]
        items = [self.as_sent(view(each)) for each in self.call.wanted(records)]
        return {"items": items, "total": len(records)}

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
    bases = [base_of(call, reading.state)] if "knowledge_base" in call.args else reading.bases()
    return reading.page([each for base in bases for each in reading.state.documents(base.id).rows], reading.document)


@operation("readConversations")
def read_conversations(call: ControlCall) -> View:
    reading = _Reading(call)
    found = [each for agent in reading.agents() for each in _conversations(reading.state, agent, call.args.get("user"))]
    return reading.page(sorted(found, key=attrgetter("order")), reading.conversation)


@operation("readFiles")
def read_files(call: ControlCall) -> View:
    reading = _Reading(call)
    files = [each for agent in reading.agents() for each in reading.state.files(agent.id).rows]
    return reading.page(files, reading.file)


@operation("readTags")
def read_tags(call: ControlCall) -> View:
    reading = _Reading(call)
    tags = [tag for workspace in reading.workspaces() for tag in reading.state.tags(workspace.id).rows]
    return reading.page(tags, views.tag)


@operation("readFeedback")
def read_feedback(call: ControlCall) -> View:
    reading = _Reading(call)
    feedback = [each for agent in reading.agents() for each in reading.state.feedback(agent.id).rows]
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
