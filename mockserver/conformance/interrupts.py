"""Ctrl-C and other signals that end a run. They act only while it waits, so that none cuts its bookkeeping in two."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.05
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]

T = TypeVar("T")


class Interrupts:
    """The first signal ends the work, and the second ends the cleaning up. Each raises `KeyboardInterrupt`.

    A request in flight gets a little time, since its reply names what it created. So does the cleaning up, since a
    closing terminal and some job runners send two signals at once.
    """

    def __init__(self) -> None:
        self.times: list[float] = []  # of the signals so far
        self._is_cleaning = False

    def note(self, *_: object) -> None:
        self.times.append(time.monotonic())

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        numbers = [each for each in _SIGNALS if signal.getsignal(each) is not signal.SIG_IGN]  # as under nohup
        earlier = {number: signal.signal(number, self.note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    @contextmanager
    def cleaning_up(self) -> Iterator[None]:
        self._is_cleaning = True
        try:
            yield
        finally:
            self._is_cleaning = False

    def check(self, *, in_flight: bool = False) -> None:
        signals = self.times[1:] if self._is_cleaning else self.times
        grace = GRACE_SECONDS if in_flight or self._is_cleaning else 0
        if signals and time.monotonic() >= signals[0] + grace:
            raise KeyboardInterrupt

    def sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.check()
            time.sleep(min(left, _POLL_SECONDS))

    def wait_for(self, blocking: Callable[[], T]) -> T:
        """Makes a call on another thread, which an interrupted run leaves behind."""
        outcome: Future[T] = Future()

        def call() -> None:
            try:
                outcome.set_result(blocking())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        while not wait([outcome], _POLL_SECONDS).done:
            self.check(in_flight=True)
        return outcome.result()
