"""Journal entries as people and programs read them, with credentials masked."""

from collections.abc import Collection, Mapping
from typing import NotRequired, TypedDict
from urllib.parse import unquote

import orjson

from mockserver.runtime.clock import exact_time
from mockserver.runtime.exchange import Damage, Exchange
from mockserver.wire.asgi import http_date


class EntryOutline(TypedDict):
    """The part of a journal entry that has no headers and no bodies."""

    number: int
    service: str
    method: str
    path: str
    query: str
    operation: str | None
    status: int | None
    error: str | None
    reason: str | None
    notes: list[str]
    done: bool
    damage: Damage | None
    mistake: str | None
    excused: bool


class SentReply(TypedDict):
    status: int | None
    headers: dict[str, str]
    body: str
    body_clipped: bool
    frames: list[object] | None
    damage: Damage | None


class JournalEntry(EntryOutline):
    """A request and its reply, as the control contract's `Request` describes them."""

    at: str
    headers: dict[str, str]
    body: str
    body_clipped: bool
    form: Mapping[str, object] | None
    response: SentReply | None
    detail: Mapping[str, object] | None


class RequestPage(TypedDict):
    requests: list[JournalEntry]
    total: int  # how many match, on all pages
    has_more: bool
    dropped: int  # how many of its oldest requests the journal has given up
    doubt: NotRequired[str | None]  # why more requests may have matched than were found


def describe(exchange: Exchange, public: Collection[str]) -> JournalEntry:
    """Gives the whole entry, in which only the credentials in `public` are shown."""
    return {
        **outline(exchange, public),
        "at": exact_time(exchange.at),
        "headers": _request_headers(exchange, public),
        "body": "" if exchange.form else exchange.body.decode(errors="replace"),
        "body_clipped": exchange.clipped or exchange.oversized,
        "form": exchange.form,
        "response": _response(exchange),
        "detail": exchange.detail.describe() if exchange.detail else None,
    }


def _request_headers(exchange: Exchange, public: Collection[str]) -> dict[str, str]:
    """Gives a request's headers, with the values of a repeated one joined by commas, as HTTP allows."""
    headers: dict[str, str] = {}
    for key, sent in exchange.all_headers or list(exchange.headers.items())[::-1]:
        name = key.decode("latin-1")
        value = masked(name, sent.decode(errors="replace"), public)
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def _response(exchange: Exchange) -> SentReply | None:
    if exchange.status is None and exchange.damage is None:
        return None
    return {
        "status": exchange.status,
        "headers": reply_headers_of(exchange) if exchange.status else {},
        "body": exchange.sent_body.decode(errors="replace"),
        "body_clipped": exchange.reply_clipped,
        "frames": frames_of(exchange),
        "damage": exchange.damage,
    }


def reply_headers_of(exchange: Exchange) -> dict[str, str]:
    headers = {name.decode(): value.decode(errors="replace") for name, value in exchange.reply_headers}
    headers["date"] = http_date(int(exchange.at))
    if exchange.frames is None and exchange.status != 204:
        promised = exchange.promised_bytes
        headers["content-length"] = str(len(exchange.reply_body) if promised is None else promised)
    return headers


def frames_of(exchange: Exchange) -> list[object] | None:
    """Gives a WebSocket's messages, or the data of a stream's whole events. Each is parsed if it is JSON."""
    if exchange.frames is None:
        return None
    if exchange.websocket:
        return [_parsed(message) for message in exchange.frames]
    from mockserver.documents.event_stream import read_events  # start-up does without it

    return [_parsed(event.data.encode()) for event in read_events(exchange.sent_body)]


def _parsed(data: bytes) -> object:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return data.decode(errors="replace")


def outline(exchange: Exchange, public: Collection[str]) -> EntryOutline:
    parts = (part.partition("=") for part in exchange.query.decode(errors="replace").split("&"))
    return {
        "number": exchange.number,
        "service": exchange.service,
        "method": exchange.method,
        "path": exchange.path,
        "query": "&".join(name + equals + masked(unquote(name), value, public) for name, equals, value in parts),
        "operation": exchange.operation.id if exchange.operation else None,
        "status": exchange.status,
        "error": exchange.error,
        "reason": exchange.reason,
        "notes": list(exchange.notes),
        "done": exchange.done,
        "damage": exchange.damage,
        "mistake": exchange.mistake,
        "excused": exchange.excused,
    }


def headline(entry: EntryOutline) -> str:
    """Words an entry's request and status for a terminal."""
    target = f"{entry['path']}?{entry['query']}" if entry["query"] else entry["path"]
    outcome = entry["status"] or ("no reply" if entry["done"] else "in flight")
    line = f"{entry['service']:<7} {entry['method']} {target[:300]} -> {outcome} {entry['error'] or ''}"
    return printable(line.rstrip())


def one_line(entry: EntryOutline) -> str:
    """Words an entry's request, status, reason and notes for a terminal."""
    remarks = "; ".join(filter(None, (entry["reason"] or entry["mistake"], *entry["notes"])))
    return f"{headline(entry)}: {printable(remarks[:600])}" if remarks else headline(entry)


def printable(text: str) -> str:
    """Spells out the line breaks and terminal escapes in a user's text."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def masked(name: str, value: str, public: Collection[str]) -> str:
    """Masks a header or a query's parameter by its name. It also masks those in which a browser may carry a token."""
    from mockserver.har.redaction import MASK, is_credential, split_scheme  # start-up does without it

    if not is_credential(name, in_head=True) and name.lower() not in ("referer", "sec-websocket-protocol"):
        return value
    scheme, key = split_scheme(value)
    return value if key in public or not key else scheme + MASK
