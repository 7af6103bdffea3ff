"""Learns whether a client has a timeout, without waiting it out.

While the fake holds a request, a blocking client's timeout is read from its socket. An async client's event loop is
moved an hour ahead, and the client must then hang up. The request is then released, so the test goes on.
"""

import asyncio  # noqa: TID251 (the client's loop is the shared module's)
import socket  # noqa: TID251 (the shared class is the one to patch)
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import pytest

from mockserver.client.service import Fault
from mockserver.errors import MockServerError
from mockserver.unpatched import threads, time
from mockserver.wire.transport import ReplyBody

LONGEST_TIMEOUT = 3600
_POLL_SECONDS = 0.002
_PATIENCE_SECONDS = 0.5  # for a client to begin its read, or to hang up


class TimeoutProbe:
    def __init__(self, url: str, hold: Fault) -> None:
        self.has_timeout: bool | None = None  # None if the client is out of sight, as in another process
        self._port = urlsplit(url).port
        self._hold = hold
        self._has_sent = False
        self._unanswered: set[socket.socket] = set()
        self._loop: asyncio.AbstractEventLoop | None = None  # that sent the latest request
        self._timeouts: dict[int, float | None] = {}  # of the blocking reads that are under way, by thread
        self._is_over = False
        self._is_watching = threads.allocate_lock()

    @contextmanager
    def watching(self) -> Iterator[None]:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("send", "sendall", "sendmsg", "recv", "recv_into"):
                if method := getattr(socket.socket, name, None):  # a guard against the network may have replaced them
                    noting = self._noting_sends if name.startswith("send") else self._noting_reads
                    patch.setattr(socket.socket, name, noting(method))
            self._patch_transport(patch)
            self._is_watching.acquire()
            threads.start_new_thread(self._watch, ())
            try:
                yield
            finally:
                self._is_over = True
                self._is_watching.acquire()

    def _watch(self) -> None:
        try:
            with suppress(MockServerError), self._hold:  # a reset removes the hold
                while not self._is_over and not self._hold.waiting:
                    time.sleep(_POLL_SECONDS)
                is_in_sight = self._soon(lambda: self._has_sent, _PATIENCE_SECONDS / 10)
                if is_in_sight and self._soon(lambda: bool(self._timeouts or self._loop)):
                    self.has_timeout = self._judge()
        finally:
            self._is_watching.release()

    def _judge(self) -> bool | None:
        timeouts, loop = list(self._timeouts.values()), self._loop
        if timeouts and all(each is not None and each <= LONGEST_TIMEOUT for each in timeouts):
            return True
        if loop is None:
            return False if timeouts else None
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(_move_ahead, loop)
        return self._soon(lambda: not self._hold.waiting) or self._is_over

    def _soon(self, condition: Callable[[], bool], seconds: float = _PATIENCE_SECONDS) -> bool:
        deadline = time.monotonic() + seconds
        while not self._is_over and time.monotonic() < deadline:
            if condition():
                return True
            time.sleep(_POLL_SECONDS)
        return False

    def _noting_sends(self, send: Callable[..., Any]) -> Callable[..., Any]:
        def noting(connection: socket.socket, *arguments: object) -> Any:
            if self._leads_to_the_fake(connection):
                self._note_send(is_async=not connection.getblocking())
                self._unanswered.add(connection)
            return send(connection, *arguments)

        return noting

    def _noting_reads(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def noting(connection: socket.socket, *arguments: object, **options: object) -> Any:
            if not connection.getblocking() or connection not in self._unanswered:
                return read(connection, *arguments, **options)
            self._unanswered.discard(connection)  # the later reads of an open stream are not what is held
            with self._reading(connection.gettimeout()):
                return read(connection, *arguments, **options)

        return noting

    def _patch_transport(self, patch: pytest.MonkeyPatch) -> None:
        take, take_async = ReplyBody.take, ReplyBody.take_async

        def noting(body: ReplyBody) -> object:
            self._note_send(is_async=False)
            with self._reading(body.timeout):
                return take(body)

        async def noting_async(body: ReplyBody) -> object:
            self._note_send(is_async=True)
            with self._reading(body.timeout):
                return await take_async(body)

        patch.setattr(ReplyBody, "take", noting)
        patch.setattr(ReplyBody, "take_async", noting_async)

    def _note_send(self, *, is_async: bool) -> None:
        self._has_sent, self._loop = True, None
        with suppress(RuntimeError):  # there is none
            if is_async and isinstance(loop := asyncio.get_running_loop(), asyncio.BaseEventLoop):  # unlike uvloop's
                self._loop = loop

    @contextmanager
    def _reading(self, timeout: float | None) -> Iterator[None]:
        thread = threads.get_ident()
        self._timeouts[thread] = timeout
        try:
            yield
        finally:
            self._timeouts.pop(thread, None)

    def _leads_to_the_fake(self, connection: socket.socket) -> bool:
        try:
            return bool(connection.getpeername()[1:2] == (self._port,))
        except OSError:
            return False


def _move_ahead(loop: asyncio.AbstractEventLoop) -> None:
    """The clock stays ahead, since timers that are set from now on would be an hour late if it went back."""
    now = loop.time
    loop.time = lambda: now() + LONGEST_TIMEOUT  # type: ignore[method-assign]
