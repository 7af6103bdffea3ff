"""Two other ways to write a chat: a text as a list of parts, and a history with an entry for each speaker."""

from typing import Any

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


def by_speaker(messages: Table[Message]) -> Table[Message]:
    """Each message as its question and then its answer, both with their text in `answer`."""
    table: Table[Message] = Table(messages.key)
    for each in messages.rows:
        asked = each._replace(id=twin_id(each.id), answer=each.query, sources=(), feedback=None, status="completed")
        table.rows += [asked._replace(order=2 * each.order), each._replace(order=2 * each.order + 1, files=())]
    table.by_id = {each.id: each for each in table.rows}
    return table
