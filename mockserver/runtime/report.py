"""Journal entries as people and programs read them, with credentials masked."""

import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import unquote

from mockserver.runtime.clock import exact_time
from mockserver.runtime.exchange import Exchange

MASK = "***"
_SECRET_NAME = re.compile(r"auth|cookie|token|secret|password|api.?key|^key$|referer|websocket-protocol", re.IGNORECASE)


def describe(exchange: Exchange, public: Collection[str]) -> dict[str, Any]:
    """The control contract's `Request`. Only the credentials in `public` are shown."""
    return {
        **outline(exchange, public),
        "at": exact_time(exchange.at),
        "headers": {
            name.decode("latin-1"): masked(name.decode("latin-1"), value.decode(errors="replace"), public)
            for name, value in reversed(exchange.headers.items())
        },
        "body": "" if exchange.form else exchange.body.decode(errors="replace"),
        "body_clipped": exchange.clipped or exchange.oversized,
        "form": exchange.form,
    }


def outline(exchange: Exchange, public: Collection[str]) -> dict[str, Any]:
    parts = (part.partition("=") for part in exchange.query.decode(errors="replace").split("&"))
    return {
        "number": exchange.number,
        "service": exchange.service,
        "method": exchange.method,
        "path": exchange.path,
        "query": "&".join(name + equals + masked(unquote(name), value, public) for name, equals, value in parts),
        "operation": exchange.operation and exchange.operation.id,
        "status": exchange.status,
        "error": exchange.error,
        "reason": exchange.reason,
        "notes": list(exchange.notes),
        "done": exchange.done,
    }


def one_line(entry: Mapping[str, Any]) -> str:
    """An outline for a terminal."""
    target = f"{entry['path']}?{entry['query']}" if entry["query"] else entry["path"]
    outcome = entry["status"] or ("no reply" if entry["done"] else "in flight")
    line = f"{entry['service']:<7} {entry['method']} {target[:300]} -> {outcome} {entry['error'] or ''}".rstrip()
    remarks = "; ".join(filter(None, (entry["reason"], *entry["notes"])))
    return printable(f"{line}: {remarks[:600]}" if remarks else line)


def printable(text: str) -> str:
    """Users' text with line breaks and terminal escapes spelt out."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def masked(name: str, value: str, public: Collection[str]) -> str:
    if not value or not _SECRET_NAME.search(name):
        return value
    scheme, _, credential = value.partition(" ")
    if scheme.lower() not in ("bearer", "basic"):
        return value if value in public else MASK
    return value if credential in public or not credential else f"{scheme} {MASK}"
