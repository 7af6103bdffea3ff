"""Reads and validates a request by the vendor's contract."""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from mockserver.documents.schema import Problem, Schema
from mockserver.openapi.contract import FORM, JSON, parameters_schema
from mockserver.openapi.inputs import Unreadable, Upload, check_fields, read_json, read_query
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.openapi import URLENCODED, Endpoint, is_json
from mockserver.services.evoai.adoption.schemas import type_of
from mockserver.services.evoai.errors import ApiError, invalid
from mockserver.services.evoai.handlers import checks

Sent = dict[str, Any]  # the values in each place: path, query, header and body


class Intake:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._schemas = {place: parameters_schema(endpoint.parameters, place) for place in ("path", "query", "header")}
        self._body = checks.NO_FIELDS if endpoint.body is None else Schema(endpoint.body)

    def read(self, exchange: Exchange) -> Sent:
        """Raises the 400 that names every bad field."""
        headers = [(name, exchange.headers.get(name.lower().encode())) for name in self._schemas["header"].properties]
        try:
            fields = {
                "path": [(name, unquote(value)) for name, value in exchange.params.items()],
                "query": read_query(exchange.query),
                "header": [(name, value.decode(errors="replace")) for name, value in headers if value is not None],
            }
            checked = {place: _check(each, self._schemas[place]) for place, each in fields.items()}
            checked["body"] = self._read_body(exchange)
        except Unreadable as error:
            raise ApiError("invalid_request", str(error)) from None
        if problems := [problem for _, found in checked.values() for problem in found]:
            raise invalid(problems)
        return {place: values for place, (values, _) in checked.items()}

    def _read_body(self, exchange: Exchange) -> tuple[Any, list[Problem]]:
        endpoint, schema = self._endpoint, self._body
        if exchange.oversized:
            raise checks.too_large(schema)
        if not exchange.body and not endpoint.body_required:
            # Generators often forget to mark a body as required; its required fields still are.
            return {}, schema.problems({}) if schema.definition.get("required") else []
        media = endpoint.media or JSON
        if media == FORM:
            return _check(checks.form_of(exchange), schema)
        checks.require_media(exchange, media)
        if media == URLENCODED:
            return _check(read_query(exchange.body), schema)
        if not is_json(media):
            return {}, []
        body = read_json(exchange.body)
        return body, schema.problems(body)


def _check(fields: Iterable[tuple[str, str | Upload]], schema: Schema) -> tuple[dict[str, Any], list[Problem]]:
    return check_fields(_unpacked(fields, schema), schema)


def _unpacked(fields: Iterable[tuple[str, str | Upload]], schema: Schema) -> Iterator[tuple[str, Any]]:
    """Splits lists that come in one field, and reads objects that come as JSON text."""
    for name, value in fields:
        part = schema.properties.get(name, {})
        if type_of(part) == "array" and isinstance(value, Upload):
            yield name, value.name
        elif isinstance(value, str) and "x-separator" in part:
            yield from ((name, item) for item in value.split(part["x-separator"]) if value)
        elif type_of(part.get("items", part)) == "object":
            yield name, read_json(value.encode() if isinstance(value, str) else value.content)
        else:
            yield name, value
