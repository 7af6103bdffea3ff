"""Variations that ask a client one question. The test is bound to fail under them, so nothing else is judged."""

import re
from collections.abc import Callable, Iterator

from mockserver.exploring.findings import Finding
from mockserver.exploring.rerun import Rerun
from mockserver.exploring.wire_rules import ENDLESS_REPEATS
from mockserver.services import DEFINITIONS

# What each mistake makes of `AWKWARD_ANSWER`. An application may escape, trim or render an answer, so only these count.
_DAMAGE = {
    "decodes each chunk by itself": re.compile("\ufffd\ufffdривет|ривет,界"),
    "decodes it as Latin-1": re.compile("Привет".encode().decode("latin-1")),
    'strips "data: " from inside the text': re.compile(r"zebra ?(C:|$)"),
    "unescapes the text by hand": re.compile(r"C:\\?\new"),
    "drops its blank lines": re.compile(r"\\newend"),
}
_ESCAPED_LETTER = re.compile(r"\\u([0-9a-f]{4})")


def missing_timeout(rerun: Rerun) -> Iterator[Finding]:
    if rerun.seen.has_timeout is False:
        cause = f"a request to {DEFINITIONS[rerun.trial.service].title} has no timeout"
        remark = "Its caller waits for as long as the connection stays open. A deadline on another thread is not seen."
        yield rerun.finding("to review", cause, "would have waited for more than an hour", remark=remark)


def endless_polling(rerun: Rerun) -> Iterator[Finding]:
    if rerun.seen.is_overdue and any(use.sent >= usual.sent + ENDLESS_REPEATS for use, usual in rerun.uses):
        remark = "The service says to wait, so this may be meant in a background job."
        yield rerun.finding("to review", "indexing is polled without a bound", "had not given up", remark=remark)


def damaged_answer(rerun: Rerun) -> Iterator[Finding]:
    error = rerun.seen.error
    texts = list(_texts_in([rerun.returned, error.comparison if error else None]))
    for mistake, damage in _DAMAGE.items():
        if text := next(filter(damage.search, texts), None):
            cause = f"a streamed answer is damaged, as the client {mistake} ({rerun.trial.on})"
            start = max(next(damage.finditer(text)).start() - 30, 0)
            yield rerun.finding("bug", cause, "gave other text than it was sent", detail=repr(text[start : start + 80]))


def _texts_in(value: object) -> Iterator[str]:
    """Pieces stay apart, since a client may hand on a letter's bytes in two of them."""
    if isinstance(value, str):
        yield _ESCAPED_LETTER.sub(lambda letter: chr(int(letter[1], 16)), value)  # it may be JSON
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


BY_FAMILY: dict[str, Callable[[Rerun], Iterator[Finding]]] = {
    "timeout": missing_timeout,
    "polling": endless_polling,
    "text": damaged_answer,
}
