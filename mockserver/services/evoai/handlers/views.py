"""Records under their wire names."""

from typing import Any

from mockserver.runtime.clock import iso_time
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.model import (
    Agent,
    Chunk,
    Conversation,
    Document,
    Feedback,
    File,
    KnowledgeBase,
    Message,
    Tag,
    count_words,
    extension_of,
)

View = dict[str, Any]

# Fixed here, because the standard library's table differs from machine to machine.
_MIME_TYPES = {
    "txt": "text/plain",
    "md": "text/markdown",
    "html": "text/html",
    "csv": "text/csv",
    "json": "application/json",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
}


def error(failure: ApiError) -> View:
    view: View = {"code": failure.code, "message": failure.message}
    return {"error": view | {"details": failure.details} if failure.details else view}


def agent(record: Agent) -> View:
    return {
        "id": record.id,
        "name": record.name,
        "description": record.description,
        "opening_statement": record.opening_statement,
        "suggested_questions": record.suggested_questions,
        "inputs": [variable._asdict() for variable in record.inputs],
        "file_upload": record.file_upload._asdict(),
    }


def file(record: File) -> View:
    extension = extension_of(record.name)
    return {
        "id": record.id,
        "name": record.name,
        "size": record.size,
        "extension": extension,
        "mime_type": _MIME_TYPES.get(extension, "application/octet-stream"),
        "created_at": iso_time(int(record.created_at)),
    }


def conversation(record: Conversation) -> View:
    return {
        "id": record.id,
        "name": record.name,
        "inputs": record.inputs,
        "created_at": iso_time(int(record.created_at)),
        "updated_at": iso_time(int(record.updated_at)),
    }


def usage(record: Message) -> View:
    prompt, completion = count_words(record.query), count_words(record.answer)
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def sources(record: Message) -> list[View]:
    return [
        {
            "knowledge_base_id": base_id,
            "document_id": document_id,
            "document_name": name,
            "chunk_id": chunk_id,
            "content": content,
            "score": score,
        }
        for base_id, document_id, name, chunk_id, content, score, _ in record.sources
    ]


def message(record: Message) -> View:
    return {
        "id": record.id,
        "conversation_id": record.conversation_id,
        "query": record.query,
        "answer": record.answer,
        "inputs": record.inputs,
        "status": record.status,
        "files": [file(each) for each in record.files],
        "feedback": record.feedback and feedback(record.feedback),
        "sources": sources(record),
        "usage": usage(record),
        "created_at": iso_time(int(record.created_at)),
    }


def feedback(record: Feedback) -> View:
    return {
        "id": record.id,
        "message_id": record.message_id,
        "conversation_id": record.conversation_id,
        "user": record.user,
        "rating": record.rating,
        "content": record.content,
        "created_at": iso_time(int(record.created_at)),
        "updated_at": iso_time(int(record.updated_at)),
    }


def tag(record: Tag) -> View:
    return {"id": record.id, "name": record.name}


def base(record: KnowledgeBase) -> View:
    return {
        "id": record.id,
        "name": record.name,
        "description": record.description,
        "document_count": record.document_count,
        "word_count": record.word_count,
        "tags": [tag(each) for each in record.tags],
        "retrieval": {"top_k": record.retrieval.top_k, "score_threshold": record.retrieval.score_threshold},
        "created_at": iso_time(int(record.created_at)),
        "updated_at": iso_time(int(record.updated_at)),
    }


def document(record: Document) -> View:
    return {
        "id": record.id,
        "knowledge_base_id": record.base_id,
        "name": record.name,
        "source": record.source,
        "indexing_status": record.indexing_status,
        "error": record.error,
        "enabled": record.enabled,
        "size": record.size,
        "word_count": record.word_count,
        "chunk_count": record.chunk_count,
        "created_at": iso_time(int(record.created_at)),
        "updated_at": iso_time(int(record.updated_at)),
    }


def chunk(record: Chunk) -> View:
    return {
        "id": record.id,
        "document_id": record.document_id,
        "position": record.order,
        "content": record.content,
        "keywords": record.keywords,
        "word_count": record.word_count,
        "enabled": record.enabled,
        "created_at": iso_time(int(record.created_at)),
        "updated_at": iso_time(int(record.updated_at)),
    }
