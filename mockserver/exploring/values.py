"""The values that a test observed: as plain data, as text that is the same in every run, and as evidence."""

import inspect
import json
import re
from collections import deque
from collections.abc import Iterator, KeysView, ValuesView
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from hashlib import sha256

from mockserver.exploring.tracebacks import is_library

MASK = "*"

_DEPTH = 8
_COLLECTIONS = (dict, list, tuple, deque, set, frozenset, KeysView, ValuesView)
_LONGEST_ENTRY = 240  # characters of a result that an entry spells out
_VOLATILE_KEY = re.compile(r"(^|_)(ids?|pk|at|time|timestamp|date|created|updated|ms|elapsed|duration)$|[a-z](Id|At)$")
_VOLATILE_TEXT = re.compile(
    r"""\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b  # a UUID
      | \b(0x)?(?=[a-f]*\d)[0-9a-f]{8,}(\.\d+)?\b  # a hash, an address or a Unix time
      | \b\d+\.\d{6,}\b  # a clock's reading
      | \b(?=[A-Za-z]*\d)[A-Za-z0-9]{20,}\b  # a token
      | \b\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)? | \b\d\d:\d\d:\d\d([.,]\d+)?
      | (?<=127\.0\.0\.1:)\d+ | (?<=localhost:)\d+ | (?<=/)pytest-of-[^/]+/pytest-\d+(/popen-gw\d+)?/\w+
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"(\w+(?:\.\d+)?)")


def plain(value: object, depth: int = _DEPTH) -> object:
    """Gives JSON's kinds of data. It goes by a value's real type, since asking a lazy object would set it to work."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if depth <= 0:
        return "..."
    return _plain_collection(value, depth) if issubclass(kind, _COLLECTIONS) else _plain_object(value, depth)


def _plain_collection(value: object, depth: int) -> object:
    if isinstance(value, tuple) and hasattr(type(value), "_asdict"):
        value = value._asdict()  # type: ignore[attr-defined]
    if isinstance(value, dict):
        return {str(plain(key, 1)): plain(item, depth - 1) for key, item in value.items()}
    items = [plain(item, depth - 1) for item in value]  # type: ignore[attr-defined]
    return sorted(items, key=repr) if isinstance(value, set | frozenset) else items


def _plain_object(value: object, depth: int) -> object:
    kind = type(value)
    if issubclass(kind, Enum):
        return plain(value.value, depth)  # type: ignore[attr-defined]
    if issubclass(kind, bytes | bytearray):
        return value.decode(errors="replace")  # type: ignore[attr-defined]
    if issubclass(kind, str | int | float | Decimal):
        return str(value)
    if issubclass(kind, BaseException):
        return {"error": kind.__name__}
    if status := status_of(value):
        return {"status_code": status, "body": _body_of(value)}
    if is_library(kind.__module__) and kind.__name__ != "SimpleNamespace":
        return f"<{kind.__name__}>"
    names = [*getattr(kind, "__dataclass_fields__", ())]
    with suppress(AttributeError):
        names = names or [*object.__getattribute__(value, "__dict__")]
    fields = {name: plain(getattr(value, name, None), depth - 3) for name in names if not name.startswith("_")}
    return fields or f"<{kind.__name__}>"


def status_of(value: object) -> int | None:
    """The status of an HTTP library's or a web framework's response."""
    status = inspect.getattr_static(value, "status_code", None)
    status = inspect.getattr_static(value, "_status_code", status)  # Werkzeug's is behind a property
    return int(status) if isinstance(status, int) and not isinstance(value, type | BaseException) else None


def _body_of(response: object) -> object:
    body = None
    with suppress(Exception):  # it may be a stream, or no JSON
        body = plain(getattr(response, "content", None) or getattr(response, "body", None), 1)
        if getattr(response, "is_sequence", False):  # Werkzeug's, once it has been read
            body = plain(response.data, 1)  # type: ignore[attr-defined]
        return json.loads(str(body))
    return body


def describe(value: object) -> str:
    """Writes plain data as Python would, without ids and times."""
    if isinstance(value, dict):
        items = [f"{masked(key)!r}: {_describe_field(key, item)}" for key, item in value.items()]
        return "{" + ", ".join(sorted(items)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(describe, value)) + "]"
    return masked(repr(value))


def _describe_field(key: str, value: object) -> str:
    return MASK if value and _VOLATILE_KEY.search(key) else describe(value)


def masked(text: str) -> str:
    return _VOLATILE_TEXT.sub(MASK, text)


def common_part(first: str, second: str) -> str:
    """Masks the words that differ between two runs' results, such as a row's number."""
    words, others = _WORD.split(first), _WORD.split(second)
    if len(words) != len(others):
        return "(differs from run to run)"
    return "".join(word if word == other else MASK for word, other in zip(words, others, strict=True))


def abridged(result: str) -> str:
    """A digest stands for the end of a long result, so that a change there still shows."""
    if len(result) <= _LONGEST_ENTRY:
        return result
    return f"{result[:_LONGEST_ENTRY]}... #{sha256(result.encode(errors='replace')).hexdigest()[:8]}"


def counterparts(left: object, right: object) -> Iterator[tuple[object, object]]:
    """Gives two values, and every pair of their parts that stand in the same place. Each pair comes both ways round."""
    yield left, right
    yield right, left
    if isinstance(left, dict) and isinstance(right, dict):
        for key in left.keys() & right.keys():
            yield from counterparts(left[key], right[key])
    elif isinstance(left, list) and isinstance(right, list):
        for pair in zip(left, right, strict=False):
            yield from counterparts(*pair)


def is_flagged(value: object, usual: object) -> bool:
    """Whether a result has a flag turned over, or something where the usual one has nothing, such as a reason."""
    if isinstance(value, dict) and isinstance(usual, dict):
        return any(is_flagged(item, usual.get(key)) for key, item in value.items())
    if isinstance(value, list) and isinstance(usual, list) and len(value) == len(usual):
        return any(map(is_flagged, value, usual))
    return value != usual if isinstance(value, bool) else bool(value) and not usual


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from texts_in(item)
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield "".join(value)  # the pieces of one text
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)


def is_start_of_text(part: object, whole: object) -> bool:
    if isinstance(part, list) and isinstance(whole, list) and all(isinstance(each, str) for each in part + whole):
        part, whole = "".join(part), "".join(whole)
    if not (isinstance(part, str) and isinstance(whole, str)):
        return False
    return part.strip() not in ("", whole.strip()) and whole.startswith(part.rstrip())


def is_part_of_list(part: object, whole: object, delivered: int) -> bool:
    """`delivered` is how many items the service had sent. A test may compare their count, or sort them."""
    if type(part) is int and type(whole) is int:
        return part == delivered < whole
    if not (isinstance(part, list | dict) and isinstance(whole, list | dict) and 0 < len(part) < len(whole)):
        return False
    return list(whole)[: len(part)] == list(part) or (len(part) == delivered and all(each in whole for each in part))
