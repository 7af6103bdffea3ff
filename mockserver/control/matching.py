"""Compares requests with what a test expects, and says how they differ."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import orjson

from mockserver.documents.schema import Location, show_location
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import FORM, Operation, is_aimed_at
from mockserver.openapi.inputs import Unreadable, outline_form, read_form, read_json, read_query
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import masked
from mockserver.runtime.service import Service

BODY_NOT_KEPT = "the body was too large to keep, so it cannot be compared"
_FILE = {"properties": {"name": {}, "size": {}}, "additionalProperties": False}
_ANY_SIZE, _DEEPEST = 10**9, 200  # beyond what either service takes


class Matcher:
    """Built from the control contract's `Match`. A name that no request could have is refused at once."""

    def __init__(self, match: Mapping[str, Any], services: Mapping[str, Service[Any]]) -> None:
        self._match = match
        self.reads_body = "json" in match or "form" in match
        self.operation: Operation | None = None
        self._pinned: Mapping[str, str] = {}
        contracts = [service.contract for name, service in services.items() if match.get("service", name) == name]
        operations = [each for contract in contracts for each in contract.operations.values()]
        if "on" in match:
            if "service" not in match:
                raise MockServerError('"on" needs "service" beside it')
            self.operation, self._pinned = contracts[0].find(match["on"])
            operations = [self.operation]
            _check_fields(match, self.operation)
        else:
            _check_fields_of_any(match, operations)
        errors = dict.fromkeys(error for each in operations for error in each.errors)
        if "error" in match and match["error"] not in errors:
            raise MockServerError(f'unknown error "{match["error"]}"{did_you_mean(match["error"], errors)}')

    def is_on_target(self, exchange: Exchange) -> bool:
        if self.operation is None:
            return self._match.get("service") in (None, exchange.service)
        return is_aimed_at(self.operation, self._pinned, exchange.operation, exchange.params)

    def matches(self, exchange: Exchange) -> bool:
        return self.is_on_target(exchange) and next(self.differences(exchange, ()), None) is None

    def differences(self, exchange: Exchange, public: Collection[str]) -> Iterator[str]:
        match = self._match
        for name in ("status", "error", "done"):
            if name in match:
                yield from _compare(match[name], getattr(exchange, name), (name,))
        for name, expected in match.get("headers", {}).items():
            sent = exchange.headers.get(name.lower().encode())
            yield from _compare_text(
                "headers", name, expected, [] if sent is None else [sent.decode(errors="replace")], public
            )
        try:
            if match.get("query") == {} and exchange.query:
                yield "query: expected none"
            for name, expected in match.get("query", {}).items():
                values = [value for key, value in read_query(exchange.query) if key == name]
                yield from _compare_text(
                    "query", name, expected if isinstance(expected, str) else _show(expected), values, public
                )
            if "form" in match and exchange.form is not None:
                yield from _compare(match["form"], exchange.form, ("form",))
            elif self.reads_body and (exchange.clipped or exchange.oversized):
                yield BODY_NOT_KEPT
            elif "form" in match:
                form = outline_form(read_form(exchange.headers.get(b"content-type", b""), exchange.body))
                yield from _compare(match["form"], form, ("form",))
            if "json" in match and not (exchange.clipped or exchange.oversized):
                yield from _compare(match["json"], read_json(exchange.body, _ANY_SIZE, _DEEPEST), ("json",))
        except Unreadable as error:
            yield str(error)

    def __str__(self) -> str:
        shown = {name: value for name, value in self._match.items() if name not in ("service", "on")}
        for part in shown.keys() & {"headers", "query"}:
            shown[part] = {name: masked(name, str(value), ()) for name, value in shown[part].items()}
        target = self._match.get("on") or self._match.get("service") or "any service"
        return " with ".join(filter(None, (target, ", ".join(f"{name}={_show(each)}" for name, each in shown.items()))))


def check_path_values(service: Service[Any], state: Any, target: str) -> None:
    """Refuses a path such as `/v1/decide/tikcet-triage`, where nothing else would show the slip."""
    for name, value in service.contract.find(target)[1].items():
        known = service.path_values(state, name)
        if value not in known and _is_slip(value, known):
            raise MockServerError(f'there is no {name} "{value}"{did_you_mean(value, known)}')


