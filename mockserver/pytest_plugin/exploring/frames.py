"""Tells the tests' code from a client's, and both from the libraries below them."""

import inspect
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import FrameType, FunctionType
from typing import Literal

import pytest

from mockserver.exploring.tracebacks import is_library, portable

Owner = Literal["test", "client", "library"]

_TESTS_NAME = re.compile(r"conftest|tests?|testing|testutils?|tests?_.*|.*_tests?")  # of a folder or a module


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def stack_from(frame: FrameType | None) -> Iterator[FrameType]:
    """Gives a frame and its callers, as far as pytest."""
    while frame is not None and not module_of(frame).startswith("_pytest"):
        yield frame
        frame = frame.f_back


def owner_of(frame: FrameType, item: pytest.Item) -> Owner:
    code = frame.f_code
    if code.co_filename.startswith("<") or is_library(module_of(frame)):
        return "library"
    if not _is_tests_file(code.co_filename, item):
        return "client"
    # A class in the test's own file is a client that has no file of its own yet, unless it holds tests.
    kind = frame.f_globals.get(code.co_qualname.partition(".")[0])
    if isinstance(kind, type) and Path(code.co_filename) == item.path:
        return "test" if kind in getattr(getattr(item, "cls", None), "__mro__", ()) or _holds_tests(kind) else "client"
    return "test"


@lru_cache(maxsize=1024)
def _holds_tests(kind: type) -> bool:
    return any(name.startswith(("test", "assert")) for name in dir(kind))


def _is_tests_file(file: str, item: pytest.Item) -> bool:
    return _is_among_tests(file, item.path, item.config.rootpath)


@lru_cache(maxsize=4096)
def _is_among_tests(file: str, current_test: Path, root: Path) -> bool:
    names = portable(file, root).removesuffix(".py").split("/")
    return Path(file) == current_test or any(map(_TESTS_NAME.fullmatch, names))


def names_any(item: pytest.Function, fields: Iterable[str]) -> bool:
    """Whether the test, or a function of its own that it calls, uses one of these as a key or an attribute."""
    names = "|".join(map(re.escape, fields))
    if not names:
        return False
    pattern = re.compile(rf"""["']({names})["']|\.({names})\b(?!\()""")
    return any(pattern.search(source) for source in _sources(inspect.unwrap(item.function), item))


def _sources(test: FunctionType, item: pytest.Function) -> list[str]:
    functions, sources = [test], []
    for function in functions:  # it grows
        with suppress(OSError, TypeError):
            sources.append(inspect.getsource(function))
            for name in set(re.findall(r"\w+", sources[-1])):
                helper = function.__globals__.get(name) or getattr(item.cls, name, None)
                if not isinstance(helper, FunctionType) or helper in functions:
                    continue
                if _is_tests_file(helper.__code__.co_filename, item):
                    functions.append(helper)
    return sources
