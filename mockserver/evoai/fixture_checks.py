"""What a schema cannot check in fixtures. It all comes before building, so nothing is ever half applied."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from mockserver.core.clock import parse_time
from mockserver.core.document import Document
from mockserver.core.errors import MockServerError, did_you_mean
from mockserver.core.schema import Location
from mockserver.evoai.model import Chunking
from mockserver.evoai.state import State

Entry = dict[str, Any]


class Names:
    """What references can name: each thing by its id, or else by its name. A file's name is its user's alone."""

    def __init__(self, kind: str, things: Iterable[tuple[str | None, str, str | None]]) -> None:
        """Each thing is an id, a name and a user."""
        self.kind = kind
        self._things = things

    @cached_property
    def _places(self) -> tuple[dict[str | None, int], dict[str | None, dict[str, list[int]]]]:
        by_id: dict[str | None, int] = {}
        by_name: dict[str | None, dict[str, list[int]]] = {}
        for place, (thing_id, name, user) in enumerate(self._things):
            by_id[thing_id] = place
            by_name.setdefault(user, {}).setdefault(name, []).append(place)
        return by_id, by_name

    def place(self, reference: str, user: str | None = None) -> int:
        by_id, by_name = self._places
        if reference.lower() in by_id:
            return by_id[reference.lower()]
        named = by_name.get(user, {})
        if reference not in named:
            owner = "" if user is None else f' of the user "{user}"'
            raise MockServerError(f'no {self.kind} "{reference}"{owner}{did_you_mean(reference, named)}')
        if len(named[reference]) > 1:
            raise MockServerError(f'more than one {self.kind} is named "{reference}"; use an id')
        return named[reference][0]


def names_of(kind: str, entries: Iterable[Mapping[str, Any]]) -> Names:
    return Names(kind, ((entry.get("id"), entry["name"], entry.get("user")) for entry in entries))


class Checker:
    """Also rewrites the data for the builder: ids in lower case, times as numbers, references as list indexes."""

    def __init__(self, document: Document, state: State) -> None:
        self._document = document
        self._state = state
        self._ids: set[str] = set()
        self._keys: set[str] = set()
        self._scalars(document.data, ())

    def finish(self) -> None:
        self._document.raise_problems()
        self._state.given_ids |= self._ids

    def workspace(self, entry: Entry, at: Location) -> None:
        self._new_keys(entry, "knowledge_keys", at)
        tags = names_of("tag", entry.get("tags", ()))
        for index, base in enumerate(entry.get("knowledge_bases", ())):
            self.base(base, (*at, "knowledge_bases", index), tags)
        bases = names_of("knowledge base", entry.get("knowledge_bases", ()))
        for index, agent in enumerate(entry.get("agents", ())):
            self.agent(agent, (*at, "agents", index), bases)

    def base(self, entry: Entry, at: Location, tags: Names) -> None:
        self._resolve(entry, "tags", at, tags)
        for index, document in enumerate(entry.get("documents", ())):
            self.document(document, (*at, "documents", index))

    def document(self, entry: Entry, at: Location) -> None:
        chunking = Chunking(**entry.get("chunking", {}))
        if chunking.overlap >= chunking.max_tokens:
            self._document.report((*at, "chunking", "overlap"), f"must be less than max_tokens ({chunking.max_tokens})")
        last = 0
        for index, chunk in enumerate(entry.get("chunks", ())):
            if chunk.setdefault("position", last + 1) <= last:
                self._document.report((*at, "chunks", index, "position"), f"must be above the one before it ({last})")
            last = chunk["position"]

    def agent(self, entry: Entry, at: Location, bases: Names) -> None:
        self._new_keys(entry, "keys", at)
        self._resolve(entry, "knowledge_bases", at, bases)
        types: dict[str, str] = {}
        for index, variable in enumerate(entry.get("inputs", ())):
            if variable["variable"] in types:
                self._document.report((*at, "inputs", index), f'duplicate variable "{variable["variable"]}"; keep one')
            if variable.get("type") == "select" and not variable.get("options"):
                self._document.report((*at, "inputs", index), "a select needs options")
            types[variable["variable"]] = variable.get("type", "text")
        files = names_of("file", entry.get("files", ()))
        for index, conversation in enumerate(entry.get("conversations", ())):
            self.conversation(conversation, (*at, "conversations", index), files, types)

    def conversation(self, entry: Entry, at: Location, files: Names, types: Mapping[str, str]) -> None:
        """`types` are those of the agent's inputs."""
        for name, value in entry.get("inputs", {}).items():
            if name in types and isinstance(value, str) == (types[name] == "number"):
                fix = "write a number" if types[name] == "number" else "put the value in quotes"
                self._document.report((*at, "inputs", name), f'the agent gives it the type "{types[name]}"; {fix}')
        if entry.get("deleted") and entry.get("messages"):
            self._document.report((*at, "messages"), "a deleted conversation has no messages")
        for index, message in enumerate(entry.get("messages", ())):
            self._resolve(message, "files", (*at, "messages", index), files, entry["user"])

    def _scalars(self, node: Any, at: Location) -> None:
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(value, list) or (isinstance(value, dict) and key not in ("inputs", "extra")):
                self._scalars(value, (*at, key))
            elif key == "id":
                node[key] = value = value.lower()
                if value in self._ids or self._state.knows_id(value):
                    self._document.report((*at, key), f"duplicate id {value}; change it, or leave it out")
                self._ids.add(value)
            elif isinstance(key, str) and key.endswith("_id"):
                node[key] = value.lower()
            elif isinstance(key, str) and key.endswith("_at"):
                try:
                    node[key] = parse_time(value)
                except MockServerError as error:
                    self._document.report((*at, key), str(error))

    def _new_keys(self, entry: Entry, field: str, at: Location) -> None:
        for index, key in enumerate(entry.get(field, ())):
            if key in self._keys or key in self._state.keys().by_id:
                self._document.report((*at, field, index), f'duplicate API key "{key}"; each key has one owner')
            self._keys.add(key)

    def _resolve(self, entry: Entry, field: str, at: Location, names: Names, user: str | None = None) -> None:
        for index, reference in enumerate(entry.get(field, ())):
            try:
                entry[field][index] = names.place(reference, user)
            except MockServerError as error:
                self._document.report((*at, field, index), str(error))
