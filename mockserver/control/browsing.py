"""A sandbox's journal, or a failed test's, as a person browses it: light rows, a text search, and no credential."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Final, cast

import orjson

from mockserver.control.call import ControlCall, Handler
from mockserver.har.redaction import MAX_KEYS, Redactor, decoded, keys_in
from mockserver.openapi.contract import Handlers
from mockserver.runtime.clock import exact_time
from mockserver.runtime.exchange import Exchange, SearchText
from mockserver.runtime.journal import Journal
from mockserver.runtime.report import JournalEntry, describe, outline
from mockserver.runtime.sandbox import Credentials, FailedTest
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Refusal, own_error

operation = Handlers[Handler]()

MAX_ROW_TEXT = 500
MAX_FAILED_TESTS = 20
MAX_FAILED_TEST_BYTES = 4 * 1024 * 1024  # of its newest requests and their replies
_BYTES_PER_SLICE = 64 * 1024  # of new text, after which the services get to answer their requests
_STATUS_OR_NUMBER = re.compile(rb"[1-5][0-9][0-9]|#[0-9]+")
_OUTLINE: Final = ("service", "method", "path", "operation", "status", "error", "reason", "damage", "mistake")


class ShownEntry(JournalEntry):
    unanswered: list[str]  # the answers that nobody gave


class MaskedView:
    """What may be shown of a journal. The services' test keys are shown, and all other credentials are masked."""

    def __init__(self, journal: Journal, credentials: Credentials) -> None:
        self.journal = journal
        self._shown = {key: key for key in credentials.public}
        used = dict.fromkeys(key for each in reversed(journal.entries) for key in _keys_of(each))
        self.keys = credentials.private.union([key for key in used if key not in self._shown][:MAX_KEYS])

    def data(self, data: object) -> object:
        return Redactor(self.keys, self._shown).data(data)

    def row(self, exchange: Exchange) -> object:
        row = {
            **outline(exchange, ()),
            "at": exact_time(exchange.at),
            "unanswered": exchange.flags,
            "failed": has_failed(exchange),
            "duration_ms": round(1000 * (exchange.ended - exchange.began), 1) if exchange.ended else None,
            "reply_bytes": exchange.promised_bytes if exchange.reply_clipped else len(exchange.sent_body),
            "detail": exchange.detail and _gist(exchange.detail.describe()),
        }
        redactor = self._redactor(exchange)
        row["query"] = redactor.query(exchange.query.decode(errors="replace"))
        return _shortened(redactor.data(row))  # masked first, or the start of a credential could be left

    def entry(self, exchange: Exchange) -> ShownEntry:
        redactor, entry = self._redactor(exchange), describe(exchange, ())
        entry["query"] = redactor.query(exchange.query.decode(errors="replace"))
        entry["headers"] = {
            name: ", ".join(redactor.header(name, value) for value in exchange.header_values(name)) or masked
            for name, masked in entry["headers"].items()
        }
        entry["body"] = _masked_body(entry["body"], entry["headers"], redactor)
        if form := entry["form"]:
            entry["form"] = {
                name: redactor.form_field(name, value) if isinstance(value, str) else value
                for name, value in form.items()
            }
        if response := entry["response"]:
            response["body"] = _masked_body(response["body"], response["headers"], redactor)
            response["headers"] = {name: redactor.header(name, value) for name, value in response["headers"].items()}
        return cast(ShownEntry, redactor.data({**entry, "unanswered": exchange.flags}))

    def _redactor(self, exchange: Exchange) -> Redactor:
        return Redactor((*self.keys, *_keys_of(exchange)), self._shown)


def view_of(call: ControlCall) -> MaskedView:
    """The view of the sandbox or of the failed test that a call names."""
    if "sandbox" in call.path:
        return MaskedView(call.world.journal, _credentials(call))
    if test := call.sandboxes.failed_tests.get(call.path["test"]):
        return MaskedView(test.journal, test.credentials)
    raise Refusal(
        own_error(404, "unknown_test", f"only the last {MAX_FAILED_TESTS} failed tests are kept, until a restart")
    )


def _credentials(call: ControlCall) -> Credentials:
    states = [call.world.states[name] for name in call.sandboxes.services]
    private = frozenset(key for state in states for key in state.private_credentials())
    return Credentials(frozenset(key for state in states for key in state.public_credentials()) - private, private)


def _keys_of(exchange: Exchange) -> tuple[str, ...]:
    if exchange.keys_used is not None:
        return exchange.keys_used
    sent = exchange.all_headers or exchange.headers.items()
    headers = [(name.decode("latin-1"), value.decode(errors="replace")) for name, value in sent]
    keys = keys_in(
        headers, exchange.query.decode(errors="replace"), exchange.body, dict(headers).get("content-type", "")
    )
    exchange.keys_used = keys if exchange.done else None
    return keys


def _masked_body(body: str, headers: Mapping[str, str], redactor: Redactor) -> str:
    return redactor.body(body.encode(), headers.get("content-type", "")).decode(errors="replace")


