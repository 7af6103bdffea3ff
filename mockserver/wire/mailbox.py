"""Carries values from the server's thread to a caller that waits for them."""

import _thread
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from mockserver.unpatched import asyncio

T = TypeVar("T")


class Mailbox(Generic[T]):
    """Has one reader, which may be a thread, a greenlet or a task. A wait that runs out raises `TimeoutError`."""

    __slots__ = ("_bells", "_values")

    def __init__(self) -> None:
        self._values: deque[T] = deque()
        self._bells: list[Callable[[], object]] = []

    def put(self, value: T) -> None:
        self._values.append(value)
        while self._bells:
            self._bells.pop()()

    def take(self, timeout: float | None) -> T:
        while not self._values:
            bell = _thread.allocate_lock()  # gevent replaces this with a lock that lets other greenlets run
            bell.acquire()
            self._bells.append(bell.release)
            if not self._values and not bell.acquire(timeout=-1 if timeout is None else timeout):
                raise TimeoutError
        return self._values.popleft()

    async def take_async(self, timeout: float | None) -> T:
        """Always gives other tasks a turn, as reading a socket would."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # the task is Trio's
            from anyio import CapacityLimiter, to_thread

            return await to_thread.run_sync(self.take, timeout, abandon_on_cancel=True, limiter=CapacityLimiter(1))
        await asyncio.sleep(0)
        while not self._values:
            await self._until_put(loop, timeout)
        return self._values.popleft()

    async def _until_put(self, loop: asyncio.AbstractEventLoop, timeout: float | None) -> None:
        bell = asyncio.Event()

        def ring() -> None:
            with suppress(RuntimeError):  # the reader's loop has closed
                loop.call_soon_threadsafe(bell.set)

        self._bells.append(ring)
        if not self._values:
            async with asyncio.timeout(timeout):
                await bell.wait()
