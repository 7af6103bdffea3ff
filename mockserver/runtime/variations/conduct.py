"""What a client did, as far as the service can see: the requests that it repeated, and the data that it left."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.fault import Fault
from mockserver.runtime.variations.variation import Variability, likeness

POLLS_IN_VAIN = 4  # fewer can be a client's last look, and then the test's
_REFUSALS_LAST_SECONDS = 3600  # a client that has waited longer may find its credits renewed

Misdeed = Literal["duplicates", "repeats", "paying_twice"]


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


def uses_of(variability: Variability, faults: Sequence[Fault], exchanges: Iterable[Exchange]) -> list[OperationUse]:
    """`exchanges` are one service's."""
    uses: dict[str, OperationUse] = {}
    sent: Counter[Hashable] = Counter()
    performed: Counter[Hashable] = Counter()
    polled: Counter[Hashable] = Counter()
    refused: dict[Hashable, list[Exchange]] = {}
    for exchange in exchanges:
        operation, request = exchange.operation, likeness(exchange)
        on = operation.label if operation else "an unknown path"
        if on not in uses:
            uses[on] = OperationUse(exchange.service, on)
            if operation is not None:
                uses[on].is_paid, uses[on].creates = variability.is_paid(operation), operation.created_kind
        use = uses[on]
        use.mistake = use.mistake or exchange.mistake
        use.is_unanswered |= bool(exchange.flags)
        sent[request] += 1
        use.sent = max(use.sent, sent[request])
        if _is_performed_write(exchange):
            use.writes += 1
            performed[request] += 1
            use.performed = max(use.performed, performed[request])
            refused.clear()  # it may have made room
        elif variability.cannot_clear(exchange):
            row = refused.setdefault(request, [])
            if row and exchange.at - row[-1].at >= _REFUSALS_LAST_SECONDS:
                row.clear()
            row.append(exchange)
            if len(row) > use.refused:
                use.refused, use.refusal = len(row), exchange.error or str(exchange.status)
        elif any(fault.is_polled_in_vain(exchange) for fault in faults):
            polled[request] += 1
            use.polled_in_vain = max(use.polled_in_vain, polled[request])
    return list(uses.values())


def _is_performed_write(exchange: Exchange) -> bool:
    status, error = exchange.without_faults
    if exchange.method in ("GET", "HEAD") or status is None or error or exchange.damage == "error_frame":
        return False
    return status < 400 and exchange.status in (status, None)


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


def describe_duplicate(change: DataChange) -> str:
    return f'left a duplicate of the {change.kind} "{change.name[:80]}"'


def describe_repeat(use: OperationUse) -> str:
    if use.refused > 1:
        return f"sent {use.on} {use.refused} times, unchanged, though the refusal {use.refusal} cannot clear"
    return f"sent {use.on} {use.polled_in_vain} times, waiting for what had already failed"


def describe_payment(use: OperationUse) -> str:
    return f"sent {use.on} again, and so paid {use.performed} times"


def misdeeds_of(kind: Misdeed, uses: Sequence[OperationUse], changes: Sequence[DataChange]) -> list[str]:
    """Judges one run alone, so what the test itself does twice counts too."""
    if kind == "repeats":
        return [describe_repeat(use) for use in uses if use.refused > 1 or use.polled_in_vain >= POLLS_IN_VAIN]
    if kind == "paying_twice":
        return [describe_payment(use) for use in uses if use.is_paid and use.performed > 1]
    duplicates = [change for change in changes if change.duplicates]
    if not duplicates:  # the test may have deleted or renamed one of the two
        again = {use.creates for use in uses if use.performed > 1}
        duplicates = [change for change in changes if change.by > 0 and change.kind in again][:1]
    return list(map(describe_duplicate, duplicates))