def _check_fields(match: Mapping[str, Any], operation: Operation) -> None:
    content = operation.spec.get("requestBody", {}).get("content", {})
    for part, ending in (("json", "json"), ("form", FORM)):
        if part in match:
            body = next((each for media, each in content.items() if media.endswith(ending)), None)
            if body is None:
                raise MockServerError(f"{operation.label} takes no {part} body")
            _check_names(match[part], body.get("schema"), (part,))
            if part == "form":
                _check_form(match[part], body.get("schema", {}).get("properties", {}))
    if match.get("query") and operation.status != 101:  # a WebSocket also takes its credential there
        if not operation.query.properties:
            raise MockServerError(f"{operation.label} takes no query parameters; match a body's fields with json")
        _check_names(match["query"], operation.query.definition, ("query",))


def _check_form(expected: Mapping[str, Any], known: Mapping[str, Any]) -> None:
    for name, value in expected.items():
        if known.get(name, {}).get("format") == "binary":
            if not isinstance(value, dict):
                raise MockServerError(f"form.{name} is {_show(value)}; expected a dict of the file's name and size")
            _check_names(value, _FILE, ("form", name))
        elif name in known and not isinstance(value, str):
            raise MockServerError(f"form.{name} is {_show(value)}; expected text")


def _check_fields_of_any(match: Mapping[str, Any], operations: Collection[Operation]) -> None:
    for part in match.keys() & {"json", "form", "query"}:
        schemas = (each.query if part == "query" else each.body for each in operations)
        known: dict[str, Any] = {name: {} for schema in schemas if schema for name in schema.properties}
        _check_names(match[part], {"type": "object", "properties": known}, (part,))


def _check_names(expected: Any, schema: Any, at: Location) -> None:
    if not isinstance(schema, dict):
        return
    if at == ("json",) and schema.get("type") == "object" and not isinstance(expected, dict):
        raise MockServerError(f"json is {_show(expected)}; expected a dict of the body's fields")
    if isinstance(expected, str):
        choices = [each for each in schema.get("enum", ()) if isinstance(each, str)]
        if expected not in choices and _is_slip(expected, choices):
            raise MockServerError(f'{show_location(at)} has no value "{expected}"{did_you_mean(expected, choices)}')
    elif isinstance(expected, dict):
        known = schema.get("properties", {})
        for name, value in expected.items():
            hint = (
                "" if name in known else did_you_mean(name, known, or_list=schema.get("additionalProperties") is False)
            )
            # Where the service ignores unknown fields, only a near miss is taken for a slip.
            if hint and (schema.get("additionalProperties") is False or _is_slip(name, known)):
                raise MockServerError(f'{show_location(at)} has no field "{name}"{hint}')
            _check_names(value, known.get(name), (*at, name))


def _is_slip(name: str, known: Collection[str]) -> bool:
    from difflib import get_close_matches

    return bool(get_close_matches(name, known, cutoff=0.8))


def _compare_text(part: str, name: str, expected: str, sent: list[str], public: Collection[str]) -> Iterator[str]:
    if sent != [expected]:
        got = ", ".join(_show(masked(name, value, public)) for value in sent) or "nothing"
        same_look = " (another value)" if got == _show(masked(name, expected, public)) else ""
        yield f"{part}.{name}: expected {_show(masked(name, expected, public))}, got {got}{same_look}"


def _compare(expected: Any, actual: Any, at: Location) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(actual, dict) and expected:
        for key, value in expected.items():
            if key in actual:
                yield from _compare(value, actual[key], (*at, key))
            else:
                yield f"{show_location((*at, key))}: expected {_show(value)}, got nothing"
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _compare(*pair, (*at, index))
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield f"{show_location(at)}: {_contrast(_show(expected, None), _show(actual, None))}"


def _contrast(expected: str, actual: str) -> str:
    """Two long texts are shown from near where they part."""
    common = next((index for index, pair in enumerate(zip(expected, actual, strict=False)) if pair[0] != pair[1]), 0)
    start = common - 30 if common > 100 else 0
    lead = "..." if start else ""
    return f"expected {lead}{expected[start : start + 200]}, got {lead}{actual[start : start + 200]}"


def _show(value: Any, limit: int | None = 200) -> str:
    return orjson.dumps(value).decode()[:limit]
