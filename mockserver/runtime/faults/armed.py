"""The faults that a test has armed in a sandbox, and which requests they strike."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Literal, Required, TypedDict

from mockserver.errors import MockServerError
from mockserver.runtime.advice import PASS_OPTIONAL, joined
from mockserver.runtime.delivery import Delivery
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.fault import Failure, Fault, Strike
from mockserver.unpatched import asyncio, random
from mockserver.wire.reply import Reply

MAX_FAULTS = 1000


class FaultSpec(TypedDict, total=False):
    """The control contract's `NewFault`, or the same fields of `NewVariation`."""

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


class ArmedFault:
    """Faults that act together, on the requests that `matches` and the spec's counts pick."""

    kind = "fault"

    def __init__(self, spec: FaultSpec, matches: Callable[[Exchange], bool], faults: Sequence[Fault]) -> None:
        self.name = faults[-1].name
        self.when = spec.get("when", faults[-1].when)
        self.interrupts = any(fault.interrupts for fault in faults)
        self.closes_port = faults[-1].closes_port
        self.number = 0  # given by the sandbox, like the seed
        self.seed = ""
        self._matches = matches
        self._unused_faults = faults
        self._start(spec)

    def _start(self, spec: FaultSpec) -> None:
        self.spec = spec
        self.faults = copy.deepcopy(self._unused_faults)
        self.matched = 0  # the requests that it was for, skipped ones included
        self.fired = 0
        self.struck = 0  # of those, the times that it had its effect: a stream may end before `after_frames`
        self.waiting = 0  # the requests that it keeps waiting now
        self.released = asyncio.Event()
        self._chance: random.Random | None = None

    @property
    def is_over(self) -> bool:
        return self.fired == self.spec.get("times") or self.released.is_set()

    def picks(self, exchange: Exchange, state: object, reply: Reply | None) -> bool:
        if self.is_over or not self._matches(exchange) or not self._suits(exchange, state, reply):
            return False
        self.matched += 1
        if self.matched <= self.spec.get("skip", 0):
            return False
        if "rate" not in self.spec:
            return True
        self._chance = self._chance or random.Random(self.seed)
        return self._chance.random() < self.spec["rate"]

    def _suits(self, exchange: Exchange, state: object, reply: Reply | None) -> bool:
        return all(
            fault.suits(exchange.operation)
            and fault.suits_request(exchange, state)
            and (reply is None or fault.suits_reply(reply.status, is_stream=reply.stream is not None))
            for fault in self.faults
        )

    def fire(self, exchange: Exchange) -> None:
        self.fired += 1
        if not self.faults[-1].may_miss:
            self.count_strike()
        exchange.is_faulted = True
        exchange.note(f"{self.kind}: {self.name}")
        if not all(fault.keeps_bytes for fault in self.faults):
            exchange.altered_by = exchange.altered_by or exchange.notes[-1]

    def count_strike(self) -> None:
        self.struck += 1

    def as_default(self) -> "ArmedFault":
        """Gives what is left of the fault, for a test that need not use it."""
        spec = self.spec.copy()
        spec["optional"] = True
        if "times" in spec:
            spec["times"] -= self.fired
        if "skip" in spec:
            spec["skip"] = max(spec["skip"] - self.matched, 0)
        default = copy.copy(self)
        default._start(spec)
        return default

    def problem(self) -> str | None:
        """Says how it fell short of what the test arranged."""
        name = f'the fault "{self.name}" on {self.spec.get("on", self.spec["service"])}'
        skip, times = self.spec.get("skip", 0), self.spec.get("times", 1)
        if self.spec.get("optional"):
            return None
        if "rate" in self.spec:
            return None if self.matched > skip else f"{name} never fired: no request was there for it"
        if self.struck >= times:
            return None
        shortfall = f"fired {self.struck} of {times} times" if self.struck else "never fired"
        if self.fired > self.struck:
            return f"{name} {shortfall}: the stream ended before {self.spec.get('after_frames', 0)} frames had passed"
        skipped = f": it skips {skip} of the requests, and {self.matched} came" if skip else ""
        return joined(f"{name} {shortfall}{skipped}; if it need not, ", PASS_OPTIONAL)


