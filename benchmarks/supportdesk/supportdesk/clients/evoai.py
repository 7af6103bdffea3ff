import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

import aiohttp
from django.conf import settings
from django.core.cache import cache

from supportdesk.clients.breaker import CircuitBreaker
from supportdesk.clients.errors import BadReply, IncompleteAnswer, IndexingFailed, UpstreamError
from supportdesk.clients.sse import read_events
from supportdesk.clients.transport import Transport, parse_json, require

log = logging.getLogger(__name__)

PAGE_SIZE = 20
MAX_PAGES = 500

# One for the process: when EvoAI is down, it is down for chats and for knowledge bases alike.
breaker = CircuitBreaker("EvoAI")


@dataclass(frozen=True)
class Answer:
    message_id: str
    conversation_id: str
    text: str
    sources: list[str]


def source_names(body: dict) -> list[str]:
    return sorted({require(source, document_name=str)["document_name"] for source in body.get("sources") or []})


def chat_body(user: str, query: str, conversation_id: str, file_ids: Sequence[str] = ()) -> dict:
    body = {"user": user, "query": query}
    if conversation_id:
        body["conversation_id"] = conversation_id
    if file_ids:
        body["file_ids"] = list(file_ids)
    return body


class AgentClient:
    def __init__(self):
        self.http = Transport(settings.EVOAI_URL, settings.EVOAI_AGENT_KEY, settings.EVOAI_TIMEOUT, breaker)

    async def profile(self) -> dict:
        body = await self.http.request("GET", "/agent")
        require(body, opening_statement=str, suggested_questions=list, file_upload=dict)
        require(body["file_upload"], enabled=bool, allowed_extensions=list, max_size_mb=int)
        return body

    async def ask(self, user: str, query: str, conversation_id: str = "", file_ids: Sequence[str] = ()) -> Answer:
        body = await self.http.request("POST", "/chat", json=chat_body(user, query, conversation_id, file_ids))
        require(body, id=str, conversation_id=str, answer=str, status=str)
        if body["status"] != "completed":
            raise IncompleteAnswer(f"the message's status is {body['status']}")
        return Answer(body["id"], body["conversation_id"], body["answer"], source_names(body))

    async def stream(self, user: str, query: str, conversation_id: str = "") -> AsyncIterator[str | Answer]:
        """Yield the pieces of the answer, and then the whole `Answer`."""
        body = chat_body(user, query, conversation_id) | {"response_mode": "streaming"}
        pieces = []
        async with self.http.stream("/chat", body) as chunks:
            async for kind, data in read_events(chunks):
                if kind not in ("message", "message_end", "error") or not data:
                    continue
                frame = require(parse_json(data))
                match frame.get("event"):
                    case "message":
                        pieces.append(require(frame, answer=str)["answer"])
                        yield pieces[-1]
                    case "message_end":
                        require(frame, message_id=str, conversation_id=str)
                        yield Answer(
                            frame["message_id"], frame["conversation_id"], "".join(pieces), source_names(frame)
                        )
                        return
                    case "error":
                        raise IncompleteAnswer(f"the agent failed: {frame.get('error')}")
                    case other:
                        log.debug("ignoring the event %r", other)
        raise IncompleteAnswer("the stream ended before the answer did")

    async def upload(self, user: str, name: str, content: bytes) -> str:
        def form() -> aiohttp.FormData:
            data = aiohttp.FormData({"user": user}, quote_fields=False)
            data.add_field("file", content, filename=name)
            return data

        return require(await self.http.request("POST", "/files", form=form), id=str)["id"]

    async def rate(self, user: str, message_id: str, rating: str) -> None:
        await self.http.request("PUT", f"/messages/{message_id}/feedback", json={"user": user, "rating": rating})

    async def delete_conversation(self, user: str, conversation_id: str) -> None:
        await self.http.request("DELETE", f"/conversations/{conversation_id}", params={"user": user})

    async def conversations(self, user: str) -> list[dict]:
        found, params = {}, {"user": user, "limit": PAGE_SIZE}
        for _ in range(MAX_PAGES):
            page = require(await self.http.request("GET", "/conversations", params=params), items=list, has_more=bool)
            found |= {require(item, id=str, name=str)["id"]: item for item in page["items"]}
            if not page["has_more"]:
                return list(found.values())
            params["cursor"] = require(page, next_cursor=str)["next_cursor"]
        raise BadReply("the list of conversations does not end")


class CachingAgentClient(AgentClient):
    """Remembers the agent's profile, and serves the last known one while EvoAI is down."""

    FRESH, LAST_KNOWN = "agent-profile", "agent-profile-last-known"

    async def profile(self) -> dict:
        if (profile := cache.get(self.FRESH)) is not None:
            return profile
        try:
            profile = await super().profile()
        except UpstreamError as error:
            if (profile := cache.get(self.LAST_KNOWN)) is None:
                raise
            log.info("serving a stale profile: %s", error)
            return profile
        cache.set(self.FRESH, profile, timeout=300)
        cache.set(self.LAST_KNOWN, profile, timeout=None)
        return profile


class KnowledgeClient:
    def __init__(self):
        self.http = Transport(settings.EVOAI_URL, settings.EVOAI_KB_KEY, settings.EVOAI_TIMEOUT, breaker)

    async def _list(self, path: str, **filters: str) -> list[dict]:
        found = {}
        for number in range(1, MAX_PAGES + 1):
            params = {"page": number, "limit": PAGE_SIZE, **filters}
            page = require(await self.http.request("GET", path, params=params), items=list, has_more=bool)
            found |= {require(item, id=str, name=str)["id"]: item for item in page["items"]}
            if not page["has_more"]:
                return list(found.values())
        raise BadReply(f"the list {path} does not end")

    async def _find(self, path: str, name: str) -> str | None:
        return next((item["id"] for item in await self._list(path, keyword=name) if item["name"] == name), None)

    async def bases(self) -> list[dict]:
        return await self._list("/knowledge-bases")

    async def find_base(self, name: str) -> str | None:
        return await self._find("/knowledge-bases", name)

    async def ensure_base(self, name: str) -> str:
        if base := await self.find_base(name):
            return base
        log.info("creating the knowledge base %r", name)
        return require(await self.http.request("POST", "/knowledge-bases", json={"name": name}), id=str)["id"]

    async def documents(self, base: str) -> list[dict]:
        return await self._list(f"/knowledge-bases/{base}/documents")

    async def put_document(self, base: str, name: str, text: str) -> str:
        """Create or replace by name. It looks first, so a caller may repeat it after a lost reply."""
        path = f"/knowledge-bases/{base}/documents"
        if document := await self._find(path, name):
            await self.http.request("PATCH", f"{path}/{document}", json={"text": text})
            return document
        return require(await self.http.request("POST", f"{path}/text", json={"name": name, "text": text}), id=str)["id"]

    async def delete_document(self, base: str, document: str) -> None:
        await self.http.request("DELETE", f"/knowledge-bases/{base}/documents/{document}")

    async def wait_until_indexed(self, base: str, document: str) -> None:
        deadline = time.monotonic() + settings.INDEXING_TIMEOUT
        while True:
            body = await self.http.request("GET", f"/knowledge-bases/{base}/documents/{document}")
            status = require(body, indexing_status=str)["indexing_status"]
            if status == "completed":
                return
            if status == "error":
                raise IndexingFailed(body.get("error") or "indexing failed")
            if time.monotonic() >= deadline:
                raise IndexingFailed(f"still {status} after {settings.INDEXING_TIMEOUT} s")
            await asyncio.sleep(settings.INDEXING_POLL_INTERVAL)
