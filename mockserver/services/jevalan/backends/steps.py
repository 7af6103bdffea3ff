"""Work that only sometimes has to wait.

A run is written once, as a generator that yields a call to make when a request is really forwarded. With simulated
backends it never yields, and so finishes without a task or a turn of the event loop.
"""

from collections.abc import Awaitable, Callable, Generator
from typing import TypeVar

from mockserver.services.jevalan.backends.outcome import Outcome

T = TypeVar("T")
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
