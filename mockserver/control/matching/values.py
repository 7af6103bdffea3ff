"""Compares a value with what a test expects, which may be part of it or stand for many values."""

import re
from collections.abc import Iterator

import orjson

from mockserver.documents.schema import Location, show_location
from mockserver.errors import MockServerError

ANY = {"$any": True}


def pattern_of(expected: object) -> re.Pattern[str] | None:
    """The regular expression in `{"$pattern": ...}`, if that is what was given."""
    if not isinstance(expected, dict) or expected.keys() != {"$pattern"}:
        return None
    try:
        return re.compile(expected["$pattern"])
    except (re.error, TypeError, OverflowError) as error:
        raise MockServerError(f"{show(expected)} has no valid regular expression: {error}") from None


def is_wildcard(expected: object) -> bool:
    return expected == ANY or pattern_of(expected) is not None


def fits(expected: object, actual: object) -> bool:
    return next(compare(expected, actual, ()), None) is None


def status_fits(expected: object, status: int | None) -> bool:
    """Compares a status with what is expected, which may also be a class of statuses, such as "4xx"."""
    if status is None:
        return False
    if isinstance(expected, str):
        return expected[0] == str(status)[0]
    return fits(expected, str(status) if pattern_of(expected) else status)


def compare(expected: object, actual: object, at: Location) -> Iterator[str]:
    """Gives each difference. An object may have more keys than were expected, unless none were."""
    if expected == ANY:
        return
    if pattern := pattern_of(expected):
        if not isinstance(actual, str) or not pattern.search(actual):
            yield f"{show_location(at)}: expected text that matches {show(pattern.pattern)}, got {show(actual)}"
    elif isinstance(expected, dict) and isinstance(actual, dict) and expected:
        for key, value in expected.items():
            if key in actual:
                yield from compare(value, actual[key], (*at, key))
            else:
                yield f"{show_location((*at, key))}: expected {show(value)}, got nothing"
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from compare(*pair, (*at, index))
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield f"{show_location(at)}: {_contrast(show(expected, None), show(actual, None))}"


def _contrast(expected: str, actual: str) -> str:
    """Two long texts are shown from near where they part."""
    common = next((index for index, pair in enumerate(zip(expected, actual, strict=False)) if pair[0] != pair[1]), 0)
    start = common - 30 if common > 100 else 0
    lead = "..." if start else ""
    return f"expected {lead}{expected[start : start + 200]}, got {lead}{actual[start : start + 200]}"


def show(value: object, limit: int | None = 200) -> str:
    return orjson.dumps(value).decode()[:limit]
