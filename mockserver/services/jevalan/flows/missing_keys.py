"""Tells a key that the client forgot or misspelt from one that the flow lets it leave out."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import islice

from mockserver.services.jevalan.values import Json

_MAX_KEYS_COMPARED = 200
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+|\d+")


def key_meant_for(missing: str, state: Json, read: Collection[str]) -> str | None:
    """Finds a key of the input that is much like the missing one. `read` are the keys that the flow reads."""
    if isinstance(state, dict) and len(state) == 1:  # the whole input may be wrapped once too often
        [(wrapper, inside)] = state.items()
        if wrapper not in read and isinstance(inside, dict) and missing in inside:
            return f"{wrapper}.{missing}"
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
    """Whether they differ only by case, by a typo, by a word more or less, or as a short form does."""
    fewer, more = sorted(([word.lower() for word in _WORD.findall(key)] for key in (one, other)), key=len)
    if min(len(one), len(other)) < 3 or not fewer:
        return fewer == more
    if len(fewer) < len(more) and (fewer == more[-len(fewer) :] or _is_typo("".join(fewer), "".join(more))):
        return True
    return all(_is_typo(*pair) or _is_short_form(*sorted(pair, key=len)) for pair in zip(fewer, more, strict=False))


def _is_typo(one: str, other: str) -> bool:
    return sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= 0.8


def _is_short_form(short: str, long: str) -> bool:
    letters = iter(long)
    return len(short) > 1 and short[0] == long[0] and all(letter in letters for letter in short)
