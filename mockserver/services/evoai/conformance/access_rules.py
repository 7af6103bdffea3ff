"""EvoAI's keys, switches and plan limits: E1, E2 and E12 to E14."""

import re

from mockserver.conformance.client import Answer, Client, expect
from mockserver.conformance.profile import rule
from mockserver.conformance.target import CannotCheck
from mockserver.services.evoai.conformance.support import TEXT, new_base, refused, succeeded


def _read_as_agent(client: Client, key: str | None = None, authorization: str | None = None) -> Answer:
    return client.call("listConversations", {"user": client.label}, key=key, authorization=authorization)


def _chat(client: Client, key: str) -> Answer:
    return client.call("sendMessage", {"query": TEXT, "user": client.label}, key=key)


def _add_document(client: Client, key: str) -> Answer:
    return client.call("createTextDocument", {**new_base(client, key), "name": "a.txt", "text": TEXT}, key=key)


@rule("E1")
def key_required(client: Client) -> None:
    """A missing or unknown key gives 401 invalid_api_key"""
    for authorization in ("", "Bearer evo_kb_unknown", "Bearer evo_agent_unknown"):
        refused(client.call("listKnowledgeBases", authorization=authorization), 401, "invalid_api_key")
        refused(_read_as_agent(client, authorization=authorization), 401, "invalid_api_key")


@rule("E1")
def agent_key(client: Client) -> None:
    """An agent key opens only agent routes"""
    succeeded(_read_as_agent(client))
    refused(client.call("listKnowledgeBases", key="EVOAI_AGENT_KEY"), 401, "invalid_api_key")


@rule("E1")
def knowledge_key(client: Client) -> None:
    """A knowledge key opens only knowledge routes"""
    succeeded(client.call("listKnowledgeBases"))
    refused(_read_as_agent(client, "EVOAI_KB_KEY"), 401, "invalid_api_key")


@rule("E1")
def unprefixed_keys(client: Client) -> None:
    """Older keys without a prefix work, each on its own routes"""
    succeeded(_read_as_agent(client, "EVOAI_UNPREFIXED_AGENT_KEY"))
    succeeded(client.call("listKnowledgeBases", key="EVOAI_UNPREFIXED_KB_KEY"))
    refused(_read_as_agent(client, "EVOAI_UNPREFIXED_KB_KEY"), 401, "invalid_api_key")


@rule("E2")
def agent_switch(client: Client) -> None:
    """An agent with its API off gives 403 api_disabled"""
    refused(_read_as_agent(client, "EVOAI_DISABLED_AGENT_KEY"), 403, "api_disabled")


@rule("E2")
def base_switch(client: Client) -> None:
    """A knowledge base with its API off gives 403 api_disabled"""
    for base in client.get("listKnowledgeBases", {"limit": 100})["items"][::-1][:25]:
        ids = {"knowledge_base_id": base["id"]}
        if (answer := client.call("getKnowledgeBase", ids)).status != 200:
            refused(answer, 403, "api_disabled")
            refused(client.call("listDocuments", ids), 403, "api_disabled")
            return
    raise CannotCheck("found no knowledge base with its API off")


@rule("E12", expects_429=True)
def concurrent_chats(client: Client) -> None:
    """A message beyond the limit of concurrent requests gives 429 rate_limited"""
    refused(_chat(client, "EVOAI_BUSY_AGENT_KEY"), 429, "rate_limited")


@rule("E12", expects_429=True)
def chat_runs(client: Client) -> None:
    """A message beyond the plan's runs gives 429 rate_limited"""
    refused(_chat(client, "EVOAI_THROTTLED_AGENT_KEY"), 429, "rate_limited")


@rule("E12", expects_429=True)
def knowledge_changes(client: Client) -> None:
    """A change beyond the plan's rate gives 429 rate_limited, and reading goes on"""
    key = "EVOAI_THROTTLED_KB_KEY"
    before = client.get("listKnowledgeBases", key=key)["total"]
    refused(client.call("createKnowledgeBase", {"name": client.label}, key=key), 429, "rate_limited")
    expect(succeeded(client.call("listKnowledgeBases", key=key))["total"] == before, "a refused change to add nothing")


@rule("E13", expects_429=True)
def credits(client: Client) -> None:
    """With no credits left, a message gives 429 credits_exhausted and the time when access returns"""
    error = refused(_chat(client, "EVOAI_NO_CREDITS_AGENT_KEY"), 429, "credits_exhausted")
    expect(re.search(r"\d:\d\d", error["message"]), "the message to name the time when access returns")


@rule("E14")
def document_limit(client: Client) -> None:
    """A document beyond the plan's number gives 403 document_limit_reached"""
    refused(_add_document(client, "EVOAI_DOCUMENTS_FULL_KB_KEY"), 403, "document_limit_reached")


@rule("E14")
def storage_limit(client: Client) -> None:
    """A document beyond the plan's storage gives 403 storage_limit_reached"""
    refused(_add_document(client, "EVOAI_STORAGE_FULL_KB_KEY"), 403, "storage_limit_reached")
