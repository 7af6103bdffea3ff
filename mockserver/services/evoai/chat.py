"""An agent's reply to one message, and changes to conversations, messages and feedback."""

import re
from collections.abc import Callable, Mapping, Sequence

from mockserver.documents.schema import Problem
from mockserver.services.evoai.errors import invalid, not_found
from mockserver.services.evoai.model import (
    MEGABYTE,
    Agent,
    Conversation,
    Feedback,
    File,
    Message,
    ReplyRule,
    Source,
    Workspace,
    extension_of,
)
from mockserver.services.evoai.search import search
from mockserver.services.evoai.state import State

QUOTED_SOURCES = 3
QUOTE_LENGTH = 1000

_PIECE = re.compile(r"\S+\s*|\s+")

NAME_LENGTH = 50


class ChatRun:
    """Holds one of the plan's chat slots until it is closed. Its message is stored when the answer ends."""

    def __init__(self, state: State, agent: Agent, message: Message, seconds: float) -> None:
        self.message = message
        self.seconds = seconds
        self.agent = agent
        self.finished = False
        self.on_stop: Callable[[], None] | None = None
        self._state = state
        self._said = 0
        self._usage = state.usage(agent.workspace_id)
        self._open = True
        state.runs[message.id] = self

    def next_piece(self) -> str | None:
        piece = None if self.finished else _PIECE.match(self.message.answer, self._said)
        if piece is None:
            return None
        self._said = piece.end()
        return piece[0]

    def all_pieces(self) -> list[str]:
        return _PIECE.findall(self.message.answer)

    def finish(self, status: str = "completed") -> None:
        if self.finished:
            return
        self.finished = True
        state, message = self._state, self.message
        del state.runs[message.id]
        if status != "completed":
            message = self.message = message._replace(status=status, answer=message.answer[: self._said])
        if message.conversation_id in state.conversations(self.agent.id, message.user).by_id:
            save_message(state, self.agent.id, message)

    def close(self) -> None:
        """Frees the slot, and keeps what was said so far if the answer had not ended."""
        self.finish("stopped")
        if self._open:
            self._open = False
            self._usage.close_chat()
        if self.on_stop:
            self.on_stop()
            self.on_stop = None


def start_run(
    state: State,
    workspace: Workspace,
    agent: Agent,
    now: float,
    *,
    user: str,
    query: str,
    inputs: Mapping[str, object],
    conversation_id: str | None,
    file_ids: Sequence[str],
    files_field: str = "file_ids",
) -> ChatRun:
    """Checks a message and begins its reply. A problem with the files is reported under `files_field`."""
    problems = _input_problems(agent, inputs, is_first=conversation_id is None)
    attached: tuple[File, ...] = ()
    if file_ids:
        attached = _files_of_user(state, agent, user, file_ids)
        problems += _attachment_problems(agent, attached, len(file_ids), files_field)
    if problems:
        raise invalid(problems)
    conversation = None
    if conversation_id is not None:
        conversation = state.conversations(agent.id, user).by_id.get(conversation_id.lower())
        if conversation is None:
            raise not_found("conversation", conversation_id, f'the user "{user}"')
    if len(attached) < len(file_ids):
        missing = min(set(map(str.lower, file_ids)) - {file.id for file in attached})
        raise not_found("file", missing, f'the user "{user}"')
    state.usage(workspace.id).open_chat(workspace.plan, agent.credits_per_message, now)

    if conversation is None:
        conversation = Conversation(state.new_id(), state.next_order(), user, name_for(query), now, now, inputs)
    else:
        conversation = conversation._replace(updated_at=now)
    save_conversation(state, agent.id, conversation)
    answer, sources, seconds = _compose(state, agent, query)
    message = Message(
        state.new_id(),
        state.next_order(),
        conversation.id,
        user,
        query,
        answer,
        conversation.inputs,
        attached,
        sources,
        now,
    )
    return ChatRun(state, agent, message, seconds)


