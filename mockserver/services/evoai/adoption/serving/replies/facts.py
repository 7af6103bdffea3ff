"""What the model knows about an object beyond our own replies, for a vendor's that show it."""

from collections.abc import Callable
from typing import Any

from mockserver.services.evoai.adoption.serving.owners import find_conversation
from mockserver.services.evoai.adoption.serving.turns import twin_id
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.handlers.views import View


def _conversation_user(call: Call, view: View) -> str | None:
    conversation = find_conversation(call, view["id"])
    return conversation.user if conversation else None


def _chunks_in_base(call: Call, view: View) -> int:
    return sum(document.chunk_count for document in call.state.documents(view["id"]).rows)


def _base_name(call: Call, view: View) -> str:
    base = call.state.bases(call.workspace.id).by_id.get(view["knowledge_base_id"])
    return base.name if base else ""


def _bases_with_tag(call: Call, view: View) -> int:
    return sum(any(tag.id == view["id"] for tag in base.tags) for base in call.state.bases(call.workspace.id).rows)


# By kind and field. `ours` declares their types.
FACTS: dict[tuple[str, str], Callable[[Call, View], Any]] = {
    ("Conversation", "user"): _conversation_user,
    ("Conversation", "agent_id"): lambda call, view: call.agent.id,
    ("Conversation", "message_count"): lambda call, view: len(call.state.messages(view["id"]).rows),
    ("Message", "user"): lambda call, view: call.args["user"],
    ("Message", "role"): lambda call, view: (
        "user" if twin_id(view["id"]) in call.state.all_messages(call.agent.id).by_id else "assistant"
    ),
    ("Message", "agent_id"): lambda call, view: call.agent.id,
    ("Message", "usage.credits"): lambda call, view: call.agent.credits_per_message,
    ("Feedback", "agent_id"): lambda call, view: call.agent.id,
    ("Source", "knowledge_base_name"): _base_name,
    ("File", "user"): lambda call, view: call.args["user"],
    ("KnowledgeBase", "api_enabled"): lambda call, view: (
        call.state.bases(call.workspace.id).by_id[view["id"]].api_enabled
    ),
    ("KnowledgeBase", "chunk_count"): _chunks_in_base,
    ("Document", "indexed_at"): lambda call, view: (
        view["updated_at"] if view["indexing_status"] == "completed" else None
    ),
    ("Chunk", "knowledge_base_id"): lambda call, view: call.path["knowledge_base_id"],
    ("Chunk", "character_count"): lambda call, view: len(view["content"]),
    ("Tag", "base_count"): _bases_with_tag,
}
