"""A vendor's contract with its bindings: the user's where given, and otherwise what the evidence leaves."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from mockserver.documents import collection_paused
from mockserver.errors import MockServerError
from mockserver.openapi.contract import Operation
from mockserver.openapi.reader import describe
from mockserver.services.evoai.adoption.corrections import Corrections
from mockserver.services.evoai.adoption.events import Events, events_of
from mockserver.services.evoai.adoption.matching import ours, synonyms
from mockserver.services.evoai.adoption.matching.doubts import decide, require_likely_paths, require_likeness
from mockserver.services.evoai.adoption.matching.fields import Links
from mockserver.services.evoai.adoption.matching.operations import Binding, Proposer
from mockserver.services.evoai.adoption.matching.shapes import Shape, Shapes, shapes_in
from mockserver.services.evoai.adoption.matching.theirs import endpoints_of, listed, reply_examples
from mockserver.services.evoai.adoption.matching.words import NOUNS, split

_IDS = ("id", *ours.ID_OF.values())
_WORDS_OF_AN_ID = {*NOUNS, *synonyms.ID.split("|")}
_MASK = UUID("a5c396e1-5b78-0d2f-1e69-c3a55ac3e187").int  # it keeps a UUID's version and variant


class Replies(NamedTuple):
    """The shapes of one endpoint's replies."""

    whole: Shape | None = None
    events: Events = Events()

    def shapes(self) -> list[Shape]:
        """Those of the whole reply, of the events, and of the lists in them."""
        return [shape for each in (self.whole, *self.events.shapes()) for shape in shapes_in(each)]


class Adoption:
    @collection_paused()
    def __init__(self, contract: Path, bindings: Path | None = None, saved_streams: Sequence[Path] = ()) -> None:
        """`saved_streams` take the place of the events in the bindings."""
        # The platform's documented base URL ends in /v1, and it refuses unknown fields.
        vet = None if bindings else partial(require_likely_paths, contract)
        self.description = describe(contract, "/v1", strict=True, vet=vet)
        endpoints = [each for operation in self.description.operations for each in endpoints_of(operation)]
        self.corrections = Corrections(bindings, endpoints, self.description.base_path)
        self.proposer = Proposer(endpoints, self.description.base_path, self.corrections.kinds)
        with self.corrections.trial():  # a field that one request names is then known in the others
            self._bind(endpoints)
        self._bind(endpoints)
        if saved_streams:
            self._take_events(saved_streams, contract)
        self._shape(Shapes(self.proposer, {}))
        with self.corrections.trial():  # a corrected list brings the fields of its items into view
            self._correct_shapes()
        self._correct_shapes()
        self.corrections.finish([each.events for each in self.replies.values()])
        decide({binding: replies.whole for binding, replies in self.replies.items()})
        require_likeness(contract, self.bindings)
        self.aliases = self._mark_aliases()

    def _bind(self, endpoints: list[Operation]) -> None:
        self.bindings = [self.corrections.binding(each, self.proposer) for each in endpoints]
        for binding in self.bindings:
            if binding.target:
                self.proposer.learn(binding, binding.target)

    def _take_events(self, sources: Sequence[Path], contract: Path) -> None:
        from mockserver.services.evoai.adoption.saved_streams import example_events

        chats = [
            each.endpoint for each in self.bindings if each.reading and each.reading.action == "send" and each.streams
        ]
        if not chats:
            raise MockServerError("the contract has no chat that can send a stream; bind one, or leave out --events")
        self.corrections.replace_events(example_events(sources, contract, chats))

    def _correct_shapes(self) -> None:
        if given := self.corrections.objects(self.shapes):
            self._shape(Shapes(self.proposer, given))

    def _mark_aliases(self) -> set[str]:
        requests = [each.links for each in self.bindings if each.reading]
        replies = [shape.links for shapes in self.shapes.by_kind.values() for shape in shapes]
        streams = [self.replies[each].events.shapes() for each in self.bindings if each.target and each.streams]
        return _find_aliases(requests, replies, [[shape.links for shape in events] for events in streams])

    def _shape(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self.replies = {binding: self._replies(binding) for binding in self.bindings}

    def _replies(self, binding: Binding) -> Replies:
        endpoint, target, whole = binding.endpoint, binding.reading, None
        if target and endpoint.reply is not None:
            is_poll = target.action == "get" and "status" in split(endpoint.path)
            may_be_listed = binding.batch or is_poll or target.action == "upload"
            is_listed = may_be_listed and listed(endpoint.reply, self.proposer.vocabularies[target.as_agent])
            kind = "Page" if is_listed else target.reply_kind
            whole = self.shapes.build(kind, endpoint.reply, binding, reply_examples(endpoint))
        if target and "query" in target.inputs and binding.streams:
            return Replies(whole, events_of(binding, self.shapes, self.corrections.pasted))
        return Replies(whole)


def swapped(value: str) -> str:
    """The alias of an id, and the id of an alias. A text that is no UUID names nothing, and stays as it is."""
    try:
        return str(UUID(int=UUID(value).int ^ _MASK))
    except ValueError:
        return value


def _find_aliases(requests: list[Links], replies: list[Links], streams: list[list[Links]]) -> set[str]:
    """Marks the aliases, and gives their names.

    An alias, such as `task_id`, stands beside an object's id in some reply, and some request takes it for the id.
    """
    beside_an_id = {name for links in replies for name in _other_names(links) if _shows_the_id_too(links, name)}
    aliases = beside_an_id & {name for links in requests for name in _other_names(links)}
    of_messages = {_name(key) for links in requests for key in links if links[key].field == "message_id"}
    for events in streams:  # a client must be able to stop a stream by what its events show
        aliases -= of_messages - {name for links in events for name in _other_names(links)}
    for links in (*requests, *replies):
        for key in [key for key in links if _name(key) in aliases and links[key].field in _IDS]:
            links[key] = links[key]._replace(is_alias=True)
    return {key.strip("{}") for links in requests for key in links if links[key].is_alias}


def mix_up_of(aliases: set[str]) -> str:
    return f"an object's id was sent for its {' or '.join(sorted(aliases))}, or the other way round; they differ"


def _name(key: str) -> tuple[str, ...]:
    return split(key.rpartition(".")[2])


def _other_names(links: Links) -> Iterable[tuple[str, ...]]:
    """The names of those fields that hold an id of ours, but are not called after the id or its object."""
    names = (_name(key) for key, link in links.items() if link.field in _IDS)
    return (name for name in names if not _WORDS_OF_AN_ID.issuperset(name))


def _shows_the_id_too(links: Links, name: tuple[str, ...]) -> bool:
    held = {link.field for key, link in links.items() if _name(key) == name}
    return any(link.field in held and _WORDS_OF_AN_ID.issuperset(_name(key)) for key, link in links.items())
