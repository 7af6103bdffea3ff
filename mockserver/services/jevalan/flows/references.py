"""`$input` and `$answer` references in an output's data."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from mockserver.services.jevalan.errors import LimitExceeded
from mockserver.services.jevalan.flows.model import Output
from mockserver.services.jevalan.values import at_pointer, member, to_json

MAX_RESOLVED_BYTES = 16 * 2**20
_TOO_FEW_TO_MEASURE = 16
_PREFIXES = ("$input", "$answer/")


def references_in(data: Any) -> Iterator[str]:
    if isinstance(data, str) and data.startswith(_PREFIXES):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from references_in(item)


def answer_reference(reference: str) -> tuple[str, str | None] | None:
    """The node, and the question if any, that an `$answer/` reference names."""
    if not reference.startswith("$answer/"):
        return None
    node, slash, question = reference.removeprefix("$answer/").partition("/")
    return node, question if slash else None


def resolve(output: Output, state: Any, answers: Mapping[str, Any]) -> Any:
    if not output.references:
        return output.data
    if len(output.references) > _TOO_FEW_TO_MEASURE:
        size = 0
        for reference, count in Counter(output.references).items():
            size += count * len(to_json(_look_up(reference, state, answers)))
            if size > MAX_RESOLVED_BYTES:
                raise LimitExceeded(f"the output's references come to more than {MAX_RESOLVED_BYTES // 2**20} MiB")
    return _substitute(output.data, state, answers)


def _substitute(data: Any, state: Any, answers: Mapping[str, Any]) -> Any:
    if type(data) is str:
        return _look_up(data, state, answers) if data.startswith(_PREFIXES) else data
    if type(data) is dict:
        return {key: _substitute(item, state, answers) for key, item in data.items()}
    if type(data) is list:
        return [_substitute(item, state, answers) for item in data]
    return data


def _look_up(reference: str, state: Any, answers: Mapping[str, Any]) -> Any:
    head, *pointer = reference.split("/")
    if head == "$input":
        return at_pointer(state, pointer)
    if target := answer_reference(reference):
        node, question = target
        return answers.get(node) if question is None else member(answers.get(node), question)
    return None
