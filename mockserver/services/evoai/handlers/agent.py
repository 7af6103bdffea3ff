"""The routes of an agent's key."""

from mockserver.openapi.contract import Handlers
from mockserver.services.evoai import chat
from mockserver.services.evoai.errors import invalid, not_found
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.call import Call, Handler
from mockserver.services.evoai.handlers.stream import ChatReply, ChatShape
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import Conversation, Feedback, File, Message

operation = Handlers[Handler]()


def _event(name: str, message: Message) -> View:
    return {"event": name, "message_id": message.id, "conversation_id": message.conversation_id}


_SHAPE = ChatShape(
    whole=views.message,
    piece=lambda message: _event("message", message),
    end=lambda message: (
        _event("message_end", message) | {"usage": views.usage(message), "sources": views.sources(message)}
    ),
    error=lambda message, failure: _event("error", message) | views.error(failure),
)


@operation("getAgent")
def get_agent(call: Call) -> View:
    return views.agent(call.agent)


@operation("sendMessage")
def send_message(call: Call) -> ChatReply:
    args = call.args
    run = chat.start_run(
        call.state,
        call.workspace,
        call.agent,
        call.now,
        user=args["user"],
        query=args["query"],
        inputs=args.get("inputs", {}),
        conversation_id=args.get("conversation_id"),
        file_ids=args.get("file_ids", ()),
    )
    return ChatReply(run, args.get("response_mode") == "streaming", _SHAPE)


@operation("stopMessage")
def stop_message(call: Call) -> None:
    run = call.state.runs.get(call.path["message_id"])
    if run and run.agent.id == call.agent.id and run.message.user == call.args["user"]:
        run.close()
    else:
        _message(call)


@operation("listConversations")
def list_conversations(call: Call) -> View:
    return call.page_after_cursor(call.state.conversations(call.agent.id, call.args["user"]), views.conversation)


@operation("getConversation")
def get_conversation(call: Call) -> View:
    return views.conversation(_conversation(call))


@operation("updateConversation")
def update_conversation(call: Call) -> View:
    conversation = _conversation(call)._replace(**call.sent("name"), updated_at=call.now)
    return views.conversation(chat.save_conversation(call.state, call.agent.id, conversation))


@operation("deleteConversation")
def delete_conversation(call: Call) -> None:
    if conversation := _find_conversation(call):
        chat.remove_conversation(call.state, call.agent.id, conversation)
    else:
        call.missed("conversation", "for that user and agent")


@operation("listMessages")
def list_messages(call: Call) -> View:
    return call.page_after_cursor(call.state.messages(_conversation(call).id), views.message)


@operation("setFeedback")
def set_feedback(call: Call) -> View:
    state, message = call.state, _message(call)
    about = message.id, message.conversation_id, message.user
    feedback = message.feedback or Feedback(state.new_id(), state.next_order(), *about, "", call.now, call.now)
    feedback = feedback._replace(rating=call.args["rating"], content=call.args.get("content", ""), updated_at=call.now)
    chat.set_feedback(state, call.agent.id, message, feedback)
    return views.feedback(feedback)


@operation("deleteFeedback")
def delete_feedback(call: Call) -> None:
    if message := _find_message(call):
        chat.set_feedback(call.state, call.agent.id, message, None)
    else:
        call.missed("message", "for that user and agent")


@operation("listFeedback")
def list_feedback(call: Call) -> View:
    table = call.state.feedback(call.agent.id)
    return call.page(table, table.rows, views.feedback, newest_first=True)


@operation("uploadFile")
def upload_file(call: Call) -> View:
    return views.file(store_file(call))


def store_file(call: Call) -> File:
    state, (name, content) = call.state, call.args["file"]
    if problems := chat.upload_problems(call.agent, name, len(content)):
        raise invalid(problems)
    file = File(state.new_id(), state.next_order(), call.args["user"], name, len(content), call.now, content)
    return state.store.put(state.files(call.agent.id), file)


def _find_conversation(call: Call) -> Conversation | None:
    return call.state.conversations(call.agent.id, call.args["user"]).by_id.get(call.path["conversation_id"])


def _conversation(call: Call) -> Conversation:
    if conversation := _find_conversation(call):
        return conversation
    raise not_found("conversation", call.path["conversation_id"], f'the user "{call.args["user"]}"')


def _find_message(call: Call) -> Message | None:
    message = call.state.all_messages(call.agent.id).by_id.get(call.path["message_id"])
    return message if message and message.user == call.args["user"] else None


def _message(call: Call) -> Message:
    if message := _find_message(call):
        return message
    raise not_found("message", call.path["message_id"], f'the user "{call.args["user"]}"')
