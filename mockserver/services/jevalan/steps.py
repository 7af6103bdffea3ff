"""Work that only sometimes has to wait.

A run is written once, as a generator that yields an awaitable when a call is really forwarded. With simulated backends
it never yields, and so finishes without a task or a turn of the event loop.
"""

from collections.abc import Awaitable, Generator
from typing import Any, TypeVar

T = TypeVar("T")
Steps = Generator[Awaitable[Any], Any, T]


def finish(steps: Steps[T]) -> T | Awaitable[T]:
    try:
        return _wait_through(steps, next(steps))
    except StopIteration as done:
        result: T = done.value
        return result


async def _wait_through(steps: Steps[T], pending: Awaitable[Any]) -> T:
    try:
        while True:
            pending = steps.send(await pending)
    except StopIteration as done:
        result: T = done.value
        return result
