"""What a workspace has used of its plan."""

import math
from typing import Literal, NamedTuple

from mockserver.runtime.clock import iso_time
from mockserver.services.evoai.errors import ApiError
from mockserver.services.evoai.model import Plan

RateName = Literal["chat_runs", "knowledge_writes", "credits"]
RATES: tuple[RateName, ...] = ("chat_runs", "knowledge_writes", "credits")


class Window(NamedTuple):
    """The period of a rate, which opens at its first use and lasts the plan's `per_seconds`."""

    used: int
    started_at: float | None = None


class Usage:
    """What a workspace has spent. Every check comes before any spending, so a refused request spends nothing."""

    def __init__(self, source: "Usage | None" = None) -> None:
        self.windows: dict[str, Window] = dict(source.windows) if source else {}
        self.totals: dict[str, int] = dict(source.totals) if source else dict.fromkeys(RATES, 0)  # in all windows
        self.documents: int = source.documents if source else 0
        self.storage_bytes: int = source.storage_bytes if source else 0
        self.open_chats = 0

    def open_chat(self, plan: Plan, credits: int, now: float) -> None:
        if plan:
            if self.open_chats >= plan.get("concurrent_chats", math.inf):
                raise ApiError("rate_limited", f"the plan's concurrent_chats is {plan['concurrent_chats']}")
            runs = self._after_spending(plan, "chat_runs", 1, now)
            self.windows |= runs | self._after_spending(plan, "credits", credits, now)
        self.open_chats += 1
        self.totals["chat_runs"] += 1
        self.totals["credits"] += credits

    def close_chat(self) -> None:
        self.open_chats -= 1

    def spend_write(self, plan: Plan, now: float, *, documents: int = 0, size: int = 0) -> None:
        """Counts one change to knowledge, which is about to add this many documents and bytes."""
        if plan:
            writes = self._after_spending(plan, "knowledge_writes", 1, now)
            if documents and self.documents + documents > plan.get("documents", math.inf):
                raise ApiError("document_limit_reached", f"the plan allows {plan['documents']} documents")
            if size > 0 and self.storage_bytes + size > plan.get("storage_bytes", math.inf):
                reason = f"the plan allows {plan['storage_bytes']} bytes, of which {self.storage_bytes} are used"
                raise ApiError("storage_limit_reached", reason)
            self.windows |= writes
        self.totals["knowledge_writes"] += 1

    def spent(self, plan: Plan, name: RateName, now: float) -> int:
        """What counts against the rate now. Where the plan does not limit it, that is all that was ever spent."""
        if name not in plan:
            return self.totals[name]
        used, started_at = self.windows.get(name, Window(0))
        has_ended = started_at is not None and now >= started_at + plan[name]["per_seconds"]
        return 0 if has_ended else used

    def _after_spending(self, plan: Plan, name: RateName, cost: int, now: float) -> dict[str, Window]:
        if name not in plan:
            return {}
        limit, length = plan[name]["limit"], plan[name]["per_seconds"]
        used, started_at = self.windows.get(name, Window(0))
        if started_at is None:
            started_at = now
            if used:  # spent in the fixtures: from now on it runs out like any other window
                self.windows[name] = Window(used, now)
        elif now >= started_at + length:
            used, started_at = 0, now
        if used + cost > limit:
            ends = iso_time(math.ceil(started_at + length))
            reason = f"the plan allows {limit} {name} per {length} s, and {used} are used until {ends}"
            raise ApiError("credits_exhausted" if name == "credits" else "rate_limited", reason, returns_at=ends)
        return {name: Window(used + cost, started_at)}
