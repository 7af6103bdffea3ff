"""One test's recorded ids, cursors and names, and what stands for each of them on the server."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any
from zlib import crc32

from mockserver.conformance.dialect import Unprovokable
from mockserver.conformance.guard import Guard
from mockserver.documents.schema import Schema

CURSOR = "(cursor)"  # no parameter has this name
EVERY_FIELD = "(every field)"


class Ledger:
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
        self._aliases: defaultdict[str, list[str]] = defaultdict(list)
        self._suffixes: set[str] = set()
        self._sent: set[tuple[str, str]] = set()

    def learn(self, recorded: str, live: str, name: str, *, is_identity: bool = False) -> None:
        self._by_name[name, recorded.lower()] = live
        if name != CURSOR and (is_identity or recorded.lower() not in self._ids):
            self._ids[recorded.lower()] = live

    def notice_shown(self, text: str) -> None:
        """An id that a recorded reply shows and that is never matched with a live one is of the account's data."""
        if self._pattern:
            self._shown.update(each.lower() for each in self._pattern.findall(text))

    def notice_sent(self, name: str, value: object) -> None:
        self._sent.add((name, json.dumps(value, sort_keys=True)))

    def was_sent(self, name: str, value: object) -> bool:
        return (name, json.dumps(value, sort_keys=True)) in self._sent

    def live_id(self, recorded: str | None) -> str | None:
        """Gives the server's id for a recorded one, if the run has made that object."""
        return self._ids.get((recorded or "").lower())

    def is_own(self, live: str | None) -> bool:
        return live in self._ids.values()

    def names_own(self, text: str) -> bool:
        return self._pattern is not None and any(map(self.live_id, self._pattern.findall(text)))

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
        self._aliases[recorded].append(stem[:room] + suffix)
        return stem[:room] + suffix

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

    def _replace_id(self, found: re.Match[str]) -> str:
        recorded = found[0].lower()
        if recorded not in self._ids:
            is_whole_value = found[0] == found.string
            if recorded in self._shown or (is_whole_value and not self.may_invent):
                raise Unprovokable("it names an object that the recording does not say how to create")
            self._ids[recorded] = self._guard.invent_id()
        live = self._ids[recorded] if found[0] == recorded else self._ids[recorded].upper()
        self.in_request[found[0]] = live
        return live
