"""What a client did, as far as the service can see: the requests that it repeated, and the data that it left."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.fault import Fault
from mockserver.runtime.variations.variation import Variability, likeness

POLLS_IN_VAIN = 4  # fewer can be a client's last look, and then the test's
_REFUSALS_LAST_SECONDS = 3600  # a client that has waited longer may find its credits renewed

# A vendor's contract may give its parameters any of the usual names.
_LATER_PAGE = re.compile(
    rb"""(^|&) ( (p|page|page_?(num|no|number|index)) = (?![01]?(&|$))
               | (\w*cursor|\w*after|before|offset|skip|start|(last|first)_?id|(page|next)_?token) = (?!0?(&|$)) )""",
    re.VERBOSE | re.IGNORECASE,
)

Violation = Literal["duplicates", "repeats", "paying_twice"]


@dataclass(frozen=True)
class Call:
    """One request, as a verdict needs it."""

    number: int
    first: int  # the number of the first request that it repeats unchanged, or else its own
    at: float
    service: str
    on: str
    request: str  # its method and path
    varied: Sequence[str]  # the variations that acted on it
    has_failed: bool  # the client got no whole, successful reply
    is_performed: bool  # it is a write that was done, whether or not its reply arrived
    is_paid: bool
    creates: str | None  # a kind of stored object
    refusal: str | None  # one that cannot clear
    is_rate_limited: bool
    retry_after: int | None  # the seconds that its reply said to wait
    is_polled_in_vain: bool
    mistake: str | None
    is_unanswered: bool
    is_later_page: bool
    items: int | None  # of a listing
    answer: str | None  # as much of a streamed one as was sent, if it broke off
    decision: str | None  # a refusing one that reached the client


@dataclass
class OperationUse:
    """How one operation was called. Counts other than `writes` are of the request that was repeated most often."""

    service: str
    on: str
    is_paid: bool = False
    creates: str | None = None  # a kind of stored object
    writes: int = 0  # of all its requests, those that were performed
    sent: int = 0
    performed: int = 0  # of a write, whether or not its reply arrived
    refused: int = 0  # in a row, with a refusal that cannot clear
    refusal: str | None = None
    polled_in_vain: int = 0
    mistake: str | None = None
    is_unanswered: bool = False


@dataclass(frozen=True)
class DataChange:
    service: str
    kind: str
    name: str
    content: str
    by: int  # how many more such objects there are than after the reset
    duplicates: int  # how many of the new ones have the name of another in the same place
    is_avoidable: bool


def calls_of(variability: Variability, faults: Sequence[Fault], exchanges: Iterable[Exchange]) -> Iterator[Call]:
    """`exchanges` are one service's."""
    firsts: dict[Hashable, int] = {}
    for exchange in exchanges:
        operation = exchange.operation
        has_failed = exchange.damage is not None or (exchange.status or 500) >= 400
        retry_after = dict(exchange.reply_headers).get(b"retry-after", b"")
        yield Call(
            number=exchange.number,
            first=firsts.setdefault(likeness(exchange), exchange.number),
            at=exchange.at,
            service=exchange.service,
            on=operation.label if operation else "an unknown path",
            request=f"{exchange.method} {exchange.path}",
            varied=exchange.varied,
            has_failed=has_failed,
            is_performed=_is_performed_write(exchange),
            is_paid=operation is not None and variability.is_paid(operation),
            creates=operation.created_kind if operation else None,
            refusal=(exchange.error or str(exchange.status)) if variability.cannot_clear(exchange) else None,
            is_rate_limited=exchange.status == 429 and not variability.cannot_clear(exchange),
            retry_after=int(retry_after) if retry_after.isdigit() else None,
            is_polled_in_vain=any(fault.is_polled_in_vain(exchange) for fault in faults),
            mistake=exchange.mistake,
            is_unanswered=bool(exchange.flags),
            is_later_page=is_later_page(exchange),
            items=items_in(exchange),
            answer=variability.streamed_answer(exchange) if has_failed and exchange.frames is not None else None,
            decision=None if has_failed else variability.refusing_decision(exchange),
        )


