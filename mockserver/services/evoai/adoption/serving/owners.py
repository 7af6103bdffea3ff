"""Finds what a vendor's flatter request leaves out: the objects above the one that it names, and its user."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mockserver.runtime.table import Table
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.model import Conversation

NOBODY = "00000000-0000-0000-0000-000000000000"  # no generated id has this version
ANONYMOUS = "anonymous"


def with_parents(call: Call, ids: dict[str, Any]) -> dict[str, Any]:
    """Where nothing is found, an id that names nothing, so that the handler answers as for any missing object."""
    needs_document = "chunk_id" in ids and "document_id" not in ids
    if not needs_document and ("document_id" not in ids or "knowledge_base_id" in ids):
        return ids
    state = call.state
    for base in state.bases(call.workspace.id).rows:
        documents = state.documents(base.id)
        if needs_document:
            found = next((each.id for each in documents.rows if ids["chunk_id"] in state.chunks(each.id).by_id), None)
        else:
            found = ids["document_id"] if ids["document_id"] in documents.by_id else None
        if found:
            return {"knowledge_base_id": base.id, "document_id": found} | ids
    return {"knowledge_base_id": NOBODY, "document_id": NOBODY} | ids


def user_of(call: Call, args: dict[str, Any]) -> str:
    """The owner of the message or the conversation that is named."""
    state, message_id = call.state, args.get("message_id", "")
    run = state.runs.get(message_id)
    if message := run.message if run else state.all_messages(call.agent.id).by_id.get(message_id):
        return message.user
    conversation = find_conversation(call, args["conversation_id"]) if "conversation_id" in args else None
    return conversation.user if conversation else ANONYMOUS


@contextmanager
def files_lent(call: Call, *, all_are_shared: bool) -> Iterator[None]:
    """A file that was uploaded without a user is the file of whoever attaches it, unless the message is refused."""
    store, table, user = call.state.store, call.state.files(call.agent.id), call.args["user"]
    files = filter(None, (table.by_id.get(file_id.lower()) for file_id in call.args["file_ids"]))
    lent = [file for file in files if file.user != user and (all_are_shared or file.user == ANONYMOUS)]
    for file in lent:
        store.put(table, file._replace(user=user))
    try:
        yield
    except ApiError:
        for file in lent:
            store.put(table, file)
        raise


def find_conversation(call: Call, conversation_id: str) -> Conversation | None:
    own = call.state.conversations(call.agent.id, call.args.get("user", "")).by_id.get(conversation_id)
    others = (table.by_id[conversation_id] for table in conversation_tables(call) if conversation_id in table.by_id)
    return own or next(others, None)


def conversation_tables(call: Call) -> Iterator[Table[Conversation]]:
    """One for each of the agent's users."""
    yield from (table for table in call.state.store.tables() if table.key[:2] == ("conversations", call.agent.id))
