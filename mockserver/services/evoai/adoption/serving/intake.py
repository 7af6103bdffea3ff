"""Validates a request in all the places that a vendor's contract may describe."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from mockserver.documents.schema import Problem, Schema, type_of
from mockserver.openapi.contract import FORM, URLENCODED, Operation, is_json
from mockserver.openapi.inputs import SEPARATOR, Unreadable, check_fields, read_json, read_query, typed
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.errors import ApiError, invalid_parts
from mockserver.services.evoai.handlers.checks import check_body, media_of
from mockserver.unpatched import import_without_warnings
from mockserver.wire.reply import Refusal, own_error

_SPACED_COMMA = re.compile(r"[ \t]*,[ \t]*")


class Sent(NamedTuple):
    """The values of a valid request."""

    parameters: dict[str, dict[str, Any]]  # by place: path, query, header or cookie
    body: Any  # bytes if it has no fields, as XML has none

    def at(self, place: str) -> Any:
        return self.body if place == "body" else self.parameters[place]


class Intake:
    def __init__(self, endpoint: Operation) -> None:
        self._endpoint = endpoint
        self._path, self._headers, self._cookies = map(endpoint.parameters_in, ("path", "header", "cookie"))

    def read(self, exchange: Exchange) -> Sent:
        """Raises the 400 that names every bad field, or the 501 of an operation that could not be read."""
        if problem := self._endpoint.problem:
            text = f"{self._endpoint.label} is disabled until the contract is mended: {problem}"
            exchange.flag(text)
            raise Refusal(own_error(501, "disabled_operation", text))
        try:
            checked = {
                "path": check_fields([(name, unquote(value)) for name, value in exchange.params.items()], self._path),
                "query": check_fields(read_query(exchange.query), self._endpoint.query),
                "header": check_fields(self._sent_headers(exchange), self._headers),
                "cookie": check_fields(self._sent_cookies(exchange), self._cookies),
                "body": self._body(exchange),
            }
        except Unreadable as error:
            raise ApiError("invalid_request", str(error)) from None
        if problems := {place: found for place, (_, found) in checked.items() if found}:
            raise invalid_parts(problems)
        body, _ = checked.pop("body")
        return Sent({place: values for place, (values, _) in checked.items()}, body)

    def _sent_headers(self, exchange: Exchange) -> list[tuple[str, str]]:
        headers = []
        for name, schema in self._headers.properties.items():
            if (value := exchange.headers.get(name.lower().encode())) is not None:
                text = value.decode(errors="replace")
                headers.append((name, _SPACED_COMMA.sub(",", text) if SEPARATOR in schema else text))
        return headers

    def _sent_cookies(self, exchange: Exchange) -> list[tuple[str, str]]:
        if not self._cookies.properties:
            return []
        cookie_parser = import_without_warnings("starlette.requests").cookie_parser
        sent = cookie_parser(exchange.headers.get(b"cookie", b"").decode(errors="replace"))
        return [(name, unquote(value)) for name, value in sent.items() if name in self._cookies.properties]

    def _body(self, exchange: Exchange) -> tuple[Any, list[Problem]]:
        endpoint, media = self._endpoint, media_of(exchange)
        if exchange.oversized or endpoint.media is None:
            return check_body(endpoint, exchange)
        if not exchange.body:
            if endpoint.body_required and endpoint.media != URLENCODED:
                raise Unreadable("the body is empty")
            return check_body(endpoint, exchange) if endpoint.body_required else ({}, [])
        if (schema := endpoint.body_for(media)) is None:
            advice = " with a boundary; let the HTTP library set it" if endpoint.media == FORM else ""
            raise Unreadable(f'send the header "Content-Type: {endpoint.media}"{advice}')
        is_file = schema.definition.get("format") == "binary"
        if not is_file and (is_json(media) or media in (FORM, URLENCODED)):
            is_usual = media == endpoint.media
            return check_body(endpoint if is_usual else endpoint.taking(media, schema), exchange)
        if is_file or media not in ("text/plain", ""):
            return exchange.body, []
        return _check_text(exchange.body, schema)


def _check_text(body: bytes, schema: Schema) -> tuple[Any, list[Problem]]:
    """Plain text is the value itself, or the JSON of a value that has parts."""
    if type_of(schema.definition) in ("object", "array"):
        value = read_json(body)
        return value, schema.problems(value)
    return body, schema.problems(typed(body.decode(errors="replace"), schema.definition))
