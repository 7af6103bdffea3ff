"""A contract's patterns are JavaScript's. The validator's engine is stricter about some of their spellings."""

import re
from functools import lru_cache

from mockserver.documents.schema import compiled
from mockserver.errors import MockServerError

_ESCAPE = r"\\(?:[pPu]\{[^}]*\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|k<\w+>|0[0-7]{0,2}|.)"
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\{{[0-9]+(?:,[0-9]*)?\}}|.", re.DOTALL)
_MEMBER = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_GROUP = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|(\((?:\?<(\w+)>|(?!\?)))")
_SET = re.compile(r"\\(?:[dDwWsS]|[pP]\{.*)")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]..")
_SURROGATE_PAIR = re.compile(r"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_NEEDLESS_ESCAPE = re.compile(r"\\(?:[^\x00-\x7f]|[<>ceghijklmopquxyCEFGHIJKLMNOPQRTUVXY])")
_LONG_RUN = re.compile(r"\^(\.|\\[dDwWsS]|\[(?:\\.|[^\]\\])*\])\{([0-9]{1,9}),([0-9]{3,9})\}\$")
_ASCII_SETS = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}
_WHOLE_CLASSES = {"[^]": r"[\s\S]", "[]": r"[^\s\S]"}


def as_run(pattern: str) -> tuple[str, int, int] | None:
    """`^.{1,5000}$` as `^.*$` and its least and greatest length. The engine would build each repeat apart."""
    run = _LONG_RUN.fullmatch(pattern)
    return (f"^{run[1]}*$", int(run[2]), int(run[3])) if run else None


@lru_cache(maxsize=4096)
def portable(pattern: str) -> str:
    """The pattern as it is, if the validator reads it as JavaScript does, and otherwise spelt so that it does."""
    groups = [name for opening, name in _GROUP.findall(pattern) if opening]
    numbered = {f"\\k<{name}>": f"\\{number}" for number, name in enumerate(groups, 1)}
    tokens = _TOKEN.findall(_SURROGATE_PAIR.sub(_joined, pattern))
    respelt = "".join(numbered.get(token) or _token(token) for token in tokens)
    is_misread = any(each in pattern for each in ("(?=", "(?!", "(?<", r"\<", r"\>", "&&"))
    for candidate in (respelt, pattern) if is_misread else (pattern, respelt):
        try:
            compiled({"pattern": candidate})
        except ValueError:
            continue
        return candidate
    raise MockServerError(f'the pattern "{pattern[:100]}" is not valid')


def _joined(pair: re.Match[str]) -> str:
    return bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")


def _token(token: str) -> str:
    if token.startswith("[") and len(token) > 1:
        return _WHOLE_CLASSES.get(token) or _character_class(token[1:-1])
    if token in _ASCII_SETS:
        return f"[{_ASCII_SETS[token]}]"
    return f"\\{token}" if token in ("{", "}", "]") else _character(token)


def _character(token: str) -> str:
    if token.startswith(r"\0"):
        return f"\\x{int(token[1:], 8):02x}"
    if _SURROGATE.fullmatch(token):  # here a pair is one character, so its halves stand for all such characters
        return "\U00010000" if token[2:].upper() in ("D800", "DC00") else "\U0010ffff"
    return token[1] if _NEEDLESS_ESCAPE.fullmatch(token) else token


def _character_class(inside: str) -> str:
    members, spelt = _MEMBER.findall(inside.removeprefix("^")), ""
    while members:
        first, rest = members[0], members[1:3]
        # A dash makes a range only between two single characters.
        is_range = len(rest) == 2 and rest[0] == "-" and not _SET.fullmatch(first) and not _SET.fullmatch(rest[1])
        spelt += f"{_member(first)}-{_member(rest[1])}" if is_range else _member(first)
        del members[: 3 if is_range else 1]
    return f"[^{spelt}]" if inside.startswith("^") else f"[{spelt}]"


def _member(token: str) -> str:
    if token in ("-", "[", "&", "~", "^"):
        return f"\\x{ord(token):02x}"
    return r"\x08" if token == r"\b" else _ASCII_SETS.get(token) or _character(token)
