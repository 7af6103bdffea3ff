"""Control operations that arrange EvoAI's data. They pass over the plan's limits, as fixtures do."""

from typing import Any

from mockserver.control.call import ControlCall, Handler
from mockserver.documents.document import UserDocument
from mockserver.openapi.handlers import Handlers
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.control.references import agent_of, base_of, names_in, workspace_of
from mockserver.services.evoai.fixtures import loading
from mockserver.services.evoai.fixtures.checks import Checker
from mockserver.services.evoai.model import CHARACTERS_PER_TURN, Indexing, Key
from mockserver.services.evoai.scripts import Demand
from mockserver.services.evoai.state import State
from mockserver.unpatched import asyncio

operation = Handlers[Handler]()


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
    workspace = workspace_of(call, state)
    checker.agent(entry, (), names_in("knowledge base", state.bases(workspace.id).rows))
    checker.finish()
    agent = loading.add_agent(state, workspace, entry)
    return {"id": agent.id, "key": _some_key(state, entry.get("keys"), workspace.id, agent.id)}


@operation("addKnowledgeBase")
def add_knowledge_base(call: ControlCall) -> dict[str, str]:
    state, entry, checker = _begin(call, "knowledge_base")
    workspace = workspace_of(call, state)
    checker.base(entry, (), names_in("tag", state.tags(workspace.id).rows))
    checker.finish()
    return {"id": loading.add_base(state, workspace, entry).id}


@operation("addDocument")
async def add_document(call: ControlCall) -> dict[str, str]:
    state, entry, checker = _begin(call, "document")
    base = base_of(call, state)
    checker.document(entry, ())
    checker.finish()
    if call.size <= CHARACTERS_PER_TURN or "indexed_at" in entry:
        return {"id": loading.add_document(state, base, entry).id}
    world, document = call.world, loading.add_document(state, base, entry | {"indexed_at": 0})
    while call.world is world and not knowledge.index_a_while(state, state.clock.now()):
        await asyncio.sleep(0)  # other sandboxes' requests get their turn
    return {"id": document.id}


@operation("addConversation")
def add_conversation(call: ControlCall) -> dict[str, str]:
    state, entry, checker = _begin(call, "conversation")
    agent = agent_of(call, state)
    types = {each.variable: each.type for each in agent.inputs}
    checker.conversation(entry, (), names_in("file", state.files(agent.id).rows), types)
    checker.finish()
    return {"id": loading.add_conversations(state, agent, [entry])[0].id}


@operation("setApi")
def set_api(call: ControlCall) -> None:
    state = call.state_to_change("evoai", State)
    if "knowledge_base" in call.args:
        knowledge.save_base(state, base_of(call, state)._replace(api_enabled=call.args["enabled"]))
    else:
        state.store.put(state.agents(), agent_of(call, state)._replace(api_enabled=call.args["enabled"]))


@operation("setPlan")
def set_plan(call: ControlCall) -> None:
    state = call.state_to_change("evoai", State)
    state.store.put(state.workspaces(), workspace_of(call, state)._replace(plan=call.args["plan"]))


@operation("setIndexing")
def set_indexing(call: ControlCall) -> None:
    state = call.state_to_change("evoai", State)
    workspace, indexing = workspace_of(call, state), Indexing(**call.args["indexing"])
    state.store.put(state.workspaces(), workspace._replace(indexing=indexing))
    earlier = state.demands.pop(workspace.id, None)
    if earlier and earlier.shortfall() and indexing != workspace.indexing:
        state.demands[state.next_order()] = earlier  # no document can meet it any more
    if (indexing.seconds or indexing.error) and not call.args.get("optional"):
        subject = f'the {"failing" if indexing.error else "slow"} indexing of the workspace "{workspace.name}"'
        state.demands[workspace.id] = Demand(subject, 1, " (the client sent no document while it applied)")


def _begin(call: ControlCall, field: str) -> tuple[State, Any, Checker]:
    """Gives the state, the entry under `field`, and the checker that makes that entry ready to load."""
    state = call.state_to_change("evoai", State)
    document = UserDocument(call.args[field], None, field)
    return state, document.data, Checker(document, state)


def _some_key(state: State, given: list[str] | None, workspace_id: str, agent_id: str | None) -> str:
    if given:
        return given[0]
    key = f"evo_{'agent' if agent_id else 'kb'}_{state.new_id().replace('-', '')}"
    return state.store.put(state.keys(), Key(key, state.next_order(), workspace_id, agent_id)).id
