"""Errors that never reach pytest, since the client runs behind a web application, in a command or on a thread."""

import asyncio  # noqa: TID251 (the shared module is the one to patch)
import logging
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import wraps
from inspect import isbuiltin, iscoroutinefunction
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

import pytest

from mockserver.exploring.observation import LogRecord, Observation, RaisedError
from mockserver.exploring.tracebacks import is_library_file, printed_error
from mockserver.exploring.values import masked
from mockserver.pytest_plugin.exploring.errors import DOUBTFUL_STATUSES, raised_error
from mockserver.pytest_plugin.exploring.frames import owner_of

# The module, the class and the method through which a test calls a web application, in its process or on a port.
_WEB_CLIENTS = (
    ("django.test.client", "Client", "request"),
    ("django.test.client", "AsyncClient", "request"),
    ("werkzeug.test", "Client", "open"),
    ("httpx", "Client", "send"),
    ("httpx", "AsyncClient", "send"),
    ("httpx2", "Client", "send"),
    ("httpx2", "AsyncClient", "send"),
    ("aiohttp", "ClientResponse", "start"),
    ("http.client", "HTTPConnection", "getresponse"),
)
_OTHER_CRASHES = re.compile(r"^\s+at .*:\d+|^panic: |panicked at |Traceback", re.M)  # Node, Java, Go, Rust and rich
_PRINTED_WARNING = re.compile(r"^.*\b(warn|warning|error|critical)\b.*$", re.M | re.I)
_EXIT_CODE = re.compile(r"(main|cli)\(|\b(rc|code|exit_?code|exit_status)\b")
_NUMBER = re.compile(r"\d+")


def reported_status(status: int | None) -> RaisedError | None:
    is_report = status is not None and status >= 400 and status not in DOUBTFUL_STATUSES
    return RaisedError("deliberate", f"the status {status}") if is_report else None


def reported_exit_code(error: RaisedError) -> RaisedError | None:
    """That of a command which the test has called as a function."""
    match error.comparison:
        case (int(code), "==", 0) if code and error.place and _EXIT_CODE.search(error.place.code):
            return RaisedError("deliberate", f"the exit code {code}")
    return None


def port_of(response: object) -> int | None:
    """The port that an HTTP library's response has come from."""
    with suppress(Exception):  # one that an application has made may refuse to give a URL
        return urlsplit(str(getattr(response, "url", ""))).port
    return None


