"""Control operations on the journal, and on recording it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from mockserver.control.call import ControlCall, Handler, failed_check
from mockserver.control.matching import impossible
from mockserver.control.matching.matcher import BODY_NOT_KEPT, REPLY_NOT_KEPT, Matcher, fits, status_fits
from mockserver.control.operations import baseline_named_by
from mockserver.openapi.contract import Handlers
from mockserver.runtime.advice import either, for_http, joined
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import MAX_ENTRIES, Journal
from mockserver.runtime.report import RequestPage, describe, one_line, outline, printable
from mockserver.runtime.sandbox import HostedSandbox
from mockserver.runtime.world import World
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Refusal, own_error

operation = Handlers[Handler]()

NEAREST_SHOWN = 5
NEAREST_CONSIDERED = 200
SETTLE_SECONDS = 1  # how long an exact count waits for a reply that is on its way


@operation("readJournal")
def read_journal(call: ControlCall) -> RequestPage:
    return _search(call, {name: value for name, value in call.args.items() if name not in ("after", "limit")})


@operation("forgetRequests")
def forget_requests(call: ControlCall) -> None:
    call.world.journal.forget_after(call.args.get("after", 0))


@operation("searchJournal")
def search_journal(call: ControlCall) -> RequestPage:
    return _search(call, call.args.get("match", {}))


@operation("assertRequests")
async def assert_requests(call: ControlCall) -> RequestPage:
    world, matcher = call.world, Matcher(call.args["match"], call.sandboxes.services)
    world.journal.was_read = True
    exactly, timeout = call.args.get("times"), call.args.get("timeout_seconds")
    enough = call.args.get("at_least", 1) if exactly is None else exactly
    # Whoever waits for a request wants its body too.
    entries = [each for each in world.journal.entries if not (timeout and each.receiving)]
    found = {each.number: each for each in entries if matcher.matches(each)}
    if not found and not (timeout and enough and matcher.reads_reply):  # that may wait for a wrong request
        impossible.refuse_match(matcher, world)
        if not enough:
            impossible.refuse_unknown_path_values(matcher, world)

    if timeout and (len(found) < enough or exactly == 0):
        await _watch(world.journal, matcher, found, lambda: len(found) >= (enough or 1), timeout)
    elif exactly is not None or len(found) < enough:
        await _watch(world.journal, matcher, found, lambda: not _unsettled(world, matcher), SETTLE_SECONDS)
    if call.world is not world:
        raise failed_check("assertion_failed", [f"the sandbox was reset while waiting for {matcher}"])

    doubt = _doubt(world.journal, matcher) or _doubt_of_reply(world, matcher, none_expected=not enough)
    holds = len(found) >= enough if exactly is None else len(found) == exactly and not doubt
    if not holds:
        waited = f" in {timeout:g} s" if timeout else ""
        headline = (
            f"expected {_how_many(enough, is_exact=exactly is not None)} to {matcher}, found {len(found)}{waited}"
        )
        lines = [printable(headline), *filter(None, [doubt]), *_evidence(world, matcher, found, enough)]
        raise failed_check("assertion_failed", lines if call.is_from_python else list(map(for_http, lines)))
    for exchange in filter(matcher.names_refusal_of, found.values()):
        world.verdict.excuse(exchange)
    return _page(world, sorted(found.values(), key=lambda each: each.number), 0, MAX_ENTRIES)


def _how_many(count: int, *, is_exact: bool) -> str:
    requests = "request" if count == 1 else "requests"
    return f"{count or 'no'} {requests}" if is_exact else f"at least {count} {requests}"


async def _watch(
    journal: Journal, matcher: Matcher, found: dict[int, Exchange], is_over: Callable[[], bool], timeout: float
) -> None:
    """Adds to `found` the requests that come to match, until it is over, the time is up, or the journal ends."""
    if is_over():
        return
    over = asyncio.Event()

    def notice(exchange: Exchange | None) -> None:
        if exchange and not exchange.receiving and matcher.matches(exchange):
            found[exchange.number] = exchange
        if exchange is None or is_over():
            over.set()

    journal.watchers.append(notice)
    timer = asyncio.get_running_loop().call_later(timeout, over.set)
    try:
        await over.wait()
    finally:
        timer.cancel()
        journal.watchers.remove(notice)


def _unsettled(world: World, matcher: Matcher) -> Exchange | None:
    """A request in flight whose reply could still make it match."""
    if not matcher.reads_reply:
        return None
    # A reply that has begun has its status and headers, and one that is still going on is a stream, which is not JSON.
    reads_rest = not matcher.match.get("response", {}).keys().isdisjoint(("body", "frames", "damage"))
    for exchange in world.in_flight.values():
        reply_can_change = exchange.status is None or reads_rest
        if reply_can_change and matcher.matches_request(exchange) and not matcher.matches(exchange):
            return exchange
    return None


def _doubt(journal: Journal, matcher: Matcher) -> str | None:
    """Why there may have been more matching requests than were found."""
    if journal.dropped:
        return f"the journal is truncated: its oldest {journal.dropped} requests are gone, so no count is certain"
    if not matcher.reads_body and "response" not in matcher.match:
        return None
    for exchange in filter(matcher.is_on_target, journal.entries):
        if matcher.reads_body and exchange.receiving and not exchange.done:
            return f"#{exchange.number} is still being received, so no count is certain"
        if exchange.clipped or exchange.oversized or exchange.reply_clipped:
            differences = set(matcher.differences(exchange, ()))
            if differences and differences <= {BODY_NOT_KEPT, REPLY_NOT_KEPT}:
                return f"#{exchange.number}: {min(differences)}"
    return None


def _doubt_of_reply(world: World, matcher: Matcher, *, none_expected: bool) -> str | None:
    if exchange := _unsettled(world, matcher):
        cure = either("done=True", '"done": true in the match')
        return joined(f"#{exchange.number} is still in flight, so its reply is not known; wait for it with ", cure)
    if not none_expected or not matcher.reads_reply:
        return None
    match = matcher.match
    status = match.get("status", match.get("response", {}).get("status"))
    for exchange in world.journal.entries:
        if exchange.status is not None or not matcher.matches_request(exchange):
            continue
        own_status, own_error = exchange.without_faults
        if (status is None or status_fits(status, own_status)) and fits(match.get("error", own_error), own_error):
            return f"#{exchange.number} was made and got no reply, so it has no status; match it by its request alone"
    return None


def _evidence(world: World, matcher: Matcher, found: dict[int, Exchange], enough: int) -> list[str]:
    too_many = len(found) > enough
    shown = list(found.values())[-NEAREST_SHOWN:] if too_many else _nearest(world.journal, matcher, found)
    if not shown:
        return ["no other request was received"]
    lines = ["matching:" if too_many else "nearest:"]
    for exchange in shown:
        public = _public(world, exchange)
        lines.append(f"  #{exchange.number} {one_line(outline(exchange, public))}")
        if matcher.is_on_target(exchange):
            lines += [f"      {printable(each)}" for each in list(matcher.differences(exchange, public))[:5]]
    return lines


def _nearest(journal: Journal, matcher: Matcher, found: Collection[int]) -> list[Exchange]:
    others = [each for each in reversed(journal.entries) if each.number not in found]
    if on_target := list(filter(matcher.is_on_target, others))[:NEAREST_CONSIDERED]:
        return sorted(on_target, key=lambda each: len(list(matcher.differences(each, ()))))[:NEAREST_SHOWN]
    label = matcher.operation.label if matcher.operation else ""

    def likeness(exchange: Exchange) -> float:
        met = exchange.operation.label if exchange.operation else f"{exchange.method} {exchange.path[:200]}"
        return SequenceMatcher(None, label, met).ratio()

    return sorted(others[:NEAREST_CONSIDERED], key=likeness, reverse=True)[:NEAREST_SHOWN]


def _search(call: ControlCall, match: Mapping[str, object]) -> RequestPage:
    call.world.journal.was_read |= "newest" not in call.args  # the newest are read for the report on a failed test
    world, matcher = call.world, Matcher(match, call.sandboxes.services)
    found = list(filter(matcher.matches, world.journal.entries) if match else world.journal.entries)
    if match and not found:
        impossible.refuse_match(matcher, world)
        impossible.refuse_unknown_path_values(matcher, world)
    after, limit = call.args.get("after", 0), call.args.get("limit", 100)
    if call.args.get("newest") and len(found) > limit:
        after = max(after, found[-limit - 1].number)
    doubt = _doubt(world.journal, matcher)
    page = _page(world, found, after, limit)
    page["doubt"] = doubt
    return page


def _page(world: World, found: Sequence[Exchange], after: int, limit: int) -> RequestPage:
    rest, dropped = [each for each in found if each.number > after], world.journal.dropped
    requests = [describe(each, _public(world, each)) for each in rest[:limit]]
    return {"requests": requests, "total": len(found), "has_more": len(rest) > limit, "dropped": dropped}


def _public(world: World, exchange: Exchange) -> Collection[str]:
    return world.states[exchange.service].public_credentials()


@operation("startRecording")
def start_recording(call: ControlCall) -> None:
    from mockserver.control.recording import Recorder  # few runs need it

    sandbox, project = call.sandbox, baseline_named_by(call, "project") or call.sandboxes.baseline
    if isinstance(sandbox.recorder, Recorder):
        sandbox.recorder.stop("")
    recorder = Recorder(call.sandboxes.services, project)
    for each in _with_descendants(sandbox):
        each.recorder = recorder
        recorder.follow(each.world)


@operation("stopRecording")
def stop_recording(call: ControlCall) -> dict[str, object]:
    from mockserver.control.recording import Recorder
    from mockserver.har.writing import har_document

    sandbox, recorder = call.sandbox, call.sandbox.recorder
    if not isinstance(recorder, Recorder):
        raise Refusal(own_error(404, "no_recording", "the sandbox is not recording; start a recording first"))
    for each in _with_descendants(sandbox):
        each.recorder = None
    return har_document(recorder.stop(call.query.get("title", sandbox.name)))


def _with_descendants(sandbox: HostedSandbox) -> Iterator[HostedSandbox]:
    yield sandbox
    for child in sandbox.children:
        yield from _with_descendants(child)
