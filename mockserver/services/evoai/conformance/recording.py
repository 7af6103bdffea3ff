"""Notes which of the fixtures' objects a recorded test uses, and the calls that would make them anew."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from urllib.parse import parse_qsl, unquote

import orjson

from mockserver.control.recording import Export, Notes, RecordingHooks
from mockserver.documents.schema import type_of
from mockserver.har.model import Prerequisite
from mockserver.openapi.contract import UUID, Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.table import R, Table
from mockserver.services.evoai.chunking import split
from mockserver.services.evoai.knowledge import advance_indexing
from mockserver.services.evoai.model import Chunk, Chunking, Document, Key, KnowledgeBase, Retrieval, Tag
from mockserver.services.evoai.state import State

AGENT_KEY, KNOWLEDGE_KEY = "EVOAI_AGENT_KEY", "EVOAI_KB_KEY"  # the variables that hold them
ANY_UUID = re.compile(UUID.pattern, re.IGNORECASE)
ACCOUNT_WIDE = ("knowledge base", "tag")  # the kinds that have names, and belong to no other object
MAX_PREREQUISITES = 200  # of one request

_JSON_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_PLACEHOLDER = "ffffffff-ffff-4fff-bfff-ffffffffffff"  # the id of a chunk that is deleted at once, and its text


class _CannotBeMade(Exception):
    """The request rests on something that no call of the API brings about."""


class EvoAIHooks(RecordingHooks[State]):
    def __init__(self, state: State, export: Export, export_project: Export) -> None:
        super().__init__(state, export, export_project)
        self._made: set[str] = set()  # the knowledge objects that the test's requests or their prerequisites have made
        self._said: set[str] = set()  # the ids in the replies to the test's own messages, uploads and ratings
        self._owners: dict[str, str] = {}  # the agent and the workspace that the test's keys have opened, by role
        self._inspected: dict[str, KnowledgeBase | None] = {}  # the bases that were made whole, as last seen
        self._obstacle = ""  # after one, the test is not replayed, so nothing more need be found out

    def roles(self) -> Mapping[str, str]:
        return {key.id: _role_of(key) for key in self.state.keys().rows}

    def before(self, exchange: Exchange) -> Notes:
        if not self._obstacle:
            try:
                return Notes(self._needs(exchange))
            except _CannotBeMade as reason:
                self._obstacle = str(reason)
        return Notes(obstacle=self._obstacle)

    def _needs(self, exchange: Exchange) -> list[Prerequisite]:
        key = self._key(exchange)
        if key is None or exchange.operation is None:
            return []
        owner = key.agent_id or key.workspace_id
        if self._owners.setdefault(_role_of(key), owner) != owner:
            raise _CannotBeMade("a special key: it uses two agents or two workspaces")
        advance_indexing(self.state, exchange.at)
        if key.agent_id:
            self._check_conversations(key.agent_id, exchange.operation, exchange)
            return []
        needs = list(islice(self._knowledge(key.workspace_id, exchange.operation, exchange), MAX_PREREQUISITES + 1))
        if len(needs) > MAX_PREREQUISITES:
            raise _CannotBeMade(f"its objects would take more than {MAX_PREREQUISITES} calls to create")
        return needs

    def after(self, exchange: Exchange) -> None:
        key = self._key(exchange)
        if key and exchange.method != "GET" and exchange.status is not None and exchange.status < 300:
            known = self._said if key.agent_id else self._made
            ids = ids_in(exchange.sent_body.decode(errors="replace")) - known
            known.update(ids)
            if not key.agent_id:
                self._inspected |= dict.fromkeys(ids & self.state.bases(key.workspace_id).by_id.keys())

    def _key(self, exchange: Exchange) -> Key | None:
        credential = exchange.headers.get(b"authorization", b"").decode("latin-1").removeprefix("Bearer ")
        return self.state.keys().by_id.get(credential)

    def _check_conversations(self, agent_id: str, operation: Operation, exchange: Exchange) -> None:
        named = _named_ids(exchange)
        if any(run.message.id in named or run.message.conversation_id in named for run in self.state.runs.values()):
            raise _CannotBeMade("it acts on a reply that is still being sent")
        seeded = [each for each in named - self._said if self.state.knows_id(each)]
        if operation.own_id == "listConversations":
            for user in _parameter_values(exchange):
                seeded += self.state.conversations(agent_id, user).by_id.keys() - self._said
        if seeded:
            raise _CannotBeMade("a seeded conversation or file: only a paid message could create it")

    def _knowledge(self, workspace_id: str, operation: Operation, exchange: Exchange) -> Iterator[Prerequisite]:
        state, named = self.state, _named_ids(exchange)
        bases = state.bases(workspace_id)
        yield from self._documents_added_since(bases)
        if gives_a_name(operation):
            yield from self._namesakes(workspace_id, exchange.body, of_tags=operation.kind == "tag")
        for tag in _with_ids(state.tags(workspace_id), named):
            yield from self._tag(tag)
        if operation.own_id == "listKnowledgeBases":
            yield from self._listed(_narrowed(bases.rows, named, _texts_in_query(exchange)))
            return
        is_about_documents = operation.kind in ("document", "chunk")
        if exchange.method != "GET" and is_about_documents and state.workspaces().by_id[workspace_id].indexing.error:
            raise _CannotBeMade("a fault: indexing is set to fail")
        for base in _with_ids(bases, named) or self._holders(bases.rows, named):
            yield from self._base(base)
            if is_about_documents:
                yield from self._documents(base, named, is_poll=operation.own_id == "getDocument")

    def _documents_added_since(self, bases: Table[KnowledgeBase]) -> Iterator[Prerequisite]:
        """Copies the documents that the test has arranged in a base whose count of documents is compared."""
        changed = [base_id for base_id, seen in self._inspected.items() if bases.by_id.get(base_id) is not seen]
        for base in _with_ids(bases, changed):
            self._inspected[base.id] = base
            documents = self.state.documents(base.id)
            for document in _with_ids(documents, documents.by_id.keys() - self._made):
                yield from self._document(document)

    def _namesakes(self, workspace_id: str, body: bytes, *, of_tags: bool) -> Iterator[Prerequisite]:
        """Copies the objects whose names a body holds, since a vendor's contract may refuse a name that is taken."""
        for text in _texts_in_json(body):
            if of_tags:
                for tag in self.state.tags(workspace_id).named(text):
                    yield from self._tag(tag)
            else:
                for base in self.state.bases(workspace_id).named(text):
                    yield from self._base(base)

    def _holders(self, bases: Iterable[KnowledgeBase], named: set[str]) -> list[KnowledgeBase]:
        """Finds the bases of named documents and chunks, since a vendor's path may leave the base out."""
        if not any(self.state.kind_of(each) in ("document", "chunk") for each in named):
            return []
        return [
            base
            for base in bases
            if any(
                document.id in named or not named.isdisjoint(self.state.chunks(document.id).by_id)
                for document in self.state.documents(base.id).rows
            )
        ]

    def _listed(self, bases: Sequence[KnowledgeBase]) -> Iterator[Prerequisite]:
        were_made = [base.id in self._made for base in bases]
        if were_made != sorted(were_made, reverse=True):
            raise _CannotBeMade("it lists seeded bases whose order a replay could not keep")
        for base in bases:
            yield from self._base(base)

    def _is_new(self, record_id: str) -> bool:
        is_new = record_id not in self._made
        self._made.add(record_id)
        return is_new

    def _tag(self, tag: Tag) -> Iterator[Prerequisite]:
        if self._is_new(tag.id):
            yield _copy_tag(tag)

    def _base(self, base: KnowledgeBase) -> Iterator[Prerequisite]:
        if self._is_new(base.id):
            for tag in base.tags:
                yield from self._tag(tag)
            yield from _copy_base(base)
            if not base.document_count:  # any other is copied without its documents
                self._inspected[base.id] = None

    def _document(self, document: Document) -> Iterator[Prerequisite]:
        self._made.add(document.id)
        if document.job or document.error:
            raise _CannotBeMade("a seeded document whose indexing has not succeeded")
        yield from _copy_document(document, self.state.chunks(document.id).rows)

    def _documents(self, base: KnowledgeBase, named: set[str], *, is_poll: bool) -> Iterator[Prerequisite]:
        """All of the base's documents are made at once, which keeps their order."""
        named_chunks = [each for each in named - self._made if self.state.kind_of(each) == "chunk"]
        for document in self.state.documents(base.id).rows:
            if document.id not in self._made:
                yield from self._document(document)
            if document.job and not is_poll:
                raise _CannotBeMade("the clock: it uses a document that is still being indexed")
            if named_chunks:
                chunks = self.state.chunks(document.id)
                for chunk in _with_ids(chunks, named_chunks):
                    self._made.add(chunk.id)
                    yield _chunk_at(document, chunks.position(chunk.order), chunk.id)


