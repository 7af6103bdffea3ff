"""The System One requests that Ollama and TypeSafe refuse, and how each one says so."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Required, TypedDict, TypeVar, cast

import orjson

from mockserver.services.jevalan.values import Json, NotJson, is_number, parse_json, trimmed

OLLAMA, TYPESAFE = "ollama", "typesafe"
BYTES_PER_TOKEN = 4
REFUSING_STATUSES = (400, 413, 422)
_TYPES = ("choice", "noul", "score")
_CONTENT = (str, dict, list)
_GO_DURATION = re.compile(r"[-+]?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)([nuµμm]?s|m|h))+)")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ZSTD_HINT = " (the body is compressed and the daemon drops Content-Encoding; give the client compression=False)"

Key = TypeVar("Key", bound=str | int)


class Question(TypedDict, total=False):
    type: Required[str]
    instructions: Json
    criteria: Collection[Json]  # the options of a choice by label, or the levels of a score


class SystemOneRequest(TypedDict):
    model: str
    state: Json
    questions: dict[str, Question]


class Violation(TypedDict):
    """One entry of TypeSafe's 422."""

    loc: list[str | int]
    msg: str
    type: str


class BackendRefusal(Exception):
    def __init__(self, status: int, detail: Json, hint: str = "") -> None:
        super().__init__(f"{status} {str(detail)[:300]}{hint}")
        self.status = status
        self.detail = detail


def error_body(kind: str, detail: Json) -> bytes:
    return orjson.dumps({"error" if kind == OLLAMA else "detail": detail})


def accept_request(kind: str, body: bytes) -> SystemOneRequest:
    """Gives the parsed request, or raises `BackendRefusal`."""
    try:
        request = parse_json(body)
    except NotJson as error:
        hint = _ZSTD_HINT if body.startswith(_ZSTD_MAGIC) else ""
        if kind == OLLAMA:
            raise BackendRefusal(400, f"invalid JSON: {error}", hint) from None
        raise BackendRefusal(422, [_violation(("body",), "JSON decode error", "json_invalid")], hint) from None
    if kind == OLLAMA:
        _check_for_ollama(request, len(body))
    else:
        _check_for_typesafe(request, len(body))
    return cast(SystemOneRequest, request)


def _check_for_ollama(request: Json, size: int) -> None:
    if not isinstance(request, dict):
        raise BackendRefusal(400, "the request must be a JSON object")
    if size > 64 * 1024 and not request.get("images"):
        raise BackendRefusal(413, "text and schema must not exceed 64 KiB")
    _check_ollama_options(request.get("images"), request.get("keep_alive"))
    model, state, questions = request.get("model"), request.get("state"), request.get("questions")
    if not isinstance(model, str) or _is_blank(model):
        raise BackendRefusal(400, "model is required")
    if not isinstance(state, _CONTENT):
        raise BackendRefusal(400, "state: must be a string, object, or array")
    if _is_blank(state):
        raise BackendRefusal(400, "state must not be empty")
    if not isinstance(questions, dict) or not 1 <= len(questions) <= 64:
        raise BackendRefusal(400, "questions must contain 1–64 fields")
    for name, question in questions.items():
        if problem := _ollama_question_problem(name, question):
            raise BackendRefusal(400, f'question "{name}": {problem}')


def _check_ollama_options(images: Json, keep_alive: Json) -> None:
    if images is not None and not _is_list_of_texts(images):
        raise BackendRefusal(400, "images must be an array of base64 strings")
    if keep_alive is not None and not _is_duration(keep_alive):
        raise BackendRefusal(400, 'keep_alive must be a duration such as "5m", or a number of seconds')


def _ollama_question_problem(name: str, question: Json) -> str | None:
    if _is_blank(name):
        return "name must not be empty"
    if not isinstance(question, dict) or question.get("type") not in _TYPES:
        return "type must be choice, noul, or score"
    instructions = question.get("instructions")
    if not isinstance(instructions, _CONTENT) or _is_blank(instructions):
        return "instructions must be a nonempty string, object, or array"
    return _ollama_criteria_problem(question["type"], question.get("criteria"))


def _ollama_criteria_problem(kind: str, criteria: Json) -> str | None:
    if kind == "choice":
        if not isinstance(criteria, dict) or not 2 <= len(criteria) <= 26:
            return "criteria must contain 2–26 candidates"
        if not all(isinstance(meaning, str | None) for meaning in criteria.values()):
            return "choice criteria must map each label to a string or null"
    elif kind == "score":
        if not isinstance(criteria, list) or not 2 <= len(criteria) <= 10:
            return "score criteria must be an array of 2–10 levels"
        if not _is_list_of_texts(criteria):
            return "score criteria must be strings"
    elif criteria is not None and not _describes_true_and_false(criteria):
        return 'noul criteria must map "true" and "false" to strings'
    return None


