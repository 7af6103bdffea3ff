"""Tells a test's code from a client's, and both from the libraries below them."""

import inspect
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import FrameType, FunctionType
from typing import Literal

import pytest

Owner = Literal["test", "client", "library"]

DECODERS = frozenset(
    {"json", "simplejson", "orjson", "ujson", "msgspec", "pydantic", "pydantic_core", "marshmallow", "cattrs", "dacite"}
)
_LIBRARIES = {
    *sys.stdlib_module_names,
    *DECODERS,
    *("_pytest", "pytest", "pluggy", "pytest_asyncio", "pytest_trio", "pytest_bdd", "pytest_timeout", "mockserver"),
    *("httpx", "httpx2", "httpcore", "httpcore2", "h11", "httpx_sse", "requests", "urllib3", "sseclient"),
    *("aiohttp", "multidict", "yarl", "websockets", "websocket", "anyio", "trio", "outcome", "gevent"),
    *("starlette", "fastapi", "flask", "werkzeug", "django", "asgiref", "click", "typer"),
    *("tenacity", "backoff", "stamina", "attr", "attrs", "dateutil", "typing_extensions", "freezegun", "time_machine"),
}


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_library(module: str) -> bool:
    return package_of(module) in _LIBRARIES


def owner_of(frame: FrameType, item: pytest.Item) -> Owner:
    code = frame.f_code
    if code.co_filename.startswith("<") or is_library(frame.f_globals.get("__name__", "")):
        return "library"
    if not _holds_tests(code.co_filename, item.path):
        return "client"
    # A class in a file of tests is a client that has no file of its own yet, unless it holds tests.
    outermost = code.co_qualname.partition(".")[0]
    kind = frame.f_globals.get(outermost)
    is_client = isinstance(kind, type) and not any(name.startswith("test") for name in dir(kind))
    return "client" if is_client else "test"


@lru_cache(maxsize=1024)
def _holds_tests(file: str, current_test: Path) -> bool:
    path = Path(file)
    if path == current_test or path.name == "conftest.py" or path.name.startswith("test_"):
        return True
    is_helper = any(word in path.stem for word in ("helper", "support", "util", "step", "fixture"))
    return is_helper and path.parent.name in ("test", "tests")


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
                if _holds_tests(helper.__code__.co_filename, item.path):
                    functions.append(helper)
    return sources
