"""Builds records from fixtures that `fixture_checks` has passed."""

from typing import Any

from mockserver.core.clock import Clock, parse_time
from mockserver.core.document import Document as FixturesDocument
from mockserver.core.ids import Ids
from mockserver.core.schema import Schema
from mockserver.core.storage import Storage
from mockserver.evoai import conversations, knowledge
from mockserver.evoai.fixture_checks import Checker, Entry
from mockserver.evoai.limits import Window
from mockserver.evoai.model import (
    Agent,
    Chunking,
    Conversation,
    Document,
    Feedback,
    File,
    FileUpload,
    Indexing,
    Job,
    Key,
    KnowledgeBase,
    Message,
    ReplyRule,
    Retrieval,
    Source,
    Tag,
    Variable,
    Workspace,
    make_chunk,
)
from mockserver.evoai.state import State

# What a file leaves out is the same on every run.
DEFAULT_TIME = "2026-01-01T00:00:00Z"


def load(document: FixturesDocument) -> State:
    clock = Clock()
    clock.set(parse_time(DEFAULT_TIME), frozen=True)
    state = State(clock, Ids("fixtures"), Storage())
    workspaces = document.data.get("workspaces", ())
    checker = Checker(document, state)
    for index, entry in enumerate(workspaces):
        checker.workspace(entry, ("workspaces", index))
    checker.finish()
    for entry in workspaces:
        add_workspace(state, entry)
    return state


def add_workspace(state: State, entry: Entry) -> Workspace:
    indexing = Indexing(**entry.get("indexing", {}))
    workspace = Workspace(*_identity(state, entry), entry["name"], entry.get("plan", {}), indexing)
    state.store.put(state.workspaces(), workspace)
    state.usage(workspace.id).windows = {name: Window(**spent) for name, spent in entry.get("spent", {}).items()}
    for key in entry.get("knowledge_keys", ()):
        state.store.put(state.keys(), Key(key, state.next_order(), workspace.id, None))
    for tag in entry.get("tags", ()):
        state.store.put(state.tags(workspace.id), Tag(*_identity(state, tag), tag["name"]))
    for base in entry.get("knowledge_bases", ()):
        add_base(state, workspace, base)
    for agent in entry.get("agents", ()):
        add_agent(state, workspace, agent)
    return workspace


def add_base(state: State, workspace: Workspace, entry: Entry) -> KnowledgeBase:
    tags = state.tags(workspace.id).rows
    base = KnowledgeBase(
        *_identity(state, entry),
        workspace.id,
        entry["name"],
        entry.get("description", ""),
        Retrieval(**entry.get("retrieval", {})),
        *_times(state, entry),
        api_enabled=entry.get("api_enabled", True),
        tags=tuple(tags[place] for place in dict.fromkeys(entry.get("tags", ()))),
    )
    knowledge.save_base(state, base)
    for document in entry.get("documents", ()):
        add_document(state, base, document)
    return state.bases(workspace.id).by_id[base.id]


def add_document(state: State, base: KnowledgeBase, entry: Entry) -> Document:
    text, listed = entry.get("text", ""), entry.get("chunks", ())
    document = Document(
        *_identity(state, entry),
        base.workspace_id,
        base.id,
        entry["name"],
        entry.get("source", "text"),
        entry.get("size", len(text.encode()) + sum(len(chunk["content"].encode()) for chunk in listed)),
        Chunking(**entry.get("chunking", {})),
        *_times(state, entry),
        enabled=entry.get("enabled", True),
    )
    if listed:
        chunks = [
            make_chunk(
                _id(state, chunk),
                chunk["position"],
                document.id,
                chunk["content"],
                *_times(state, chunk),
                **_given(chunk, "keywords", "enabled"),
            )
            for chunk in listed
        ]
        document = knowledge.save_chunks(state, document, chunks)
    job = Job(text, entry.get("indexed_at", 0), entry.get("error"))
    return (knowledge.queue_indexing if "indexed_at" in entry else knowledge.finish_indexing)(state, document, job)


