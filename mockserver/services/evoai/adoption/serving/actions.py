"""What a vendor's operation may do that no single handler of ours does."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mockserver.services.evoai import knowledge
from mockserver.services.evoai.adoption.serving.paging import VendorCall
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.bases import require_base, spend_write
from mockserver.services.evoai.handlers.call import Result
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import make_chunk
from mockserver.services.evoai.service import HANDLERS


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


WIDER_HANDLERS: dict[str, Callable[[VendorCall], Result]] = {
    "stopMessage": stop,
    "setFeedback": set_feedback,
    "listTags": list_tags,
}
