"""An alias is a second name for an object that some requests take in place of its id, such as a `task_id`."""

from collections.abc import Iterable
from uuid import UUID

from mockserver.services.evoai.adoption.matching import ours, synonyms
from mockserver.services.evoai.adoption.matching.fields import Links
from mockserver.services.evoai.adoption.matching.words import NOUNS, split

_IDS = ("id", *ours.ID_OF.values())
_WORDS_OF_AN_ID = {*NOUNS, *synonyms.ID.split("|")}
_MASK = UUID("a5c396e1-5b78-0d2f-1e69-c3a55ac3e187").int  # it keeps a UUID's version and variant


def swapped(value: str) -> str:
    """The alias of an id, and the id of an alias. A text that is no UUID names nothing, and stays as it is."""
    try:
        return str(UUID(int=UUID(value).int ^ _MASK))
    except ValueError:
        return value


def mark_aliases(requests: list[Links], replies: list[Links], streams: list[list[Links]]) -> set[str]:
    """Gives their names. An alias stands beside the id in some reply, and is taken by some request."""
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
