"""Compares requests with what a test expects, which may be partial or a wildcard, and says how they differ."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypedDict, cast

import orjson

from mockserver.documents.schema import Location, show_location
from mockserver.errors import MockServerError
from mockserver.openapi.contract import Operation, is_aimed_at
from mockserver.openapi.inputs import Unreadable, outline_form, read_form, read_json, read_query
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import frames_of, masked, reply_headers_of
from mockserver.runtime.service import Services, SomeService

BODY_NOT_KEPT = "the body was too large to keep, so it cannot be compared"
REPLY_NOT_KEPT = "the reply is no longer whole in the journal, so it cannot be compared"
REPLY_KEYS = ("status", "error", "response")
UNROUTED_ERRORS = ("not_found", "method_not_allowed")
_ANY_SIZE, _DEEPEST = 10**9, 200  # beyond what either service takes
ANY = {"$any": True}


class ReplyMatchSpec(TypedDict, total=False):
    status: object
    headers: Mapping[str, object]
    body: object
    json: object
    frames: Sequence[object]
    damage: str | None


class MatchSpec(TypedDict, total=False):
    """What a test expects of a request, as the control contract's `Match` describes it. Values may be wildcards."""

    service: str
    on: str
    status: object
    error: object
    done: bool
    query: Mapping[str, object]
    headers: Mapping[str, object]
    json: object
    form: Mapping[str, object]
    response: ReplyMatchSpec


class Matcher:
    """Tells which requests meet a match, and how the others differ from it."""

    def __init__(self, given: Mapping[str, object], services: Services) -> None:
        self.match = match = cast(MatchSpec, given)  # the control contract has checked it
        self._services = services
        self.operation: Operation | None = None
        self.pinned: Mapping[str, str] = {}
        self.unknown_target: MockServerError | None = None  # why `on` names no operation, where it need not
        if "on" in match:
            self._aim(match["on"])

    @cached_property
    def services(self) -> list[SomeService]:
        return [self._services[name] for name in self._services if self.match.get("service", name) == name]

    def _aim(self, on: str) -> None:
        if "service" not in self.match:
            raise MockServerError('"on" needs "service" beside it; in Python, use the handle of that service')
        try:
            self.operation, self.pinned = self.services[0].contract.find(on)
        except MockServerError as error:
            # A test that errs on purpose may assert that a path which the contract lacks was refused.
            statuses = (self.match.get("status"), self.match.get("response", {}).get("status"))
            is_refused = any(each in (404, 405, "4xx") for each in statuses)
            if not is_refused and self.match.get("error") not in UNROUTED_ERRORS:
                raise
            self.unknown_target = error

    @property
    def operations(self) -> list[Operation]:
        """The operations that a matching request could be for."""
        if self.operation:
            return [self.operation]
        return [each for service in self.services for each in service.contract.operations.values()]

    @property
    def reads_body(self) -> bool:
        return "json" in self.match or "form" in self.match

    @property
    def reads_reply(self) -> bool:
        return any(key in self.match for key in REPLY_KEYS)

    def is_on_target(self, exchange: Exchange) -> bool:
        if self.unknown_target and not has_shape(exchange, self.match["on"]):
            return False
        if self.operation is None:
            return self.match.get("service") in (None, exchange.service)
        return is_aimed_at(self.operation, self.pinned, exchange.operation, exchange.params)

    def matches(self, exchange: Exchange) -> bool:
        return self.is_on_target(exchange) and next(self.differences(exchange, ()), None) is None

    def matches_request(self, exchange: Exchange) -> bool:
        """Whether all but its reply is as expected."""
        return self.is_on_target(exchange) and next(self._request_differences(exchange, ()), None) is None

    def names_refusal_of(self, exchange: Exchange) -> bool:
        """Whether the test has said, by asserting this match, that it knows of the request's refusal."""
        status, error = exchange.excusing_refusals[-1]
        expected = self.match.get("status", self.match.get("response", {}).get("status", ANY))
        if expected != ANY and (status or 0) >= 400 and status_fits(expected, status):
            return True
        return error is not None and self.match.get("error", ANY) != ANY and fits(self.match["error"], error)

    def differences(self, exchange: Exchange, public: Collection[str]) -> Iterator[str]:
        match = self.match
        if "status" in match and not status_fits(match["status"], exchange.status):
            yield f"status: expected {show(match['status'])}, got {show(exchange.status)}"
        if match.get("error") == ANY and exchange.error is None:
            yield "error: expected one, got none"
        if "error" in match:
            yield from compare(match["error"], exchange.error, ("error",))
        if "done" in match:
            yield from compare(match["done"], exchange.done, ("done",))
        yield from self._request_differences(exchange, public)
        if "response" in match:
            yield from _reply_differences(match["response"], exchange)

    def _request_differences(self, exchange: Exchange, public: Collection[str]) -> Iterator[str]:
        match = self.match
        for name, expected in match.get("headers", {}).items():
            sent = exchange.header_values(name)
            if not any(fits(expected, value) for value in sent):
                yield from _compare_text("headers", name, expected, [", ".join(sent)] if sent else [], public)
        try:
            if match.get("query") == {} and exchange.query:
                yield "query: expected none"
            for name, expected in match.get("query", {}).items():
                values = [value for key, value in read_query(exchange.query) if key == name]
                yield from _compare_text("query", name, expected, values, public)
            if self.reads_body:
                yield from self._body_differences(exchange)
        except Unreadable as error:
            yield str(error)

    def _body_differences(self, exchange: Exchange) -> Iterator[str]:
        match, is_kept = self.match, not (exchange.clipped or exchange.oversized)
        if "form" in match and exchange.form is not None:
            yield from compare(match["form"], exchange.form, ("form",))
        elif not is_kept:
            yield BODY_NOT_KEPT
        elif "form" in match:
            form = outline_form(read_form(exchange.headers.get(b"content-type", b""), exchange.body))
            yield from compare(match["form"], form, ("form",))
        if "json" in match and is_kept:
            yield from compare(match["json"], read_json(exchange.body, _ANY_SIZE, _DEEPEST), ("json",))

    def __str__(self) -> str:
        shown = {name: value for name, value in self.match.items() if name not in ("service", "on")}
        for part, values in (("headers", self.match.get("headers")), ("query", self.match.get("query"))):
            if values:
                shown[part] = {name: masked(name, str(value), ()) for name, value in values.items()}
        target = self.match.get("on") or self.match.get("service") or "any service"
        conditions = ", ".join(f"{name}={show(each)}" for name, each in shown.items())
        return f"{target} with {conditions}" if conditions else target


