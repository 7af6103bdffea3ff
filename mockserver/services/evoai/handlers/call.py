"""What a handler is given, and the two ways of paging."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.table import R, Table
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.handlers.stream import ChatReply
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import Agent, Workspace
from mockserver.services.evoai.state import KIND_IN_TABLE, State


class Call:
    """A request that has passed the key, the switches and validation."""

    __slots__ = ("agent", "args", "exchange", "now", "path", "state", "workspace")

    agent: Agent  # set when the key is an agent's
    args: Mapping[str, Any]  # the query's and the body's fields together; shared, so not to be changed

    def __init__(self, state: State, workspace: Workspace, path: Mapping[str, str], exchange: Exchange) -> None:
        self.state = state
        self.workspace = workspace
        self.path = path
        self.exchange = exchange
        self.now = exchange.at

    def sent(self, *names: str) -> dict[str, Any]:
        return {name: self.args[name] for name in names if name in self.args}

    def missed(self, kind: str, place: str) -> None:
        """Notes that a DELETE did not find its object in `place`. Its 204 hides a mistake if that is elsewhere."""
        record_id = self.path[f"{kind.replace(' ', '_')}_id"]
        if self.state.store.holds(record_id):
            self.exchange.blame(f"it deleted nothing: the {kind} {record_id} exists, but not {place}")

    def page(
        self, table: Table[R], rows: Sequence[R], view: Callable[[R], View], *, newest_first: bool = False
    ) -> View:
        limit, total = self.args["limit"], len(rows)
        end = self.args["page"] * limit
        shown = window(rows, end - limit, limit, newest_first)
        return {"items": table.encoded(shown, view), "total": total, "has_more": end < total}

    def page_after_cursor(self, table: Table[R], view: Callable[[R], View]) -> View:
        """Gives a page, newest first. A cursor stands for a place in the order, so it outlives its item."""
        end = len(table.rows)
        if cursor := self.args.get("cursor", "").lower():
            order = table.by_id[cursor].order if cursor in table.by_id else table.gone.get(cursor)
            if order is None:
                error = ApiError("not_found", f"the cursor {cursor} is not from this list; pass back next_cursor")
                error.sought = KIND_IN_TABLE[table.key[0]], cursor
                raise error
            end = table.position(order)
        start = max(end - self.args["limit"], 0)
        shown = table.rows[start:end][::-1]
        return {
            "items": table.encoded(shown, view),
            "has_more": start > 0,
            "next_cursor": shown[-1].id if start else None,
        }


def window(rows: Sequence[R], skipped: int, limit: int, newest_first: bool) -> Sequence[R]:
    if not newest_first:
        return rows[skipped : skipped + limit]
    end = max(len(rows) - skipped, 0)
    return rows[max(end - limit, 0) : end][::-1]


Result = View | ChatReply | None
Handler = Callable[[Call], Result]
