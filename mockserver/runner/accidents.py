"""Reads what a command has printed: the tests that failed, and a client's accidents in Python, JavaScript or Go."""

import linecache
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from mockserver.exploring.observation import CodePlace, RaisedError
from mockserver.exploring.tracebacks import TRACEBACK, portable, printed_error, shortened
from mockserver.exploring.values import masked

_COLOUR = re.compile(r"\x1b\[[\d;]*m|\r")
_TESTS_FILE = re.compile(r"(^|/)(tests?|specs?|__tests__|conftest|test[_-][^/]*|[^/]*[._-](tests?|spec))(/|\.\w+$)")
_STACK_LINES = 60

# The head of an error that no other has wrapped. TAP gives the message first, and logs as comments.
_NODE_ERROR = re.compile(
    r"^(?P<comment># )? *(actual: )?(?P<kind>TypeError|SyntaxError)( \[\w+\])?: (?P<text>.*)", re.M
)
_TAP_ERROR = re.compile(r"^ *error: ['\"`]?(.*?)['\"`]?\n(?:(?! *\.\.\.$).*\n){0,40}? *name: '(\w+)'$", re.M)
_NEXT_ERROR = re.compile(r"^(# )? *((\[cause\]:|Caused by:) |\w*Error\b|\.\.\.$)", re.M)
_NODE_FRAME = re.compile(
    r"^(# )? *(at |❯ )?(async )?((?P<function>\S+) (\[as \w+\] )?)?"
    r"\(?(file://)?(?P<file>[^\s(][^(\n]*?):(?P<line>\d+):\d+\)?( \{|,)?$",
    re.M,
)
_FETCH_FAILURES = ("fetch failed", "terminated")  # `fetch` reports a broken connection as a TypeError

_GO_PANIC = re.compile(r"panic( serving \S+)?: (?P<text>(runtime error|interface conversion|assignment to entry).*)")
_GO_FRAME = re.compile(r"^\s*(\S*/)?(?P<function>\S+)\(.*\)\n\s+(?P<file>\S.*\.go):(?P<line>\d+)", re.M)
_GO_ROOT = re.compile(r"^\s+(\S.*/src/)(runtime|testing)/\w+\.go:", re.M)

# As TAP, Node, Go, pytest, unittest, Vitest and Jest name it.
_FAILED_TEST = re.compile(
    r"^ *(?:not ok \d+ -|✖|--- FAIL:|FAILED|FAIL:|FAIL (?=.* > )|●) +(?!failing tests:|Console$|\()"
    r"(.+?)(?: \([\d.]+m?s\)|(?<=\S) - \S*(?:Error|assert).*)?$",
    re.M,
)
_FAILED_CHECK = re.compile(r"AssertionError|Failed asserting|\b(Expected|expected|want|got)\b")
_RETRY = re.compile(r"^.*\b(retry|retrying|again|attempt)\b.*", re.M | re.I)  # a line of the client's log
_BROKEN_CONNECTION = re.compile(r"fetch failed|terminated|socket hang up|ECONNRESET|[Cc]onnection ?[Rr]eset|\bEOF\b")


class Accident(NamedTuple):
    error: RaisedError
    is_logged: bool = False  # it was certainly caught


def accidents_in(output: str, root: Path) -> list[Accident]:
    """Leaves out those of the tests' own code, which may only have missed what an earlier failure withheld."""
    output = _COLOUR.sub("", output)
    found = [*_of_python(output, root), *_of_node(output, root), *_of_go(output, root)]
    return [each for each in dict.fromkeys(found) if not (each.error.place and _is_in_tests(each.error.place))]


def failed_tests_in(output: str, root: Path) -> list[str]:
    names = _FAILED_TEST.findall(_COLOUR.sub("", output))
    return sorted({masked(name.replace(str(root), "")) for name in names})


def has_only_failed_checks(output: str) -> bool:
    """Whether the tests objected to a result, and no broken connection has reached them."""
    return bool(_FAILED_CHECK.search(output)) and not _BROKEN_CONNECTION.search(_RETRY.sub("", output))


def _is_in_tests(place: CodePlace) -> bool:
    return _TESTS_FILE.search(place.path) is not None


def _of_python(output: str, root: Path) -> Iterator[Accident]:
    for traceback in output.split(TRACEBACK)[1:]:
        is_wrapped = traceback.rstrip().endswith(("another exception occurred:", "the following exception:"))
        error, _ = printed_error(TRACEBACK + traceback, root) or (None, False)
        if error and error.kind == "accident" and not is_wrapped:
            yield Accident(error)


def _of_node(output: str, root: Path) -> Iterator[Accident]:
    output = _TAP_ERROR.sub(r"\2: \1", re.sub(r"^ *Cause:\s+", "Caused by: ", output, flags=re.M))
    for head in _NODE_ERROR.finditer(output):
        stack = _NEXT_ERROR.split(_lines_after(head), maxsplit=1)[0]
        frames = [each for each in _NODE_FRAME.finditer(stack) if not re.search("^node:|node_modules", each["file"])]
        place = _place(frames[0], root) if frames else None
        if head["text"].startswith(_FETCH_FAILURES) or (place and re.search(rf"new {head['kind']}\b", place.code)):
            continue
        if (
            head["kind"] == "SyntaxError"
            and place
            and _is_in_tests(place)
            and not re.search(r"json\(|JSON", place.code)
        ):
            place = None  # a client that returns `response.json()` is no longer on the stack
        yield Accident(
            RaisedError("accident", shortened(f"{head['kind']}: {head['text']}"), place), bool(head["comment"])
        )


def _of_go(output: str, root: Path) -> Iterator[Accident]:
    for head in _GO_PANIC.finditer(output):
        stack = _lines_after(head)
        libraries = tuple(each[1] for each in _GO_ROOT.finditer(stack))
        frame = next((each for each in _GO_FRAME.finditer(stack) if not each["file"].startswith(libraries)), None)
        text = head["text"].partition(" [recovered")[0]
        yield Accident(RaisedError("accident", shortened(f"panic: {text}"), _place(frame, root) if frame else None))


def _lines_after(head: re.Match[str]) -> str:
    return "\n".join(head.string[head.end() : head.end() + 20_000].split("\n")[:_STACK_LINES])


def _place(frame: re.Match[str], root: Path) -> CodePlace:
    file, line = root / unquote(frame["file"]), int(frame["line"])
    code = shortened(linecache.getline(str(file), line).strip())
    return CodePlace(portable(str(file), root), line, frame["function"] or "<anonymous>", code)
