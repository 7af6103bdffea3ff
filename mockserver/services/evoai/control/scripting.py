"""Control operations that script what EvoAI answers."""

from itertools import chain

import orjson

from mockserver.control.call import ControlCall, Handler
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.handlers import Handlers
from mockserver.services.evoai.control.references import agent_of
from mockserver.services.evoai.fixtures import replies
from mockserver.services.evoai.model import Agent
from mockserver.services.evoai.scripts import Demand, ScriptedResponse, place_for_new
from mockserver.services.evoai.state import State

operation = Handlers[Handler]()

MAX_REPLY_RULES = 10_000
MAX_SCRIPTS = 1000


@operation("scriptReply")
def script_reply(call: ControlCall) -> None:
    state = call.state_to_change("evoai", State)
    agent, entry = agent_of(call, state), call.args["reply"]
    if len(agent.replies) >= MAX_REPLY_RULES:
        raise MockServerError(f"an agent has at most {MAX_REPLY_RULES} reply rules")
    sources = [
        _stored_source(state, agent, each) if isinstance(each, str) else each for each in entry.get("sources", ())
    ]
    rule = replies.make_rule(state, agent, entry | {"sources": sources})._replace(order=state.next_order())
    place = place_for_new(agent.replies, state.defaults_until)
    state.store.put(state.agents(), agent._replace(replies=(*agent.replies[:place], rule, *agent.replies[place:])))
    if not call.args.get("optional"):
        hint = f' (no query contained "{rule.contains}", or another rule came first)' if rule.contains else ""
        state.demands[rule.order] = Demand(f'the scripted reply "{rule.answer[:80]}"', rule.times or 1, hint)


def _stored_source(state: State, agent: Agent, reference: str) -> replies.SourceEntry:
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
    state.scripts.insert(place_for_new(state.scripts, state.defaults_until), script)
    state.storage.add(call.size)
    if not call.args.get("optional"):
        state.demands[script.order] = Demand(f"the scripted response to {call.args['on']}", script.times or 1)