class Faults:
    def __init__(self, seed: int, defaults: Sequence[ArmedFault] = ()) -> None:
        self.armed = {fault.number: fault.as_default() for fault in defaults}
        self.last_number = max(self.armed, default=0)  # goes on after a reset, so an old handle reaches no new fault
        self._seed = seed
        self._added = 0

    def arm(self, fault: ArmedFault) -> None:
        if len(self.armed) >= MAX_FAULTS:
            raise MockServerError(f"a sandbox holds at most {MAX_FAULTS} faults; remove some, or reset it")
        self._added += 1
        self.last_number += 1
        fault.number, fault.seed = self.last_number, fault.seed or f"{self._seed}:{self._added}"
        self.armed[fault.number] = fault

    def refusal_of(self, service: str) -> ArmedFault | None:
        """The fault for which a service refuses connections."""
        for fault in self.armed.values():
            if fault.closes_port and fault.spec["service"] == service and not fault.is_over:
                return fault
        return None

    def in_order(self) -> list[ArmedFault]:
        """Puts the test's own faults before the defaults, which would otherwise keep them from firing."""
        last_default = self.last_number - self._added
        return sorted(self.armed.values(), key=lambda fault: fault.number <= last_default)

    def problems(self) -> list[str]:
        return [problem for fault in self.armed.values() if (problem := fault.problem())]


class RequestFaults:
    """Applies a sandbox's faults to one request. The pipeline calls each method at its step."""

    def __init__(
        self, faults: Faults, exchange: Exchange, state: object, error_reply: Callable[[str | int], Reply]
    ) -> None:
        self.failure: tuple[Failure, Strike] | None = None
        self._faults = faults
        self._exchange = exchange
        self._state = state
        self._error_reply = error_reply
        self._acting: list[tuple[Fault, Strike]] = []  # all but the failure

    async def wait_out(self, reply: Reply | None, on_first: Callable[[], None] | None = None) -> None:
        """Sits through delays and holds, before the handler or, given its reply, after it, up to the first failure.

        Each fault fires only once it is reached, so a client that hangs up leaves the later ones for its retry.
        """
        for armed in self._picking(reply, interrupts=True):
            if on_first is not None:
                on_first()
                on_first = None
            strike = self._fire(armed)
            armed.waiting += 1
            try:
                for fault in armed.faults:
                    await fault.wait(strike)
            finally:
                armed.waiting -= 1
            if self.failure:
                return

    @contextmanager
    def around_handler(self) -> Iterator[None]:
        for armed in self._picking(None, interrupts=False):
            self._fire(armed)
        with ExitStack() as stack:
            for fault, strike in self._acting:
                stack.enter_context(fault.around_handler(strike))
            yield

    async def send(self, delivery: Delivery, reply: Reply) -> None:
        if self.failure:
            failure, strike = self.failure
            reply = failure.reshape(strike, reply)
        for armed in self._picking(reply, interrupts=False):
            self._fire(armed)
        for fault, strike in sorted(self._acting, key=lambda each: each[0].layer):
            if fault.suits_reply(reply.status, is_stream=reply.stream is not None):
                reply = fault.reshape(strike, reply)
        await (self.failure[0].send(delivery, reply) if self.failure else delivery.send(reply))

    def _picking(self, reply: Reply | None, *, interrupts: bool) -> Iterator[ArmedFault]:
        when = "before" if reply is None else "after"
        for armed in self._faults.in_order():
            is_its_step = armed.when == when and armed.interrupts == interrupts
            if is_its_step and armed.picks(self._exchange, self._state, reply):
                yield armed

    def _fire(self, armed: ArmedFault) -> Strike:
        armed.fire(self._exchange)
        strike = Strike(self._exchange, self._state, self._error_reply, armed.released, armed.count_strike)
        for fault in armed.faults:
            if isinstance(fault, Failure):
                self.failure = fault, strike
            else:
                self._acting.append((fault, strike))
        return strike
