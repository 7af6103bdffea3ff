"""What an exception says about who is at fault and, if the test's own code failed, about the values that it saw."""

import dis
import inspect
import linecache
import re
from collections.abc import Sequence
from types import FrameType, TracebackType
from typing import Any, NamedTuple

import pytest

from mockserver.errors import MockServerError
from mockserver.exploring.observation import CodePlace, Comparison, ErrorKind, RaisedError
from mockserver.exploring.tracebacks import ACCIDENTS, is_decoding_error, portable, shortened
from mockserver.exploring.values import describe, masked, plain, status_of
from mockserver.pytest_plugin.exploring import internals
from mockserver.pytest_plugin.exploring.frames import module_of, owner_of
from mockserver.runtime.faults.events import UNKNOWN

DOUBTFUL_STATUSES = (404, 500)  # a failure that was taken for an absence, and a crash

_CHECKS = (AssertionError, pytest.fail.Exception, pytest.skip.Exception, MockServerError)
_RAISE = dis.opmap["RAISE_VARARGS"]
_TIMEOUT = re.compile(r"(\w*(Timeout|TooSlow)\w*|Empty)(:|$)|Failed: Timeout|ConnectionError: .*timed out")  # a summary
# A line that asserts that a wait has ended before its timeout. A client's `wait(document)` may give any result.
_WAIT = re.compile(r"\.wait\((timeout ?= ?\w[\w.]*|[\d.]+|[A-Z_]+)\)(?! [=!]=| in )|\.is_alive\(")
_POLL = re.compile(r"\b(monotonic|time|perf_counter)\(\) *[<>]")
_NAME = re.compile(r"(?<![\w.'\"])[A-Za-z_][\w.]*(?![\w.'\"(])")
_RELATIONS = {"assertEqual": "==", "assertIn": "in", "assertContains": "has"}
_ABSENT = object()


class FailedComparison(NamedTuple):
    frame: FrameType
    comparison: Comparison


def raised_error(error: BaseException, item: pytest.Item, compared: FailedComparison | None = None) -> RaisedError:
    """`compared` is the last comparison that an `assert` has failed on."""
    error, entries = _unwrapped(error)
    owned = [(owner, entry) for entry in entries if (owner := owner_of(entry.tb_frame, item)) != "library"]
    in_test = [entry for owner, entry in owned if owner == "test"]
    in_client = [entry for owner, entry in owned if owner == "client"]
    ends_in_client = bool(owned) and owned[-1][0] == "client"
    is_check = isinstance(error, _CHECKS) and not (ends_in_client and isinstance(error, AssertionError))
    if not is_check and (in_client or not _is_tests_own(error)):
        place = _place(in_client[-1], item) if in_client else None
        if not entries or not _is_accident(error, entries[-1], is_in_client=entries[-1] in in_client):
            return RaisedError("deliberate", _summary(error), place)
        if ends_in_client and not ("NoneType" in str(error) and in_test and _was_given_none(in_client[0].tb_frame)):
            return RaisedError("accident", _summary(error), place)
    if not in_test:
        return RaisedError("check", _summary(error))
    below = entries[entries.index(in_test[-1]) + 1 :]
    return _failed_check(error, in_test, below, item, compared)


def _is_tests_own(error: BaseException) -> bool:
    """Whether a library raised it for the test: at the test's timeout, or for a status that reports nothing."""
    status = getattr(error, "code", None) or status_of(getattr(error, "response", None))
    return _TIMEOUT.match(_summary(error)) is not None or (
        status in DOUBTFUL_STATUSES and type(error) is not SystemExit
    )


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


