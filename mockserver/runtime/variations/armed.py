"""A variation that a test has asked for. It stands among the faults, so a request pays nothing while there is none."""

import copy
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from typing import Any, TypeVar

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults import BAD_GATEWAY, GATEWAY_REPLY, Aim, ArmedFault, Faults, FaultSpec
from mockserver.runtime.variations.variation import Variation
from mockserver.wire.reply import Reply

T = TypeVar("T")


class ArmedVariation(ArmedFault):
    def __init__(self, number: int, spec: FaultSpec, aim: Aim, variation: Variation) -> None:
        super().__init__(number, spec, aim, seed="")
        self.raw_reply = GATEWAY_REPLY if variation.error == BAD_GATEWAY else None
        self.variation = copy.deepcopy(variation)
        self.when = "before" if variation.moment == "request" else "after"
        self.in_stream = variation.family == "stream" and variation.error is not None
        self.after_frames = 1
        self.misdeeds: Callable[[], list[str]] = list  # what the client did that the test has forbidden
        self._pristine = variation
        self._refused: Hashable = None

    def _check(self) -> None:
        """Unlike a fault, it needs no error."""

    @property
    def is_over(self) -> bool:
        return self.released.is_set() or (self.fired > 0 and not self.variation.harmless)

    def fires(self, exchange: Exchange, reply: Reply | None) -> bool:
        error = self.variation.error_for(exchange.operation) if exchange.operation else None
        if error is None or not self._takes(exchange, reply):
            return False
        self.error = error
        if self.variation.is_final or self.variation.lasts:
            self._refused = likeness(exchange)
        return True

    def acts(self, exchange: Exchange, reply: Reply | None) -> bool:
        """Whether it varies this call in a way of its own, rather than as a fault."""
        if exchange.operation is None or self.variation.error_for(exchange.operation) is not None:
            return False
        if not self._takes(exchange, reply):
            return False
        self.fired = self.struck = self.fired + 1
        exchange.note(f"variation: {self}")
        return True

    def _takes(self, exchange: Exchange, reply: Reply | None) -> bool:
        variation, operation = self.variation, exchange.operation
        if operation is None or (variation.moment == "request") != (reply is None) or not self._aim.matches(exchange):
            return False
        if self.is_over:
            return self._refused is not None and not self.released.is_set() and self._refused == likeness(exchange)
        if not variation.suits(operation, exchange):
            return False
        if reply is not None and not variation.suits_reply(reply.status, is_stream=reply.stream is not None):
            return False
        self.matched += 1
        return self.matched > self.spec.get("skip", 0)

    def as_default(self) -> "ArmedVariation":
        spec = self.spec.copy()
        spec["optional"], spec["skip"] = True, max(spec.get("skip", 0) - self.matched, 0)
        return ArmedVariation(self.number, spec, self._aim, self._pristine)

    def problem(self) -> str | None:
        name = f'the variation "{self}" of {self.spec.get("on", self.spec["service"])}'
        if misdeeds := self.misdeeds():
            return f"under {name}, the client {'; and '.join(misdeeds)}"
        if self.struck or self.spec.get("optional"):
            return None
        return f"{name} never happened: no request was there for it; if it need not, pass optional=True"

    def __str__(self) -> str:
        return self.variation.name


def likeness(exchange: Exchange) -> Hashable:
    """Is equal for a request and its unchanged repeat. A form's boundary does not count."""
    body = exchange.body[:1024] if exchange.clipped else exchange.body
    _, is_form, boundary = exchange.headers.get(b"content-type", b"").partition(b"boundary=")
    if is_form:
        body = body.replace(boundary.strip(b'"'), b"")
    credential = exchange.headers.get(b"authorization")
    return exchange.service, exchange.method, exchange.path, exchange.query, credential, body


def variations_among(faults: Faults) -> list[ArmedVariation]:
    return [each for each in faults.armed.values() if isinstance(each, ArmedVariation)]


def answer_varied(faults: Faults, state: Any, exchange: Exchange, answer: Callable[[], T]) -> T:
    with ExitStack() as stack:
        for armed in variations_among(faults):
            if armed.acts(exchange, None):
                stack.enter_context(armed.variation.during(state, exchange))
        return answer()


def reshaped(faults: Faults, exchange: Exchange, reply: Reply) -> Reply:
    # Those that cut or join frames come last, since the others need one whole frame at a time.
    for armed in sorted(variations_among(faults), key=lambda each: each.variation.family == "chunks"):
        if exchange.operation and armed.acts(exchange, reply):
            reply = armed.variation.reshape(exchange.operation, exchange, reply)
    return reply
