"""Turns a recorded request into the one to send: with the server's ids and cursors, and the run's own names."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote, unquote_plus
from zlib import crc32

from mockserver.conformance.guard import Guard
from mockserver.conformance.replay.profile import OwnNames
from mockserver.conformance.target import CannotCheck
from mockserver.conformance.wire import NOT_JSON, parse
from mockserver.documents.schema import Schema, type_of
from mockserver.har.model import HarRequest
from mockserver.openapi.contract import FORM, PATH_PARAMETER, URLENCODED, Operation

CURSOR = "(cursor)"  # no parameter has this name
EVERY_FIELD = "(every field)"
_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
# A part of a form that is not a file: its head, its name and its text.
_TEXT_PART = re.compile(
    rb'(\r\n(?:[^\r]+\r\n)*?[^\r]*; ?name="?([^";\r]*)"?\r\n(?:[^\r]+\r\n)*\r\n)(.*)\r\n', re.DOTALL
)
_FIXED_HEADERS = ("accept", "authorization", "content-type")


class IdMap:
    def __init__(self, ids: re.Pattern[str] | None, guard: Guard, salt: str) -> None:
        """`salt` is the test's own in this run, and gives its suffixes."""
        self.unlike: dict[str, Collection[str]] = {}  # for a copy of a seeded object, the fields in which it differs
        self.in_request: dict[str, str] = {}  # the ids of the latest request, as recorded and as sent
        self.may_invent = True  # whether an id that no reply has shown is known to name nothing
        self._pattern, self._guard, self._salt = ids, guard, salt
        self._ids: dict[str, str] = {}
        # The fake may use one value where the server has several, as for a cursor and the last item's id.
        self._by_name: dict[tuple[str, str], str] = {}
        self._shown: set[str] = set()
        self._stale: set[str] = set()
        self._aliases: defaultdict[str, list[str]] = defaultdict(list)
        self._suffixes: set[str] = set()
        self._sent: set[tuple[str, str]] = set()

    def learn(self, recorded: str, live: str, name: str, *, is_identity: bool = False) -> None:
        self._by_name[name, recorded.lower()] = live
        if name != CURSOR and (is_identity or recorded.lower() not in self._ids):
            self._ids[recorded.lower()] = live

    def notice_shown(self, text: str) -> None:
        """An id that a recorded reply shows and that is never matched with a live one is of the account's data."""
        self._shown.update(self._ids_in(text))

    def notice_sent(self, name: str, value: object) -> None:
        self._sent.add((name, json.dumps(value, sort_keys=True)))

    def was_sent(self, name: str, value: object) -> bool:
        return (name, json.dumps(value, sort_keys=True)) in self._sent

    def live_id(self, recorded: str | None) -> str | None:
        """Gives the server's id for a recorded one, if the run has made that object."""
        return self._ids.get((recorded or "").lower())

    def is_own(self, live: str | None) -> bool:
        return live in self._ids.values()

    def lose_track(self, write: HarRequest, *, is_deletion: bool) -> None:
        """Notes that a write took effect on one side alone, so that the objects which it names are no longer alike."""
        named = self._ids_in(f"{write.path} {write.query} {write.body.decode(errors='replace')}")
        self._stale.update(filter(self.live_id, named))
        self.unlike |= dict.fromkeys(self._stale, (EVERY_FIELD,))
        if is_deletion:
            for deleted in self._ids_in(write.path)[-1:]:
                self._ids.pop(deleted, None)
                self._by_name = {key: live for key, live in self._by_name.items() if key[1] != deleted}

    def is_stale(self, request: HarRequest) -> bool:
        """Whether a request is about such an object. One that is higher up in its path only leads there."""
        return not self._stale.isdisjoint([*self._ids_in(request.path)[-1:], *self._ids_in(request.query)])

    def live_cursor(self, recorded: str) -> str:
        """Gives the server's cursor for a recorded one, which may also be the id of a page's last item."""
        known = self._by_name.get((CURSOR, recorded.lower()))
        return known or self.live_id(recorded) or self.with_live_ids(recorded)

    def with_live_ids(self, text: str, name: str = "") -> str:
        """Replaces the recorded ids in a text that is sent in the parameter `name`."""
        if known := self._by_name.get((name, text)):
            self.in_request[text] = known
            return known
        return self._pattern.sub(self._replace_id, text) if self._pattern else text

    def alias(self, recorded: object, schema: Mapping[str, Any]) -> object:
        """Gives a name or a user the run's suffix. A value that the test made invalid stays so."""
        if Schema(dict(schema)).problems(recorded):
            return recorded
        number = crc32(f"{self._salt}/{recorded}".lower().encode(errors="replace"))
        if type(recorded) is int:
            self._aliases[str(recorded)].append(str(number >> 1))
            return number >> 1
        if not isinstance(recorded, str) or not recorded.strip():
            return recorded
        if self._pattern and self._pattern.fullmatch(recorded):
            self._ids.setdefault(recorded.lower(), self._guard.invent_id())
            return self.with_live_ids(recorded)
        suffix, stem = f"-{number:08x}", self.with_live_ids(recorded)
        self._suffixes.add(suffix)
        room = max(0, schema.get("maxLength", len(stem) + len(suffix)) - len(suffix))
        alias = stem[:room] + suffix
        self._aliases[recorded].append(alias)
        self._guard.own_names.add(alias)
        return alias

    def agree(self, recorded: object, live: object) -> bool:
        """Whether a live value is what the recorded one stands for."""
        if type(live) in (str, int) and str(live) in self._aliases.get(str(recorded), ()):
            return True
        if isinstance(recorded, str) and self._pattern and isinstance(live, str):
            if self._pattern.fullmatch(recorded) and self.live_id(recorded) is None:
                return True  # an id that the server made up, such as its own for the end user
            return live == self._pattern.sub(lambda found: self.live_id(found[0]) or found[0], recorded)
        return recorded == live

    def in_recorded_terms(self, text: str) -> str:
        """Takes the run's own names out of a text, so that one difference reads the same in every test."""
        for recorded, aliases in self._aliases.items():
            for alias in aliases:
                text = text.replace(alias, recorded)
        for suffix in self._suffixes:
            text = text.replace(suffix, "")
        return text

    def _ids_in(self, text: str) -> list[str]:
        return [each.lower() for each in self._pattern.findall(text)] if self._pattern else []

    def _replace_id(self, found: re.Match[str]) -> str:
        recorded = found[0].lower()
        if recorded not in self._ids:
            is_whole_value = found[0] == found.string
            if recorded in self._shown or (is_whole_value and not self.may_invent):
                raise CannotCheck("it names an object that no replayed request created")
            self._ids[recorded] = self._guard.invent_id()
        live = self._ids[recorded] if found[0] == recorded else self._ids[recorded].upper()
        self.in_request[found[0]] = live
        return live


class Rewriter:
    """Rewrites one request. Whatever need not change keeps its bytes, so a malformed request stays malformed."""

    def __init__(self, id_map: IdMap, names: OwnNames) -> None:
        self.has_alias = False
        self._id_map, self._names = id_map, names
        self._suffixed = {name.lower(): schema for name, schema in names.suffixed.items()}
        id_map.in_request = {}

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
        self._id_map.notice_sent(key, value)
        if isinstance(value, list):
            return [self._value(name, item) for item in value]
        if name.lower() in self._suffixed:
            alias = self._id_map.alias(value, self._suffixed[name.lower()])
            if alias != value:
                self.has_alias = True
                return alias
        if not isinstance(value, str):
            return value
        return self._id_map.live_cursor(value) if name == self._names.cursor else self._id_map.with_live_ids(value, key)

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
