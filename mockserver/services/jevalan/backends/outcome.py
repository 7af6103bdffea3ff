"""What comes of a call to a backend or a provider, and how a run waits for it.

A run is written once, as a generator that yields a call to make when a request is really forwarded. With simulated
backends it never yields, and so finishes without a task or the event loop.
"""

from collections.abc import Awaitable, Callable, Generator
from typing import NamedTuple, TypeVar

UNREACHABLE = "error sending request"
CUT_SHORT = "error decoding response body"
REDIRECT_LOOP = "error following redirect"
T = TypeVar("T")


class Outcome(NamedTuple):
    status: int = 0
    body: bytes = b""
    failure: str | None = None  # of the transport, in the words of the daemon's HTTP client
    elapsed_ms: int = 0
    timed_out: bool = False
    exit_code: int = 0  # of an `exec` provider; negative for a signal
    stderr: str = ""

    @property
    def ok(self) -> bool:
        return self.failure is None and 200 <= self.status < 300


RealCall = Callable[[], Awaitable[Outcome]]
Steps = Generator[RealCall, Outcome, T]


def finish(steps: Steps[T]) -> T | Awaitable[T]:
    try:
        return _wait_through(steps, next(steps))
    except StopIteration as done:
        result: T = done.value
        return result


def finish_without_calling(steps: Steps[T]) -> T | None:
    """Gives the result, or None if it depends on a real call, which is then not made."""
    try:
        next(steps)
    except StopIteration as done:
        result: T = done.value
        return result
    return None


async def _wait_through(steps: Steps[T], call: RealCall) -> T:
    try:
        while True:
            call = steps.send(await call())
    except StopIteration as done:
        result: T = done.value
        return result
