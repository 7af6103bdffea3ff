"""A rerun's deadline. Only a signal can end a test that waits for ever, so there is none on Windows."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_AGAIN_AFTER_SECONDS = 0.25  # for a client that swallows even the deadline's exception


class Alarm:
    def __init__(self) -> None:
        self._is_installed = False
        self._ring: Callable[[], None] = lambda: None

    @contextmanager
    def installed(self) -> Iterator[None]:
        if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
            yield
            return
        earlier = signal.signal(signal.SIGALRM, self._handle)
        self._is_installed = True
        try:
            yield
        finally:
            self.cancel()
            self._is_installed = False
            signal.signal(signal.SIGALRM, earlier)

    def set(self, seconds: float, ring: Callable[[], None]) -> None:
        """With 0 seconds it never rings."""
        if self._is_installed:
            self._ring = ring
            signal.signal(signal.SIGALRM, self._handle)  # the last run's own timeout may have replaced it
            signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_AFTER_SECONDS)

    def cancel(self) -> None:
        if self._is_installed:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _handle(self, *_: object) -> None:
        self._ring()
