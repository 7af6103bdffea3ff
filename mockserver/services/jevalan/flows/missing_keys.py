"""Tells a key that the client forgot or misspelt from one that the flow lets it leave out."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import islice

from mockserver.services.jevalan.values import Json

_MAX_KEYS_COMPARED = 200
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")


def key_meant_for(missing: str, state: Json, read: Collection[str]) -> str | None:
    """Finds a key of the input that is much like the missing one. `read` are the keys that the flow reads."""
    unread = islice(_unread_keys(state, missing, read), _MAX_KEYS_COMPARED)
    return next((key for key in unread if _are_alike(key[:100], missing)), None)


def _unread_keys(value: Json, missing: str, read: Collection[str]) -> Iterator[str]:
    """Gives the keys that stand where the missing one could."""
    if isinstance(value, list):
        for item in value:
            yield from _unread_keys(item, missing, read)
    elif isinstance(value, dict):
        for key, member in value.items():
            if key in read:
                yield from _unread_keys(member, missing, read)
            elif missing not in value:
                yield key


def _are_alike(one: str, other: str) -> bool:
    """Whether they differ only by case, by a slip of the finger, by a word more or less, or as a short form does."""
    fewer, more = sorted((_WORD.findall(one), _WORD.findall(other)), key=lambda words: len("".join(words)))
    short, long = "".join(fewer).lower(), "".join(more).lower()
    if len(short) < 3:
        return short == long
    letters = iter(long)
    is_short_form = short[0] == long[0] and all(letter in letters for letter in short)
    is_last_word = short == more[-1].lower()
    is_slip = sorted(short) == sorted(long) or SequenceMatcher(None, short, long).ratio() >= 0.8
    return is_short_form or is_last_word or is_slip
