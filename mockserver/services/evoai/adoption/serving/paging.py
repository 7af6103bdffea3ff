"""Lists as a vendor pages and filters them. The handler still says which records a list holds."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from mockserver.runtime.table import R, Table
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.words import split
from mockserver.services.evoai.adoption.serving import chat_entries
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.handlers.call import Call, window
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.state import EXACT

DEFAULT_LIMIT = 20


class VendorCall(Call):
    __slots__ = ("binding", "by_speaker", "filters", "listing", "names_user")

    binding: Binding
    by_speaker: bool  # whether a history has questions and answers as entries of their own
    filters: Sequence[Callable[[View], bool]]  # by fields that the model lacks: see `filters`
    listing: Mapping[str, Any]
    names_user: bool

    def page(
        self, table: Table[R], rows: Sequence[R], view: Callable[[R], View], *, newest_first: bool = False
    ) -> View:
        return self._window(partial(_order_in, [table]), rows, view, newest_first)

    def page_after_cursor(self, table: Table[Any], view: Callable[[R], View]) -> View:
        if self.by_speaker:
            entries: Any = chat_entries.BySpeaker(table)
            return self._window(entries.order_of, entries, view, True)
        if table.key[0] != "conversations" or self.names_user:
            return self._window(partial(_order_in, [table]), table.rows, view, True)
        tables: list[Table[Any]] = self.state.conversations_of_all_users(self.agent.id)
        rows = sorted((row for each in tables for row in each.rows), key=lambda row: row.order)
        return self._window(partial(_order_in, tables), rows, view, True)

    def _window(
        self, order_of: Callable[[str], int | None], rows: Sequence[R], view: Callable[[R], View], newest_first: bool
    ) -> View:
        listing, binding = self.listing, self.binding
        for name in listing.keys() - ours.PAGING.keys():
            rows = self._filtered(rows, name, listing[name])
        for passes in self.filters:
            rows = [row for row in rows if passes(view(row))]
        is_paged = any(map(binding.leaf_for, ours.PAGING))
        limit = max(int(listing.get("limit", _default_limit(binding) if is_paged else len(rows))), 0)
        first = first_page(binding)
        if listing.get("cursor"):
            order = order_of(cursor := listing["cursor"].lower())
            if order is None:
                reason = f"the cursor {cursor[:80]} is not from this list; pass back the one that a page gave"
                raise ApiError("not_found", reason)
            older = bisect_left(rows, order + (not newest_first), key=lambda row: row.order)
            start = len(rows) - older if newest_first else older
        else:
            skipped = (int(listing.get("page", first)) - first) * limit
            start = max(skipped + int(listing.get("offset", 0)), 0)
        shown, page = window(rows, start, limit, newest_first), (start // limit if limit else 0) + first
        has_more = start + limit < len(rows)
        return {
            "items": [view(row) for row in (shown[::-1] if goes_on_from_first(binding) else shown)],
            "total": len(rows),
            "returned": len(shown),
            "has_more": has_more,
            "next_cursor": shown[-1].id if has_more and shown else None,
            "next_page": page + 1 if has_more else None,
            "next_offset": start + limit if has_more else None,
            "pages": (len(rows) + limit - 1) // limit if limit else 0,
            **{name: min(value, 2**63 - 1) for name, value in (("page", page), ("limit", limit), ("offset", start))},
        }

    def _filtered(self, rows: Sequence[Any], name: str, wanted: object) -> list[Any]:
        """A filter goes by the value that the client sent, where the model holds only the nearest one."""
        if name == "tag_ids":
            labels = {str(each).lower() for each in (wanted if isinstance(wanted, list) else [wanted])}
            tags = self.state.tags(self.workspace.id).rows
            meant = {tag.id for tag in tags if tag.id in labels or tag.name.lower() in labels}
            return [row for row in rows if any(tag.id in meant for tag in row.tags)]
        key, extras = EXACT + ("name" if name == "keyword" else name), self.state.extras().rows
        as_sent: dict[str, Any] = {each.id: each.fields[key] for each in extras if key in each.fields}
        if name == "keyword":
            keyword = str(wanted).lower()
            return [row for row in rows if keyword in as_sent.get(row.id, row.name).lower()]
        leaf, own = self.binding.leaf_for(name), attrgetter("indexing_status" if name == "status" else name)
        pairs = self.binding.links[leaf.key].values if leaf else {}
        shown = {value: pairs.get(values.spelt(value), value) for value in set(map(own, rows))}
        accepted = (wanted, str(wanted).lower() if name.endswith("_id") else str(wanted))
        return [row for row in rows if as_sent.get(row.id, shown[own(row)]) in accepted]


def _default_limit(binding: Binding) -> int:
    leaf = binding.leaf_for("limit")
    return int(values.nearest(DEFAULT_LIMIT, leaf.schema)) if leaf else DEFAULT_LIMIT


def first_page(binding: Binding) -> int:
    leaf = binding.leaf_for("page")
    return 0 if leaf and leaf.schema.get("default", leaf.schema.get("minimum")) == 0 else 1


def goes_on_from_first(binding: Binding) -> bool:
    """Whether the cursor is the id of a page's first entry, so that each page shows its oldest entry first."""
    leaf = binding.leaf_for("cursor")
    return leaf is not None and "first" in split(leaf.key)


def _order_in(tables: list[Table[R]], cursor: str) -> int | None:
    orders = (table.by_id[cursor].order if cursor in table.by_id else table.gone.get(cursor) for table in tables)
    return next((order for order in orders if order is not None), None)
