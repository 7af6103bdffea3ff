"""EvoAI's objects for rules and generated requests: new ones, and those that are already there."""

from contextlib import suppress
from typing import ClassVar

from mockserver.conformance.client import Client
from mockserver.conformance.dialect import Unprovokable
from mockserver.conformance.kit import Fields, Seeds
from mockserver.openapi.contract import Operation

TEXT = "Проверка соответствия."
_BASES_TO_SEARCH = 5


def new_base(client: Client, key: str | None = None, **fields: object) -> Fields:
    made = client.get("createKnowledgeBase", {"name": client.new_name(), **fields}, key=key)
    return {"knowledge_base_id": made["id"]}


def new_document(client: Client, base: Fields) -> Fields:
    return {**base, "document_id": client.get("createTextDocument", {**base, "name": "a.txt", "text": TEXT})["id"]}


def new_chunk(client: Client, document: Fields) -> Fields:
    return {**document, "chunk_id": client.get("createChunk", {**document, "content": TEXT})["id"]}


def new_tag(client: Client) -> Fields:
    return {"tag_id": client.get("createTag", {"name": client.new_name()})["id"]}


def new_message(client: Client, **fields: object) -> Fields:
    fields = {"query": TEXT, "user": client.label, **fields}
    message = client.get("sendMessage", fields)
    return {"user": fields["user"], "conversation_id": message["conversation_id"], "message_id": message["id"]}


def existing_knowledge(client: Client) -> Fields:
    """The ids of a base, a document of it and a chunk of that, as far as there are any."""
    found: Fields = {}
    for base in client.get("listKnowledgeBases", {"limit": _BASES_TO_SEARCH})["items"]:
        chain = {"knowledge_base_id": base["id"]}
        with suppress(Unprovokable, IndexError):
            documents = client.get("listDocuments", chain)["items"]
            found = found or chain
            chain["document_id"] = documents[0]["id"]
            return chain | {"chunk_id": client.get("listChunks", chain)["items"][0]["id"]}
    return found


def existing_conversation(client: Client) -> Fields:
    user: Fields = {"user": client.target.settings["user"]}
    conversations = client.get("listConversations", user)["items"]
    return user | {"conversation_id": conversations[0]["id"]} if conversations else user


class EvoAISeeds(Seeds):
    """Objects of the run's own where it may create them, and otherwise existing ones."""

    DESTROYS: ClassVar = {
        "deleteKnowledgeBase": ["knowledge_base_id", "knowledge_base_id", "document_id", "chunk_id"],
        "deleteDocument": ["document_id", "document_id", "chunk_id"],
        "updateDocument": ["document_id", "chunk_id"],
        "deleteChunk": ["chunk_id", "chunk_id"],
        "deleteTag": ["tag_id", "tag_id"],
        "deleteConversation": ["conversation_id", "conversation_id", "message_id"],
    }

    def needed_by(self, operation: Operation) -> list[str]:
        names = list(operation.path_schemas)
        if "user" in operation.query.properties or (names and operation.body and "user" in operation.body.properties):
            names.append("user")
        return names

    def obtain(self, name: str) -> Fields:
        client = self.client
        try:
            match name:
                case "knowledge_base_id":
                    return new_base(client)
                case "document_id":
                    return new_document(client, self._known("knowledge_base_id"))
                case "chunk_id" if client.target.dialect.operation("createChunk"):
                    return new_chunk(client, self._known("knowledge_base_id", "document_id"))
                case "chunk_id":
                    document = new_document(client, self._known("knowledge_base_id"))
                    return document | {"chunk_id": client.get("listChunks", document)["items"][0]["id"]}
                case "tag_id":
                    return new_tag(client)
            return new_message(client)
        except Unprovokable:
            if name in ("user", "conversation_id"):
                return existing_conversation(client)
            return existing_knowledge(client) if name == "knowledge_base_id" else {}