@operation("keepFailedTest")
def keep_failed_test(call: ControlCall) -> None:
    kept, journal = call.sandboxes.failed_tests, call.world.journal.tail(MAX_FAILED_TEST_BYTES)
    number = max(kept, default=0) + 1
    kept[number] = FailedTest(
        call.args["name"], call.args["message"], call.sandbox.problems(), journal, _credentials(call)
    )
    kept.pop(number - MAX_FAILED_TESTS, None)


@operation("listFailedTests")
def list_failed_tests(call: ControlCall) -> dict[str, object]:
    newest_first = reversed(call.sandboxes.failed_tests.items())
    return {"tests": [{"number": number, "name": test.name} for number, test in newest_first]}


@operation("getFailedTest")
def get_failed_test(call: ControlCall) -> object:
    view, test = view_of(call), call.sandboxes.failed_tests[call.path["test"]]
    return view.data(
        {"name": test.name, "message": test.message, "problems": [each._asdict() for each in test.problems]}
    )


@operation("listRows")
@operation("listFailedTestRows")
async def list_rows(call: ControlCall) -> dict[str, object]:
    view = view_of(call)
    journal = view.journal
    # Read before the search, during which a reset may come.
    counts = {"journal": journal.id, "total": journal.total, "dropped": journal.dropped}
    found = list(reversed(journal.entries))
    if call.args.get("failed"):
        found = list(filter(has_failed, found))
    if words := call.args.get("text", "").split():
        found = await _containing(words, found, view)
    before = call.args.get("before")
    older = found if before is None else [each for each in found if each.number < before]
    rows = [view.row(each) for each in older[: call.args.get("limit", 100)]]
    return {**counts, "rows": rows, "matching": len(found), "newer": len(found) - len(older)}


@operation("getRow")
@operation("getFailedTestRow")
def get_row(call: ControlCall) -> object:
    view = view_of(call)
    journal, number = view.journal, call.path["number"]
    if call.args.get("journal", journal.id) != journal.id:
        raise Refusal(own_error(404, "unknown_request", f"request #{number} went when the sandbox was reset"))
    if not journal.dropped < number <= journal.total:
        raise Refusal(own_error(404, "unknown_request", f"the journal does not hold a request #{number}"))
    return view.entry(journal.entries[number - journal.dropped - 1])


def has_failed(exchange: Exchange) -> bool:
    """Whether its client got anything but a whole success, or `verify` has something to say of it."""
    if exchange.error or exchange.damage or exchange.mistake or exchange.flags:
        return True
    return exchange.done if exchange.status is None else exchange.status >= 400


def _shortened(value: object) -> object:
    if isinstance(value, dict):
        return {name: _shortened(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each) for each in value]
    return f"{value[:MAX_ROW_TEXT]}…" if isinstance(value, str) and len(value) > MAX_ROW_TEXT else value


async def _containing(words: Sequence[str], exchanges: Sequence[Exchange], view: MaskedView) -> list[Exchange]:
    """Finds the requests with every word, in any case. A finished request's text is made once, and kept with it."""
    wanted = [word.casefold().encode() for word in words]
    # Or 404 would be found inside ids, and #1 in #12.
    alone = [re.compile(rb"%b(?<!\w%b)(?!\w)" % (word, word)) for word in wanted if _STATUS_OR_NUMBER.fullmatch(word)]
    found, made = [], 0
    for exchange in exchanges:
        kept = exchange.search_text
        if kept is None or kept.without != view.keys:
            kept = SearchText(_text_of(view.entry(exchange)), view.keys)
            exchange.search_text = kept if exchange.done else None
            made += len(kept.text)
        if all(word in kept.text for word in wanted) and all(each.search(kept.text) for each in alone):
            found.append(exchange)
        if made > _BYTES_PER_SLICE:
            made = 0
            await asyncio.sleep(0)
    return found


def _gist(detail: Mapping[str, object]) -> dict[str, str]:
    """A detail's plain texts, such as a decision's outcome, without the graph of all that might have happened."""
    return {name: value for name, value in detail.items() if isinstance(value, str)}


def _text_of(entry: ShownEntry) -> bytes:
    lines = "\n".join(_parts(entry)).split("\n")
    readable = [decoded(line) for line in lines if "%" in line or "\\" in line]
    return "\n".join(dict.fromkeys(lines + readable)).casefold().encode()


def _parts(entry: ShownEntry) -> Iterator[str]:
    yield f"#{entry['number']}"
    yield from (str(entry[name]) for name in _OUTLINE if entry[name])
    yield from (*entry["notes"], *entry["unanswered"])
    if entry["query"]:
        yield f"{entry['path']}?{entry['query']}"
    if entry["form"]:
        yield orjson.dumps(entry["form"]).decode()
    if entry["detail"]:
        yield from _gist(entry["detail"]).values()
    yield from _message_parts(entry["headers"], entry["body"])
    if response := entry["response"]:
        yield from _message_parts(response["headers"], response["body"])


def _message_parts(headers: Mapping[str, str], body: str) -> list[str]:
    return [*(f"{name}: {value}" for name, value in headers.items()), body]
