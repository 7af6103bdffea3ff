"""Which changes to a contract touch a recording's traffic, and in which tests."""

from collections import defaultdict
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from starlette.requests import cookie_parser

from mockserver.errors import MockServerError
from mockserver.har.model import HarEntry, HarReply, HarRequest, Recording, pages_of
from mockserver.openapi.comparison import Change, Comparison, Traffic
from mockserver.openapi.contract import FORM, URLENCODED, Contract, Operation, is_json
from mockserver.openapi.inputs import Unreadable, Upload, check_fields, read_form, read_json, read_query

_MAX_VALUES = 5_000_000


def tests_by_change(comparison: Comparison, old: Contract, recording: Recording) -> dict[Change, list[str]]:
    """Gives each change that touches the traffic, with only the operations in which it does, and the tests."""
    pages = pages_of(recording, old)
    if not pages:
        raise MockServerError("none of its requests calls an operation of the old contract; record with that contract")
    tests: dict[Change, dict[str, None]] = {change: {} for change in comparison.unreadable}
    called: defaultdict[Change, set[str]] = defaultdict(set)
    for page in pages:
        for entry in page.entries:
            route, params = old.match(entry.request.path)
            assert route is not None
            operation = route.operations[entry.request.method]
            path = [(name, unquote(value)) for name, value in params.items()]
            for change in comparison.changes_touching(operation.label, _traffic(entry, operation, path)):
                tests.setdefault(change, {})[page.title] = None
                called[change].add(operation.label)
    touching = {}
    for change in filter(tests.__contains__, comparison.changes):
        operations = tuple(each for each in change.operations if each in called[change])
        touching[change._replace(operations=operations)] = list(tests[change])
    return touching


def _traffic(entry: HarEntry, operation: Operation, path: list[tuple[str, str]]) -> Traffic:
    request, reply = entry.request, entry.reply
    headers = operation.parameters_in("header")
    known = [(name, request.headers[name.lower()]) for name in headers.properties if name.lower() in request.headers]
    typed_headers = {name.lower(): value for name, value in check_fields(known, headers)[0].items()}
    parameters: dict[str, Any] = {
        "header": {**request.headers, **typed_headers},
        "cookie": cookie_parser(request.headers.get("cookie", "")),
    }
    body = None
    with suppress(Unreadable):  # a test may have sent it so on purpose
        parameters["path"] = check_fields(path, operation.parameters_in("path"))[0]
        parameters["query"] = check_fields(read_query(request.query.encode()), operation.query)[0]
        body = _body(request, operation)
    media = request.media_type if request.body or request.headers.get("content-length", "0") != "0" else ""
    return Traffic(parameters, media, body, reply.status, reply.media_type, reply.headers, _replies(reply))


def _body(request: HarRequest, operation: Operation) -> object:
    media, schema = request.media_type, operation.body_for(request.media_type)
    if is_json(media):
        return read_json(request.body, _MAX_VALUES)
    if schema is None or media not in (FORM, URLENCODED):
        return request.body.decode(errors="replace")
    content_type = request.headers["content-type"].encode()
    fields = read_form(content_type, request.body) if media == FORM else read_query(request.body)
    values = check_fields(fields, schema)[0]
    return {name: value.name if isinstance(value, Upload) else value for name, value in values.items()}


def _replies(reply: HarReply) -> list[object]:
    values = []
    for text in [event.data.encode() for event in reply.events()] if reply.is_stream else [reply.body]:
        with suppress(Unreadable):
            values.append(read_json(text, _MAX_VALUES))
    return values