def is_later_page(exchange: Exchange) -> bool:
    return exchange.method == "GET" and _LATER_PAGE.search(exchange.query) is not None


def items_in(exchange: Exchange) -> int | None:
    """Counts the items of a listing, which a vendor may wrap in an envelope."""
    if exchange.operation is None or exchange.operation.action != "list" or exchange.status != 200:
        return None
    try:
        levels = [orjson.loads(exchange.reply_body)]
    except orjson.JSONDecodeError:
        return None
    for level in levels:  # it grows
        if isinstance(level, list):
            return len(level)
        if isinstance(level, dict):
            levels += level.values()
    return None


def uses_of(calls: Iterable[Call]) -> list[OperationUse]:
    uses: dict[tuple[str, str], OperationUse] = {}
    sent: Counter[int] = Counter()
    performed: Counter[int] = Counter()
    polled: Counter[int] = Counter()
    refused: dict[int, list[Call]] = {}
    for call in calls:
        use = uses.setdefault((call.service, call.on), OperationUse(call.service, call.on, call.is_paid, call.creates))
        use.mistake = use.mistake or call.mistake
        use.is_unanswered |= call.is_unanswered
        sent[call.first] += 1
        use.sent = max(use.sent, sent[call.first])
        if call.is_performed:
            use.writes += 1
            performed[call.first] += 1
            use.performed = max(use.performed, performed[call.first])
            refused = {first: row for first, row in refused.items() if row[0].service != call.service}  # it made room
        elif call.refusal:
            row = refused.setdefault(call.first, [])
            if row and call.at - row[-1].at >= _REFUSALS_LAST_SECONDS:
                row.clear()
            row.append(call)
            if len(row) > use.refused:
                use.refused, use.refusal = len(row), call.refusal
        elif call.is_polled_in_vain:
            polled[call.first] += 1
            use.polled_in_vain = max(use.polled_in_vain, polled[call.first])
    return list(uses.values())


def _is_performed_write(exchange: Exchange) -> bool:
    status, error = exchange.without_faults
    if exchange.method in ("GET", "HEAD") or status is None or error or exchange.damage == "error_frame":
        return False
    return status < 400 and exchange.status in (status, None) and not exchange.is_kept_back


def changes_of(service: str, variability: Variability, state: Any) -> Iterator[DataChange]:
    then, now = map(Counter, variability.touched(state))
    names_then = Counter((each.kind, each.name, each.place) for each in then.elements())
    names_now = Counter((each.kind, each.name, each.place) for each in now.elements())
    for each in {**then, **now}:
        if by := now[each] - then[each]:
            name = (each.kind, each.name, each.place)
            duplicates = 0
            if by > 0 and each.place is not None:
                duplicates = max(names_now.pop(name, 0) - max(names_then[name], 1), 0)
            yield DataChange(service, each.kind, each.name, each.content, by, duplicates, each.is_avoidable)


def describe_repeat(use: OperationUse) -> str:
    if use.refused > 1:
        return f"sent {use.on} {use.refused} times, unchanged, though the refusal {use.refusal} cannot clear"
    return f"sent {use.on} {use.polled_in_vain} times, waiting for what had already failed"


def violations_of(kind: Violation, uses: Sequence[OperationUse], changes: Sequence[DataChange]) -> list[str]:
    """Judges one run alone, so what the test itself does twice counts too."""
    if kind == "repeats":
        return [describe_repeat(use) for use in uses if use.refused > 1 or use.polled_in_vain >= POLLS_IN_VAIN]
    if kind == "paying_twice":
        paid_twice = [use for use in uses if use.is_paid and use.performed > 1]
        return [f"sent {use.on} again, and so paid {use.performed} times" for use in paid_twice]
    duplicates = [change for change in changes if change.duplicates]
    if not duplicates:  # the test may have deleted or renamed one of the two
        again = {use.creates for use in uses if use.performed > 1}
        duplicates = [change for change in changes if change.by > 0 and change.kind in again][:1]
    return [f'left a duplicate of the {change.kind} "{change.name[:80]}"' for change in duplicates]
