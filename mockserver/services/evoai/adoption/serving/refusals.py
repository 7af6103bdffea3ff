"""The errors of a vendor's operation: the platform's, those that only the file names, and our own 501."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from textwrap import indent
from typing import Any

from mockserver.documents.schema import Schema, type_of
from mockserver.openapi.contract import DeclaredResponse
from mockserver.openapi.samples import completed
from mockserver.openapi.schemas import Node
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import printable
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.paths import singular_of
from mockserver.services.evoai.errors import STATUS_AND_MESSAGE, ApiError
from mockserver.wire.reply import Refusal, own_error

SAME_NAME = "name|title|duplicate|unique|exist|назван|имен|имя|существует"
NOT_INDEXED = "ready|index|индекс|готов"

_CODE = re.compile(r"\b(?:[a-z]+(?:_[a-z]+)+|[A-Z]+(?:_[A-Z]+)+)\b")
_USUAL_CODES = {403: "api_disabled", 404: "not_found", 429: "rate_limited"}
_MEANINGS = {409: "conflict|exist|duplicate", 413: "large|size", 415: "unsupported|type"}
_PHRASES = {status.value: status.name.lower() for status in HTTPStatus} | {
    413: "payload_too_large",
    422: "unprocessable",
}
_FILE_STATUSES = {"Файл слишком большой": 413, "Недопустимый тип файла": 415}

GIVE_EVENTS = "save a real stream with `curl -N`, and give it to `mockserver adopt --events`"


class Refusals:
    def __init__(self, binding: Binding) -> None:
        self._responses = binding.endpoint.responses
        codes = ["invalid_request", "invalid_api_key", "internal_error"]
        codes += binding.target.operation.errors if binding.target else ["api_disabled"]
        is_addressed = binding.endpoint.path_schemas or any(map(binding.leaf_for, ("cursor", "agent_id", "tags")))
        codes += ["not_found"] if is_addressed else []
        self.statuses = {code: STATUS_AND_MESSAGE[code][0] for code in codes}
        for key, failure in self._responses.items():
            if key.isdecimal() and int(key) >= 400:
                self._add(int(key), failure)
        self.own = [code for code in self.statuses if code not in STATUS_AND_MESSAGE]

    def error(self, code: str, reason: str) -> ApiError:
        """One of the vendor's own."""
        error = ApiError("invalid_request", reason)
        error.code, error.status, error.message = code, self.statuses[code], "Запрос не может быть выполнен"
        return error

    def conflict(self, meaning: str) -> str | None:
        """The code of a 409 that the file gives this meaning."""
        codes = [code for code in self.own if self.statuses[code] == 409]
        # A description speaks for a code only if it has no other.
        text = self._responses["409"].description.lower() if len(codes) == 1 else ""
        return next((code for code in codes if re.search(meaning, f"{code.lower()} {text}")), None)

    def translated(self, error: ApiError) -> ApiError:
        """A bad file gets the status that HTTP has for it, if the vendor uses that."""
        statuses = {_FILE_STATUSES.get(detail) for detail in (error.details or {}).values()}
        code = next((code for code in self.own if self.statuses[code] in statuses), None)
        if code is None:
            return error
        own = self.error(code, error.reason)
        own.problems = error.problems
        return own

    def _add(self, status: int, failure: DeclaredResponse) -> None:
        declared = _declared_codes(failure)
        named = [code for code in _CODE.findall(failure.description) if not declared or code in declared]
        for code in named:
            # Without a list of codes, a word in the description of a usual status may as well name a field.
            is_own = code not in STATUS_AND_MESSAGE and (declared or status not in (400, 401, 404, 500))
            if is_own or STATUS_AND_MESSAGE.get(code, (0,))[0] == status:
                self.statuses.setdefault(code, status)
        if status in self.statuses.values() or status >= 500 or status == 405:
            return
        if status in _USUAL_CODES:
            self.statuses[_USUAL_CODES[status]] = status
        elif not declared:
            self.statuses.setdefault(_PHRASES.get(status, f"status_{status}"), status)
        elif status in _MEANINGS:
            for code in [code for code in declared if re.search(_MEANINGS[status], code.lower())][:1]:
                self.statuses.setdefault(code, status)


class Nouns:
    """Puts the vendor's nouns in place of ours in a reason. Text in quotes is the user's, and stays."""

    def __init__(self, collections: Mapping[str, str]) -> None:
        kinds = {each.kind: each.operation.kind for each in ours.targets().values()}
        self._nouns = {str(kinds[kind]): (singular_of(step), step) for kind, step in collections.items()}
        self._pattern = re.compile(rf'"[^"]*"|(?<![\w/])(an? )?({"|".join(self._nouns) or "(?!)"})(s)?(?![\w/])')

    def __call__(self, reason: str) -> str:
        return self._pattern.sub(self._replacement, reason)

    def _replacement(self, found: re.Match[str]) -> str:
        article, own, plural = found.groups()
        if own is None:
            return found[0]
        noun = self._nouns[own][bool(plural)]
        return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}" if article else noun


def error_body(envelope: Node, schema: Node, known: Node) -> Any:
    """An error with the fields that the file requires. Without an envelope, also those that it only names."""
    parts = schema.get("properties", {})
    known = known | dict.fromkeys(("error", "detail", "title"), known["message"])
    fitting = {name: value for name, value in known.items() if not Schema(parts.get(name, {})).problems(value)}
    if type_of(parts.get("error", {})) == "object":  # it is the envelope, so it keeps the platform's code
        envelope = envelope or {
            "error": {name: known[name] for name in parts["error"].get("properties", ()) if name in known}
        }
    return completed(envelope or {name: value for name, value in fitting.items() if name in parts}, schema, fitting)


def _declared_codes(failure: DeclaredResponse) -> list[str]:
    error = (failure.schema or {}).get("properties", {}).get("error", failure.schema or {})
    return [code for code in error.get("properties", {}).get("code", {}).get("enum", ()) if isinstance(code, str)]


def not_served(exchange: Exchange, code: str, reason: str, lines_to_confirm: str = "") -> Refusal:
    """A 501 that also fails the test."""
    message = printable(reason)
    if lines_to_confirm:
        message += "; if these lines are right, put them in a file and pass it as --evoai-bindings, or in pytest as "
        message += f"mockserver_evoai_bindings:\n{indent(lines_to_confirm, '  ')}"
    exchange.flag(message)
    return Refusal(own_error(501, code, message))
