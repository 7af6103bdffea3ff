"""Errors of our own, as opposed to the refusals that the faked services send."""

from collections.abc import Iterable


class MockServerError(Exception):
    """Bad input from the user. The message says where, what, and what to do."""


def did_you_mean(word: str, known: Iterable[str], *, or_list: bool = True) -> str:
    """The tail of a message about a name that is not known: the nearest name, or else the choices."""
    from difflib import get_close_matches

    names = list(known)
    if close := get_close_matches(word[:200], names, n=1):
        return f'; did you mean "{close[0]}"?'
    if not names or not or_list:
        return ""
    return f"; expected one of: {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}"
