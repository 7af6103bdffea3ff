"""Changes to conversations, messages and feedback."""

from mockserver.services.evoai.model import Conversation, Feedback, Message
from mockserver.services.evoai.state import State

NAME_LENGTH = 50


def name_for(query: str) -> str:
    return " ".join(query[: 4 * NAME_LENGTH].split())[:NAME_LENGTH] or "Новый диалог"


def save_conversation(state: State, agent_id: str, conversation: Conversation) -> Conversation:
    return state.store.put(state.conversations(agent_id, conversation.user), conversation)


def remove_conversation(state: State, agent_id: str, conversation: Conversation) -> None:
    def remove_message(message: Message) -> None:
        state.store.remove(state.all_messages(agent_id), message)
        if message.feedback:
            state.store.remove(state.feedback(agent_id), message.feedback)

    messages = state.messages(conversation.id)
    state.store.clear(messages)
    table = state.conversations(agent_id, conversation.user)
    state.store.remove(table, conversation)
    state.store.mark_gone(table, conversation.id, conversation.order)
    state.change_in_turns(reversed(messages.rows), remove_message)  # from the end, where a list shrinks cheaply


def save_message(state: State, agent_id: str, message: Message) -> None:
    state.store.put(state.messages(message.conversation_id), message)
    state.store.put(state.all_messages(agent_id), message)


def set_feedback(state: State, agent_id: str, message: Message, feedback: Feedback | None) -> None:
    if feedback:
        state.store.put(state.feedback(agent_id), feedback)
    elif message.feedback:
        state.store.remove(state.feedback(agent_id), message.feedback)
    save_message(state, agent_id, message._replace(feedback=feedback))
