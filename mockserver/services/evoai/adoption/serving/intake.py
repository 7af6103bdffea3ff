"""Validates a request in all the places that a vendor's contract may describe."""

from typing import Any
from urllib.parse import unquote

from mockserver.openapi.contract import Operation
from mockserver.openapi.inputs import Unreadable, check_fields, read_query
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.errors import ApiError, invalid
from mockserver.services.evoai.handlers.checks import check_body

Sent = dict[str, Any]  # the values in each place: path, query, header and body


class Intake:
    def __init__(self, endpoint: Operation) -> None:
        self._endpoint = endpoint
        self._path, self._headers = endpoint.parameters_in("path"), endpoint.parameters_in("header")

    def read(self, exchange: Exchange) -> Sent:
        """Raises the 400 that names every bad field."""
        sent = [(name, exchange.headers.get(name.lower().encode())) for name in self._headers.properties]
        headers = [(name, value.decode(errors="replace")) for name, value in sent if value is not None]
        try:
            checked = {
                "path": check_fields([(name, unquote(value)) for name, value in exchange.params.items()], self._path),
                "query": check_fields(read_query(exchange.query), self._endpoint.query),
                "header": check_fields(headers, self._headers),
                "body": check_body(self._endpoint, exchange),
            }
        except Unreadable as error:
            raise ApiError("invalid_request", str(error)) from None
        if problems := [problem for _, found in checked.values() for problem in found]:
            raise invalid(problems)
        return {place: values for place, (values, _) in checked.items()}
