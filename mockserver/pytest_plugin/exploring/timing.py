"""Time in a rerun: a client's pauses are skipped, its clocks run ahead, and there is a deadline."""

import _thread
import asyncio  # noqa: TID251 (the shared modules are the ones to patch)
import signal
import sys
import threading
import time  # noqa: TID251
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from types import FrameType
from typing import Any

import pytest

from mockserver.pytest_plugin.exploring.frames import module_of, stack_from

# It is given the caller, the seconds, and whether the test is waiting for that caller. It says whether to skip.
OnPause = Callable[[FrameType, float, bool], bool]

# How the names of threads begin that work for a caller who waits, and the modules that serve a live server's requests.
_WORKERS = ("AnyIO worker thread", "asyncio-portal", "anyio-portal", "asyncio_", "ThreadPoolExecutor")
_SERVERS = (
    "http.server",
    "wsgiref.",
    "werkzeug.serving",
    "waitress.task",
    "uvicorn.protocols.",
    "aiohttp.web_protocol",
)
_AGAIN_AFTER_SECONDS = 0.25  # for a client that swallows even the deadline's exception


class Clocks:
    """Stands in for the sleeps and the clocks all through the run, since a client may keep them as it is imported."""

    def __init__(self, config: pytest.Config) -> None:
        self.on_pause: OnPause | None = None
        self.ahead = 0.0  # of the monotonic clocks, which never go back
        self.wall_ahead = 0.0
        self._thread = threading.get_ident()
        self._sleep, self._async_sleep = time.sleep, asyncio.sleep
        self._real: dict[str, Callable[[], float]] = {
            name: getattr(time, name) for name in ("monotonic", "perf_counter", "time")
        }
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        config.add_cleanup(self._remove_clocks)  # type: ignore[arg-type]
        # Bound methods, since a client may keep them as attributes of a class.
        patch.setattr(time, "sleep", self.sleep)
        patch.setattr(asyncio, "sleep", self.async_sleep)
        with suppress(ImportError):
            native = import_module("_time_machine")
            for name in ("patch", "unpatch"):
                patch.setattr(native, name, partial(self._on_real_clocks, getattr(native, name)))
        if "freezegun" not in sys.modules:  # or it would not know a stand-in that a client has imported by name
            self.install_clocks()

    def install_clocks(self) -> None:
        """Leaves alone a clock that a test has replaced."""
        for name, real in self._real.items():
            if getattr(time, name) is real:
                setattr(time, name, getattr(self, name))

    def _remove_clocks(self) -> bool:
        ours = [name for name in self._real if getattr(time, name) == getattr(self, name)]
        for name in ours:
            setattr(time, name, self._real[name])
        return bool(ours)

    def _on_real_clocks(self, change: Callable[[], None]) -> None:
        """time-machine rewrites these functions in memory, and would crash the process on any but the built-in ones."""
        had_clocks = self._remove_clocks()
        try:
            change()
        finally:
            if had_clocks:
                self.install_clocks()

    def advance(self, seconds: float) -> None:
        self.ahead += seconds
        self.wall_ahead += seconds

    def monotonic(self) -> float:
        return self._real["monotonic"]() + self.ahead

    def perf_counter(self) -> float:
        return self._real["perf_counter"]() + self.ahead

    def time(self) -> float:
        return self._real["time"]() + self.wall_ahead

    def sleep(self, seconds: float, /) -> None:
        if not self._is_skipped(sys._getframe(1), seconds):
            self._sleep(seconds)

    async def async_sleep(self, delay: float, result: Any = None) -> Any:
        return await self._async_sleep(0 if self._is_skipped(sys._getframe(1), delay) else delay, result)

    def _is_skipped(self, caller: FrameType, seconds: float) -> bool:
        on_pause = self.on_pause
        is_timer = module_of(caller).startswith("asyncio.")  # a task of its own, or a timeout
        return (
            on_pause is not None
            and seconds > 0
            and not is_timer
            and on_pause(caller, seconds, self._is_awaited(caller))
        )

    def _is_awaited(self, caller: FrameType) -> bool:
        """Any other thread may be a heartbeat, whose pauses are all that slows it."""
        if threading.get_ident() == self._thread or threading.current_thread().name.startswith(_WORKERS):
            return True
        return any(module_of(frame).startswith(_SERVERS) for frame in stack_from(caller))


@contextmanager
def deadline(seconds: float, ring: Callable[[], None]) -> Iterator[None]:
    """Calls `ring` on the main thread when the time is up, and again and again from then on."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    number = getattr(signal, "SIGALRM", signal.SIGTERM)
    earlier = signal.signal(number, lambda *_: ring())
    try:
        with _timer(seconds) if hasattr(signal, "setitimer") else _timer_thread(seconds, number):
            yield
    finally:
        signal.signal(number, earlier)


@contextmanager
def _timer(seconds: float) -> Iterator[None]:
    signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_AFTER_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


@contextmanager
def _timer_thread(seconds: float, number: signal.Signals) -> Iterator[None]:
    """For Windows. It ends a loop, but cannot wake a call that is blocked."""
    is_over = threading.Event()

    def ring() -> None:
        wait = seconds
        while not is_over.wait(wait):
            _thread.interrupt_main(number)
            wait = _AGAIN_AFTER_SECONDS

    timer = threading.Timer(0, ring)
    timer.start()
    try:
        yield
    finally:
        is_over.set()
        timer.join()
