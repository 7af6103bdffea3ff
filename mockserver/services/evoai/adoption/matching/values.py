"""Whether a vendor's field can hold one of ours, and what each of our values is called there."""

import math
import re
from typing import Any

import orjson

from mockserver.documents.schema import type_of
from mockserver.openapi.schemas import Node
from mockserver.services.evoai.adoption.matching import synonyms
from mockserver.services.evoai.adoption.matching.ours import Field
from mockserver.services.evoai.adoption.matching.theirs import OUTSIDE, Leaf
from mockserver.services.evoai.adoption.matching.words import split, word_set

_NUMBERS = ("integer", "number")
_FEW_VALUES = ("extension", "mime_type", "error.code")  # texts of ours that a list of choices may cover
_NO_PROSE = ("uri", "url", "date", "byte")
_INVERTED = word_set(synonyms.INVERTED)


def spelt(value: Any) -> str:
    """A value as a key of `values` in the bindings file."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def choices(schema: Node) -> list[Any]:
    if "enum" in schema:
        return [each for each in schema["enum"] if isinstance(each, (str, int, float))]
    branches = [each for each in schema.get("oneOf") or schema.get("anyOf") or () if type_of(each) or "enum" in each]
    if branches and all("enum" in each for each in branches):
        return [value for each in branches for value in choices(each)]
    return [True, False] if type_of(schema) == "boolean" else []


def pair_values(field: Field, theirs: Node, name: str, *, stand_ins: bool = True) -> dict[str, Any]:
    """The vendor's value for each of ours. Empty where values pass as they are."""
    offered = choices(theirs)
    if not offered and type_of(theirs) in _NUMBERS and len(choices(field.schema)) == 2:
        offered = [theirs[key] for key in ("minimum", "maximum") if abs(theirs.get(key, 1000)) <= 100]
    if field.name.endswith("rating") and len(offered) > 1 and all(type(each) is int for each in offered):
        return {"like": max(offered), "dislike": min(offered)}
    by_word, pairs = _by_word(offered), {}
    for value in choices(field.schema):
        is_inverted = isinstance(value, bool) and not _INVERTED.isdisjoint(split(name))
        own, _, others = synonyms.VALUES.get(spelt(not value if is_inverted else value), "").partition(">")
        if words := [word for word in (own + others if stand_ins else own).split() if word in by_word]:
            pairs[spelt(value)] = by_word[words[0]]
    return pairs


def _by_word(offered: list[Any]) -> dict[str, Any]:
    """Each value under its letters alone, and under its last word, as `RATING_LIKE` is under `like`."""
    by_last_word = {re.split(r"[_.]", each)[-1].lower(): each for each in offered if isinstance(each, str)}
    return by_last_word | {re.sub(r"(?<!^)-|[\s_.]", "", spelt(each).lower()): each for each in reversed(offered)}


def has_our_values(leaf: Leaf, field: Field) -> bool:
    is_choice = "enum" in leaf.schema and "enum" in field.schema and "." not in leaf.key
    return is_choice and len(pair_values(field, leaf.schema, leaf.key, stand_ins=False)) == len(field.schema["enum"])


def foreign_examples(field: Field, leaf: Leaf) -> Node:
    """For a choice of ours that is plain text there: its examples that are not our values, as a schema."""
    shown = leaf.examples if "enum" in field.schema and not choices(leaf.schema) else ()
    return {"enum": [each for each in shown if isinstance(each, str) and each not in field.schema["enum"]]}


def says_otherwise(field: Field, leaf: Leaf) -> bool:
    """Whether its plural, format, choices or examples show that a field of the right type holds something else."""
    schema, foreign = leaf.schema, foreign_examples(field, leaf)
    if schema.get("format") in _NO_PROSE or schema.get("maxItems") == 0 or schema.get("type") == "null":
        return True
    if field.is_id and leaf.key.lower().endswith("ids"):
        return True
    is_listed = bool(choices(schema)) and not choices(field.schema) and field.name not in _FEW_VALUES
    return is_listed or (bool(foreign["enum"]) and not pair_values(field, foreign, leaf.key, stand_ins=False))


