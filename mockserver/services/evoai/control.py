"""Control operations that arrange EvoAI's data. They pass over the plan's limits, as fixtures do."""

from collections.abc import Sequence
from typing import Any, TypeVar

import orjson

from mockserver.control.call import ControlCall, Handler
from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Schema
from mockserver.errors import MockServerError
from mockserver.openapi.contract import JSON
from mockserver.openapi.handlers import Handlers
from mockserver.runtime.table import Table
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.fixtures import loading
from mockserver.services.evoai.fixtures.checks import Checker, Entry, Names
from mockserver.services.evoai.model import Agent, File, Indexing, Key, KnowledgeBase, ReplyRule, Tag, Workspace
from mockserver.services.evoai.state import ScriptedResponse, State

operation = Handlers[Handler]()

MAX_REPLY_RULES = 10_000
MAX_SCRIPTS = 1000

N = TypeVar("N", Workspace, Agent, KnowledgeBase, Tag, File)


@operation("addWorkspace")
def add_workspace(call: ControlCall) -> dict[str, str]:
    state, entry, checker = _begin(call, "workspace")
    checker.workspace(entry, ())
    checker.finish()
    workspace = loading.add_workspace(state, entry)
    return {"id": workspace.id, "key": _some_key(state, entry.get("knowledge_keys"), workspace.id, None)}


@operation("addAgent")
def add_agent(call: ControlCall) -> dict[str, str]:
    state, entry, checker = _begin(call, "agent")
    workspace = _workspace(call, state)
    checker.agent(entry, (), _names("knowledge base", state.bases(workspace.id).rows))
    checker.finish()
    agent = loading.add_agent(state, workspace, entry)
    return {"id": agent.id, "key": _some_key(state, entry.get("keys"), workspace.id, agent.id)}


@operation("addKnowledgeBase")
def add_knowledge_base(call: ControlCall) -> dict[str, str]:
    state, entry, checker = _begin(call, "knowledge_base")
    workspace = _workspace(call, state)
    checker.base(entry, (), _names("tag", state.tags(workspace.id).rows))
    checker.finish()
    return {"id": loading.add_base(state, workspace, entry).id}


@operation("addDocument")
def add_document(call: ControlCall) -> dict[str, str]:
    state, entry, checker = _begin(call, "document")
    base = _base(call, state)
    checker.document(entry, ())
    checker.finish()
    return {"id": loading.add_document(state, base, entry).id}


@operation("addConversation")
def add_conversation(call: ControlCall) -> dict[str, str]:
    state, entry, checker = _begin(call, "conversation")
    agent = _agent(call, state)
    types = {each.variable: each.type for each in agent.inputs}
    checker.conversation(entry, (), _names("file", state.files(agent.id).rows), types)
    checker.finish()
    return {"id": loading.add_conversations(state, agent, [entry])[0].id}


@operation("scriptReply")
def script_reply(call: ControlCall) -> None:
    state: State = call.state_to_change("evoai")
    agent, rule = _agent(call, state), ReplyRule(**call.args["reply"])
    if len(agent.replies) >= MAX_REPLY_RULES:
        raise MockServerError(f"an agent has at most {MAX_REPLY_RULES} reply rules")
    state.store.put(state.agents(), agent._replace(replies=(rule, *agent.replies)))
    state.unasked.append(rule)


@operation("scriptResponse")
def script_response(call: ControlCall) -> None:
    state: State = call.state_to_change("evoai")
    target, pinned = call.sandboxes.services["evoai"].contract.find(call.args["on"])
    if "x-unbound" not in target.spec:
        raise MockServerError(f"{target.label} is served by the model; arrange its data, or add a fault")
    described, json = target.spec["responses"][str(target.status)].get("content", {}).get(JSON), call.args.get("json")
    if problems := Schema(described["schema"]).problems(json) if described else []:
        raise MockServerError(f"the contract does not allow this response: {'; '.join(map(str, problems[:5]))}")
    if json is not None and target.status == 204:
        raise MockServerError(f"the contract does not allow a body: {target.label} answers 204")
    if len(state.scripts) >= MAX_SCRIPTS:
        raise MockServerError(f"a sandbox has at most {MAX_SCRIPTS} scripted responses")
    state.scripts.append(ScriptedResponse(call.args["on"], target, pinned, b"" if json is None else orjson.dumps(json)))
    state.storage.add(call.size)


@operation("setApi")
def set_api(call: ControlCall) -> None:
    state: State = call.state_to_change("evoai")
    if "knowledge_base" in call.args:
        knowledge.save_base(state, _base(call, state)._replace(api_enabled=call.args["enabled"]))
    else:
        state.store.put(state.agents(), _agent(call, state)._replace(api_enabled=call.args["enabled"]))


@operation("setPlan")
def set_plan(call: ControlCall) -> None:
    state: State = call.state_to_change("evoai")
    state.store.put(state.workspaces(), _workspace(call, state)._replace(plan=call.args["plan"]))


@operation("setIndexing")
def set_indexing(call: ControlCall) -> None:
    state: State = call.state_to_change("evoai")
    state.store.put(state.workspaces(), _workspace(call, state)._replace(indexing=Indexing(**call.args["indexing"])))


def _begin(call: ControlCall, field: str) -> tuple[State, Entry, Checker]:
    state: State = call.state_to_change("evoai")
    document = UserDocument(call.args[field], None, field)
    return state, document.data, Checker(document, state)


def _some_key(state: State, given: list[str] | None, workspace_id: str, agent_id: str | None) -> str:
    if given:
        return given[0]
    key = f"evo_{'agent' if agent_id else 'kb'}_{state.new_id().replace('-', '')}"
    return state.store.put(state.keys(), Key(key, state.next_order(), workspace_id, agent_id)).id


def _workspace(call: ControlCall, state: State) -> Workspace:
    reference = call.args.get("workspace")
    key = state.keys().by_id.get(reference or "")
    return _pick("workspace", state.workspaces(), key.workspace_id if key else reference)


def _agent(call: ControlCall, state: State) -> Agent:
    reference = call.args.get("agent")
    key = state.keys().by_id.get(reference or "")
    return _pick("agent", state.agents(), key.agent_id if key and key.agent_id else reference)


def _base(call: ControlCall, state: State) -> KnowledgeBase:
    return _pick("knowledge base", state.bases(_workspace(call, state).id), call.args["knowledge_base"])


def _pick(kind: str, table: Table[N], reference: Any) -> N:
    if reference is not None:
        return table.by_id.get(reference) or table.rows[_names(kind, table.rows).place(reference)]
    if not table.rows:
        raise MockServerError(f"the sandbox has no {kind}; add one first")
    return table.rows[0]


def _names(kind: str, records: Sequence[N]) -> Names:
    return Names(kind, ((record.id, record.name, getattr(record, "user", None)) for record in records))
