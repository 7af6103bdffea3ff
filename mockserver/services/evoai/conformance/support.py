"""What EvoAI's rules and generated requests share: objects to work on, and what they expect of a reply."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

from mockserver.conformance.client import Answer, Client, expect
from mockserver.conformance.profile import Fields, Seeds
from mockserver.conformance.target import CannotCheck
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
        with suppress(CannotCheck, IndexError):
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
        except CannotCheck:
            if name in ("user", "conversation_id"):
                return existing_conversation(client)
            return existing_knowledge(client) if name == "knowledge_base_id" else {}


def succeeded(answer: Answer, status: int = 200) -> Any:
    expect(answer.status == status, f"{status}")
    return answer.data


def refused(answer: Answer, status: int, code: str) -> dict[str, Any]:
    error = answer.data.get("error") if isinstance(answer.data, dict) else None
    expect(answer.status == status and isinstance(error, dict) and error.get("code") == code, f"{status} {code}")
    return dict(error or {})


def refused_for(
    client: Client, name: str, fields: Mapping[str, object], field_at_fault: str, *, named: bool = True
) -> None:
    """The call is invalid because of one field, which `details` names if the service knows it."""
    error = refused(client.call(name, fields), 400, "invalid_request")
    if named:
        wire_name = client.target.dialect.wire_name(client.operation(name), field_at_fault)
        reason = error.get("details", {}).get(wire_name)
        expect(isinstance(reason, str) and reason, f'error.details to give a reason for "{wire_name}"')


def limit_of(client: Client, name: str) -> Mapping[str, int]:
    """The schema of a list's page size, which is empty if it has none."""
    operation = client.operation(name)
    schema: Mapping[str, int] = operation.query.properties.get(client.target.dialect.wire_name(operation, "limit"), {})
    return schema


def largest_page(client: Client, name: str) -> int | None:
    limit = limit_of(client, name)
    return min(int(limit.get("maximum", 100)), 100) if limit else None
