"""Notes which of the fixtures' objects a recorded test uses, and the calls that would make them anew."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import parse_qsl, unquote

from mockserver.control.recording.witness import Export, Testimony, Witness
from mockserver.har.model import Prerequisite
from mockserver.openapi.contract import UUID
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.conformance import copies
from mockserver.services.evoai.knowledge import advance_indexing
from mockserver.services.evoai.model import Document, Key, KnowledgeBase, Tag
from mockserver.services.evoai.state import State

AGENT_KEY, KNOWLEDGE_KEY = "EVOAI_AGENT_KEY", "EVOAI_KB_KEY"  # the variables that hold them
ANY_UUID = re.compile(UUID.pattern, re.IGNORECASE)
NAMING = ("createKnowledgeBase", "updateKnowledgeBase", "createTag", "updateTag")  # their names are account-wide
MAX_PREREQUISITES = 200  # of one request


class _CannotBeMade(Exception):
    """The request rests on something that no call of the API brings about."""


class EvoAIWitness(Witness[State]):
    def __init__(self, state: State, export: Export, export_project: Export) -> None:
        super().__init__(state, export, export_project)
        self._made: set[str] = set()  # the knowledge objects that the test's requests or their prerequisites have made
        self._hollow: set[str] = set()  # the bases that were copied without their documents
        self._said: set[str] = set()  # the ids in the replies to the test's own messages, uploads and ratings
        self._owners: dict[bool, str] = {}  # the agent, under True, and the workspace that the test's keys have opened

    def roles(self) -> Mapping[str, str]:
        return {key.id: AGENT_KEY if key.agent_id else KNOWLEDGE_KEY for key in self.state.keys().rows}

    def before(self, exchange: Exchange) -> Testimony:
        key = self._key(exchange)
        if key is None or exchange.operation is None:
            return Testimony()
        owner = key.agent_id or key.workspace_id
        if self._owners.setdefault(key.agent_id is not None, owner) != owner:
            return Testimony(obstacle="a special key: it uses two agents or two workspaces")
        name = exchange.operation.spec.get("x-bound-to", exchange.operation.id)
        advance_indexing(self.state, exchange.at)
        try:
            if key.agent_id:
                self._check_conversations(key.agent_id, name, exchange)
                return Testimony()
            needs = list(self._knowledge(key.workspace_id, name, exchange))
        except _CannotBeMade as reason:
            return Testimony(obstacle=str(reason))
        if len(needs) > MAX_PREREQUISITES:
            return Testimony(obstacle=f"its objects would take more than {MAX_PREREQUISITES} calls to create")
        return Testimony(needs)

    def after(self, exchange: Exchange) -> None:
        key = self._key(exchange)
        if key and exchange.method != "GET" and exchange.status is not None and exchange.status < 300:
            known = self._said if key.agent_id else self._made
            known.update(ids_in(exchange.sent_body.decode(errors="replace")))

    def _key(self, exchange: Exchange) -> Key | None:
        credential = exchange.headers.get(b"authorization", b"").decode("latin-1").removeprefix("Bearer ")
        return self.state.keys().by_id.get(credential)

    def _check_conversations(self, agent_id: str, name: str, exchange: Exchange) -> None:
        named = _named_ids(exchange)
        if any(run.message.id in named or run.message.conversation_id in named for run in self.state.runs.values()):
            raise _CannotBeMade("it acts on a reply that is still being sent")
        seeded = [each for each in named - self._said if self.state.knows_id(each)]
        if name == "listConversations":
            for user in _parameter_values(exchange):
                seeded += self.state.conversations(agent_id, user).by_id.keys() - self._said
        if seeded:
            raise _CannotBeMade("a seeded conversation or file: only a paid message could create it")

    def _knowledge(self, workspace_id: str, name: str, exchange: Exchange) -> Iterator[Prerequisite]:
        state, named = self.state, _named_ids(exchange)
        bases = state.bases(workspace_id).rows
        yield from self._documents_added_since(bases)
        if name in NAMING:
            yield from self._namesakes(workspace_id, exchange.body, of_tags="Tag" in name)
        for tag in state.tags(workspace_id).rows:
            if tag.id in named:
                yield from self._tag(tag)
        if name == "listKnowledgeBases":
            yield from self._listed(_narrowed(bases, named, _parameter_values(exchange)))
            return
        is_about_documents = "Document" in name or "Chunk" in name
        if exchange.method != "GET" and is_about_documents and state.workspaces().by_id[workspace_id].indexing.error:
            raise _CannotBeMade("a fault: indexing is set to fail")
        for base in [each for each in bases if each.id in named] or self._holders(bases, named):
            yield from self._base(base)
            if is_about_documents:
                yield from self._documents(base, named, is_poll=name == "getDocument")

    def _documents_added_since(self, bases: Iterable[KnowledgeBase]) -> Iterator[Prerequisite]:
        """Those that the test has arranged in a base whose count of documents is compared."""
        for base in bases:
            if base.id in self._made and base.id not in self._hollow:
                for document in self.state.documents(base.id).rows:
                    yield from self._document(document)

    def _namesakes(self, workspace_id: str, body: bytes, *, of_tags: bool) -> Iterator[Prerequisite]:
        """A vendor's contract may refuse a name that is taken."""
        if of_tags:
            for tag in self.state.tags(workspace_id).rows:
                if _holds_text(body, tag.name):
                    yield from self._tag(tag)
        else:
            for base in self.state.bases(workspace_id).rows:
                if _holds_text(body, base.name):
                    yield from self._base(base)

    def _holders(self, bases: Iterable[KnowledgeBase], named: set[str]) -> list[KnowledgeBase]:
        """A vendor's path may name a document or a chunk without its base."""
        if not named:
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
            yield copies.tag(tag)

    def _base(self, base: KnowledgeBase) -> Iterator[Prerequisite]:
        if self._is_new(base.id):
            for tag in base.tags:
                yield from self._tag(tag)
            yield from copies.base(base)
            if base.document_count:
                self._hollow.add(base.id)

    def _document(self, document: Document) -> Iterator[Prerequisite]:
        if self._is_new(document.id):
            if document.job or document.error:
                raise _CannotBeMade("a seeded document whose indexing has not succeeded")
            yield from copies.document(document, self.state.chunks(document.id).rows)

    def _documents(self, base: KnowledgeBase, named: set[str], *, is_poll: bool) -> Iterator[Prerequisite]:
        """All of the base's documents are made at once, which keeps their order."""
        for document in self.state.documents(base.id).rows:
            yield from self._document(document)
            if document.job and not is_poll:
                raise _CannotBeMade("the clock: it uses a document that is still being indexed")
            for index, chunk in enumerate(self.state.chunks(document.id).rows):
                if chunk.id in named and self._is_new(chunk.id):
                    yield copies.chunk_at(document, index, chunk.id)


def _holds_text(body: bytes, text: str) -> bool:
    """Whether a JSON body has the text as a whole value, with or without escapes."""
    return any(json.dumps(text, ensure_ascii=escapes).encode() in body for escapes in (False, True))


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
    """Values are used in place of names, which a vendor's contract may change."""
    in_query = [value for _, value in parse_qsl(exchange.query.decode(errors="replace"))]
    in_headers = [value.decode(errors="replace") for value in exchange.headers.values()]
    return [*in_query, *map(unquote, exchange.params.values()), *in_headers]


def _named_ids(exchange: Exchange) -> set[str]:
    return ids_in(" ".join([*_parameter_values(exchange), exchange.body.decode(errors="replace")]))


def ids_in(text: str) -> set[str]:
    return {each.lower() for each in ANY_UUID.findall(text)}


WITNESS = EvoAIWitness
