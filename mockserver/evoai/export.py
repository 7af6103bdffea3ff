"""A sandbox's EvoAI data as a fixtures document."""

from collections import defaultdict
from typing import Any, NamedTuple

from mockserver.core.clock import exact_time
from mockserver.core.table import Table
from mockserver.evoai.fixture_checks import Entry
from mockserver.evoai.model import Agent, Conversation, Document, KnowledgeBase, Message, Workspace
from mockserver.evoai.state import State

_TIMES = ("created_at", "updated_at")


def export(state: State) -> Entry:
    exporter = _Exporter(state)
    workspaces = [exporter.workspace(each) for each in state.workspaces().rows]
    if state.extras().rows:
        _add_extras(state, workspaces)
    return {"version": 1, "workspaces": workspaces}


def _add_extras(state: State, node: Any) -> None:
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, (dict, list)) and key != "inputs":
            _add_extras(state, child)
    if isinstance(node, dict) and (extra := state.extras().by_id.get(node.get("id", ""))) and extra.fields:
        node["extra"] = extra.fields


def _fields(record: NamedTuple, *names: str) -> Entry:
    """The named fields, or else all, without those that are None."""
    values = ((name, getattr(record, name)) for name in names or record._fields)
    return {name: exact_time(value) if name.endswith("_at") else value for name, value in values if value is not None}


class _Exporter:
    def __init__(self, state: State) -> None:
        self._state = state
        self._keys: defaultdict[str, list[str]] = defaultdict(list)
        self._agents: defaultdict[str, list[Agent]] = defaultdict(list)
        self._conversations: defaultdict[str, list[Table[Any]]] = defaultdict(list)
        for key in state.keys().rows:
            self._keys[key.agent_id or key.workspace_id].append(key.id)
        for agent in state.agents().rows:
            self._agents[agent.workspace_id].append(agent)
        for table in state.store.tables():
            if table.key[0] == "conversations":
                self._conversations[table.key[1]].append(table)

    def workspace(self, workspace: Workspace) -> Entry:
        state = self._state
        return _fields(workspace, "id", "name", "plan") | {
            "spent": {name: _fields(window) for name, window in state.usage(workspace.id).windows.items()},
            "indexing": _fields(workspace.indexing),
            "knowledge_keys": self._keys[workspace.id],
            "tags": [_fields(tag, "id", "name") for tag in state.tags(workspace.id).rows],
            "agents": [self._agent(agent) for agent in self._agents[workspace.id]],
            "knowledge_bases": [self._base(base) for base in state.bases(workspace.id).rows],
        }

    def _base(self, base: KnowledgeBase) -> Entry:
        return _fields(base, "id", "name", "description", "api_enabled", *_TIMES) | {
            "retrieval": _fields(base.retrieval),
            "tags": [tag.id for tag in base.tags],
            "documents": [self._document(document) for document in self._state.documents(base.id).rows],
        }

    def _document(self, document: Document) -> Entry:
        entry = _fields(document, "id", "name", "source", "size", "enabled", "error", *_TIMES)
        if job := document.job:
            entry |= _fields(job, "text", "error") | {"indexed_at": exact_time(job.ends_at)}
        return entry | {
            "chunking": _fields(document.chunking),
            "chunks": [
                _fields(chunk, "id", "content", "keywords", "enabled", *_TIMES) | {"position": chunk.order}
                for chunk in self._state.chunks(document.id).rows
            ],
        }

    def _agent(self, agent: Agent) -> Entry:
        entry = _fields(agent, "id", "name", "api_enabled", "description", "opening_statement", "suggested_questions")
        if agent.base_ids is not None:
            bases = self._state.bases(agent.workspace_id).by_id
            entry["knowledge_bases"] = [base_id for base_id in agent.base_ids if base_id in bases]
        placed = []
        for table in self._conversations[agent.id]:
            placed += [(each.order, self._conversation(each)) for each in table.rows]
            placed += [
                (order, {"id": gone, "user": table.key[2], "deleted": True}) for gone, order in table.gone.items()
            ]
        return entry | {
            **_fields(agent, "credits_per_message", "reply_seconds"),
            "keys": self._keys[agent.id],
            "inputs": [_fields(variable) for variable in agent.inputs],
            "file_upload": _fields(agent.file_upload),
            "replies": [_fields(rule) for rule in agent.replies],
            "files": [
                _fields(file, "id", "name", "user", "size", "created_at") for file in self._state.files(agent.id).rows
            ],
            "conversations": [conversation for _, conversation in sorted(placed, key=lambda pair: pair[0])],
        }

    def _conversation(self, conversation: Conversation) -> Entry:
        messages = [_message(message) for message in self._state.messages(conversation.id).rows]
        return _fields(conversation, "id", "user", "name", "inputs", *_TIMES) | {"messages": messages}


def _message(message: Message) -> Entry:
    entry = _fields(message, "id", "query", "answer", "status", "created_at")
    if message.feedback:
        entry["feedback"] = _fields(message.feedback, "id", "rating", "content", "order", *_TIMES)
    return entry | {
        "files": [file.id for file in message.files],
        "sources": [_fields(each) for each in message.sources],
    }
