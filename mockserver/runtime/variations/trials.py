"""The variations that apply to the requests that a test has made, and the calls that each should strike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from mockserver.openapi.contract import UUID
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.fault import Delay, Hold
from mockserver.runtime.variations.activity import is_later_page, items_in
from mockserver.runtime.variations.variation import Variability, Variation

_VERSION = re.compile(r"/\S+|\([^)]*\)|\bv?\d+(\.\w+)+")
_VOLATILE = re.compile(UUID.pattern.encode() + rb'|\d{4}-\d\d-\d\dT[\d:.]+|"\w*(_at|_ms|id)":("[^"]*"|[\d.]+)')


@dataclass(frozen=True)
class Trial:
    """The control contract's `Trial`: one variation to try, and what its plan and its verdict must allow for."""

    service: str
    variation: str
    on: str | None
    skip: int
    deed: str  # what the service does, in plain words

    # As in `Variation`.
    harmless: bool
    family: str
    changes_fields: bool
    changes_data: bool
    doubt: str | None
    lasts: bool
    follows: str | None
    builds_on: Sequence[str] = field(compare=False)
    fields_at_stake: Sequence[str] = field(compare=False)
    delays: bool
    for_each_test: bool  # any other is tried once for a call site
    needs: str | None  # the harmless variation under which the call to be struck is made

    # Of the call to be struck.
    operation: str  # with its flow
    site: str
    request: str  # its method and path
    is_last: bool  # of several at its call site
    is_subscription: bool
    lists_items: bool
    decision: str | None  # a refusing one that it was given

    @property
    def may_cut_short(self) -> bool:
        """Whether the client may be left with a part of an answer or of a list, or with a damaged answer."""
        return not self.harmless and (self.family in ("stream", "text") or (self.lists_items and self.for_each_test))


class _CallSite(NamedTuple):
    """Requests that the same code probably makes."""

    operation: str
    streams: bool
    is_later_page: bool
    agent: str

    def __str__(self) -> str:
        marks = (self.streams and "streaming", self.is_later_page and "a later page", self.agent and f"by {self.agent}")
        return ", ".join([self.operation, *(mark for mark in marks if mark)])


class Trials:
    """Of one service's requests."""

    def __init__(self, variability: Variability, exchanges: Iterable[Exchange], state: object) -> None:
        self._variability = variability
        self._state = state
        self._by_operation: defaultdict[str, list[Exchange]] = defaultdict(list)
        self._sites: dict[Exchange, _CallSite] = {}
        self._decisions: dict[Exchange, str | None] = {}
        for exchange in exchanges:
            if exchange.operation is not None and exchange.status is not None:
                self._by_operation[exchange.operation.label].append(exchange)
                self._sites[exchange] = self._site_of(exchange, exchange.operation.label)
                self._decisions[exchange] = variability.refusing_decision(exchange)

    def _site_of(self, exchange: Exchange, label: str) -> _CallSite:
        subject = self._variability.subject_of(exchange)
        agent = _VERSION.sub("", exchange.headers.get(b"user-agent", b"")[:200].decode(errors="replace"))
        operation = f"{label} for {subject}" if subject else label
        return _CallSite(operation, exchange.frames is not None, is_later_page(exchange), " ".join(agent.split()))

    def __iter__(self) -> Iterator[Trial]:
        for variation in self._variability.variations:
            for on, calls in self._by_operation.items():
                suited = [call for call in calls if variation.suits(call, self._state)]
                if variation.spreads:
                    yield from self._on_last_page(variation, on, suited)
                elif not variation.harmless:
                    yield from self._on_each_site(variation, on, suited)
                elif shown := next(filter(variation.would_show, suited), None):
                    yield self._trial(variation, shown, on if variation.by_operation else None, 0)
                    if not variation.by_operation:
                        break

    def _on_each_site(self, variation: Variation, on: str, suited: list[Exchange]) -> Iterator[Trial]:
        """A refusal is struck apart from other answers. So is the last of several writes, which may start all over."""
        skips: defaultdict[tuple[_CallSite, bool], list[int]] = defaultdict(list)
        for skip, call in enumerate(suited):
            if variation.would_show(call):
                skips[self._sites[call], self._decisions[call] is None].append(skip)
        strikes_once = not (variation.is_final or variation.lasts or variation.for_each_test)
        for (site, _), (first, *later) in skips.items():
            if not (site.is_later_page and variation.for_each_test):  # the outage shows that
                yield self._trial(variation, suited[first], on, first)
            if later and strikes_once and getattr(suited[first].operation, "created_kind", None):
                yield self._trial(variation, suited[later[-1]], on, later[-1], is_last=True)

    def _on_last_page(self, variation: Variation, on: str, suited: list[Exchange]) -> Iterator[Trial]:
        """If no list has a later page, another variation may give it one."""
        if later := [skip for skip, call in enumerate(suited) if self._sites[call].is_later_page]:
            yield self._trial(variation, suited[later[-1]], on, later[-1])
            return
        for paging in self._variability.variations:
            if paging.name == variation.needs:
                for skip, call in enumerate(suited):
                    if paging.suits(call, self._state) and paging.would_show(call):
                        yield self._trial(variation, call, on, skip + 1, needs=paging.name)
                        return

    def _trial(
        self,
        variation: Variation,
        call: Exchange,
        on: str | None,
        skip: int,
        *,
        is_last: bool = False,
        needs: str | None = None,
    ) -> Trial:
        site = self._sites[call]._replace(is_later_page=True) if needs else self._sites[call]
        is_subscription = site.streams and call.method == "GET"  # it may begin at any moment, in any test
        return Trial(
            service=call.service,
            variation=variation.name,
            on=on,
            skip=skip,
            deed=variation.description,
            harmless=variation.harmless,
            family=variation.family,
            changes_fields=variation.changes_fields,
            changes_data=variation.changes_data,
            doubt=variation.doubt,
            lasts=variation.lasts,
            follows=variation.follows,
            builds_on=variation.builds_on,
            fields_at_stake=variation.fields_at_stake(call),
            delays=any(isinstance(fault, Delay | Hold) for fault in variation.faults),
            for_each_test=variation.harmless or (variation.for_each_test and not is_subscription),
            needs=needs,
            operation=site.operation if on else call.service,
            site=str(site) if on else call.service,
            request=f"{call.method} {call.path}",
            is_last=is_last,
            is_subscription=is_subscription,
            lists_items=bool(items_in(call)),
            decision=self._decisions[call],
        )


def digest_of_replies(exchanges: Iterable[Exchange]) -> str:
    """Is equal for two runs that got the same replies, but for their ids and times."""
    digest = sha256()
    for exchange in exchanges:
        label = exchange.operation.label if exchange.operation else ""
        digest.update(f"{label} {exchange.status}".encode() + _VOLATILE.sub(b"", exchange.sent_body))
    return digest.hexdigest()
