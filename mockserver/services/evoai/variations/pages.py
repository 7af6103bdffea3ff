"""Pages of one item."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

import orjson

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.variations.variation import Variation
from mockserver.services.evoai.state import State

PAGING_FIELDS = ("has_more", "hasMore", "next_cursor", "nextCursor", "next_page", "next", "total")


def _page_size_parameter(operation: Operation) -> str | None:
    if "x-bound-to" in operation.spec or "x-unbound" in operation.spec:
        return operation.spec.get("x-page-size")
    return "limit" if "limit" in operation.query.properties else None


class ShortPages(Variation):
    name = "short_pages"
    deed = "sent pages of one item"
    harmless = True

    def suits(self, operation: Operation, exchange: Exchange) -> bool:
        if (name := _page_size_parameter(operation)) is None:
            return False
        named = [value for key, value in _query_of(exchange) if key == name]
        return not named or named == [str(operation.query.properties[name].get("maximum"))]

    def would_show(self, exchange: Exchange) -> bool:
        return exchange.reply_clipped or any(len(items) > 1 for _, items in _lists_in(exchange))

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        return [*(name for name, _ in _lists_in(exchange)), *PAGING_FIELDS]

    @contextmanager
    def during(self, state: State, exchange: Exchange) -> Iterator[None]:
        assert exchange.operation is not None
        name, sent = str(_page_size_parameter(exchange.operation)), exchange.query
        smallest = max(exchange.operation.query.properties[name].get("minimum", 1), 1)
        others = [part for part in sent.split(b"&") if part and part.partition(b"=")[0] != name.encode()]
        exchange.query = b"&".join([*others, urlencode({name: smallest}).encode()])
        try:
            yield
        finally:
            exchange.query = sent


def _query_of(exchange: Exchange) -> list[tuple[str, str]]:
    return parse_qsl(exchange.query.decode(errors="replace"), keep_blank_values=True)


def _lists_in(exchange: Exchange) -> list[tuple[str, list[Any]]]:
    """The lists of a page, by name. A vendor may wrap the page in an envelope."""
    page = None
    with suppress(orjson.JSONDecodeError):
        page = orjson.loads(exchange.reply_body)
    if not isinstance(page, dict):
        return []
    levels = [page, *(each for each in page.values() if isinstance(each, dict))]
    return [(name, value) for level in levels for name, value in level.items() if isinstance(value, list)]