def _failed_check(
    error: BaseException,
    in_test: Sequence[TracebackType],
    below: Sequence[TracebackType],
    item: pytest.Item,
    compared: FailedComparison | None,
) -> RaisedError:
    frame, place, summary = in_test[-1].tb_frame, _place(in_test[-1], item), _summary(error)
    if caught := _caught(error, frame, place.code):
        raised = raised_error(caught, item)
        if raised.kind != "check":
            return raised
    comparison = _asserted_by_call(below)
    if compared and compared.frame is frame and isinstance(error, AssertionError) and not below:
        comparison = compared.comparison
    if comparison and comparison.relation == "==" and _is_expected_first(comparison, place.code):
        comparison = Comparison(comparison.right, "==", comparison.left)
    if comparison:
        result = f"assert {describe(comparison.left)} {comparison.relation} {describe(comparison.right)}"
    else:
        opening = "" if isinstance(error, AssertionError) else f"{type(error).__name__} at "
        result = f"{opening}{masked(place.code)}{_values_named(place.code, frame)}"
    kind: ErrorKind = "check"
    if _TIMEOUT.match(summary) or (isinstance(error, AssertionError) and _WAIT.search(place.code)):
        kind = "timeout"
    elif _POLL.search(place.code):
        kind, result = "wait", f"it gave up waiting in {place.function}"
    in_sight = repr([plain(value) for entry in in_test for value in variables_of(entry.tb_frame, item)])
    is_decoding = type(error).__name__ in ("JSONDecodeError", "UnicodeDecodeError")
    return RaisedError(
        kind, summary, place, result, comparison, in_sight, is_decoding or UNKNOWN in f"{error} {in_sight}"
    )


def _is_expected_first(comparison: Comparison, line: str) -> bool:
    """The value that was observed goes on the left, since only that side of a logged fallback is stored."""
    first = re.split(r"assert(?:Equal\(| )", line.replace('"', "'"), maxsplit=1)[-1]
    return first.startswith((f"{comparison.left!r},", f"{comparison.left!r} ==", "expected,", "expected =="))


def variables_of(frame: FrameType, item: pytest.Item) -> list[object]:
    """Those that the test has made, which are neither its fixtures nor pytest's own."""
    fixtures = ("self", *getattr(item, "fixturenames", ()))
    return [value for name, value in frame.f_locals.items() if name not in fixtures and name.isidentifier()]


def _asserted_by_call(below: Sequence[TracebackType]) -> Comparison | None:
    """Reads the arguments of a library's outermost `assert...`, such as unittest's or a mock's."""
    frame = next((each.tb_frame for each in below if each.tb_frame.f_code.co_name.startswith("assert")), None)
    if frame is None:
        return None
    name, variables = frame.f_code.co_name, frame.f_locals
    if "mock" in module_of(frame).split("."):
        calls = [[list(call.args), dict(call.kwargs)] for call in variables["self"].call_args_list]
        wanted = [[list(variables.get("args", ())), variables.get("kwargs", {})]]
        return Comparison(plain(calls), name, plain(wanted))
    names = [each for each in frame.f_code.co_varnames[: frame.f_code.co_argcount] if each not in ("self", "msg")]
    left, right, *_ = [*(plain(variables.get(each)) for each in names), None, None]
    relation = _RELATIONS.get(name, name)
    return Comparison(right, "in", left) if relation == "has" else Comparison(left, relation, right)


def _values_named(line: str, frame: FrameType) -> str:
    """For an assertion that compares nothing, or that pytest has not rewritten, as in a helper."""
    values = {}
    for name in _NAME.findall(line):
        first, *attributes = name.split(".")
        value = frame.f_locals.get(first, _ABSENT)
        for attribute in attributes:
            value = inspect.getattr_static(value, attribute, _ABSENT)
        if value is not _ABSENT and not callable(value) and not inspect.isdatadescriptor(value):
            values[name] = describe(plain(value))
    return "".join(f", where {name} is {text}" for name, text in values.items() if not text.startswith("'<"))


def _entries(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        if module_of(entry.tb_frame).startswith("pluggy"):  # any plugin's hook may stand above the test
            entries.clear()
        entry = entry.tb_next
    return entries


def _is_accident(error: BaseException, last: TracebackType, *, is_in_client: bool) -> bool:
    kind, code = type(error), last.tb_frame.f_code
    if is_decoding_error(f"{kind.__module__}.{kind.__name__}"):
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
            value = internals.exception_in(value)
        elif type(value).__name__ == "_AssertRaisesContext":
            return getattr(value, "exception", None)  # which has lost its traceback
        if isinstance(value, BaseException) and value is not error and value.__traceback__:
            return value
    return None


def _summary(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return shortened(f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__)


def _place(entry: TracebackType, item: pytest.Item) -> CodePlace:
    code, line = entry.tb_frame.f_code, entry.tb_lineno
    function = code.co_qualname.partition(".<locals>.<")[0]  # comprehensions have no frame from Python 3.12 on
    path = portable(code.co_filename, item.config.rootpath)
    return CodePlace(path, line, function, linecache.getline(code.co_filename, line).strip())
