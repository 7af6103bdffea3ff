"""How a report speaks of a server that holds someone's data: by shapes and names of fields, with no stored text."""

import json
import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote_plus

from mockserver.conformance.wire import NOT_JSON, PreparedRequest, Response, body_of, documents, parse
from mockserver.documents.event_stream import read_events
from mockserver.documents.schema import levels
from mockserver.har.redaction import MASK
from mockserver.openapi.contract import UUID, Contract

_WORD = re.compile(r"[A-Za-z_][A-Za-z_.]{0,38}\d?")  # as a field or a code is named, unlike an id or an address
_DEEPEST_SHAPE = 6
_MOST_VALUES = 1_000_000  # of one reply
LARGEST_COUNT = 100_000  # a larger number may be someone's phone or account
_VALUE_IN_URL = re.compile(r"(?<=[/=])[^/?&=]+")
_VALUE_IN_BODY = re.compile(r'"(?:[^"\\]++|\\.)*+"|\d+|(?<=\r\n\r\n)[^\r]+')  # of JSON, or of a form


class StoredText:
    """The values that a server showed before any request had them. Generated requests reuse some, such as users."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._is_stored: dict[int, bool] = {}  # by the value's hash

    def notice(self, request: PreparedRequest, response: Response) -> None:
        _masked(request, lambda value: self._is_stored.setdefault(hash(value), False))
        for value in (each for level in levels(documents(response), _MOST_VALUES) for each in level):
            if isinstance(value, str) or (isinstance(value, int) and value >= LARGEST_COUNT):
                self._is_stored.setdefault(hash(str(value)), True)

    def masked(self, request: PreparedRequest) -> PreparedRequest:
        """Ids stay, and so do the contract's own words."""
        words = json.dumps(self._contract.document, ensure_ascii=False)

        def is_private(value: str) -> bool:
            return self._is_stored.get(hash(value), False) and not UUID.fullmatch(value) and f'"{value}"' not in words

        return _masked(request, is_private)


def _masked(request: PreparedRequest, is_private: Callable[[str], bool]) -> PreparedRequest:
    def in_body(found: re.Match[str]) -> str:
        value = parse(found[0].encode(errors="surrogateescape")) if found[0].startswith('"') else found[0]
        return f'"{MASK}"' if is_private(str(value)) else found[0]

    copy = request.copy()
    copy.url = _VALUE_IN_URL.sub(lambda found: MASK if is_private(unquote_plus(found[0])) else found[0], str(copy.url))
    copy.headers.update({name: MASK for name, value in request.headers.items() if is_private(str(value))})
    body = body_of(request).decode(errors="surrogateescape")
    copy.body = _VALUE_IN_BODY.sub(in_body, body).encode(errors="surrogateescape")
    return copy


def shape_of_body(body: bytes) -> str:
    document = parse(body)
    if document is not NOT_JSON:
        return shape_of(document)
    if events := read_events(body):
        return ", ".join(dict.fromkeys(f"data: {shape_of(parse(each.data.encode()))}" for each in events))
    return f"{len(body)} bytes that are not JSON" if body else ""


def shape_of(value: object, key: str = "", depth: int = 0) -> str:
    """Shows the fields and the types of someone's data, and of its values only an error's code."""
    if isinstance(value, dict | list) and depth >= _DEEPEST_SHAPE:
        return "..."
    if isinstance(value, dict):
        fields = (f"{field_at([name])}: {shape_of(item, name, depth + 1)}" for name, item in value.items())
        return f"{{{', '.join(dict.fromkeys(fields))}}}"
    if isinstance(value, list):
        return f"[{', '.join(dict.fromkeys(shape_of(item, '', depth + 1) for item in value))}]"
    if isinstance(value, str):
        return f'"{value}"' if (key, depth) == ("code", 2) and is_word(value) else "string"
    return {type(None): "null", bool: "boolean", int: "integer", float: "number"}.get(type(value), "not JSON")


def is_word(value: object) -> bool:
    return isinstance(value, str) and _WORD.fullmatch(value) is not None


def field_at(steps: Iterable[str | int]) -> str:
    """Names a place in someone's data. A key that does not look like a field's name may be data itself."""
    parts = ("[]" if isinstance(step, int) else f".{step if is_word(step) else '*'}" for step in steps)
    return "".join(parts).removeprefix(".")


def form_of(value: object) -> str:
    """Shows how someone's text is spelt, as in a string like "00.00.0000", without the text."""
    if not isinstance(value, str):
        return shape_of(value)
    form = re.sub(r"[^\W\d_]", "a", re.sub(r"\d", "0", value[:40]))
    return f'a string like "{form}"'