def has_shape(exchange: Exchange, target: str) -> bool:
    """Whether a request has the method and the path of `METHOD /path`, in which `{anything}` is any segment."""
    method, _, template = target.partition(" ")
    expected, given = template.split("/"), exchange.path.split("/")
    if exchange.method != method.upper() or len(expected) != len(given):
        return False
    return all(part == other or part.startswith("{") for part, other in zip(expected, given, strict=True))


def _reply_differences(expected: ReplyMatchSpec, exchange: Exchange) -> Iterator[str]:
    if "damage" in expected:
        yield from compare(expected["damage"], exchange.damage, ("response", "damage"))
    if exchange.status is None:
        if expected.keys() != {"damage"}:
            yield "response: expected one, got none"
        return
    if "status" in expected and not status_fits(expected["status"], exchange.status):
        yield f"response.status: expected {show(expected['status'])}, got {exchange.status}"
    if wanted := {name.lower(): value for name, value in expected.get("headers", {}).items()}:
        yield from compare(wanted, reply_headers_of(exchange), ("response", "headers"))
    if expected.keys() & {"body", "json", "frames"}:
        yield from [REPLY_NOT_KEPT] if exchange.reply_clipped else _content_differences(expected, exchange)


def _content_differences(expected: ReplyMatchSpec, exchange: Exchange) -> Iterator[str]:
    if "body" in expected:
        yield from compare(expected["body"], exchange.sent_body.decode(errors="replace"), ("response", "body"))
    if "json" in expected:
        try:
            yield from compare(
                expected["json"], read_json(exchange.sent_body, _ANY_SIZE, _DEEPEST), ("response", "json")
            )
        except Unreadable as error:
            yield f"response: {error}"
    remaining = iter(frames_of(exchange) or ())
    for index, frame in enumerate(expected.get("frames", ())):
        if not any(fits(frame, sent) for sent in remaining):
            yield f"response.frames[{index}]: no {'later ' if index else ''}frame has {show(frame)}"
            return


def _compare_text(part: str, name: str, expected: object, sent: list[str], public: Collection[str]) -> Iterator[str]:
    if not isinstance(expected, str) and not is_wildcard(expected):
        expected = show(expected)
    if len(sent) == 1 and fits(expected, sent[0]):
        return
    wanted = show(masked(name, expected, public) if isinstance(expected, str) else expected)
    got = ", ".join(show(masked(name, value, public)) for value in sent) or "nothing"
    yield f"{part}.{name}: expected {wanted}, got {got}{' (another value)' if got == wanted else ''}"


def pattern_of(expected: object) -> re.Pattern[str] | None:
    """The regular expression in `{"$pattern": ...}`, if that is what was given."""
    if not isinstance(expected, dict) or expected.keys() != {"$pattern"}:
        return None
    try:
        return re.compile(expected["$pattern"])
    except (re.error, TypeError, OverflowError) as error:
        raise MockServerError(f"{show(expected)} has no valid regular expression: {error}") from None


def is_wildcard(expected: object) -> bool:
    return expected == ANY or pattern_of(expected) is not None


def fits(expected: object, actual: object) -> bool:
    return next(compare(expected, actual, ()), None) is None


def status_fits(expected: object, status: int | None) -> bool:
    """Compares a status with what is expected, which may also be a class of statuses, such as "4xx"."""
    if status is None:
        return False
    if isinstance(expected, str):
        return expected[0] == str(status)[0]
    return fits(expected, str(status) if pattern_of(expected) else status)


def compare(expected: object, actual: object, at: Location) -> Iterator[str]:
    """Gives each difference. An object may have more keys than were expected, unless none were."""
    if expected == ANY:
        return
    if pattern := pattern_of(expected):
        if not isinstance(actual, str) or not pattern.search(actual):
            yield f"{show_location(at)}: expected text that matches {show(pattern.pattern)}, got {show(actual)}"
    elif isinstance(expected, dict) and isinstance(actual, dict) and expected:
        for key, value in expected.items():
            if key in actual:
                yield from compare(value, actual[key], (*at, key))
            else:
                yield f"{show_location((*at, key))}: expected {show(value)}, got nothing"
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from compare(*pair, (*at, index))
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield f"{show_location(at)}: {_contrast(show(expected, None), show(actual, None))}"


def _contrast(expected: str, actual: str) -> str:
    """Two long texts are shown from near where they part."""
    common = next((index for index, pair in enumerate(zip(expected, actual, strict=False)) if pair[0] != pair[1]), 0)
    start = common - 30 if common > 100 else 0
    lead = "..." if start else ""
    return f"expected {lead}{expected[start : start + 200]}, got {lead}{actual[start : start + 200]}"


def show(value: object, limit: int | None = 200) -> str:
    return orjson.dumps(value).decode()[:limit]