def add_agent(state: State, workspace: Workspace, entry: Entry) -> Agent:
    bases = state.bases(workspace.id).rows
    variables = tuple(Variable(**{"label": each["variable"], **each}) for each in entry.get("inputs", ()))
    uploads = FileUpload(**entry.get("file_upload", {}))
    places = entry.get("knowledge_bases")
    agent = Agent(
        *_identity(state, entry),
        workspace.id,
        entry["name"],
        variables,
        _inputs_schema(variables),
        uploads._replace(allowed_extensions=tuple(each.lower().lstrip(".") for each in uploads.allowed_extensions)),
        tuple(ReplyRule(**rule) for rule in entry.get("replies", ())),
        None if places is None else tuple(bases[place].id for place in dict.fromkeys(places)),
        tuple(entry.get("suggested_questions", ())),
        **_given(entry, "api_enabled", "description", "opening_statement", "credits_per_message", "reply_seconds"),
    )
    state.store.put(state.agents(), agent)
    for key in entry.get("keys", ()):
        state.store.put(state.keys(), Key(key, state.next_order(), workspace.id, agent.id))
    for file in entry.get("files", ()):
        record = File(*_identity(state, file), file["user"], file["name"], file.get("size", 0), _times(state, file)[0])
        state.store.put(state.files(agent.id), record)
    add_conversations(state, agent, entry.get("conversations", ()))
    return agent


def add_conversations(state: State, agent: Agent, entries: list[Entry]) -> list[Conversation]:
    added = []
    rated: list[tuple[Entry, Message]] = []
    for entry in entries:
        messages = entry.get("messages", ())
        name = entry.get("name") or conversations.name_for(messages[0]["query"] if messages else "")
        conversation = Conversation(
            *_identity(state, entry), entry["user"], name, entry.get("inputs", {}), *_times(state, entry)
        )
        added.append(conversations.save_conversation(state, agent.id, conversation))
        for each in messages:
            message = _add_message(state, agent, conversation, each)
            if "feedback" in each:
                rated.append((each["feedback"], message))
        if entry.get("deleted"):
            conversations.remove_conversation(state, agent.id, conversation)
    for entry, message in sorted(rated, key=lambda pair: pair[0].get("order", 0)):
        about = message.id, message.conversation_id, message.user
        feedback = Feedback(
            *_identity(state, entry), *about, entry["rating"], entry.get("content", ""), *_times(state, entry)
        )
        conversations.set_feedback(state, agent.id, message, feedback)
    return added


def _add_message(state: State, agent: Agent, conversation: Conversation, entry: Entry) -> Message:
    message = Message(
        *_identity(state, entry),
        conversation.id,
        conversation.user,
        entry["query"],
        entry["answer"],
        conversation.inputs,
        tuple(state.files(agent.id).rows[place] for place in entry.get("files", ())),
        tuple(Source(**source) for source in entry.get("sources", ())),
        entry.get("created_at", conversation.created_at),
        **_given(entry, "status"),
    )
    conversations.save_message(state, agent.id, message)
    return message


def _inputs_schema(variables: tuple[Variable, ...]) -> Schema:
    def value(variable: Variable) -> dict[str, Any]:
        if variable.type == "select":
            return {"enum": list(variable.options)}
        return (
            {"type": "number"} if variable.type == "number" else {"type": "string", "minLength": int(variable.required)}
        )

    required = [each.variable for each in variables if each.required]
    properties = {each.variable: value(each) for each in variables}
    return Schema({"properties": properties, "required": required, "additionalProperties": False})


def _identity(state: State, entry: Entry) -> tuple[str, int]:
    return _id(state, entry), state.next_order()


def _id(state: State, entry: Entry) -> str:
    record_id: str = entry.get("id") or state.new_id()
    if entry.get("extra"):
        state.set_extra(record_id, entry["extra"])
    return record_id


def _times(state: State, entry: Entry) -> tuple[float, float]:
    now = state.clock.now()
    created_at: float = entry["created_at"] if "created_at" in entry else min(now, entry.get("updated_at", now))
    return created_at, entry.get("updated_at", created_at)


def _given(entry: Entry, *names: str) -> dict[str, Any]:
    return {name: entry[name] for name in names if name in entry}
