"""The previous version's two routes: the same model in Dify's shape."""

from mockserver.openapi.contract import Handlers
from mockserver.services.evoai.chat import start_run
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.agent import store_file
from mockserver.services.evoai.handlers.call import Call, Handler
from mockserver.services.evoai.handlers.stream import ChatReply, ChatShape
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import Message

operation = Handlers[Handler]()

# Dify's typed clients require these. The fake counts credits, not money, and its replies are the same on every run.
_FREE_AND_INSTANT = {
    "prompt_unit_price": "0",
    "prompt_price_unit": "0.001",
    "prompt_price": "0.0000000",
    "completion_unit_price": "0",
    "completion_price_unit": "0.001",
    "completion_price": "0.0000000",
    "total_price": "0.0000000",
    "currency": "USD",
    "latency": 0.0,
}


def flat_error(failure: ApiError) -> View:
    fields = "; ".join(f"{name}: {reason}" for name, reason in (failure.details or {}).items())
    message = f"{failure.message} ({fields})" if fields else failure.message
    return {"code": failure.code, "message": message, "status": failure.status}


def _event(name: str, message: Message) -> View:
    ids = {
        "task_id": message.id,
        "id": message.id,
        "message_id": message.id,
        "conversation_id": message.conversation_id,
    }
    return {"event": name, **ids, "created_at": int(message.created_at)}


def _metadata(message: Message) -> View:
    resources = [
        {
            "position": position,
            "dataset_id": source.knowledge_base_id,
            "dataset_name": source.knowledge_base_name,
            "document_id": source.document_id,
            "document_name": source.document_name,
            "segment_id": source.chunk_id,
            "score": source.score,
            "content": source.content,
        }
        for position, source in enumerate(message.sources, 1)
    ]
    return {"metadata": {"usage": views.usage(message) | _FREE_AND_INSTANT, "retriever_resources": resources}}


_SHAPE = ChatShape(
    whole=lambda message: _event("message", message) | {"mode": "chat", "answer": message.answer} | _metadata(message),
    piece=lambda message: _event("message", message),
    end=lambda message: _event("message_end", message) | _metadata(message),
    error=lambda message, failure: _event("error", message) | flat_error(failure),
)


@operation("previousUploadFile")
def upload_file(call: Call) -> View:
    file = store_file(call)
    return views.file(file) | {"created_by": file.user, "created_at": int(file.created_at)}


@operation("previousSendMessage")
def send_message(call: Call) -> ChatReply:
    args, inputs = call.args, call.args.get("inputs") or {}
    run = start_run(
        call.state,
        call.workspace,
        call.agent,
        call.now,
        user=args["user"],
        query=args["query"],
        inputs={
            each.variable: inputs[each.variable] for each in call.agent.inputs if inputs.get(each.variable) is not None
        },
        conversation_id=args.get("conversation_id") or None,
        file_ids=[file["upload_file_id"] for file in args.get("files") or ()],
        files_field="files",
    )
    return ChatReply(run, args.get("response_mode") == "streaming", _SHAPE)
