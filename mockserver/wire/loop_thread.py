"""An event loop on a thread of its own, inside a process that belongs to somebody's tests."""

import _signal
import _thread
import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from selectors import SelectorKey
from typing import Generic, TypeVar, cast
from weakref import WeakSet

from mockserver.errors import MockServerError
from mockserver.unpatched import DefaultSelector, Socket, asyncio, lifted_patches, threads, time

T = TypeVar("T")
Outcome = tuple[object, BaseException | None]  # what a coroutine returned, or else what it raised

STOP_SECONDS = 30
_BUSY_SECONDS = 0.001  # how long a caller waits for the loop to finish, say, entering the last reply in the journal
_NESTED = "the fake was called in the middle of its own work, probably by a __del__; close that object explicitly"
_SIGNALS = _signal.valid_signals()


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
            from trio import CapacityLimiter, to_thread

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


class _Loop(asyncio.SelectorEventLoop):
    """Not the proactor loop on Windows, which shuts a socket down before it closes it, and so never sends a reset."""

    def time(self) -> float:
        return time.monotonic()


class _Selector(DefaultSelector):
    """Lets go of the loop's lock for as long as the loop waits for its sockets."""

    def __init__(self) -> None:
        super().__init__()
        self.lock = threads.allocate_lock()
        self.lock.acquire()
        self._has_no_timer = False

    def select(self, timeout: float | None = None) -> list[tuple[SelectorKey, int]]:
        self._has_no_timer = timeout is None
        self.lock.release()
        try:
            return super().select(timeout)
        finally:
            self.lock.acquire()

    def is_idle(self) -> bool:
        """Whether the loop has nothing to wake for. What a client has already sent must come first."""
        return self._has_no_timer and not super().select(0)


class LoopThread:
    """Runs coroutines for other threads.

    Handing work to a thread costs more than most requests do. So when the loop has nothing to do, a coroutine begins
    on the caller's thread, and moves to the loop at its first `await asyncio.sleep(0)`. It must not use the loop
    before that.
    """

    def __init__(self) -> None:
        self.is_stopped = False
        self.is_inherited = False  # this process is a forked child, in which the thread does not exist
        self._selector = _Selector()
        with lifted_patches(Socket):  # the loop makes a pair of sockets by which it is woken
            self._loop = _Loop(self._selector)
        self._loop.set_default_executor(_NativeThreads())
        self._stopping = threads.RLock()  # so that no work is handed to a loop that will never run it
        self._caller: int | None = None  # the thread that is running work in the loop's place
        self._tasks: set[asyncio.Task[object]] = set()
        self._ended: Mailbox[None] = Mailbox()
        self._ident = threads.start_new_thread(self._run, ())
        _THREADS.add(self)

    def is_current(self) -> bool:
        return threads.get_ident() == self._ident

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
        if threads.get_ident() in (self._ident, self._caller):
            work.close()
            return report((None, MockServerError(_NESTED)))
        was_collecting = gc.isenabled()
        try:
            gc.disable()  # a user's `__del__` may send a request, which must come after this one
            self._begin_here_if_idle(work)
        except StopIteration as finished:
            return report((finished.value, None))
        finally:
            if was_collecting:
                gc.enable()
        with self._stopping:
            if self.is_stopped:
                work.close()
                return report((None, MockServerError("the server has stopped")))
            self._loop.call_soon_threadsafe(self._begin, work, report, context=Context())
        return None

    def soon(self, callback: Callable[[], object]) -> None:
        """Has the loop call something that touches only work which is already on it."""
        with suppress(RuntimeError):  # the loop has closed, and that work with it
            self._loop.call_soon_threadsafe(callback)

    def stop(self) -> None:
        with self._stopping:
            if self.is_stopped:
                return
            self.is_stopped = True
        self.soon(self._loop.stop)
        self._ended.take(STOP_SECONDS)

    def _begin_here_if_idle(self, work: Coroutine[None, None, object]) -> None:
        """Raises `StopIteration` if that finishes the work."""
        if self.is_stopped or _has_signal_handler() or not self._selector.lock.acquire(timeout=_BUSY_SECONDS):
            return
        try:
            self._caller = threads.get_ident()
            if self._selector.is_idle() and not asyncio.all_tasks(self._loop):
                work.send(None)
        finally:
            self._caller = None
            self._selector.lock.release()

    def _begin(self, work: Coroutine[None, None, object], report: Callable[[Outcome], None]) -> None:
        def finish(task: asyncio.Task[object]) -> None:
            self._tasks.remove(task)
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


def _has_signal_handler() -> bool:
    """Whether the user's code could raise in the middle of ours, where it would pass for a crash of the fake."""
    handlers = filter(callable, map(_signal.getsignal, _SIGNALS))  # the module `signal` takes a hundred times as long
    return any(handler is not _signal.default_int_handler for handler in handlers)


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
