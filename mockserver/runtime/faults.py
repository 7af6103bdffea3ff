"""Faults: what a test has asked to go wrong, and when each one fires."""

import asyncio
from collections.abc import Mapping
from random import Random
from typing import Any

from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Contract, Operation, is_aimed_at
from mockserver.runtime.exchange import Exchange
from mockserver.wire.reply import Reply

MAX_FAULTS = 1000

CONNECTION_FAULTS = ("connection_reset", "empty_reply")
BODY_FAULTS = ("truncated_body", "malformed_body")
STREAM_FAULTS = ("stream_stall", "stream_cut", "stream_error", "stream_split")
WEBSOCKET_FAULTS = ("websocket_drop",)


class ArmedFault:
    """Built from the control contract's `NewFault`. It first waits, if asked to, and then fails, if asked to."""

    def __init__(self, number: int, contract: Contract, spec: Mapping[str, Any], seed: str) -> None:
        self.number = number
        self.spec = spec
        self.operation, self.pinned = contract.find(spec["on"])
        self.error = _known_error(spec["error"], self.operation) if "error" in spec else None
        self.delay: float = spec.get("delay_seconds", 0)
        self.hold: bool = spec.get("hold", False)
        self.times: int | None = spec.get("times")
        self.after_frames: int = spec.get("after_frames", 0)
        self.retry_after: int | None = spec.get("retry_after")
        self.in_stream = self.error in STREAM_FAULTS + WEBSOCKET_FAULTS
        self.when: str = spec.get("when", "after" if self.in_stream or self.error in BODY_FAULTS else "before")
        self.fired = 0
        self.struck = 0  # of those, the times that it had its effect: a stream may end before `after_frames`
        self.released = asyncio.Event()
        self._chance = Random(seed) if "rate" in spec else None
        self._check()

    def _check(self) -> None:
        if self.error is None and not self.delay and not self.hold:
            raise MockServerError("a fault needs an error, delay_seconds above 0, or hold")
        if self.in_stream and self.when == "before":
            raise MockServerError(f'{self.error} acts on a reply that has begun; leave out when="before"')
        if self.after_frames and (not self.in_stream or self.error == "stream_split"):
            raise MockServerError("after_frames goes with stream_stall, stream_cut, stream_error or websocket_drop")
        if self.retry_after is not None and not self.is_refusal:
            raise MockServerError("retry_after goes with one of the service's errors or a 5xx status")

    @property
    def is_refusal(self) -> bool:
        return isinstance(self.error, int) or self.error in self.operation.errors

    def fires(self, exchange: Exchange, reply: Reply | None) -> bool:
        return (
            self.fired != self.times
            and not self.released.is_set()
            and (self.when == "before") == (reply is None)
            and is_aimed_at(self.operation, self.pinned, exchange.operation, exchange.params)
            and not (self.in_stream and reply is not None and reply.stream is None)
            and (self._chance is None or self._chance.random() < self.spec["rate"])
        )

    def __str__(self) -> str:
        return str(self.error or ("hold" if self.hold else f"delay of {self.delay:g} s"))


class Faults:
    def __init__(self, seed: int) -> None:
        self.armed: dict[int, ArmedFault] = {}
        self.last_number = 0  # goes on after a reset, so that an old handle cannot reach a new fault
        self._seed = seed
        self._added = 0

    def add(self, contract: Contract, spec: Mapping[str, Any]) -> ArmedFault:
        if len(self.armed) >= MAX_FAULTS:
            raise MockServerError(f"a sandbox holds at most {MAX_FAULTS} faults; remove some, or reset it")
        fault = ArmedFault(self.last_number + 1, contract, spec, f"{self._seed}:{self._added + 1}")
        self._added += 1
        self.last_number += 1
        self.armed[fault.number] = fault
        return fault

    async def wait_out(self, exchange: Exchange, reply: Reply | None = None) -> ArmedFault | None:
        """Sits through delays and holds, before the handler or, given its reply, after it. Gives the first failure.

        Each fault is taken only when its turn comes, so a client that hangs up leaves the later ones for its retry.
        """
        for fault in list(self.armed.values()):
            if fault.fires(exchange, reply):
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

    def problems(self) -> list[str]:
        return [
            f'the fault "{fault}" on {fault.spec["on"]} never fired'
            + (f": the stream ended before {fault.after_frames} frames had passed" if fault.fired else "")
            for fault in self.armed.values()
            if fault.times is not None and not fault.struck
        ]


def _known_error(error: str | int, operation: Operation) -> str | int:
    if str(error).isascii() and str(error).isdecimal():
        if len(str(error)) == 3 and 500 <= int(error) <= 599:
            return int(error)
        named = [name for name, status in operation.errors.items() if str(status) == str(error)]
        raise MockServerError(
            f"a status must be 5xx; name any other error{did_you_mean('', named or operation.errors)}"
        )
    known = [*operation.errors, *CONNECTION_FAULTS]
    if operation.status == 101:
        known += WEBSOCKET_FAULTS
    else:
        known += BODY_FAULTS if operation.status != 204 else ()
        known += STREAM_FAULTS if operation.streams else ()
    if error not in known:
        raise MockServerError(f'{operation.label} has no error "{error}"{did_you_mean(str(error), known)}')
    return error
