"""Which of the client's functions send a request, and where each call of the client begins and what it returns."""

import gc
import inspect
import re
import socket  # noqa: TID251 (the shared module is the one to patch)
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

import pytest

from mockserver.exploring.observation import ClientCall
from mockserver.pytest_plugin.exploring.frames import module_of, owner_of, stack_from
from mockserver.pytest_plugin.exploring.timeouts import LONGEST_TIMEOUT

_REQUEST_LINE = re.compile(rb"([A-Z]{3,7}) (/[^ ?]*)\S* HTTP/1")
_LONGEST_LINE = 2000
_NO_CLIENTS = ("mockserver", "_pytest", "threading", "queue", "logging", "unittest")  # a test waits or checks in these


class Sender(NamedTuple):
    functions: tuple[str, ...]  # the client's, innermost first
    is_in_background: bool  # on a thread that was running before the test's body


class Senders:
    def __init__(self, item: pytest.Item) -> None:
        self._item = item
        self._by_request: dict[str, Sender] = {}
        self._earlier_threads: set[object] = set()
        self._unanswered: dict[int, str] = {}  # by the socket's id
        self.with_timeout: set[str] = set()  # the requests whose replies were read by a blocking call that has one

    def install(self, patch: pytest.MonkeyPatch) -> None:
        self._earlier_threads = {each for each in threading.enumerate() if each is not threading.current_thread()}
        for name in ("send", "sendall"):
            if send := getattr(socket.socket, name, None):
                patch.setattr(socket.socket, name, self._watched(send))
        for name in ("recv", "recv_into"):
            if read := getattr(socket.socket, name, None):
                patch.setattr(socket.socket, name, self._watched_read(read))

    def _watched_read(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def watched(connection: socket.socket, *arguments: object, **options: object) -> Any:
            __tracebackhide__ = True
            request = self._unanswered.pop(id(connection), None)
            if request and 0 < (connection.gettimeout() or 0) <= LONGEST_TIMEOUT:
                self.with_timeout.add(request)
            return read(connection, *arguments, **options)

        return watched

    def _watched(self, send: Callable[..., Any]) -> Callable[..., Any]:
        def watched(connection: object, data: Any, *flags: int) -> Any:
            __tracebackhide__ = True
            if line := _REQUEST_LINE.match(bytes(memoryview(data)[:_LONGEST_LINE])):
                request = self._unanswered[id(connection)] = b" ".join(line.groups()).decode(errors="replace")
                if request not in self._by_request:
                    frames = [each for each in stack_from(sys._getframe(1)) if owner_of(each, self._item) == "client"]
                    is_in_background = threading.current_thread() in self._earlier_threads
                    self._by_request[request] = Sender(tuple(map(_name, frames)), is_in_background)
            return send(connection, data, *flags)

        return watched

    def of(self, request: str) -> Sender | None:
        """Tells who first sent a request during the body, by its method and path."""
        return self._by_request.get(request)

    def is_stray(self, request: str) -> bool:
        """Whether a subscription is a fixture's, which comes before the body or in it as chance has it."""
        sender = self.of(request)
        return bool(self._earlier_threads) if sender is None else sender.is_in_background


def _name(frame: FrameType) -> str:
    """A subclass may handle failures otherwise, so the instance's class counts."""
    code = frame.f_code
    owner = type(frame.f_locals.get("self")).__name__ if code.co_varnames[:1] == ("self",) else ""
    return f"{module_of(frame)}.{code.co_qualname} {owner}"


@contextmanager
def client_calls_noted(item: pytest.Item, calls: list[ClientCall], last_request: Callable[[], int]) -> Iterator[None]:
    """Notes each call that the tests' code makes of other code, unless the client is the caller of both."""
    running: dict[FrameType, ClientCall] = {}

    def profile(frame: FrameType, event: str, value: object) -> None:
        if event == "return":
            if frame in running:
                _note_value(running[frame], frame.f_code.co_flags, value)
        elif event == "call" and frame not in running and is_called_by_test(frame):
            running[frame] = ClientCall(last_request())
            calls.append(running[frame])
        elif event == "call" and calls and (error := sys.exception()) and _is_handed_to_test(error, frame, item):
            calls[-1].yielded.append(error)

    callers: dict[object, bool] = {}  # whether a piece of code is the tests', since this is asked at every call

    def is_called_by_test(frame: FrameType) -> bool:
        caller = frame.f_back
        if caller is None:
            return False
        if (is_test := callers.get(caller.f_code)) is None:
            is_test = callers[caller.f_code] = owner_of(caller, item) == "test"
        if not is_test or module_of(frame).startswith(_NO_CLIENTS) or owner_of(frame, item) == "test":
            return False
        return all(owner_of(each, item) != "client" for each in stack_from(caller))

    earlier = sys.getprofile()
    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(earlier if callable(earlier) else None)


def _is_handed_to_test(error: BaseException, frame: FrameType, item: pytest.Item) -> bool:
    """Whether this is a callback of the test's, or a mock, that is called with the error."""
    if module_of(frame) == "unittest.mock" and frame.f_code.co_name == "__call__":
        return any(each is error for each in frame.f_locals["args"])
    return owner_of(frame, item) == "test" and any(each is error for each in frame.f_locals.values())


def _note_value(call: ClientCall, flags: int, value: object) -> None:
    """A frame also "returns" whenever it yields or awaits. A coroutine's last value is its result."""
    if flags & inspect.CO_GENERATOR:
        call.yielded.append(value)
    elif not flags & inspect.CO_ASYNC_GENERATOR:
        call.returned = value
    elif type(value).__name__ == "async_generator_wrapped_value":
        call.yielded += gc.get_referents(value)
