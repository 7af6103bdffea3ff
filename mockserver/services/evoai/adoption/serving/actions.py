"""What a vendor's operation may do that no handler of ours does, and what its flatter request leaves out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from mockserver.openapi.contract import UUID
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.serving.inbound import ABSENT, keep, within_bounds
from mockserver.services.evoai.adoption.serving.paging import VendorCall
from mockserver.services.evoai.errors import ApiError, not_found
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.bases import find_base, require_base, spend_write
from mockserver.services.evoai.handlers.call import Call, Result
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import Conversation, Tag, make_chunk
from mockserver.services.evoai.service import HANDLERS
from mockserver.services.evoai.state import EXACT

NOBODY = "00000000-0000-0000-0000-000000000000"  # no generated id has this version
ANONYMOUS = "anonymous"


def stop(call: VendorCall) -> Result:
    """One that names no message stops each answer that is under way in its conversation."""
    if "message_id" in call.args:
        return HANDLERS["stopMessage"](call)
    HANDLERS["getConversation"](call)  # for its 404
    for run in list(call.state.runs.values()):
        if run.message.conversation_id == call.path["conversation_id"]:
            run.close()
    return None


def set_feedback(call: VendorCall) -> Result:
    """A rating of null takes the feedback back."""
    if call.args["rating"] is not None:
        return HANDLERS["setFeedback"](call)
    call.args = {**call.args, "rating": "like"}
    shown = HANDLERS["setFeedback"](call)  # for its 404, and for the fields of the reply
    HANDLERS["deleteFeedback"](call)
    return shown | {"rating": None} if isinstance(shown, dict) else None


def list_tags(call: VendorCall) -> Result:
    """Ours is neither paged nor narrowed to one base."""
    table = call.state.tags(call.workspace.id)
    rows = table.rows
    if "knowledge_base_id" in call.path:
        rows = sorted(require_base(call).tags, key=lambda tag: tag.order)
    return call.page(table, rows, views.tag)


def create_chunks(call: VendorCall, batch: Sequence[Mapping[str, Any]]) -> list[View]:
    """Several chunks are one change, so a refusal leaves none of them."""
    HANDLERS["getDocument"](call)  # for its 404
    spend_write(call)
    state, now = call.state, call.now
    document = state.documents(call.path["knowledge_base_id"]).by_id[call.path["document_id"]]
    chunks = [
        make_chunk(state.new_id(), position, document.id, args["content"], now, now, args.get("keywords", ()))
        for position, args in enumerate(batch, knowledge.next_position(state, document))
    ]
    knowledge.save_chunks(state, document, chunks)
    return [views.chunk(chunk) for chunk in chunks]


def handle_with_tags(call: Call, target: OurOperation, method: str) -> Result:
    """A tag is given by its id or its name. A new name makes a tag, once nothing can refuse the request."""
    state, table = call.state, call.state.tags(call.workspace.id)
    given = {
        label: table.by_id.get(label.lower()) or next(iter(table.named(_stored_name(label))), None)
        for label in call.args["tags"]
    }
    if target.action == "detach":
        if base := find_base(call):
            gone = set(given.values())
            knowledge.save_base(state, base._replace(tags=tuple(tag for tag in base.tags if tag not in gone)))
        return None
    for label, tag in given.items():
        if tag is None and UUID.fullmatch(label.lower()):
            raise not_found("tag", label, f'the workspace "{call.workspace.name}"')

    result = None if target.action == "attach" else HANDLERS[target.operation.id](call)
    base = state.bases(call.workspace.id).by_id[result["id"]] if isinstance(result, dict) else require_base(call)
    tags = [] if result or method == "PUT" else list(base.tags)
    for label, tag in given.items():
        tags.append(tag or _new_tag(call, label))
    base = knowledge.save_base(state, base._replace(tags=tuple(dict.fromkeys(tags))))
    return views.base(base) if result else None


def _stored_name(label: str) -> str:
    name: str = within_bounds(label, ours.targets()["createTag"].inputs["name"].schema)
    return name


def _new_tag(call: Call, label: str) -> Tag:
    state = call.state
    tag = state.store.put(state.tags(call.workspace.id), Tag(state.new_id(), state.next_order(), _stored_name(label)))
    keep(state, tag.id, {f"{EXACT}name": label if label != tag.name else ABSENT})
    return tag


WIDER_HANDLERS: dict[str, Callable[[VendorCall], Result]] = {
    "stopMessage": stop,
    "setFeedback": set_feedback,
    "listTags": list_tags,
}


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
    if own:
        return own
    tables = call.state.conversations_of_all_users(call.agent.id)
    return next((table.by_id[conversation_id] for table in tables if conversation_id in table.by_id), None)