def gives_a_name(operation: Operation) -> bool:
    return operation.kind in ACCOUNT_WIDE and operation.action in ("create", "update")


def _role_of(key: Key) -> str:
    return AGENT_KEY if key.agent_id else KNOWLEDGE_KEY


def _with_ids(table: Table[R], ids: Iterable[str]) -> list[R]:
    """The rows that have one of the ids, oldest first."""
    return sorted((table.by_id[each] for each in ids if each in table.by_id), key=attrgetter("order"))


def _texts_in_json(body: bytes) -> Iterator[str]:
    """Gives a body's keys and texts, at any depth, even if it is not well formed."""
    for literal in _JSON_TEXT.findall(body):
        with suppress(orjson.JSONDecodeError):
            yield orjson.loads(literal)


def _texts_in_query(exchange: Exchange) -> list[str]:
    """The values that could be a keyword, which leaves out a page's number and size."""
    declared = exchange.operation.query.properties if exchange.operation else {}
    sent = parse_qsl(exchange.query.decode(errors="replace"))
    return [value for name, value in sent if name in declared and type_of(declared[name]) != "integer"]


def _narrowed(bases: Sequence[KnowledgeBase], named: set[str], values: Iterable[str]) -> list[KnowledgeBase]:
    """The bases that a list shows when it asks for a tag or for one whole name. Any other list shows the account's."""
    if named:
        return [base for base in bases if any(tag.id in named for tag in base.tags)]
    for keyword in map(str.lower, values):
        found = [base for base in bases if keyword in base.name.lower()]
        if found and all(base.name.lower() == keyword for base in found):
            return found
    return []


