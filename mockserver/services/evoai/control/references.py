"""Finds what a control request names by a name, an id or a key."""

from collections.abc import Sequence
from typing import TypeVar

from mockserver.control.call import ControlCall
from mockserver.errors import MockServerError
from mockserver.runtime.table import Table
from mockserver.services.evoai.fixtures.checks import Names
from mockserver.services.evoai.model import Agent, File, KnowledgeBase, Tag, Workspace
from mockserver.services.evoai.state import EXACT, State

N = TypeVar("N", Workspace, Agent, KnowledgeBase, Tag, File)


def workspace_of(call: ControlCall, state: State) -> Workspace:
    reference = call.args.get("workspace")
    key = state.keys().by_id.get(reference or "")
    return _pick("workspace", state.workspaces(), key.workspace_id if key else reference)


def agent_of(call: ControlCall, state: State) -> Agent:
    reference = call.args.get("agent")
    key = state.keys().by_id.get(reference or "")
    return _pick("agent", state.agents(), key.agent_id if key and key.agent_id else reference)


def base_of(call: ControlCall, state: State) -> KnowledgeBase:
    """Finds the base that a call names. An id finds it in any workspace, unless one is named."""
    reference = call.args["knowledge_base"]
    if "workspace" not in call.args and state.kind_of(reference.lower()):
        for workspace in state.workspaces().rows:
            if base := state.bases(workspace.id).by_id.get(reference.lower()):
                return base
    bases = state.bases(workspace_of(call, state).id)
    if reference not in bases.by_id and not bases.named(reference):
        # A vendor's contract may allow a longer name than the model holds.
        as_sent = [each.id for each in state.extras().rows if each.fields.get(f"{EXACT}name") == reference]
        reference = next((bases.by_id[each].name for each in as_sent if each in bases.by_id), reference)
    return _pick("knowledge base", bases, reference)


def names_in(kind: str, records: Sequence[N]) -> Names:
    return Names(kind, ((record.id, record.name, getattr(record, "user", None)) for record in records))


def _pick(kind: str, table: Table[N], reference: str | None) -> N:
    if reference is None:
        if not table.rows:
            raise MockServerError(f"the sandbox has no {kind}; add one first")
        return table.rows[0]
    if record := table.by_id.get(reference.lower()):
        return record
    named = table.named(reference)
    if len(named) == 1:
        return named[0]
    return table.rows[names_in(kind, table.rows).place(reference)]  # raises, and says what is near
