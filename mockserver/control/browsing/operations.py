"""Control operations for browsing the journal."""

from mockserver.control.browsing.screen import Screen
from mockserver.control.browsing.search import containing, gist
from mockserver.control.call import ControlCall, Handler
from mockserver.openapi.handlers import Handlers
from mockserver.runtime.clock import exact_time
from mockserver.runtime.exchange import Exchange
from mockserver.wire.reply import Refusal, own_error

operation = Handlers[Handler]()

MAX_ROW_TEXT = 500


@operation("listRows")
async def list_rows(call: ControlCall) -> dict[str, object]:
    journal, screen = call.world.journal, screen_of(call)
    # Read before the search, during which a reset may come.
    counts = {"journal": journal.id, "total": journal.total, "dropped": journal.dropped}
    found = list(reversed(journal.entries))
    if call.args.get("failed"):
        found = list(filter(has_failed, found))
    if words := call.args.get("text", "").split():
        found = await containing(words, found, screen)
    before = call.args.get("before")
    older = found if before is None else [each for each in found if each.number < before]
    rows = [_row(each, screen) for each in older[: call.args.get("limit", 100)]]
    return {**counts, "rows": rows, "matching": len(found), "newer": len(found) - len(older)}


@operation("getRow")
def get_row(call: ControlCall) -> object:
    journal, number = call.world.journal, call.path["number"]
    if call.args.get("journal", journal.id) != journal.id:
        raise Refusal(own_error(404, "unknown_request", f"request #{number} went when the sandbox was reset"))
    if not journal.dropped < number <= journal.total:
        raise Refusal(own_error(404, "unknown_request", f"the journal does not hold a request #{number}"))
    return screen_of(call).entry(journal.entries[number - journal.dropped - 1])


def screen_of(call: ControlCall) -> Screen:
    return Screen(call.world, call.sandboxes.services)


def has_failed(exchange: Exchange) -> bool:
    """Whether its client got anything but a whole success, or `verify` has something to say of it."""
    if exchange.error or exchange.damage or exchange.mistake or exchange.flags:
        return True
    return exchange.done if exchange.status is None else exchange.status >= 400


def _row(exchange: Exchange, screen: Screen) -> object:
    row = screen.outline(exchange) | {
        "at": exact_time(exchange.at),
        "failed": has_failed(exchange),
        "detail": exchange.detail and gist(exchange.detail.describe()),
    }
    # Masked first, or the start of a credential could be left.
    return _shortened(screen.value(row, screen.credentials_in(exchange)))


def _shortened(value: object) -> object:
    if isinstance(value, dict):
        return {name: _shortened(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each) for each in value]
    return f"{value[:MAX_ROW_TEXT]}…" if isinstance(value, str) and len(value) > MAX_ROW_TEXT else value
