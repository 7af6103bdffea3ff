"""EvoAI, from Python."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack
from urllib.parse import urlencode

from mockserver.client.connection import record, without_none
from mockserver.client.service import ServiceHandle
from mockserver.errors import MockServerError
from mockserver.services.evoai.model import Plan

if TYPE_CHECKING:
    from mockserver.services.evoai import stored

__tracebackhide__ = True


class Owner(NamedTuple):
    """A new agent or workspace, and a key that opens it."""

    id: str
    key: str


class EvoAI(ServiceHandle):
    """The fake EvoAI of one sandbox.

    `fields` are as in fixtures. `workspace` and `agent` take a name, an id or a key, and default to the first.
    Reading stored data is no request and spends nothing, and lists come oldest first.
    """

    name = "evoai"

    @property
    def agent_key(self) -> str:
        return self._key("agent_key", "the first workspace's first agent has no key; add one under keys")

    @property
    def kb_key(self) -> str:
        return self._key("kb_key", "the first workspace has no knowledge key; add one under knowledge_keys")

    def add_workspace(self, name: str, **fields: object) -> Owner:
        return record(Owner, self._arrange("POST", "workspaces", workspace={"name": name, **fields}))

    def add_agent(self, name: str, *, workspace: str | None = None, **fields: object) -> Owner:
        return record(Owner, self._arrange("POST", "agents", workspace=workspace, agent={"name": name, **fields}))

    def add_knowledge_base(self, name: str = "", *, workspace: str | None = None, **fields: object) -> str:
        """Adds a knowledge base, and gives its id."""
        return self._add("knowledge-bases", workspace=workspace, knowledge_base={"name": name, **fields})

    def add_document(
        self,
        knowledge_base: str,
        name: str = "",
        text: str = "",
        *,
        content: bytes | str | None = None,
        workspace: str | None = None,
        **fields: object,
    ) -> str:
        """Adds a document, and gives its id. With `content`, it is as if those bytes had been uploaded."""
        document = {"name": name, **fields}
        if isinstance(content, str):  # a vendor's name for the text
            document["content"] = content
        elif content is not None:
            document["content_base64"] = base64.b64encode(content).decode()
        if text or content is None:
            document["text"] = text
        return self._add("documents", workspace=workspace, knowledge_base=knowledge_base, document=document)

    def add_conversation(
        self,
        user: str = "",
        messages: Sequence[Mapping[str, object]] = (),
        *,
        agent: str | None = None,
        **fields: object,
    ) -> str:
        return self._add("conversations", agent=agent, conversation={"user": user, "messages": messages, **fields})

    def reply(
        self,
        answer: str,
        *,
        contains: str | None = None,
        seconds: float | None = None,
        times: int | None = None,
        sources: Sequence[str | Mapping[str, object]] | None = None,
        optional: bool = False,
        agent: str | None = None,
    ) -> None:
        """Scripts the answer to every query, or to those that contain a text.

        Replies with `times` answer in the order of their scripting. After them, the newest comes first.
        A source is a stored document's name or id, or a dict of the source's fields.
        """
        reply = without_none(answer=answer, contains=contains, seconds=seconds, times=times, sources=sources)
        self._note_armed(optional)
        self._arrange("POST", "replies", agent=agent, reply=reply, optional=optional)

    def respond(self, json: object = None, *, on: str, times: int | None = None, optional: bool = False) -> None:
        """Scripts the response of a vendor's operation that is not bound to the model."""
        self._note_armed(optional)
        self._arrange("POST", "responses", on=on, json=json, times=times, optional=optional)

    def set_api(
        self,
        enabled: bool,
        *,
        agent: str | None = None,
        knowledge_base: str | None = None,
        workspace: str | None = None,
    ) -> None:
        """Switches the agent's API, or else the knowledge base's if one is named."""
        self._arrange("PUT", "api", enabled=enabled, agent=agent, knowledge_base=knowledge_base, workspace=workspace)

    def set_plan(self, *, workspace: str | None = None, **plan: Unpack[Plan]) -> None:
        """Replaces the plan. A limit that is left out does not apply."""
        self._arrange("PUT", "plan", workspace=workspace, plan=plan)

    def set_indexing(
        self, *, seconds: float = 0, error: str | None = None, workspace: str | None = None, optional: bool = False
    ) -> None:
        """From now on, indexing takes `seconds` on the sandbox's clock, and ends with `error` if one is given."""
        indexing = without_none(seconds=seconds, error=error)
        self._arrange("PUT", "indexing", workspace=workspace, indexing=indexing, optional=optional)

    def workspaces(self) -> list[stored.StoredWorkspace]:
        return self._read("StoredWorkspace", "workspaces")

    def agents(self) -> list[stored.StoredAgent]:
        """Lists the agents of all workspaces."""
        return self._read("StoredAgent", "agents")

    def knowledge_bases(self, *, workspace: str | None = None) -> list[stored.StoredKnowledgeBase]:
        """Lists a workspace's knowledge bases."""
        return self._read("StoredKnowledgeBase", "knowledge-bases", workspace=workspace)

    def documents(self, base: str | None = None, *, workspace: str | None = None) -> list[stored.StoredDocument]:
        """Lists the documents of the knowledge base with this name or id, or else of the whole workspace."""
        return self._read("StoredDocument", "documents", knowledge_base=base, workspace=workspace)

    def conversations(self, user: str | None = None, *, agent: str | None = None) -> list[stored.StoredConversation]:
        return self._read("StoredConversation", "conversations", user=user, agent=agent)

    def files(self, user: str | None = None, *, agent: str | None = None) -> list[stored.StoredFile]:
        """Lists the files that were uploaded for chats."""
        return self._read("StoredFile", "files", user=user, agent=agent)

    def tags(self, *, workspace: str | None = None) -> list[stored.StoredTag]:
        return self._read("StoredTag", "tags", workspace=workspace)

    def feedback(self, user: str | None = None, *, agent: str | None = None) -> list[stored.StoredFeedback]:
        return self._read("StoredFeedback", "feedback", user=user, agent=agent)

    def spent(self, *, workspace: str | None = None) -> stored.Spent:
        """Gives a workspace's use: of a rate within its open window, or in all if the plan does not limit it."""
        found: list[stored.Spent] = self._read("Spent", "spent", workspace=workspace)
        if found:
            return found[0]
        raise MockServerError("the sandbox has no workspace; add one first")

    def _read(self, kind: str, path: str, **filters: str | None) -> list[Any]:
        from mockserver.services.evoai import stored  # making its dataclasses takes as long as importing the service

        page = self._api("GET", f"/evoai/{path}?{urlencode(without_none(**filters))}")
        return [stored.read(getattr(stored, kind), item) for item in page["items"]]

    def _key(self, name: str, lack: str) -> str:
        if key := self._credential(name):
            return key
        raise MockServerError(lack)

    def _add(self, path: str, **fields: object) -> str:
        added: str = self._arrange("POST", path, **fields)["id"]
        return added

    def _arrange(self, method: str, path: str, **fields: object) -> Any:
        return self._api(method, f"/evoai/{path}", without_none(**fields))