class ApplicationWatch:
    """Notes how each call to an application has failed, and what the application has logged. It changes neither."""

    def __init__(
        self, item: pytest.Item, seen: Observation, last_request: Callable[[], int], own_ports: Collection[object]
    ) -> None:
        self._item = item
        self._seen = seen
        self._last_request = last_request
        self._own_ports = own_ports  # the fake's
        self._earlier_threads = set(threading.enumerate())

    def install(self, undo: ExitStack, *, is_rerun: bool) -> None:
        patch = undo.enter_context(pytest.MonkeyPatch.context())
        self._watch_threads(patch, is_rerun)
        self._watch_logs(patch, undo)
        self._watch_futures(patch, undo)
        if isbuiltin(sys.exit):  # a test may read its own mock there
            _precede(patch, sys, "exit", self._before_exit)
        _precede(patch, threading.Event, "wait", self._before_wait)
        _follow(patch, subprocess.Popen, "communicate", self._after_process)
        if runner := getattr(sys.modules.get("click.testing"), "CliRunner", None):
            _follow(patch, runner, "invoke", self._after_command)
        for module, name, method in _WEB_CLIENTS:
            if client := getattr(sys.modules.get(module), name, None):
                _follow(patch, client, method, self._after_request)

    def _take(self, error: RaisedError) -> None:
        self._seen.hidden_errors.append(replace(error, after=self._last_request()))

    def _take_error(self, error: BaseException) -> None:
        raised = raised_error(error, self._item)
        if raised.kind in ("accident", "deliberate") and not (isinstance(error, SystemExit) and not error.code):
            self._take(raised)

    def _take_accident(self, error: BaseException) -> None:
        """Any other error has ended a thread or a job without telling the caller."""
        if (raised := raised_error(error, self._item)).kind == "accident":
            self._take(raised)

    def _after_request(self, client: object, response: Any) -> None:
        status = getattr(response, "status_code", None) or response.status
        if reported := reported_status(status):
            port = getattr(client, "port", None) or port_of(response)
            if port not in self._own_ports:
                self._take(reported)

    def _after_command(self, _: object, result: Any) -> None:
        if result.exception is not None:
            self._take_error(result.exception)
        self._take_printed(result.output)

    def _after_process(self, process: "subprocess.Popen[Any]", outputs: tuple[Any, Any]) -> None:
        printed = "\n".join(
            each.decode(errors="replace") if isinstance(each, bytes) else each or "" for each in outputs
        )
        error, is_uncaught = printed_error(printed, self._item.config.rootpath) or (None, False)
        if error and is_uncaught:
            self._take(error)
            return
        if error:
            self._take_log(error.summary, error)
        self._take_printed(printed)
        if process.returncode > 0 and (error or not _OTHER_CRASHES.search(printed)):
            self._take(RaisedError("deliberate", f"the exit code {process.returncode}"))

    def _take_printed(self, output: str) -> None:
        for line in _PRINTED_WARNING.finditer(output):
            self._take_log(line[0])

    def _before_exit(self, code: object = None) -> None:
        """A test may expect `SystemExit`, and look at the output before the code."""
        if code:
            self._take(RaisedError("deliberate", f"the exit code {code}"))

    def _before_wait(self, _: threading.Event) -> None:
        """A worker that can be stopped pauses after an error in this way."""
        if sys.exception() and owner_of(sys._getframe(2), self._item) == "client":
            self._seen.pauses += 1

    def _watch_threads(self, patch: pytest.MonkeyPatch, is_rerun: bool) -> None:
        earlier = threading.excepthook

        def after_thread(ending: threading.ExceptHookArgs) -> None:
            if ending.exc_value is not None and ending.thread not in self._earlier_threads:
                self._take_accident(ending.exc_value)
            if not is_rerun:
                earlier(ending)

        patch.setattr(threading, "excepthook", after_thread)

    def _watch_futures(self, patch: pytest.MonkeyPatch, undo: ExitStack) -> None:
        """A pool's job and an asyncio task keep their error in a future, where nobody may ever ask for it."""
        futures: list[Any] = []
        asked: WeakSet[Future[object]] = WeakSet()
        _follow(patch, Future, "set_exception", lambda future, _: futures.append(future))
        _follow(patch, asyncio.BaseEventLoop, "create_task", lambda _, task: futures.append(task))
        _precede(patch, Future, "result", asked.add)
        _precede(patch, Future, "exception", asked.add)

        @undo.callback
        def take_unread() -> None:
            failed = [each for each in futures if getattr(each, "_exception", None)]  # `exception()` would read it
            read = [each for each in failed if not getattr(each, "_log_traceback", each not in asked)]
            handled = {type(each._exception) for each in read}  # a caller may stop at the first of several
            for future in failed:
                if type(future._exception) not in handled:
                    self._take_accident(future._exception)

    def _watch_logs(self, patch: pytest.MonkeyPatch, undo: ExitStack) -> None:
        """It sees a record even where the tests have turned logging off."""
        is_enabled, handle = logging.Logger.isEnabledFor, logging.Logger.handle

        def watched(logger: logging.Logger, record: logging.LogRecord) -> None:
            if record.levelno >= logging.WARNING:
                self._take_record(record)
            if record.levelno < logging.WARNING or is_enabled(logger, record.levelno):
                handle(logger, record)

        patch.setattr(logging.Logger, "handle", watched)
        patch.setattr(
            logging.Logger, "isEnabledFor", lambda self, level: level >= logging.WARNING or is_enabled(self, level)
        )
        if loguru := sys.modules.get("loguru"):
            sink = loguru.logger.add(lambda line: self._take_log(line.record["message"]), level="WARNING")
            undo.callback(_remove_sink, loguru.logger, sink)
        if base := getattr(sys.modules.get("structlog"), "BoundLoggerBase", None):
            self._watch_structlog(patch, base)

    def _watch_structlog(self, patch: pytest.MonkeyPatch, base: Any) -> None:
        process = base._process_event  # documented, for loggers of one's own

        def watched(logger: object, method: str, event: object, fields: object) -> object:
            if method in ("warning", "warn", "error", "exception", "critical"):
                self._take_log(str(event))
            return process(logger, method, event, fields)

        patch.setattr(base, "_process_event", watched)

    def _take_record(self, record: logging.LogRecord) -> None:
        handled = sys.exception()
        attached = record.exc_info[1] if record.exc_info else None
        if is_library_file(record.pathname):
            # A framework's own record is no report, but it may tell of an error that has ended a view or a task.
            # An unread task is logged when it is collected, which may be during another test.
            if attached and record.levelno >= logging.ERROR and "was never retrieved" not in str(record.msg):
                self._take_error(handled or attached)
            return
        message = ""
        with suppress(Exception):  # logging itself will complain
            message = record.getMessage()
        error = attached or (handled if handled and str(handled) and str(handled) in message else None)
        self._take_log(f"{record.name}: {message}", raised_error(error, self._item) if error else None)

    def _take_log(self, text: str, error: RaisedError | None = None) -> None:
        accident = error if error and error.kind == "accident" else None
        self._seen.logs.append(LogRecord(_NUMBER.sub("", masked(text)), self._last_request(), accident))


def _remove_sink(logger: Any, sink: int) -> None:
    with suppress(ValueError):  # the application has removed them all
        logger.remove(sink)


def _precede(patch: pytest.MonkeyPatch, owner: object, name: str, before: Callable[..., None]) -> None:
    """`before` is given the first argument of each call, if it has one."""
    function = getattr(owner, name)

    def call(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        before(*arguments[:1])
        return function(*arguments, **keywords)

    patch.setattr(owner, name, call)


def _follow(patch: pytest.MonkeyPatch, owner: type, name: str, after: Callable[[Any, Any], None]) -> None:
    """`after` is given the instance and the result of each call of a method."""
    method = getattr(owner, name)

    def call(instance: Any, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        result = method(instance, *arguments, **keywords)
        after(instance, result)
        return result

    async def async_call(instance: Any, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        result = await method(instance, *arguments, **keywords)
        after(instance, result)
        return result

    patch.setattr(owner, name, wraps(method)(async_call if iscoroutinefunction(method) else call))