def could_be(field: Field, leaf: Leaf) -> bool:
    """Whether a field of a body, whose name is not known, could still be our id, our file or our free text."""
    words, schema = set(split(leaf.path[-1])), leaf.schema
    if leaf.key.startswith(OUTSIDE) or not fits(field, schema) or says_otherwise(field, leaf) or not type_of(schema):
        return False
    if field.is_id:
        return "id" in words
    return leaf.place == "body" and "pattern" not in schema and words.isdisjoint(synonyms.NOT_FREE_TEXT.split())


def fits(field: Field, theirs: Node, name: str = "") -> bool:
    ours, their_type, their_format = field.schema, type_of(theirs), theirs.get("format")
    our_type, our_format = type_of(ours), ours.get("format")
    if (our_format == "binary") != (their_format == "binary"):
        return False
    if their_type is None and "enum" not in theirs:
        return True
    if choices(ours):
        is_plain_text = their_type == our_type == "string" and "enum" not in theirs and not their_format
        return is_plain_text or len(pair_values(field, theirs, name)) >= 1 + (our_type == "boolean")
    if our_format == "date-time":
        return their_type in _NUMBERS or (their_type == "string" and their_format in (None, "date-time"))
    if our_type in _NUMBERS:
        return their_type in _NUMBERS
    if our_type == "string":
        return _holds_text(field, theirs)
    return _holds_list(field, theirs) if our_type == "array" else their_type == our_type


def _holds_list(field: Field, theirs: Node) -> bool:
    their_type, item_type = type_of(theirs), type_of(theirs.get("items", {}))
    if field.name.endswith("_ids"):
        return their_type == "string" or (their_type == "array" and (item_type != "object" or bool(id_key(theirs))))
    return their_type == "array" and item_type in (None, "string", type_of(field.schema["items"]))


def _holds_text(field: Field, theirs: Node) -> bool:
    if "enum" in theirs and field.name not in _FEW_VALUES:
        return False
    if field.name == "user":
        return type_of(theirs) in ("string", "integer")
    if field.name in ("query", "answer") and text_key(theirs):
        return True
    is_id, their_format = field.is_id or "cursor" in field.name, theirs.get("format")
    return type_of(theirs) == "string" and their_format != "date-time" and (is_id or their_format != "uuid")


def nearest(value: Any, theirs: Node) -> Any:
    """One of our numbers, texts or lists, brought within the bounds of the vendor's field."""
    if isinstance(value, str):
        return value[: theirs.get("maxLength")].ljust(theirs.get("minLength", 0), "_")
    if isinstance(value, (list, tuple)):
        offered = choices(theirs.get("items", {}))
        items = [each for each in value if each in offered] or list(value)
        if all(isinstance(each, str) for each in items):
            more = [f"{number}?" for number in range(len(items), min(theirs.get("minItems", 0), 100))]
            items = [nearest(each, theirs.get("items", {})) for each in items + more]
        return items[: theirs.get("maxItems")]
    if type(value) not in (int, float):
        return value
    if offered := [each for each in choices(theirs) if type(each) in (int, float)]:
        return min(offered, key=lambda each: abs(each - value))
    step = 1 if type(value) is int else 0.01
    lowest = theirs["exclusiveMinimum"] + step if "exclusiveMinimum" in theirs else theirs.get("minimum", value)
    highest = theirs["exclusiveMaximum"] - step if "exclusiveMaximum" in theirs else theirs.get("maximum", math.inf)
    return type(value)(min(max(value, lowest), highest))


def has_dots(leaf: Leaf) -> bool:
    """Whether its choices, examples or pattern write an extension as `.pdf`."""
    one = leaf.schema.get("items", leaf.schema)
    shown = [*choices(one), one.get("example"), *leaf.examples, one.get("pattern", "").lstrip("^\\[")]
    texts = [each[0] if isinstance(each, list) and each else each for each in shown]
    return any(isinstance(each, str) and re.match(r"\.[^*+]", each) for each in texts)


def text_key(theirs: Node) -> str | None:
    """In a list of parts or of chat entries, the field with each one's text."""
    parts = theirs.get("items", {}).get("properties", {})
    return next((name for name in ("text", "content") if type_of(parts.get(name, {})) == "string"), None)


def id_key(theirs: Node) -> str | None:
    """In a list of objects that each refer to something, the field with its id."""
    names = [name for name in theirs.get("items", {}).get("properties", ()) if {"id", "uuid"} & set(split(name))]
    return names[0] if len(names) == 1 else None