def _compose(state: State, agent: Agent, query: str) -> tuple[str, tuple[Source, ...], float]:
    lowered = query.lower()
    for rule in agent.replies:
        if rule.contains.lower() in lowered:
            _use_rule(state, agent, rule)
            return rule.answer, rule.sources, agent.reply_seconds if rule.seconds is None else rule.seconds
    if sources := search(state, agent, query):
        quotes = [f"«{source.content[:QUOTE_LENGTH]}»" for source in sources[:QUOTED_SOURCES]]
        return "\n\n".join(["Вот что нашлось в базе знаний:", *quotes]), sources, agent.reply_seconds
    return f"По запросу «{query[:100]}» в базах знаний ничего не нашлось.", (), agent.reply_seconds


def _use_rule(state: State, agent: Agent, rule: ReplyRule) -> None:
    state.count_use(rule.order)
    if rule.times is not None:
        place = agent.replies.index(rule)
        left = (rule._replace(times=rule.times - 1),) if rule.times > 1 else ()
        replies = agent.replies[:place] + left + agent.replies[place + 1 :]
        state.store.put(state.agents(), agent._replace(replies=replies))


def _input_problems(agent: Agent, inputs: Mapping[str, object], *, is_first: bool) -> list[Problem]:
    # A conversation keeps the inputs of its first message, so later ones need not repeat them.
    if not inputs and not (is_first and agent.inputs_schema.definition["required"]):
        return []
    return [
        problem._replace(at=("inputs", *problem.at))
        for problem in agent.inputs_schema.problems(inputs)
        if is_first or problem.keyword != "required"
    ]


def _files_of_user(state: State, agent: Agent, user: str, file_ids: Sequence[str]) -> tuple[File, ...]:
    files = (state.files(agent.id).by_id.get(file_id.lower()) for file_id in file_ids)
    return tuple(file for file in files if file and file.user == user)


def _attachment_problems(agent: Agent, files: Sequence[File], count: int, field: str) -> list[Problem]:
    allowed = agent.file_upload.max_files if agent.file_upload.enabled else 0
    if count > allowed:
        return [Problem((field,), "maxItems", f"the agent takes at most {allowed} files")]
    return [problem for file in files for problem in upload_problems(agent, file.name, file.size, field)]


def upload_problems(agent: Agent, name: str, size: int, field: str = "file") -> list[Problem]:
    settings = agent.file_upload
    if not settings.enabled:
        return [Problem((field,), "fileType", "the agent's file_upload is not enabled")]
    return file_problems(name, size, settings.allowed_extensions, settings.max_size_mb * MEGABYTE, field)


def file_problems(
    name: str, size: int, extensions: Sequence[str], max_bytes: int, field: str = "file"
) -> list[Problem]:
    if len(name) > 255:
        return [Problem((field,), "maxLength", "the file's name is longer than 255 characters")]
    if extension_of(name) not in extensions:
        return [Problem((field,), "fileType", f'"{name}" does not end in one of: {", ".join(extensions)}')]
    if size > max_bytes:
        return [Problem((field,), "fileSize", f"{size} bytes is more than {max_bytes}")]
    return []


def name_for(query: str) -> str:
    return " ".join(query[: 4 * NAME_LENGTH].split())[:NAME_LENGTH] or "Новый диалог"


def save_conversation(state: State, agent_id: str, conversation: Conversation) -> Conversation:
    return state.store.put(state.conversations(agent_id, conversation.user), conversation)


def remove_conversation(state: State, agent_id: str, conversation: Conversation) -> None:
    messages = state.messages(conversation.id)
    state.store.clear(messages)
    table = state.conversations(agent_id, conversation.user)
    state.store.remove(table, conversation)
    state.store.mark_gone(table, conversation.id, conversation.order)
    for message in reversed(messages.rows):  # from the end, where a list shrinks cheaply
        state.store.remove(state.all_messages(agent_id), message)
        if message.feedback:
            state.store.remove(state.feedback(agent_id), message.feedback)


def save_message(state: State, agent_id: str, message: Message) -> None:
    state.store.put(state.messages(message.conversation_id), message)
    state.store.put(state.all_messages(agent_id), message)


def set_feedback(state: State, agent_id: str, message: Message, feedback: Feedback | None) -> None:
    if feedback:
        state.store.put(state.feedback(agent_id), feedback)
    elif message.feedback:
        state.store.remove(state.feedback(agent_id), message.feedback)
    save_message(state, agent_id, message._replace(feedback=feedback))
