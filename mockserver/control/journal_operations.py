"""Control operations on the journal."""

import asyncio
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import Any

from mockserver.control.call import ControlCall, Handler, failed_check
from mockserver.control.matching import BODY_NOT_KEPT, Matcher, check_path_values
from mockserver.openapi.handlers import Handlers
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import Journal
from mockserver.runtime.report import describe, one_line, outline, printable
from mockserver.runtime.world import World

operation = Handlers[Handler]()

NEAREST_SHOWN = 5
NEAREST_CONSIDERED = 200


@operation("readJournal")
def read_journal(call: ControlCall) -> dict[str, Any]:
    return _search(call, {name: value for name, value in call.args.items() if name not in ("after", "limit")})


@operation("searchJournal")
def search_journal(call: ControlCall) -> dict[str, Any]:
    return _search(call, call.args.get("match", {}))


@operation("assertRequests")
async def assert_requests(call: ControlCall) -> dict[str, Any]:
    world, journal, matcher = call.world, call.world.journal, Matcher(call.args["match"], call.sandboxes.services)
    exactly = call.args.get("times")
    enough = call.args.get("at_least", 1) if exactly is None else exactly
    timeout = call.args.get("timeout_seconds")
    # Whoever waits for a request wants its body too.
    found = {
        each.number: each for each in journal.entries if not (timeout and each.receiving) and matcher.matches(each)
    }
    if timeout and (len(found) < enough or exactly == 0):
        await _watch(journal, matcher, found, enough or 1, timeout)
        if call.world is not world:
            raise failed_check("assertion_failed", [f"the sandbox was reset while waiting for {matcher}"])
    if exactly == 0 and not found and matcher.operation:
        name = call.args["match"]["service"]
        check_path_values(call.sandboxes.services[name], world.states[name], call.args["match"]["on"])
    doubt = _doubt(journal, matcher)
    if len(found) >= enough if exactly is None else len(found) == exactly and not doubt:
        return _page(world, sorted(found.values(), key=lambda each: each.number), 0, 10_000)

    expected = f"at least {enough}" if exactly is None else exactly or "no"
    waited = f" in {timeout:g} s" if timeout else ""
    lines = [
        printable(f"expected {expected} request{'' if enough == 1 else 's'} to {matcher}, found {len(found)}{waited}")
    ]
    lines += doubt
    shown = list(found.values())[-NEAREST_SHOWN:] if len(found) > enough else _nearest(journal, matcher, found)
    lines.append(("matching:" if len(found) > enough else "nearest:") if shown else "no other request was received")
    for exchange in shown:
        public = _public(world, exchange)
        lines.append(f"  #{exchange.number} {one_line(outline(exchange, public))}")
        if matcher.is_on_target(exchange):
            lines += [
                f"      {printable(difference)}" for difference in list(matcher.differences(exchange, public))[:5]
            ]
    raise failed_check("assertion_failed", lines)


async def _watch(journal: Journal, matcher: Matcher, found: dict[int, Exchange], enough: int, timeout: float) -> None:
    over = asyncio.Event()

    def notice(exchange: Exchange | None) -> None:
        if exchange and not exchange.receiving and matcher.matches(exchange):
            found[exchange.number] = exchange
        if exchange is None or len(found) >= enough:
            over.set()

    journal.watchers.append(notice)
    timer = asyncio.get_running_loop().call_later(timeout, over.set)
    try:
        await over.wait()
    finally:
        timer.cancel()
        journal.watchers.remove(notice)


def _doubt(journal: Journal, matcher: Matcher) -> list[str]:
    """Why there may have been more matching requests than were found."""
    if journal.dropped:
        return [f"the journal is truncated: its oldest {journal.dropped} requests are gone, so no count is certain"]
    for exchange in filter(matcher.is_on_target, journal.entries) if matcher.reads_body else ():
        if exchange.receiving and not exchange.done:
            return [f"#{exchange.number} is still being received, so no count is certain"]
        if (exchange.clipped or exchange.oversized) and list(matcher.differences(exchange, ())) == [BODY_NOT_KEPT]:
            return [f"#{exchange.number}: {BODY_NOT_KEPT}"]
    return []


def _nearest(journal: Journal, matcher: Matcher, found: Collection[int]) -> list[Exchange]:
    others = [each for each in reversed(journal.entries) if each.number not in found]
    if on_target := list(filter(matcher.is_on_target, others))[:NEAREST_CONSIDERED]:
        return sorted(on_target, key=lambda each: len(list(matcher.differences(each, ()))))[:NEAREST_SHOWN]
    label = matcher.operation.label if matcher.operation else ""

    def likeness(exchange: Exchange) -> float:
        met = exchange.operation.label if exchange.operation else f"{exchange.method} {exchange.path[:200]}"
        return SequenceMatcher(None, label, met).ratio()

    return sorted(others[:NEAREST_CONSIDERED], key=likeness, reverse=True)[:NEAREST_SHOWN]


def _search(call: ControlCall, match: dict[str, Any]) -> dict[str, Any]:
    entries = call.world.journal.entries
    matcher = Matcher(match, call.sandboxes.services)
    found = list(filter(matcher.matches, entries) if match else entries)
    page = _page(call.world, found, call.args.get("after", 0), call.args.get("limit", 100))
    return page | {"doubt": next(iter(_doubt(call.world.journal, matcher)), None)}


def _page(world: World, found: Sequence[Exchange], after: int, limit: int) -> dict[str, Any]:
    rest = [each for each in found if each.number > after]
    requests = [describe(each, _public(world, each)) for each in rest[:limit]]
    return {"requests": requests, "total": len(found), "has_more": len(rest) > limit, "dropped": world.journal.dropped}


def _public(world: World, exchange: Exchange) -> Collection[str]:
    public: Collection[str] = world.states[exchange.service].public_credentials()
    return public
