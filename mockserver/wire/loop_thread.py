"""An event loop on a thread of its own, inside a process that belongs to somebody's tests."""

import os
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from typing import TypeVar, cast
from weakref import WeakSet

from mockserver.errors import MockServerError
from mockserver.unpatched import asyncio, import_unpatched, threads
from mockserver.wire.mailbox import Mailbox

T = TypeVar("T")
Outcome = tuple[object, BaseException | None]  # what a coroutine returned, or else what it raised

STOP_SECONDS = 30


def new_event_loop() -> asyncio.AbstractEventLoop:
    library = asyncio if sys.platform == "win32" else import_unpatched("uvloop")
    return cast(asyncio.AbstractEventLoop, library.new_event_loop())


class LoopThread:
    """Runs coroutines for other threads.

    Handing work to a thread costs more than most requests do. So where `is_unused` is given and the loop has nothing
    to do, a coroutine begins on the caller's thread, and moves to the loop at its first `await asyncio.sleep(0)`.
    It must not use the loop before that.
    """

    def __init__(self, is_unused: Callable[[], bool] = lambda: False) -> None:
        self.is_stopped = False
        self.is_inherited = False  # this process is a forked child, in which the thread does not exist
        self._is_unused = is_unused
        self._loop = new_event_loop()
        self._loop.set_default_executor(_NativeThreads())
        self._turn = threads.RLock()  # held while a caller runs work, and to change the next two
        self._is_idle = False
        self._jobs = 0
        self._tasks: set[asyncio.Task[object]] = set()
        self._ended: Mailbox[None] = Mailbox()
        self._ident = threads.start_new_thread(self._run, ())
        _THREADS.add(self)

    def is_current(self) -> bool:
        return threads.get_ident() == self._ident

    def claim(self) -> None:
        """Keeps callers from running their work beside the loop's. The loop calls it before work of its own."""
        with self._turn:
            self._is_idle = False

    def call(self, work: Coroutine[None, None, T], timeout: float = STOP_SECONDS) -> T:
        """Gives what `work` returns, or raises what it raises."""
        outcome: Mailbox[Outcome] = Mailbox()
        self.start(work, outcome.put)
        try:
            result, error = outcome.take(timeout)
        except TimeoutError:
            raise MockServerError(f"the server did not answer in {timeout:g} s") from None
        if error is not None:
            raise error
        return cast(T, result)

    def start(self, work: Coroutine[None, None, object], report: Callable[[Outcome], None]) -> None:
        with self._turn:
            if self.is_stopped:
                work.close()
                return report((None, MockServerError("the server has stopped")))
            if self._is_idle:
                try:
                    work.send(None)
                except StopIteration as finished:
                    return report((finished.value, None))
            self._is_idle = False
            self._jobs += 1
            self._loop.call_soon_threadsafe(self._begin, work, report, context=Context())
        return None

    def soon(self, callback: Callable[[], object]) -> None:
        """Has the loop call something that touches only work which is already on it."""
        with suppress(RuntimeError):  # the loop has closed, and that work with it
            self._loop.call_soon_threadsafe(callback)

    def stop(self) -> None:
        with self._turn:
            if self.is_stopped:
                return
            self.is_stopped = True
        self.soon(self._loop.stop)
        self._ended.take(STOP_SECONDS)

    def _begin(self, work: Coroutine[None, None, object], report: Callable[[Outcome], None]) -> None:
        def finish(task: asyncio.Task[object]) -> None:
            self._tasks.remove(task)
            with self._turn:
                self._jobs -= 1
                self._is_idle = not self._jobs and self._is_unused() and not asyncio.all_tasks(self._loop)
            error = MockServerError("the server has stopped") if task.cancelled() else task.exception()
            report((None if error else task.result(), error))

        task = self._loop.create_task(work)
        task.add_done_callback(finish)
        self._tasks.add(task)

    def _run(self) -> None:
        try:
            self._loop.run_forever()
            self._loop.run_until_complete(_cancel_other_tasks())
            self._loop.close()
        finally:
            self._ended.put(None)


async def _cancel_other_tasks() -> None:
    if others := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in others:
            task.cancel()
        await asyncio.wait(others, timeout=1)


class _NativeThreads(ThreadPoolExecutor):
    """Gives each call a thread of the operating system, whatever a test or gevent has made of `threading.Thread`."""

    def submit(self, function: Callable[..., T], /, *arguments: object, **keywords: object) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*arguments, **keywords))
                except BaseException as error:
                    future.set_exception(error)

        threads.start_new_thread(run, ())
        return future


def _mark_inherited() -> None:
    for thread in _THREADS:
        thread.is_inherited = True


_THREADS: WeakSet[LoopThread] = WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_mark_inherited)
