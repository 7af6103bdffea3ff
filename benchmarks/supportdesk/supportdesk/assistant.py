"""Answers customers' questions. When the agent cannot, the ticket goes to a human."""

import asyncio
import logging
from collections.abc import Iterator
from pathlib import PurePath

from asgiref.sync import async_to_sync
from django.core.exceptions import BadRequest
from django.core.files.uploadedfile import UploadedFile

from supportdesk.clients.errors import ApiError, UpstreamError
from supportdesk.clients.evoai import AgentClient, Answer, CachingAgentClient
from supportdesk.models import Reply, Ticket

log = logging.getLogger(__name__)

APOLOGY = "Sorry, the assistant cannot answer just now. A member of our team will reply."
DEFAULT_GREETING = "Hello! How can we help?"


def greeting() -> dict:
    try:
        profile = async_to_sync(CachingAgentClient().profile)()
    except UpstreamError:
        return {"greeting": DEFAULT_GREETING, "suggestions": []}  # the widget must open whatever happens
    return {"greeting": profile["opening_statement"], "suggestions": profile["suggested_questions"]}


def upload_attachment(ticket: Ticket, file: UploadedFile) -> str:
    client = CachingAgentClient()
    rules = async_to_sync(client.profile)()["file_upload"]
    extension = PurePath(file.name).suffix.lstrip(".").lower()
    if not rules["enabled"] or extension not in rules["allowed_extensions"] or file.size > rules["max_size_mb"] * 2**20:
        raise BadRequest("this file cannot be attached")
    return async_to_sync(client.upload)(ticket.customer, file.name, file.read())


def answer(ticket: Ticket, question: str, file_ids: list[str]) -> dict:
    try:
        result = async_to_sync(AgentClient().ask)(ticket.customer, question, ticket.conversation_id, file_ids)
    except UpstreamError as error:
        hand_over(ticket, error)
        return {"answer": APOLOGY, "sources": [], "handed_over": True}
    reply = record(ticket, question, result)
    return {"reply": reply.pk, "answer": result.text, "sources": result.sources, "handed_over": False}


def stream_answer(ticket: Ticket, question: str) -> Iterator[dict]:
    """Yield `delta` events, and then one `done` or one `error`."""
    with asyncio.Runner() as runner:
        stream = AgentClient().stream(ticket.customer, question, ticket.conversation_id)

        async def advance() -> str | Answer | None:
            return await anext(stream, None)

        async def close() -> None:
            await stream.aclose()

        try:
            while (item := runner.run(advance())) is not None:
                if isinstance(item, Answer):
                    yield {"type": "done", "reply": record(ticket, question, item).pk, "sources": item.sources}
                else:
                    yield {"type": "delta", "text": item}
        except UpstreamError as error:
            hand_over(ticket, error)
            yield {"type": "error", "text": APOLOGY}
        finally:
            runner.run(close())


def record(ticket: Ticket, question: str, result: Answer) -> Reply:
    ticket.conversation_id = result.conversation_id
    ticket.save(update_fields=["conversation_id"])
    log.info("ticket %s was answered from %d sources", ticket.pk, len(result.sources))
    return ticket.replies.create(question=question, text=result.text, message_id=result.message_id)


def hand_over(ticket: Ticket, error: UpstreamError) -> None:
    log.warning("ticket %s goes to a human: %s", ticket.pk, error)
    if isinstance(error, ApiError) and error.code == "not_found":
        ticket.conversation_id = ""  # it has expired, so the next question starts a new one
    ticket.needs_human = True
    ticket.save(update_fields=["conversation_id", "needs_human"])