def _parameter_values(exchange: Exchange) -> list[str]:
    """Gives the values of a request's parameters, whose names a vendor's contract may change."""
    in_query = [value for _, value in parse_qsl(exchange.query.decode(errors="replace"))]
    in_headers = [value.decode(errors="replace") for value in exchange.headers.values()]
    return [*in_query, *map(unquote, exchange.params.values()), *in_headers]


def _named_ids(exchange: Exchange) -> set[str]:
    return ids_in(" ".join([*_parameter_values(exchange), exchange.body.decode(errors="replace")]))


def ids_in(text: str) -> set[str]:
    return {each.lower() for each in ANY_UUID.findall(text)}


def _copy_tag(record: Tag) -> Prerequisite:
    return Prerequisite("createTag", {"name": record.name}, {"id": record.id})


def _copy_base(record: KnowledgeBase) -> Iterator[Prerequisite]:
    """Copies a base without its documents, which are made only when a request is about them."""
    fields: dict[str, object] = {"name": record.name}
    if record.description:
        fields["description"] = record.description
    fields |= _beyond_defaults("retrieval", record.retrieval)
    unlike = [name for name in Retrieval._fields if f"retrieval.{name}" not in fields]  # the server's own defaults
    unlike += ["document_count"] if record.document_count else []
    yield Prerequisite("createKnowledgeBase", fields, {"id": record.id}, unlike)
    for each in record.tags:
        yield Prerequisite("attachTag", {"knowledge_base_id": record.id, "tag_id": each.id})


def _copy_document(record: Document, chunks: Sequence[Chunk]) -> Iterator[Prerequisite]:
    """Copies a document from the text of its chunks, since the original text or file is not kept."""
    contents, path = [chunk.content for chunk in chunks], _path(record)
    text = record.chunking.separator.join(contents)
    is_split_alike = bool(contents) and split(text, record.chunking) == contents
    fields: dict[str, object] = {"knowledge_base_id": record.base_id, "name": record.name}
    fields["text"] = text if is_split_alike else _PLACEHOLDER
    fields |= _beyond_defaults("chunking", record.chunking)
    yield Prerequisite("createTextDocument", fields, {"id": record.id}, ["source"] if record.source != "text" else [])
    if not is_split_alike:
        yield _chunk_at(record, 0, _PLACEHOLDER)
        yield Prerequisite("deleteChunk", path | {"chunk_id": _PLACEHOLDER})
        for chunk in chunks:
            yield Prerequisite("createChunk", path | {"content": chunk.content}, {"id": chunk.id})
    for index, chunk in enumerate(chunks):
        changes: dict[str, object] = {} if chunk.enabled else {"enabled": False}
        if chunk.keywords:
            changes["keywords"] = list(chunk.keywords)
        if changes:
            yield _chunk_at(record, index, chunk.id)
            yield Prerequisite("updateChunk", path | {"chunk_id": chunk.id} | changes)
    if not record.enabled:
        yield Prerequisite("updateDocument", path | {"enabled": False})


def _chunk_at(record: Document, index: int, chunk_id: str) -> Prerequisite:
    """Finds the id that indexing gave to a chunk."""
    paging = {"page": index + 1, "limit": 1} if index else {}
    return Prerequisite("listChunks", _path(record) | paging, {"items.0.id": chunk_id})


def _beyond_defaults(name: str, settings: Retrieval | Chunking) -> dict[str, object]:
    """A value that is the default is left out."""
    defaults = settings._field_defaults
    return {f"{name}.{key}": value for key, value in settings._asdict().items() if value != defaults[key]}


def _path(record: Document) -> dict[str, object]:
    return {"knowledge_base_id": record.base_id, "document_id": record.id}


HOOKS = EvoAIHooks
