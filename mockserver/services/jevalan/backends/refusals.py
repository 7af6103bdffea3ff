"""The System One requests that Ollama and TypeSafe refuse, and how each one says so."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from mockserver.services.jevalan.values import NotJson, is_number, parse_json, trimmed

OLLAMA, TYPESAFE = "ollama", "typesafe"
BYTES_PER_TOKEN = 4
_TYPES = ("choice", "noul", "score")
_CONTENT = (str, dict, list)
_GO_DURATION = re.compile(r"[-+]?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)([nuµμm]?s|m|h))+)")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ZSTD_HINT = " (the body is compressed and the daemon drops Content-Encoding; give the client compression=False)"


class Refused(Exception):
    def __init__(self, status: int, detail: Any, hint: str = "") -> None:
        super().__init__(f"{status} {str(detail)[:300]}{hint}")
        self.status = status
        self.detail = detail


def error_body(kind: str, detail: Any) -> bytes:
    return orjson.dumps({"error" if kind == OLLAMA else "detail": detail})


def accept_request(kind: str, body: bytes) -> dict[str, Any]:
    """The parsed request. Raises `Refused`."""
    try:
        request = parse_json(body)
    except NotJson as error:
        hint = _ZSTD_HINT if body.startswith(_ZSTD_MAGIC) else ""
        if kind == OLLAMA:
            raise Refused(400, f"invalid JSON: {error}", hint) from None
        raise Refused(422, [_violation(("body",), "JSON decode error", "json_invalid")], hint) from None
    (_check_for_ollama if kind == OLLAMA else _check_for_typesafe)(request, len(body))
    return dict(request)


def _check_for_ollama(request: Any, size: int) -> None:
    if not isinstance(request, dict):
        raise Refused(400, "the request must be a JSON object")
    if size > 64 * 1024 and not request.get("images"):
        raise Refused(413, "text and schema must not exceed 64 KiB")
    images, keep_alive = request.get("images"), request.get("keep_alive")
    if not (images is None or (isinstance(images, list) and all(isinstance(image, str) for image in images))):
        raise Refused(400, "images must be an array of base64 strings")
    is_duration = _GO_DURATION.fullmatch(keep_alive) if isinstance(keep_alive, str) else is_number(keep_alive)
    if keep_alive is not None and not is_duration:
        raise Refused(400, 'keep_alive must be a duration such as "5m", or a number of seconds')
    model, state, questions = (request.get(key) for key in ("model", "state", "questions"))
    if not isinstance(model, str) or not trimmed(model):
        raise Refused(400, "model is required")
    if not isinstance(state, _CONTENT):
        raise Refused(400, "state: must be a string, object, or array")
    if isinstance(state, str) and not trimmed(state):
        raise Refused(400, "state must not be empty")
    if not isinstance(questions, dict) or not 1 <= len(questions) <= 64:
        raise Refused(400, "questions must contain 1–64 fields")
    for name, question in questions.items():
        if fault := "name must not be empty" if not trimmed(name) else _ollama_question_fault(question):
            raise Refused(400, f'question "{name}": {fault}')


def _ollama_question_fault(question: Any) -> str | None:
    if not isinstance(question, dict) or question.get("type") not in _TYPES:
        return "type must be choice, noul, or score"
    instructions, criteria = question.get("instructions"), question.get("criteria")
    if not isinstance(instructions, _CONTENT) or (isinstance(instructions, str) and not trimmed(instructions)):
        return "instructions must be a nonempty string, object, or array"
    if question["type"] == "choice":
        if not isinstance(criteria, dict) or not 2 <= len(criteria) <= 26:
            return "criteria must contain 2–26 candidates"
        if not all(isinstance(meaning, str | None) for meaning in criteria.values()):
            return "choice criteria must map each label to a string or null"
    elif question["type"] == "score":
        if not isinstance(criteria, list) or not 2 <= len(criteria) <= 10:
            return "score criteria must be an array of 2–10 levels"
        if not all(isinstance(level, str) for level in criteria):
            return "score criteria must be strings"
    elif criteria is not None and not (
        isinstance(criteria, dict)
        and all(key in ("true", "false") and isinstance(criteria[key], str) for key in criteria)
    ):
        return 'noul criteria must map "true" and "false" to strings'
    return None


def _check_for_typesafe(request: Any, size: int) -> None:
    if violations := list(_typesafe_violations(request)):
        raise Refused(422, violations)
    if unknown := sorted(request.keys() - {"model", "state", "questions", "assets"}):
        raise Refused(400, f"Unknown fields: {', '.join(unknown)}")
    for name, question in request["questions"].items():
        kind, criteria = question["type"], question.get("criteria")
        if kind == "choice" and len(criteria) > 255:
            raise Refused(400, "Too many choices. Must have at most 255 choices.")
        if kind == "score" and len(criteria) > 10:
            raise Refused(400, "Too many score levels. Must have at most 10 levels.")
        if kind == "noul" and not criteria and not question.get("instructions"):
            raise Refused(400, f"Noul question must have criteria or instructions: {name}")
    if size > 64_000 * BYTES_PER_TOKEN:
        raise Refused(400, {"error_type": "max_tokens_exceeded", "message": "The request exceeds 64000 tokens."})


def _typesafe_violations(request: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(request, dict):
        yield _violation(("body",), "Input should be a valid dictionary", "dict_type")
        return
    for key, types in (("state", _CONTENT), ("model", (str,)), ("questions", (dict,))):
        yield from _field_violations(request, key, types, ("body",), non_empty=key == "questions")
    questions = request.get("questions")
    for name, question in questions.items() if isinstance(questions, dict) else ():
        at = ("body", "questions", name)
        if not isinstance(question, dict) or question.get("type") not in _TYPES:
            yield _violation(at, "The type should be 'noul', 'choice' or 'score'", "union_tag_invalid")
        else:
            yield from _question_violations(question, (*at, question["type"]))


def _question_violations(question: dict[str, Any], at: tuple[str | int, ...]) -> Iterator[dict[str, Any]]:
    kind, criteria = question["type"], question.get("criteria")
    if question.get("instructions") is not None:
        yield from _field_violations(question, "instructions", _CONTENT, at)
    if kind != "noul" or criteria is not None:
        yield from _field_violations(question, "criteria", (list if kind == "score" else dict,), at, kind != "noul")
    entries: dict[Any, Any] = {}
    if kind == "score" and isinstance(criteria, list):
        entries = dict(enumerate(criteria))
    elif kind != "score" and isinstance(criteria, dict):
        entries = {key: meaning for key, meaning in criteria.items() if meaning is not None}
    for key in entries:
        if kind == "noul" and key not in ("true", "false"):
            yield _violation((*at, "criteria", key), "Extra inputs are not permitted", "extra_forbidden")
        yield from _field_violations(entries, key, _CONTENT, (*at, "criteria"))


def _field_violations(
    parent: dict[Any, Any], key: str | int, types: tuple[type, ...], at: tuple[str | int, ...], non_empty: bool = False
) -> Iterator[dict[str, Any]]:
    if key not in parent:
        yield _violation((*at, key), "Field required", "missing")
    elif not isinstance(parent[key], types):
        names = ["string" if each is str else each.__name__ for each in types]
        yield _violation((*at, key), f"Input should be a valid {' or '.join(names)}", f"{names[0]}_type")
    elif non_empty and not parent[key]:
        yield _violation((*at, key), "Input should have at least 1 item", "too_short")


def _violation(location: tuple[str | int, ...], message: str, kind: str) -> dict[str, Any]:
    # Shortened, because each of thousands of violations may lie under one very long name.
    return {"loc": [step[:200] if isinstance(step, str) else step for step in location], "msg": message, "type": kind}
