"""Control operations that arrange EvoAI's data and script its answers. They pass over the plan's limits."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import orjson

from mockserver.control.call import ControlCall, Handler
from mockserver.documents.document import UserDocument
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Handlers
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.control.references import agent_of, base_of, names_in, workspace_of
from mockserver.services.evoai.fixtures import loading
from mockserver.services.evoai.fixtures.checks import Checker
from mockserver.services.evoai.model import CHARACTERS_PER_SLICE, Agent, Indexing, Key, ReplyRule
from mockserver.services.evoai.state import Demand, ScriptedResponse, State
from mockserver.unpatched import asyncio

operation = Handlers[Handler]()

MAX_REPLY_RULES = 10_000
MAX_SCRIPTS = 1000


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
    if call.size <= CHARACTERS_PER_SLICE or "indexed_at" in entry:
        return {"id": loading.add_document(state, base, entry).id}
    world, document = call.world, loading.add_document(state, base, entry | {"indexed_at": 0})
    while call.world is world and not knowledge.index_a_while(state, state.clock.now()):
        await asyncio.sleep(0)  # other sandboxes are answered meanwhile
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


@operation("scriptReply")
def script_reply(call: ControlCall) -> None:
    state = call.state_to_change("evoai", State)
    agent, entry = agent_of(call, state), call.args["reply"]
    if len(agent.replies) >= MAX_REPLY_RULES:
        raise MockServerError(f"an agent has at most {MAX_REPLY_RULES} reply rules")
    sources = [
        _stored_source(state, agent, each) if isinstance(each, str) else each for each in entry.get("sources", ())
    ]
    rule = loading.make_rule(state, agent, entry | {"sources": sources})._replace(order=state.next_order())
    place = _place_for_new(agent.replies, state.defaults_until)
    state.store.put(state.agents(), agent._replace(replies=(*agent.replies[:place], rule, *agent.replies[place:])))
    if not call.args.get("optional"):
        hint = f' (no query contained "{rule.contains}", or another rule came first)' if rule.contains else ""
        state.demands[rule.order] = Demand(f'the scripted reply "{rule.answer[:80]}"', rule.times or 1, hint)


def _stored_source(state: State, agent: Agent, reference: str) -> dict[str, str]:
    documents = list(chain.from_iterable(state.documents(base.id).rows for base in state.bases_of(agent)))
    for document in documents:
        if reference == document.name or reference.lower() == document.id:
            return {"document_id": document.id}
    hint = did_you_mean(reference, (document.name for document in documents), or_list=False)
    advice = "; add it first, or give the source as an object with document_name and content"
    raise MockServerError(f'no document "{reference}" is in the agent\'s knowledge bases{hint or advice}')


@operation("scriptResponse")
def script_response(call: ControlCall) -> None:
    state = call.state_to_change("evoai", State)
    target, pinned = call.sandboxes.services["evoai"].contract.find(call.args["on"])
    if "x-unbound" not in target.spec:
        raise MockServerError(f"{target.label} is served by the model; arrange its data, or add a fault")
    json = call.args.get("json")
    if problems := target.reply_problems(target.status, json):
        raise MockServerError(f"the contract does not allow this response: {'; '.join(map(str, problems[:5]))}")
    if json is not None and target.status == 204:
        raise MockServerError(f"the contract does not allow a body: {target.label} answers 204")
    if len(state.scripts) >= MAX_SCRIPTS:
        raise MockServerError(f"a sandbox has at most {MAX_SCRIPTS} scripted responses")
    body = b"" if json is None else orjson.dumps(json)
    script = ScriptedResponse(target, pinned, body, call.args.get("times"), state.next_order())
    state.scripts.insert(_place_for_new(state.scripts, state.defaults_until), script)
    state.storage.add(call.size)
    if not call.args.get("optional"):
        state.demands[script.order] = Demand(f"the scripted response to {call.args['on']}", script.times or 1)


def _place_for_new(scripts: Sequence[ReplyRule | ScriptedResponse], defaults_until: int) -> int:
    """The test's own counted scripts keep their places. A new script comes next, ahead of all the others."""
    for place, script in enumerate(scripts):
        if script.times is None or script.order <= defaults_until:
            return place
    return len(scripts)
