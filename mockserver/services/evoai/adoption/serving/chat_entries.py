"""Two other ways to write a chat: a text as a list of parts, and a history with an entry for each speaker."""

from collections.abc import Sequence
from typing import Any

from mockserver.openapi.contract import UUID
from mockserver.openapi.samples import completed, sample
from mockserver.openapi.schemas import Node
from mockserver.runtime.table import Table
from mockserver.services.evoai.adoption.matching import synonyms, values
from mockserver.services.evoai.adoption.matching.words import word_set
from mockserver.services.evoai.model import Message

_SPEAKERS = {role: word_set(synonyms.VALUES[role]) for role in ("user", "assistant")}


def text_of(parts: list[Any], schema: Node) -> str:
    """The user's last entry of a list that names its speakers, or else all the texts."""
    key = values.text_key(schema)
    parts = [part for part in parts if isinstance(part, dict) and isinstance(part.get(key), str)]
    if any("role" in part for part in parts):
        parts = [part for part in parts if str(part.get("role", "user")).lower() in _SPEAKERS["user"]][-1:]
    return "\n".join(part[key] for part in parts)


def files_of(parts: list[Any], schema: Node) -> list[str]:
    key = values.id_key(schema)
    return [part[key] for part in parts if key != "id" and isinstance(part, dict) and isinstance(part.get(key), str)]


def as_parts(text: str, schema: Node, role: str) -> list[Any]:
    item, key = schema["items"], str(values.text_key(schema))
    branches = [each for each in item.get("oneOf") or item.get("anyOf") or () if each.get("properties", {}).get(key)]
    part = (sample(branches[0]) if branches else {}) | {key: text}
    if "role" in item["properties"]:
        roles = item["properties"]["role"].get("enum", ())
        part["role"] = next((each for each in roles if str(each).lower() in _SPEAKERS[role]), role)
    return [completed(part, item)]


def twin_id(message_id: str) -> str:
    """The id of an answer's question, and the other way round."""
    return f"{int(message_id[0], 16) ^ 8:x}{message_id[1:]}"


class BySpeaker(Sequence[Message]):
    """Each message as its question and then its answer, both with their text in `answer`, made when asked for."""

    def __init__(self, messages: Table[Message]) -> None:
        self._messages = messages

    def __len__(self) -> int:
        return 2 * len(self._messages.rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        message, order = self._messages.rows[index // 2], 2 * self._messages.rows[index // 2].order + index % 2
        if index % 2:
            return message._replace(order=order, files=())
        return message._replace(
            id=twin_id(message.id), order=order, answer=message.query, sources=(), feedback=None, status="completed"
        )

    def order_of(self, entry_id: str) -> int | None:
        if answer := self._messages.by_id.get(entry_id):
            return 2 * answer.order + 1
        question = self._messages.by_id.get(twin_id(entry_id)) if UUID.fullmatch(entry_id) else None
        return 2 * question.order if question else None
