"""Turns a recorded request into the one to send: with the server's ids and cursors, and the run's own names."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from urllib.parse import quote, unquote, unquote_plus

from mockserver.conformance.replay.guide import OwnNames
from mockserver.conformance.replay.ledger import Ledger
from mockserver.conformance.wire import NOT_JSON, parse
from mockserver.documents.schema import type_of
from mockserver.har.model import HarRequest
from mockserver.openapi.contract import FORM, PATH_PARAMETER, URLENCODED, Operation

_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
# A part of a form that is not a file: its head, its name and its text.
_TEXT_PART = re.compile(
    rb'(\r\n(?:[^\r]+\r\n)*?[^\r]*; ?name="?([^";\r]*)"?\r\n(?:[^\r]+\r\n)*\r\n)(.*)\r\n', re.DOTALL
)
_FIXED_HEADERS = ("accept", "authorization", "content-type")


class Rewriter:
    """Rewrites one request. Whatever need not change keeps its bytes, so a malformed request stays malformed."""

    def __init__(self, ledger: Ledger, names: OwnNames) -> None:
        self.has_alias = False
        self._ledger, self._names = ledger, names
        self._suffixed = {name.lower(): schema for name, schema in names.suffixed.items()}
        ledger.in_request = {}

    def request(self, recorded: HarRequest, operation: Operation | None) -> HarRequest:
        headers = {
            name: value if name in _FIXED_HEADERS else self._text(name, value)
            for name, value in recorded.headers.items()
        }
        path, query = self._path(recorded.path, operation), self._pairs(recorded.query)
        return replace(recorded, path=path, query=query, headers=headers, body=self._body(recorded))

    def fields(self, fields: Mapping[str, object], within: str = "") -> dict[str, object]:
        """Rewrites a JSON object, which is the whole body or else the field with the dotted name `within`."""
        return {key: self._value(f"{within}.{key}" if within else key, item) for key, item in fields.items()}

    def _value(self, name: str, value: object) -> object:
        if isinstance(value, dict):
            return self.fields(value, name)
        key = name.rpartition(".")[2]
        self._ledger.notice_sent(key, value)
        if isinstance(value, list):
            return [self._value(name, item) for item in value]
        if name.lower() in self._suffixed:
            alias = self._ledger.alias(value, self._suffixed[name.lower()])
            self.has_alias |= alias != value
            return alias
        if not isinstance(value, str):
            return value
        return self._ledger.live_cursor(value) if name == self._names.cursor else self._ledger.with_live_ids(value, key)

    def _text(self, name: str, text: str) -> str:
        is_number = text.isdecimal() and text.isascii() and type_of(self._suffixed.get(name.lower())) == "integer"
        return str(self._value(name, int(text) if is_number else text))

    def _path(self, path: str, operation: Operation | None) -> str:
        segments = path.split("/")
        template = operation.path.split("/") if operation else [""] * len(segments)
        names = [found[1] if (found := PATH_PARAMETER.fullmatch(part)) else "" for part in template]
        return "/".join(self._encoded(name, each, unquote) for name, each in zip(names, segments, strict=True))

    def _pairs(self, query: str) -> str:
        parts = [part.partition("=") for part in query.split("&")]
        return "&".join(
            name + equals + self._encoded(unquote_plus(name), value, unquote_plus) for name, equals, value in parts
        )

    def _encoded(self, name: str, raw: str, decode: Callable[[str], str]) -> str:
        text = decode(raw)
        live = self._text(name, text)
        return raw if live == text else quote(live, safe=":")

    def _body(self, recorded: HarRequest) -> bytes:
        body = recorded.body
        if recorded.media_type == FORM and (boundary := _BOUNDARY.search(recorded.headers["content-type"])):
            delimiter = f"--{boundary[1]}".encode()
            return delimiter.join(map(self._part, body.split(delimiter)))
        if (document := parse(body)) is not NOT_JSON:
            try:
                live = self._value("", document)
            except RecursionError:  # no service reads a document so deep
                return body
            return body if live == document else json.dumps(live, ensure_ascii=False).encode(errors="backslashreplace")
        if recorded.media_type == URLENCODED:
            return self._pairs(body.decode("latin-1")).encode("latin-1")
        return body

    def _part(self, part: bytes) -> bytes:
        found = _TEXT_PART.fullmatch(part)
        if found is None or b"filename" in found[1]:
            return part
        head, name, text = (each.decode(errors="surrogateescape") for each in found.groups())
        return f"{head}{self._text(name, text)}\r\n".encode(errors="surrogateescape")


def without_boundary(request: HarRequest) -> tuple[Mapping[str, str], bytes]:
    """The headers and the body without a form's boundary, which clients choose at random."""
    if found := _BOUNDARY.search(request.headers.get("content-type", "")):
        return {**request.headers, "content-type": FORM}, request.body.replace(found[1].encode(), b"")
    return request.headers, request.body
