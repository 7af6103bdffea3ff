"""Faults: what a test has asked to go wrong, and when each one fires."""

import base64
import re
from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple, Required, TypedDict

from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.unpatched import asyncio, random
from mockserver.wire.reply import HEADER_NAME, Reply

MAX_FAULTS = 1000

CONNECTION_FAULTS = ("connection_reset", "empty_reply")
BODY_FAULTS = ("truncated_body", "malformed_body")
STREAM_FAULTS = ("stream_stall", "stream_cut", "stream_error", "stream_split")
WEBSOCKET_FAULTS = ("websocket_drop",)
BAD_GATEWAY = "bad_gateway"
REFUSED = "connection_refused"

_GATEWAY_PAGE = b"<html><head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1></body></html>\n"
GATEWAY_REPLY = Reply(502, _GATEWAY_PAGE, ((b"content-type", b"text/html"),))
_HEADER_NAME = re.compile(HEADER_NAME)
_FRAMING_HEADERS = ("content-length", "transfer-encoding", "connection", "date")


class FaultSpec(TypedDict, total=False):
    """A fault as a test asks for it, which is the control contract's `NewFault`."""

    service: Required[str]
    on: str
    match: dict[str, object]
    error: str | int
    reply_headers: dict[str, str]
    reply_body: str
    reply_body_base64: str
    delay_seconds: float
    hold: bool
    skip: int
    times: int
    rate: float
    when: Literal["before", "after"]
    after_frames: int
    retry_after: int
    optional: bool


class Aim(NamedTuple):
    """The requests that a fault is for."""

    operations: Collection[Operation]  # the one that `on` names, or else all of the service's
    matches: Callable[[Exchange], bool]


class ArmedFault:
    """A fault in a sandbox. It first waits, if asked to, and then fails, if asked to."""

    def __init__(self, number: int, spec: FaultSpec, aim: Aim, seed: str) -> None:
        self.number = number
        self.spec = spec
        self.raw_reply = _raw_reply(spec)  # sent as it is, in place of the service's own refusal
        self.error = spec.get("error") if self.raw_reply else _known_error(spec, aim.operations)
        self.delay = spec.get("delay_seconds", 0)
        self.hold = spec.get("hold", False)
        self.times = spec.get("times")
        self.after_frames = spec.get("after_frames", 0)
        self.retry_after = spec.get("retry_after")
        self.in_stream = self.error in STREAM_FAULTS + WEBSOCKET_FAULTS
        self.when = spec.get("when", "after" if self.in_stream or self.error in BODY_FAULTS else "before")
        self.matched = 0  # the requests that it was for, skipped ones included
        self.fired = 0
        self.struck = 0  # of those, the times that it had its effect: a stream may end before `after_frames`
        self.released = asyncio.Event()
        self._aim = aim
        self._seed = seed
        self._chance = random.Random(seed) if "rate" in spec else None
        self._check()

    def _check(self) -> None:
        if self.error is None and not self.delay and not self.hold:
            raise MockServerError("a fault needs an error, delay_seconds above 0, or hold")
        if self.error == REFUSED and (extra := sorted(self.spec.keys() - {"service", "error", "optional"})):
            raise MockServerError(
                f"{REFUSED} closes the whole service's port until it is released, so it takes no {' or '.join(extra)}; "
                "for some requests only, use connection_reset"
            )
        if self.in_stream and self.when == "before":
            raise MockServerError(f'{self.error} acts on a reply that has begun; leave out when="before"')
        if self.after_frames and (not self.in_stream or self.error == "stream_split"):
            raise MockServerError("after_frames goes with stream_stall, stream_cut, stream_error or websocket_drop")
        if self.retry_after is not None and not self.is_refusal:
            raise MockServerError("retry_after goes with one of the service's errors or a 5xx status")

    @property
    def is_refusal(self) -> bool:
        wire_faults = (*CONNECTION_FAULTS, *BODY_FAULTS, *STREAM_FAULTS, *WEBSOCKET_FAULTS, REFUSED)
        return self.error is not None and self.error not in wire_faults

    @property
    def is_over(self) -> bool:
        return self.fired == self.times or self.released.is_set()

    def fires(self, exchange: Exchange, reply: Reply | None) -> bool:
        """Whether it strikes this request, before the handler or, given its reply, after it."""
        moment = "before" if reply is None else "after"
        if self.is_over or self.when != moment:
            return False
        if not self._aim.matches(exchange) or not self._suits(exchange.operation, reply):
            return False
        self.matched += 1
        if self.matched <= self.spec.get("skip", 0):
            return False
        return self._chance is None or self._chance.random() < self.spec["rate"]

    def _suits(self, operation: Operation | None, reply: Reply | None) -> bool:
        if self.in_stream and reply is not None and reply.stream is None:
            return False
        if not isinstance(self.error, str) or self.raw_reply or self.error in CONNECTION_FAULTS:
            return True
        return operation is not None and self.error in _errors_of(operation)

    def as_default(self) -> "ArmedFault":
        """Gives what is left of the fault, for a test that need not use it."""
        spec = self.spec.copy()
        spec["optional"] = True
        if "times" in spec:
            spec["times"] -= self.fired
        if "skip" in spec:
            spec["skip"] = max(spec["skip"] - self.matched, 0)
        return ArmedFault(self.number, spec, self._aim, self._seed)

    def problem(self) -> str | None:
        """Says how it fell short of what the test arranged."""
        name = f'the fault "{self}" on {self.spec.get("on", self.spec["service"])}'
        skip = self.spec.get("skip", 0)
        if self.spec.get("optional") or self.error == REFUSED:  # the operating system refuses without telling us
            return None
        if self._chance is not None:
            return None if self.matched > skip else f"{name} never fired: no request was there for it"
        if self.struck >= (self.times or 1):
            return None
        shortfall = f"fired {self.struck} of {self.times} times" if self.struck else "never fired"
        if self.fired > self.struck:
            return f"{name} {shortfall}: the stream ended before {self.after_frames} frames had passed"
        skipped = f": it skips {skip} of the requests, and {self.matched} came" if skip else ""
        return f"{name} {shortfall}{skipped}; if it need not, pass optional=True"

    def __str__(self) -> str:
        return str(self.error or ("hold" if self.hold else f"delay of {self.delay:g} s"))


