"""Tells an accident from a client's own error, and a library's code from the client's, also in a printed traceback."""

import builtins
import re
import sys
import sysconfig
from functools import lru_cache
from pathlib import Path

from mockserver.exploring.observation import CodePlace, RaisedError
from mockserver.runtime.report import printable

# What Python raises when code meets data of a shape that it did not expect.
ACCIDENTS = (LookupError, TypeError, AttributeError, ValueError, NameError, ArithmeticError, StopIteration)

_DECODERS = frozenset(
    {"json", "simplejson", "orjson", "ujson", "msgspec", "pydantic", "pydantic_core", "marshmallow", "cattrs", "dacite"}
)
# Any other installed package may be the client, such as a vendor's SDK.
_LIBRARIES = {
    *sys.stdlib_module_names,
    *_DECODERS,
    *("_pytest", "pytest", "pluggy", "mock", "mockserver", "freezegun", "time_machine"),
    *("httpx", "httpx2", "httpcore", "httpcore2", "h11", "httpx_sse", "requests", "urllib3", "sseclient"),
    *("aiohttp", "multidict", "yarl", "websockets", "websocket", "anyio", "trio", "outcome", "gevent"),
    *("starlette", "fastapi", "flask", "werkzeug", "django", "rest_framework", "asgiref", "click", "typer"),
    *("uvicorn", "hypercorn", "waitress", "tornado", "celery", "kombu", "billiard", "rq", "loguru", "structlog"),
    *("tenacity", "backoff", "stamina", "pybreaker", "circuitbreaker", "cachetools"),
    *("attr", "attrs", "dateutil", "typing_extensions"),
}
_SUMMARY_LENGTH = 160

TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(r'^  File "(?P<file>.+)", line (?P<line>\d+), in (?P<function>.+)\n(?:    (?P<code>.*))?', re.M)
_LAST_LINE = re.compile(r"^(?P<kind>([\w.<>]+\.)?[A-Z]\w+)(: .*)?$", re.M)
_OUTERMOST_FUNCTIONS = ("<module>", "_run_module_as_main", "_bootstrap_inner")


def is_library(module: str) -> bool:
    package = module.partition(".")[0]
    return package in _LIBRARIES or package.startswith("pytest_")


@lru_cache(maxsize=1024)
def is_library_file(file: str) -> bool:
    _, is_installed, inside = Path(file).as_posix().rpartition("site-packages/")
    if is_installed:
        return is_library(inside.partition("/")[0].removesuffix(".py"))
    return file.startswith(("<", sysconfig.get_path("stdlib")))


def is_decoding_error(full_name: str) -> bool:
    return full_name.endswith("JSONDecodeError") or full_name.partition(".")[0] in _DECODERS


def printed_error(output: str, root: Path) -> tuple[RaisedError, bool] | None:
    """Gives the error of the last Python traceback that passes through a client, and whether nothing caught it."""
    _, has_traceback, traceback = output.rpartition(TRACEBACK)
    frames, error = list(_FRAME.finditer(traceback)), _LAST_LINE.search(traceback)
    in_client = [frame for frame in frames if not is_library_file(frame["file"])]
    if not has_traceback or error is None or not in_client:
        return None
    last, kind = in_client[-1], error["kind"]
    place = CodePlace(portable(last["file"], root), int(last["line"]), last["function"], last["code"] or "")
    is_raised_by_client = last is frames[-1] and place.code.startswith("raise ")
    is_pythons = issubclass(getattr(builtins, kind, Exception), ACCIDENTS) and not is_raised_by_client
    raised = RaisedError(
        "accident" if is_pythons or is_decoding_error(kind) else "deliberate", shortened(error[0]), place
    )
    return raised, frames[0]["function"] in _OUTERMOST_FUNCTIONS


def shortened(text: str) -> str:
    return printable(text if len(text) <= _SUMMARY_LENGTH else f"{text[:_SUMMARY_LENGTH]}...")


@lru_cache(maxsize=1024)
def portable(file: str, root: Path) -> str:
    """A file's name as it is on every machine, since accepted findings are known by it."""
    path = Path(file)
    if "site-packages" in path.parts:
        return path.as_posix().rpartition("site-packages/")[2]
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
