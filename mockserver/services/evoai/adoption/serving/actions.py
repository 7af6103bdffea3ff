"""What a vendor's operation may do that no single handler of ours does."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mockserver.openapi.contract import UUID
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.serving.extras import ABSENT, keep
from mockserver.services.evoai.adoption.serving.inbound import within_bounds
from mockserver.services.evoai.adoption.serving.paging import VendorCall
from mockserver.services.evoai.errors import not_found
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.bases import find_base, require_base, spend_write
from mockserver.services.evoai.handlers.call import Call, Result
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import Tag, make_chunk
from mockserver.services.evoai.service import HANDLERS
from mockserver.services.evoai.state import EXACT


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