class Faults:
    def __init__(self, seed: int, defaults: Sequence[ArmedFault] = ()) -> None:
        self.armed = {fault.number: fault.as_default() for fault in defaults}
        self.last_number = max(self.armed, default=0)  # goes on after a reset, so an old handle reaches no new fault
        self._seed = seed
        self._added = 0

    def add(self, spec: FaultSpec, aim: Aim) -> ArmedFault:
        return self.arm(ArmedFault(self.last_number + 1, spec, aim, f"{self._seed}:{self._added + 1}"))

    def arm(self, fault: ArmedFault) -> ArmedFault:
        """Adds a fault whose number is the one after `last_number`."""
        if len(self.armed) >= MAX_FAULTS:
            raise MockServerError(f"a sandbox holds at most {MAX_FAULTS} faults; remove some, or reset it")
        self._added += 1
        self.last_number += 1
        self.armed[fault.number] = fault
        return fault

    def refusal_of(self, service: str) -> ArmedFault | None:
        """The fault for which a service refuses connections."""
        for fault in self.armed.values():
            if fault.error == REFUSED and fault.spec["service"] == service and not fault.is_over:
                return fault
        return None

    async def wait_out(
        self, exchange: Exchange, reply: Reply | None = None, on_first: Callable[[], None] | None = None
    ) -> ArmedFault | None:
        """Sits through delays and holds, before the handler or, given its reply, after it. Gives the first failure.

        Each fault is taken only when its turn comes, so a client that hangs up leaves the later ones for its retry.
        """
        for fault in self._in_turn():
            if fault.fires(exchange, reply):
                if on_first is not None:
                    on_first()
                    on_first = None
                fault.fired += 1
                fault.struck += not fault.in_stream
                exchange.note(f"fault: {fault}")
                if fault.delay:
                    await asyncio.sleep(fault.delay)
                if fault.hold:
                    await fault.released.wait()
                if fault.error is not None:
                    return fault
        return None

    def _in_turn(self) -> list[ArmedFault]:
        """Puts the test's own faults before the defaults, which would otherwise keep them from firing."""
        last_default = self.last_number - self._added
        own = [fault for fault in self.armed.values() if fault.number > last_default]
        return own + [fault for fault in self.armed.values() if fault.number <= last_default]

    def problems(self) -> list[str]:
        return [problem for fault in self.armed.values() if (problem := fault.problem())]


def _raw_reply(spec: FaultSpec) -> Reply | None:
    if not spec.keys() & {"reply_headers", "reply_body", "reply_body_base64"}:
        return GATEWAY_REPLY if spec.get("error") == BAD_GATEWAY else None
    status = spec.get("error")
    if not isinstance(status, int) or not 200 <= status <= 599:
        raise MockServerError("a reply's own headers or body goes with a status from 200 to 599 as the error")
    try:
        body = spec.get("reply_body", "").encode() or base64.b64decode(spec.get("reply_body_base64", ""), validate=True)
    except ValueError:
        raise MockServerError("reply_body_base64 goes with text in base64") from None
    if body and status in (204, 304):
        raise MockServerError(f"a status of {status} goes with no body")
    return Reply(status, body, tuple(_raw_header(*header) for header in spec.get("reply_headers", {}).items()))


def _raw_header(name: str, value: str) -> tuple[bytes, bytes]:
    if not _HEADER_NAME.fullmatch(name) or not value.isprintable():
        raise MockServerError(f"reply_headers goes with plain names and values of one line, unlike {name[:80]!r}")
    if name.lower() in _FRAMING_HEADERS:
        raise MockServerError(
            f"reply_headers goes with any header but {', '.join(_FRAMING_HEADERS)}: the fake sets those"
        )
    return name.lower().encode(), value.strip().encode()


def _errors_of(operation: Operation) -> list[str]:
    if operation.status == 101:
        return [*operation.errors, *WEBSOCKET_FAULTS]
    body_faults = BODY_FAULTS if operation.status != 204 else ()
    return [*operation.errors, *body_faults, *(STREAM_FAULTS if operation.streams else ())]


def _known_error(spec: FaultSpec, operations: Collection[Operation]) -> str | int | None:
    if (error := spec.get("error")) is None:
        return None
    documented = {name: status for operation in operations for name, status in operation.errors.items()}
    if str(error).isascii() and str(error).isdecimal():
        if len(str(error)) == 3 and 500 <= int(error) <= 599:
            return int(error)
        named = [name for name, status in documented.items() if str(status) == str(error)]
        advice = f"give a reply_body, or name any other error{did_you_mean('', named or documented)}"
        raise MockServerError(f"a status must be 5xx; {advice}")
    known = dict.fromkeys(
        [*(name for each in operations for name in _errors_of(each)), *CONNECTION_FAULTS, BAD_GATEWAY, REFUSED]
    )
    if error not in known:
        subject = next(iter(operations)).label if "on" in spec else spec["service"]
        raise MockServerError(f'{subject} has no error "{error}"{did_you_mean(str(error), known)}')
    return error
