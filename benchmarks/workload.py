"""Ten mixed requests, with the bytes that the fake answers, which the peers then serve from stubs."""

import json
from contextlib import closing
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.measuring import Client
from mockserver import MockServer

AGENT = {"Authorization": "Bearer evo_agent_test"}
KNOWLEDGE = {"Authorization": "Bearer evo_kb_test"}


class Stub(NamedTuple):
    service: str
    method: str
    target: str
    headers: dict
    body: bytes | None
    status: int
    reply: bytes
    peers_path: str | None = None  # where a peer, which does not read the body, serves this reply

    @property
    def path(self):
        return self.target.partition("?")[0]

    def for_peers(self):
        return self._replace(target=self.peers_path or self.target)


@cache
def stubs():
    found = {}
    with MockServer() as server:

        def record(name, service, method, target, headers, body=None, status=200):
            client = Client(int(server.control_url.rpartition(":")[2]))
            body = body and json.dumps(body, ensure_ascii=False).encode()
            reply = client.send(method, f"/~default/{service}{target}", body, headers, [status])
            client.close()
            found[name] = Stub(service, method, target, headers, body, status, reply)
            return json.loads(reply or "null")

        bases = record("page of 20", "evoai", "GET", "/v1/knowledge-bases?limit=20", KNOWLEDGE)["items"]
        first, other = (f"/v1/knowledge-bases/{base['id']}" for base in bases[:2])
        new = {"name": "Справка", "description": "Ответы на частые вопросы", "retrieval": {"top_k": 5}}
        record("create", "evoai", "POST", "/v1/knowledge-bases", KNOWLEDGE, new, 201)
        record("read", "evoai", "GET", first, KNOWLEDGE)
        record("patch", "evoai", "PATCH", first, KNOWLEDGE, {"description": "Новое описание"})
        record("document", "evoai", "POST", f"{first}/documents/text", KNOWLEDGE, {"name": "a", "text": "Текст."}, 201)
        record("chat", "evoai", "POST", "/v1/chat", AGENT, {"query": "Сколько стоит доставка?", "user": "anna"})
        record("conversations", "evoai", "GET", "/v1/conversations?user=demo", AGENT)
        record("delete", "evoai", "DELETE", other, KNOWLEDGE, status=204)
        record("flows", "jevalan", "GET", "/v1/flows", {})
        ticket = {"state": {"id": "T-43", "priority": "low", "topic": "billing"}}
        record("decide", "jevalan", "POST", "/v1/decide/ticket-triage", {}, ticket)
    return found


@cache
def streamed_chat():
    chat = stubs()["chat"]
    body = json.dumps(json.loads(chat.body) | {"response_mode": "streaming"}, ensure_ascii=False).encode()
    with MockServer() as server, closing(Client(urlsplit(server.evoai.url).port)) as client:
        reply = client.send("POST", chat.target, body, AGENT)
    return chat._replace(body=body, reply=reply, peers_path="/v1/streamed-chat")


def peers_stubs():
    """The peers send a stream's events as one body, which is their cheapest way."""
    return [*stubs().values(), streamed_chat().for_peers()]
