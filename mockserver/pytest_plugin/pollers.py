"""Tells a test's requests from those of a thread that was polling before the test began."""

import sys
import threading
from collections.abc import Collection
from contextlib import suppress
from threading import Thread  # noqa: TID251 (only as a type)

from mockserver.client.connection import CheckFailed
from mockserver.client.journal import Request
from mockserver.sandbox import Sandbox
from mockserver.unpatched import time

PATIENCE_SECONDS = 1  # how long a test that would otherwise fail waits to see a request come again
REQUESTS_READ = 200
_POOL_WORKER = "AnyIO worker thread"  # it idles on after its job, such as serving the dashboard's files


class Pollers:
    def __init__(self) -> None:
        self._older_threads: set[Thread] = set()
        self._leftover_threads: dict[Thread, str] = {}  # with the test that left each
        self._leftover_requests: set[tuple[object, ...]] = set()
        self._seen_again: set[tuple[object, ...]] = set()

    def begin(self) -> None:
        self._older_threads = set(threading.enumerate())
        self._leftover_threads = {
            thread: test for thread, test in self._leftover_threads.items() if thread in self._older_threads
        }
        self._seen_again.clear()

    def note_leftovers(self, sandbox: Sandbox, test: str) -> None:
        """Remembers the threads that outlive a test, and the requests that they may go on making."""
        if threads := [each for each, name in self._new_threads().items() if name != _POOL_WORKER]:
            self._leftover_threads |= dict.fromkeys(threads, test)
            self._leftover_requests |= set(map(_outline, sandbox.journal.latest(REQUESTS_READ)))

    def are_threads_left(self) -> bool:
        return bool(self._leftover_threads or self._new_threads())

    def tests_that_left_threads(self) -> list[str]:
        """Names the tests whose threads were still running when this test began."""
        return list(dict.fromkeys(self._leftover_threads.values()))

    def left_by_earlier_tests(self, requests: Collection[Request]) -> list[Request]:
        """Picks the requests that a thread which outlived its test may have made."""
        if not self._leftover_threads:
            return []
        return [each for each in requests if _outline(each) in self._leftover_requests]

    def polled(self, sandbox: Sandbox, requests: Collection[Request]) -> list[Request]:
        """Picks the requests that come again while the test stands still and has no thread of its own."""
        if not requests or self._new_threads():
            return []
        awaited = set(map(_likeness, requests))
        deadline, count = time.monotonic() + PATIENCE_SECONDS, len(sandbox.journal)
        with suppress(CheckFailed):
            while awaited - self._seen_again and (left := deadline - time.monotonic()) > 0:
                later = sandbox.journal.wait_for(times=count + 1, timeout=left)[count:]
                self._seen_again |= set(map(_likeness, later))
                count += len(later)
        return [each for each in requests if _likeness(each) in self._seen_again]

    def wait_for_leftovers(self) -> None:
        """Gives the threads that the process would wait for anyway a moment to send what they have left."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        for thread in self._leftover_threads:
            while _is_at_work(thread) and time.monotonic() < deadline:
                thread.join(0.01)

    def _new_threads(self) -> dict[Thread, str]:
        return {each: each.name for each in threading.enumerate() if each not in self._older_threads}


def _is_at_work(thread: Thread) -> bool:
    frame = sys._current_frames().get(thread.ident or 0)
    is_idle_in_pool = frame is not None and frame.f_code.co_name == "_worker"
    return thread.is_alive() and not thread.daemon and not is_idle_in_pool


def _outline(request: Request) -> tuple[object, ...]:
    """What stays the same from one poll to the next, whatever a reset has done between them."""
    return request.service, request.method, request.path, hash(request.body)


def _likeness(request: Request) -> tuple[object, ...]:
    return *_outline(request), request.mistake
