"""Finds words anywhere in what a screen may show of a request."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

import orjson

from mockserver.control.browsing.decoding import decoded
from mockserver.control.browsing.screen import Screen, ScreenEntry
from mockserver.runtime.exchange import Exchange, SearchText
from mockserver.unpatched import asyncio

_BYTES_PER_TURN = 64 * 1024  # of new text, after which the services get to answer their requests
_STATUS_OR_NUMBER = re.compile(rb"[1-5][0-9][0-9]|#[0-9]+")
_OUTLINE: Final = ("service", "method", "path", "operation", "status", "error", "reason", "damage", "mistake")


async def containing(words: Sequence[str], exchanges: Sequence[Exchange], screen: Screen) -> list[Exchange]:
    """Finds the requests with every word, in any case. A finished request's text is made once, and kept with it."""
    wanted = [word.casefold().encode() for word in words]
    # Or 404 would be found inside ids, and #1 in #12.
    alone = [re.compile(rb"%b(?<!\w%b)(?!\w)" % (word, word)) for word in wanted if _STATUS_OR_NUMBER.fullmatch(word)]
    found, made = [], 0
    for exchange in exchanges:
        kept = exchange.search_text
        if kept is None or kept.without != screen.private:
            kept = SearchText(_text_of(exchange, screen), screen.private)
            exchange.search_text = kept if exchange.done else None
            made += len(kept.text)
        if all(word in kept.text for word in wanted) and all(each.search(kept.text) for each in alone):
            found.append(exchange)
        if made > _BYTES_PER_TURN:
            made = 0
            await asyncio.sleep(0)
    return found


def gist(detail: Mapping[str, object]) -> dict[str, str]:
    """A detail's plain texts, such as a decision's outcome, without the graph of all that might have happened."""
    return {name: value for name, value in detail.items() if isinstance(value, str)}


def _text_of(exchange: Exchange, screen: Screen) -> bytes:
    parts = _parts(screen.masked_by_name(exchange))
    lines = screen.text("\n".join(parts), screen.credentials_in(exchange)).split("\n")
    readable = [decoded(line) for line in lines if "%" in line or "\\" in line]
    return "\n".join(dict.fromkeys(lines + readable)).casefold().encode()


def _parts(entry: ScreenEntry) -> Iterator[str]:
    yield f"#{entry['number']}"
    yield from (str(entry[name]) for name in _OUTLINE if entry[name])
    yield from (*entry["notes"], *entry["unanswered"])
    if entry["query"]:
        yield f"{entry['path']}?{entry['query']}"
    if entry["form"]:
        yield orjson.dumps(entry["form"]).decode()
    if entry["detail"]:
        yield from gist(entry["detail"]).values()
    yield from _message_parts(entry["headers"], entry["body"])
    if response := entry["response"]:
        yield from _message_parts(response["headers"], response["body"])


def _message_parts(headers: Mapping[str, str], body: str) -> list[str]:
    return [*(f"{name}: {value}" for name, value in headers.items()), body]
