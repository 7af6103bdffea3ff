"""Errors that never reach pytest, since the client runs behind a web application, in a command or on a thread."""

import builtins
import re
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any

import pytest

from mockserver.exploring.observation import CodePlace, RaisedError
from mockserver.pytest_plugin.exploring.errors import ACCIDENTS, portable, raised_error, shortened
from mockserver.pytest_plugin.exploring.frames import DECODERS, is_library, package_of

# The module, the class and the method through which a test calls a web application in its own process.
_WEB_CLIENTS = (
    ("starlette.testclient", "TestClient", "send"),
    ("httpx", "ASGITransport", "handle_async_request"),
    ("httpx2", "ASGITransport", "handle_async_request"),
    ("werkzeug.test", "Client", "open"),
)
_DOUBTFUL_STATUSES = (404, 500)  # a failure that was taken for an absence, and a crash

_TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(r'^  File "(?P<file>.+)", line (?P<line>\d+), in (?P<function>.+)\n(?:    (?P<code>.*))?', re.M)
_LAST_LINE = re.compile(r"^(?P<kind>([\w.<>]+\.)?[A-Z]\w+)(: .*)?$", re.M)
_OTHER_CRASHES = re.compile(r"^\s+at .*:\d+|^panic: |panicked at |Traceback", re.M)  # Node, Java, Go, Rust and rich
_OUTERMOST_FUNCTIONS = ("<module>", "_run_module_as_main")


class ApplicationWatch:
    """Tells `report` how each call to an application has failed."""

    def __init__(self, item: pytest.Item, report: Callable[[RaisedError], None]) -> None:
        self._item = item
        self._report = report
        self._earlier_threads = set(threading.enumerate())

    @contextmanager
    def installed(self) -> Iterator[None]:
        with pytest.MonkeyPatch.context() as patch:
            self._install(patch)
            yield

    def _install(self, patch: pytest.MonkeyPatch) -> None:
        patch.setattr(threading, "excepthook", self._after_thread)
        _follow(patch, subprocess.Popen, "communicate", self._after_process)
        if runner := getattr(sys.modules.get("click.testing"), "CliRunner", None):
            _follow(patch, runner, "invoke", self._after_command)
        for module, name, method in _WEB_CLIENTS:
            if client := getattr(sys.modules.get(module), name, None):
                _follow(patch, client, method, self._after_request)

    def _after_request(self, _: object, response: Any) -> None:
        if response.status_code >= 400 and response.status_code not in _DOUBTFUL_STATUSES:
            self._report(RaisedError("deliberate", f"the status {response.status_code}", None))

    def _after_command(self, _: object, result: Any) -> None:
        if result.exception is not None:
            self._report(raised_error(result.exception, self._item))

    def _after_thread(self, ending: threading.ExceptHookArgs) -> None:
        if ending.exc_value is not None and ending.thread not in self._earlier_threads:
            escape = raised_error(ending.exc_value, self._item)
            if escape.kind == "accident":  # any other has ended the thread without telling the caller
                self._report(escape)

    def _after_process(self, process: "subprocess.Popen[Any]", outputs: tuple[Any, Any]) -> None:
        if process.returncode <= 0:
            return
        printed = "\n".join(
            each.decode(errors="replace") if isinstance(each, bytes) else each or "" for each in outputs
        )
        _, has_traceback, traceback = printed.rpartition(_TRACEBACK)
        if has_traceback:
            self._report(_printed_escape(traceback, self._item.config.rootpath))
        elif outputs[1] is not None and not _OTHER_CRASHES.search(printed):
            self._report(RaisedError("deliberate", f"the exit code {process.returncode}", None))


def _follow(patch: pytest.MonkeyPatch, owner: type, name: str, after: Callable[[Any, Any], None]) -> None:
    """`after` is given the instance and the result of each call of a method."""
    method = getattr(owner, name)

    def call(instance: Any, *arguments: Any, **keywords: Any) -> Any:
        result = method(instance, *arguments, **keywords)
        after(instance, result)
        return result

    async def async_call(instance: Any, *arguments: Any, **keywords: Any) -> Any:
        result = await method(instance, *arguments, **keywords)
        after(instance, result)
        return result

    patch.setattr(owner, name, wraps(method)(async_call if iscoroutinefunction(method) else call))


def _printed_escape(traceback: str, root: Path) -> RaisedError:
    frames, error = list(_FRAME.finditer(traceback)), _LAST_LINE.search(traceback)
    in_client = [frame for frame in frames if not _is_librarys(frame["file"])]
    if error is None or not in_client:
        return RaisedError("check", "a traceback", None)
    last, kind = in_client[-1], error["kind"]
    place = CodePlace(portable(last["file"], root), int(last["line"]), last["function"], last["code"] or "")
    is_decoding = kind.endswith("JSONDecodeError") or package_of(kind) in DECODERS
    is_raised_by_client = last is frames[-1] and place.code.startswith("raise ")
    is_accident = is_decoding or (issubclass(getattr(builtins, kind, Exception), ACCIDENTS) and not is_raised_by_client)
    is_uncaught = frames[0]["function"] in _OUTERMOST_FUNCTIONS  # or else the client has only logged it
    return RaisedError("accident" if is_accident and is_uncaught else "deliberate", shortened(error[0]), place)


def _is_librarys(file: str) -> bool:
    _, is_installed, inside = Path(file).as_posix().rpartition("site-packages/")
    if is_installed:
        return is_library(inside.partition("/")[0].removesuffix(".py"))
    return file.startswith(("<", sysconfig.get_path("stdlib")))
