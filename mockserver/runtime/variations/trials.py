"""The variations that apply to the requests that a test has made."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.variations.variation import Variation


@dataclass(frozen=True)
class Trial:
    """The control contract's `Trial`: one variation to try, and what its verdict must allow for."""

    service: str
    variation: str
    on: str | None
    skip: int
    deed: str
    harmless: bool
    family: str
    changes_fields: bool
    changes_data: bool
    doubt: str | None
    fields_at_stake: Sequence[str]
    lasts: bool
    follows: str | None


def trials_for(variations: Iterable[Variation], exchanges: Iterable[Exchange], state: object) -> Iterator[Trial]:
    """`exchanges` are one service's."""
    by_operation: defaultdict[Operation, list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        if exchange.operation is not None and exchange.status is not None:
            by_operation[exchange.operation].append(exchange)
    for variation in variations:
        if variation.spreads or not variation.explored:
            continue
        for operation, calls in by_operation.items():
            suited = [call for call in calls if variation.suits(call, state)]
            first = next((index for index, call in enumerate(suited) if variation.would_show(call)), None)
            if first is None:
                continue
            if not variation.by_operation:
                yield _trial(variation, suited[first], None, 0)
                break
            for skip in _calls_to_strike(variation, first, len(suited) - 1):
                yield _trial(variation, suited[first], operation.label, skip)


def _calls_to_strike(variation: Variation, first: int, last: int) -> list[int]:
    """The last call is struck too, since other code may make it: a later page, or a second step of the test."""
    if variation.harmless:
        return [0]
    return [first] if first == last or variation.is_final or variation.lasts else [first, last]


def _trial(variation: Variation, example: Exchange, on: str | None, skip: int) -> Trial:
    return Trial(
        example.service,
        variation.name,
        on,
        skip,
        variation.description,
        variation.harmless,
        variation.family,
        variation.changes_fields,
        variation.changes_data,
        variation.doubt,
        variation.fields_at_stake(example),
        variation.lasts,
        variation.follows,
    )
