"""What an exception that ended a test says about who is at fault."""

import dis
import inspect
import linecache
import re
from functools import lru_cache
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

import pytest

from mockserver.errors import MockServerError
from mockserver.exploring.observation import CodePlace, RaisedError
from mockserver.pytest_plugin.exploring.frames import DECODERS, owner_of, package_of
from mockserver.runtime.faults.events import UNKNOWN
from mockserver.runtime.report import printable

# What Python raises when code meets data of a shape that it did not expect.
ACCIDENTS = (LookupError, TypeError, AttributeError, ValueError, NameError, ArithmeticError, StopIteration)
_CHECKS = (AssertionError, pytest.fail.Exception, MockServerError)
_RAISE = dis.opmap["RAISE_VARARGS"]
_SUMMARY_LENGTH = 160


def raised_error(error: BaseException, item: pytest.Item) -> RaisedError:
    error, entries = _unwrapped(error)
    owned = [(owner, entry) for entry in entries if (owner := owner_of(entry.tb_frame, item)) != "library"]
    in_test = [entry for owner, entry in owned if owner == "test"]
    in_client = [entry for owner, entry in owned if owner == "client"]
    ends_in_client = bool(owned) and owned[-1][0] == "client"
    if isinstance(error, _CHECKS) and not (ends_in_client and isinstance(error, AssertionError)):
        return _failed_check(error, in_test, item)
    place = _place(in_client[-1], item) if in_client else None
    if not _is_accident(error, entries[-1], is_in_client=entries[-1] in in_client):
        return RaisedError("deliberate", _summary(error), place)
    if not ends_in_client or ("NoneType" in str(error) and _was_given_none(in_client[0].tb_frame)):
        return _failed_check(error, in_test, item)
    return RaisedError("accident", _summary(error), place)


def _unwrapped(error: BaseException) -> tuple[BaseException, list[TracebackType]]:
    """The exception that matters, and the way to it from the test."""
    entries = _entries(error)
    while isinstance(error, BaseExceptionGroup):
        error = next((each for each in error.exceptions if isinstance(each, ACCIDENTS)), error.exceptions[0])
        entries += _entries(error)
    if isinstance(error, RuntimeError) and isinstance(error.__cause__, StopIteration):
        error = error.__cause__  # Python wraps one that leaves a generator or a coroutine
        entries += _entries(error)
    return error, entries


def _failed_check(error: BaseException, in_test: list[TracebackType], item: pytest.Item) -> RaisedError:
    if not in_test:
        return RaisedError("check", _summary(error), None)
    place = _place(in_test[-1], item)
    caught = _caught(error, in_test[-1].tb_frame, place.code)
    is_decoding = type(error).__name__ in ("JSONDecodeError", "UnicodeDecodeError")
    saw_unknown = UNKNOWN in str(error) or any(UNKNOWN in _text_of(entry.tb_frame) for entry in in_test)
    raised = None if caught is None else raised_error(caught, item)
    return RaisedError("check", _summary(error), place, raised, reads_the_wire=is_decoding or saw_unknown)


def _entries(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _is_accident(error: BaseException, last: TracebackType, *, is_in_client: bool) -> bool:
    kind, code = type(error), last.tb_frame.f_code
    if kind.__name__ == "JSONDecodeError" or package_of(kind.__module__) in DECODERS:
        return True
    if kind.__module__ not in ("builtins", "binascii") or not isinstance(error, ACCIDENTS):
        return False
    is_raise_statement = code.co_code[last.tb_lasti] == _RAISE
    return not (is_in_client and is_raise_statement) or code.co_name in ("__getitem__", "__getattr__")


def _was_given_none(entry_to_client: FrameType) -> bool:
    """Whether the test passed on a None, which a client may have meant as its fallback."""
    code, values = entry_to_client.f_code, entry_to_client.f_locals
    function: Any = entry_to_client.f_globals
    for name in code.co_qualname.split("."):
        function = function.get(name, {}) if isinstance(function, dict) else getattr(function, name, {})
    defaults = getattr(inspect.unwrap(function), "__defaults__", None) or ()
    required = code.co_varnames[: code.co_argcount - len(defaults)]
    return any(values.get(name, ...) is None for name in required)


def _caught(error: BaseException, test: FrameType, failed_line: str) -> BaseException | None:
    """The exception that the test was looking at, as `pytest.raises` and `assertRaises` let it."""
    if isinstance(error, AssertionError) and error.__context__ is not None:
        return error.__context__
    for name in re.findall(r"\w+", failed_line):
        value = test.f_locals.get(name)
        if isinstance(value, pytest.ExceptionInfo):
            value = value._excinfo and value.value
        elif type(value).__name__ == "_AssertRaisesContext":
            value = getattr(value, "exception", None)
        if isinstance(value, BaseException) and value is not error and value.__traceback__:
            return value
    return None


def _text_of(frame: FrameType) -> str:
    return str([value for value in frame.f_locals.values() if isinstance(value, list | tuple | dict | set | str)])


def _summary(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return shortened(f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__)


def shortened(text: str) -> str:
    return printable(text if len(text) <= _SUMMARY_LENGTH else f"{text[:_SUMMARY_LENGTH]}...")


def _place(entry: TracebackType, item: pytest.Item) -> CodePlace:
    code, line = entry.tb_frame.f_code, entry.tb_lineno
    function = code.co_qualname.partition(".<locals>.<")[0]  # comprehensions have no frame from Python 3.12 on
    path = portable(code.co_filename, item.config.rootpath)
    return CodePlace(path, line, function, linecache.getline(code.co_filename, line).strip())


@lru_cache(maxsize=1024)
def portable(file: str, root: Path) -> str:
    """A file's name as it is on every machine, since accepted findings are known by it."""
    path = Path(file)
    if "site-packages" in path.parts:
        return path.as_posix().rpartition("site-packages/")[2]
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
