"""`$input` and `$answer` references in an output's data."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TypeGuard

from mockserver.services.jevalan.errors import LimitExceeded
from mockserver.services.jevalan.values import Json, at_pointer, member, to_json

MAX_RESOLVED_BYTES = 16 * 2**20
_TOO_FEW_TO_MEASURE = 16
_PREFIXES = ("$input", "$answer/")

Answers = Mapping[str, Json]  # by node
Template = Callable[[Json, Answers], Json]  # gives a value from a run's input and its answers


def references_in(data: Json) -> Iterator[str]:
    if _is_reference(data):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from references_in(item)


def answer_reference(reference: str) -> tuple[str, str | None] | None:
    """Gives the node, and the question if any, that an `$answer/` reference names."""
    if not reference.startswith("$answer/"):
        return None
    node, slash, question = reference.removeprefix("$answer/").partition("/")
    return node, question if slash else None


def template_of(data: Json) -> Template:
    """Gives the function that fills in an output's data. It raises `LimitExceeded` for too large a result."""
    fill = _filler(data) or (lambda state, answers: data)
    counts = Counter(references_in(data))
    if counts.total() <= _TOO_FEW_TO_MEASURE:
        return fill
    lookups = [(_lookup(reference), count) for reference, count in counts.items()]

    def fill_within_limit(state: Json, answers: Answers) -> Json:
        size = 0
        for lookup, count in lookups:
            size += count * len(to_json(lookup(state, answers)))
            if size > MAX_RESOLVED_BYTES:
                raise LimitExceeded(f"the output's references come to more than {MAX_RESOLVED_BYTES // 2**20} MiB")
        return fill(state, answers)

    return fill_within_limit


def _is_reference(data: Json) -> TypeGuard[str]:
    return isinstance(data, str) and data.startswith(_PREFIXES)


def _filler(data: Json) -> Template | None:
    """Gives the function that fills in this part of the data, or None if it holds no reference."""
    if not isinstance(data, dict | list):
        return _lookup(data) if _is_reference(data) else None
    items = data.items() if isinstance(data, dict) else enumerate(data)
    fillers = [(place, filler) for place, item in items if (filler := _filler(item))]

    def fill(state: Json, answers: Answers) -> Json:
        filled = data.copy()
        for place, filler in fillers:
            filled[place] = filler(state, answers)
        return filled

    return fill if fillers else None


def _lookup(reference: str) -> Template:
    head, *pointer = reference.split("/")
    if head == "$input":
        return lambda state, answers: at_pointer(state, pointer)
    if target := answer_reference(reference):
        keys = [key for key in target if key is not None]
        return lambda state, answers: member(answers, *keys)
    return lambda state, answers: None