def _is_blank(value: Json) -> bool:
    return isinstance(value, str) and not trimmed(value)


def _is_list_of_texts(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_duration(value: Json) -> bool:
    return bool(_GO_DURATION.fullmatch(value)) if isinstance(value, str) else is_number(value)


def _describes_true_and_false(criteria: Json) -> bool:
    if not isinstance(criteria, dict):
        return False
    return all(key in ("true", "false") and isinstance(meaning, str) for key, meaning in criteria.items())


def _check_for_typesafe(request: Json, size: int) -> None:
    if violations := list(_typesafe_violations(request)):
        raise BackendRefusal(422, violations)
    _check_typesafe_limits(cast(SystemOneRequest, request), size)


def _check_typesafe_limits(request: SystemOneRequest, size: int) -> None:
    if unknown := sorted(request.keys() - {"model", "state", "questions", "assets"}):
        raise BackendRefusal(400, f"Unknown fields: {', '.join(unknown)}")
    for name, question in request["questions"].items():
        kind, criteria = question["type"], question.get("criteria", ())
        if kind == "choice" and len(criteria) > 255:
            raise BackendRefusal(400, "Too many choices. Must have at most 255 choices.")
        if kind == "score" and len(criteria) > 10:
            raise BackendRefusal(400, "Too many score levels. Must have at most 10 levels.")
        if kind == "noul" and not criteria and not question.get("instructions"):
            raise BackendRefusal(400, f"Noul question must have criteria or instructions: {name}")
    if size > 64_000 * BYTES_PER_TOKEN:
        raise BackendRefusal(400, {"error_type": "max_tokens_exceeded", "message": "The request exceeds 64000 tokens."})


def _typesafe_violations(request: Json) -> Iterator[Violation]:
    if not isinstance(request, dict):
        yield _violation(("body",), "Input should be a valid dictionary", "dict_type")
        return
    for key, types in (("state", _CONTENT), ("model", (str,)), ("questions", (dict,))):
        yield from _field_violations(request, key, types, ("body",), non_empty=key == "questions")
    questions = request.get("questions")
    if not isinstance(questions, dict):
        return
    for name, question in questions.items():
        at = ("body", "questions", name)
        if not isinstance(question, dict) or question.get("type") not in _TYPES:
            yield _violation(at, "The type should be 'noul', 'choice' or 'score'", "union_tag_invalid")
        else:
            yield from _question_violations(question, (*at, question["type"]))


def _question_violations(question: dict[str, Json], at: tuple[str | int, ...]) -> Iterator[Violation]:
    kind, criteria = question["type"], question.get("criteria")
    if question.get("instructions") is not None:
        yield from _field_violations(question, "instructions", _CONTENT, at)
    if kind != "noul" or criteria is not None:
        container = list if kind == "score" else dict
        yield from _field_violations(question, "criteria", (container,), at, non_empty=kind != "noul")
    entries: dict[str | int, Json] = {}
    if kind == "score" and isinstance(criteria, list):
        entries = dict(enumerate(criteria))
    elif kind != "score" and isinstance(criteria, dict):
        entries = {key: meaning for key, meaning in criteria.items() if meaning is not None}
    for key in entries:
        if kind == "noul" and key not in ("true", "false"):
            yield _violation((*at, "criteria", key), "Extra inputs are not permitted", "extra_forbidden")
        yield from _field_violations(entries, key, _CONTENT, (*at, "criteria"))


def _field_violations(
    parent: Mapping[Key, Json],
    key: Key,
    types: tuple[type, ...],
    at: tuple[str | int, ...],
    non_empty: bool = False,
) -> Iterator[Violation]:
    if key not in parent:
        yield _violation((*at, key), "Field required", "missing")
    elif not isinstance(parent[key], types):
        names = ["string" if each is str else each.__name__ for each in types]
        yield _violation((*at, key), f"Input should be a valid {' or '.join(names)}", f"{names[0]}_type")
    elif non_empty and not parent[key]:
        yield _violation((*at, key), "Input should have at least 1 item", "too_short")


def _violation(location: tuple[str | int, ...], message: str, kind: str) -> Violation:
    # Shortened, because each of thousands of violations may lie under one very long name.
    return {"loc": [step[:200] if isinstance(step, str) else step for step in location], "msg": message, "type": kind}
