"""Skips a client's pauses in a rerun, since a test that retries three times would otherwise take seconds."""

import asyncio  # noqa: TID251 (the shared modules are the ones to patch)
import sys
import threading
import time  # noqa: TID251
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import pytest

SkipsSleep = Callable[[FrameType, float], bool]  # is given the caller and the seconds

# How the names of threads begin that work for a caller who waits, as those of a web application under test do.
_WORKERS = ("AnyIO worker thread", "asyncio-portal", "anyio-portal", "asyncio_", "ThreadPoolExecutor")


class Sleeps:
    """Stands in for `time.sleep` and `asyncio.sleep` all through the run, and as a rule passes each call on."""

    def __init__(self, config: pytest.Config) -> None:
        self._sleep = time.sleep
        self._async_sleep = asyncio.sleep
        self._skips: SkipsSleep | None = None
        self._thread = 0
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        # Bound methods, since a client may keep them as attributes of a class.
        patch.setattr(time, "sleep", self.sleep)
        patch.setattr(asyncio, "sleep", self.async_sleep)

    @contextmanager
    def skipped_if(self, skips: SkipsSleep) -> Iterator[None]:
        """Applies to this thread and to workers. Another may be a heartbeat, whose pauses are all that slows it."""
        self._skips, self._thread = skips, threading.get_ident()
        try:
            yield
        finally:
            self._skips = None

    @contextmanager
    def clocks_ahead(self, seconds: Callable[[], float]) -> Iterator[None]:
        """Lets a client that gives up by the clock see the time that its skipped pauses would have taken."""

        def ahead(clock: Callable[[], float]) -> Callable[..., float]:
            return lambda *_: clock() + (seconds() if self._applies_here() else 0)

        with pytest.MonkeyPatch.context() as patch:
            for name in ("monotonic", "perf_counter", "time"):
                patch.setattr(time, name, ahead(getattr(time, name)))
            yield

    def sleep(self, seconds: float, /) -> None:
        if not self._is_skipped(sys._getframe(1), seconds):
            self._sleep(seconds)

    async def async_sleep(self, delay: float, result: Any = None) -> Any:
        return await self._async_sleep(0 if self._is_skipped(sys._getframe(1), delay) else delay, result)

    def _applies_here(self) -> bool:
        if self._skips is None:
            return False
        return threading.get_ident() == self._thread or threading.current_thread().name.startswith(_WORKERS)

    def _is_skipped(self, caller: FrameType, seconds: float) -> bool:
        skips = self._skips
        if skips is None or not self._applies_here() or not seconds > 0:
            return False
        is_timer = caller.f_globals.get("__name__", "").startswith("asyncio.")  # a task of its own, or a timeout
        return not is_timer and skips(caller, seconds)
