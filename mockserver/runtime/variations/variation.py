"""What a variation is, how it is armed, and what a service says about its own."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from mockserver.openapi.contract import Operation
from mockserver.runtime.advice import PASS_OPTIONAL, joined
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.armed import ArmedFault, Faults, FaultSpec
from mockserver.runtime.faults.fault import Fault
from mockserver.wire.reply import Reply


@dataclass(frozen=True)
class Variation:
    """One way in which a service may behave otherwise: its faults, and what a verdict must know of them."""

    name: str
    description: str  # what the service did, in plain words
    faults: Sequence[Fault]
    _: KW_ONLY
    harmless: bool = False  # it then strikes every call, where a failure strikes one
    is_final: bool = False  # it is a refusal that cannot clear, so the same request gets it again
    lasts: bool = False  # it could clear, but the same request gets it again for ever
    spreads: bool = False  # every later request to the service gets it too
    family: str = "reply"  # failures of one family are usually handled by the same code
    follows: str | None = None  # exploring tries it only if the client has retried under this variation
    builds_on: Sequence[str] = ()  # a client that fails under one of these variations fails under this one too
    for_each_test: bool = False  # exploring tries this failure in every test, and not once for a call site
    needs: str | None = None  # the harmless variation that gives it a call to strike, if the test makes none
    by_operation: bool = True  # exploring tries it on one operation at a time
    changes_fields: bool = False  # a test that compares whole replies may fail under it
    changes_data: bool = False  # a test that reads the fake's stored data may fail under it
    doubt: str | None = None  # why a client that fails under it may still be right

    def suits(self, call: Exchange, state: object) -> bool:
        """Whether it could have struck a call that is over."""
        return all(
            fault.suits(call.operation)
            and fault.suits_request(call, state)
            and (fault.when == "before" or fault.suits_reply(call.status or 0, is_stream=call.frames is not None))
            for fault in self.faults
        )

    def would_show(self, call: Exchange) -> bool:
        """Whether a call that it suits would have gone differently."""
        return all(fault.would_show(call) for fault in self.faults)

    def fields_at_stake(self, call: Exchange) -> list[str]:
        return [name for fault in self.faults for name in fault.fields_at_stake(call)]


class ArmedVariation(ArmedFault):
    kind = "variation"

    def __init__(self, spec: FaultSpec, matches: Callable[[Exchange], bool], variation: Variation) -> None:
        super().__init__(spec, matches, variation.faults)
        self.name = variation.name
        self.variation = variation
        self.violations: Callable[[], list[str]] = list  # what the client did that the test has forbidden
        self._first: Hashable = None  # the likeness of the first request that it struck

    @property
    def is_over(self) -> bool:
        return self.released.is_set() or (self.fired > 0 and not self.variation.harmless)

    def picks(self, exchange: Exchange, state: object, reply: Reply | None) -> bool:
        variation = self.variation
        if exchange.operation is None or self.released.is_set():
            return False
        if self.fired and variation.spreads:
            return exchange.service == self.spec["service"]
        if self.fired and (variation.is_final or variation.lasts):
            return likeness(exchange) == self._first
        return super().picks(exchange, state, reply)

    def fire(self, exchange: Exchange) -> None:
        if not self.fired:
            self._first = likeness(exchange)
        exchange.varied += (self.name,)
        super().fire(exchange)

    def problem(self) -> str | None:
        name = f'the variation "{self.name}" of {self.spec.get("on", self.spec["service"])}'
        if violations := self.violations():
            return f"under {name}, the client {'; and '.join(violations)}"
        if self.struck or self.spec.get("optional"):
            return None
        return joined(f"{name} never happened: no request was there for it; if it need not, ", PASS_OPTIONAL)

    def as_default(self) -> ArmedFault:
        default = super().as_default()
        assert isinstance(default, ArmedVariation)
        default.violations = list  # they are judged by this world's journal
        return default


def variations_among(faults: Faults) -> list[ArmedVariation]:
    return [each for each in faults.armed.values() if isinstance(each, ArmedVariation)]


def likeness(exchange: Exchange) -> Hashable:
    """Is equal for a request and its unchanged repeat. A form's boundary does not count."""
    body = exchange.body[:1024] if exchange.clipped else exchange.body
    _, is_form, boundary = exchange.headers.get(b"content-type", b"").partition(b"boundary=")
    if is_form:
        body = body.replace(boundary.strip(b'"'), b"")
    credential = exchange.headers.get(b"authorization")
    return exchange.service, exchange.method, exchange.path, exchange.query, credential, body


class Leftover(NamedTuple):
    """A stored object, without the ids and times that differ from run to run."""

    kind: str
    name: str
    content: str  # what else must be equal for two runs to have left the same data
    place: str | None  # two of one name in one place are duplicates; None if a name may repeat
    is_avoidable: bool = True  # False if the service gives a client no way to find the first before making another


class Variability:
    """What may vary in one service, and what it takes to judge a client of it."""

    variations: Sequence[Variation] = ()

    def cannot_clear(self, refusal: Exchange) -> bool:
        """Whether the same request is sure to be refused again."""
        return refusal.status in (400, 401, 413)

    def is_paid(self, operation: Operation) -> bool:
        return False

    def subject_of(self, exchange: Exchange) -> str | None:
        """What tells apart requests to one operation that other code makes, such as the name of a flow."""
        return None

    def refusing_decision(self, exchange: Exchange) -> str | None:
        """The word by which a reply tells the client not to go ahead."""
        return None

    def streamed_answer(self, exchange: Exchange) -> str | None:
        """The text that a stream has carried, if it is an answer in pieces."""
        return None

    def has_faults(self, state: Any) -> bool:
        """Whether something in the state has been arranged to fail."""
        return False

    def touched(self, state: Any) -> tuple[Iterable[Leftover], Iterable[Leftover]]:
        """At least the objects that changed since the reset, and their namesakes: as they were, and as they are."""
        return (), ()
