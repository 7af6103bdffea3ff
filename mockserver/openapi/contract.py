"""An OpenAPI 3.1 document, compiled into operations and a router."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from mockserver.documents.schema import Schema
from mockserver.errors import MockServerError, did_you_mean

METHODS = ("get", "head", "post", "put", "patch", "delete", "options")
JSON = "application/json"
FORM = "multipart/form-data"
EVENT_STREAM = "text/event-stream"
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NOT_A_VALUE = re.compile(r"^$|^[:$]|[?*<>{}]")  # a query, a wildcard, or another router's placeholder


def parameters_schema(parameters: Iterable[Mapping[str, Any]], place: str) -> Schema:
    """The parameters of one place, such as the query, as an object that allows no others."""
    here = [each for each in parameters if each["in"] == place]
    properties = {each["name"]: each["schema"] for each in here}
    required = [each["name"] for each in here if each.get("required")]
    return Schema({"properties": properties, "required": required, "additionalProperties": False})


class Operation:
    """One method of one path. Each response lists the names of its errors under `x-errors`."""

    def __init__(self, method: str, path: str, spec: dict[str, Any], path_item: dict[str, Any], security: Any) -> None:
        self.id: str = spec["operationId"]
        self.method = method.upper()
        self.path = path
        self.label = f"{self.method} {path}"
        self.spec = spec
        self.basis: str = spec.get("x-basis", "documented")
        self.scheme: str | None = next((name for way in spec.get("security", security) for name in way), None)

        parameters = [*path_item.get("parameters", ()), *spec.get("parameters", ())]
        self.path_schemas = {each["name"]: each["schema"] for each in parameters if each["in"] == "path"}
        self.query = parameters_schema(parameters, "query")
        content = spec.get("requestBody", {}).get("content", {})
        self.media: str | None = next(iter(content), None)
        self.body = Schema(content[self.media].get("schema", {})) if self.media else None
        self.body_required: bool = spec.get("requestBody", {}).get("required", False)

        responses = {int(status): response for status, response in spec["responses"].items() if status.isdecimal()}
        self.status = min(responses)
        self.streams = EVENT_STREAM in responses[self.status].get("content", ())
        self.errors = {name: status for status, each in responses.items() for name in each.get("x-errors", ())}


class Route:
    """One path, and the branch of the router that leads to it."""

    __slots__ = ("literals", "names", "operations", "parameters")

    def __init__(self) -> None:
        self.operations: dict[str, Operation] = {}
        self.names: list[str] = []
        self.literals: dict[str, Route] = {}
        self.parameters: dict[bool, Route] = {}  # by whether the segment must be a UUID


Match = tuple[Route | None, Mapping[str, str]]


class Contract:
    def __init__(self, document: dict[str, Any]) -> None:
        """`document` has no references left (see `references.inline`), and its paths are whole."""
        self.document = document
        self.operations: dict[str, Operation] = {}
        self._root = Route()
        self._fixed: dict[str, Match] = {}
        for path, item in document["paths"].items():
            for method in METHODS:
                if method in item:
                    self._add(Operation(method, path, item[method], item, document.get("security", ())))

    def _add(self, operation: Operation) -> None:
        route, names = self._root, []
        for segment in operation.path.split("/"):
            if segment.startswith("{"):
                names.append(segment[1:-1])
                is_uuid = operation.path_schemas.get(names[-1], {}).get("format") == "uuid"
                route = route.parameters.setdefault(is_uuid, Route())
            else:
                route = route.literals.setdefault(segment, Route())
        route.names = names
        route.operations[operation.method] = self.operations[operation.id] = operation
        if not names:
            self._fixed[operation.path] = (route, {})

    def match(self, path: str) -> Match:
        """The route and its parameters, still percent-encoded. A UUID is part of the match, and comes in lower case."""
        if fixed := self._fixed.get(path):
            return fixed
        values: list[str] = []
        route = _descend(self._root, path.split("/"), 0, values)
        return route, dict(zip(route.names, reversed(values), strict=True)) if route else {}

    def malformed_id(self, path: str) -> str | None:
        """For a path that matched nothing: the parameter that should have been a UUID, if that is why."""
        segments = path.split("/")
        for operation in self.operations.values():
            template = operation.path.split("/")
            pairs = list(zip(template, segments, strict=False))
            if len(template) == len(segments) and all(part == given or part.startswith("{") for part, given in pairs):
                bad = (part[1:-1] for part, given in pairs if part != given and not UUID.fullmatch(given.lower()))
                return next(bad, None)
        return None

    def require_handlers(self, handlers: Collection[str]) -> None:
        if spare := self.operations.keys() ^ set(handlers):
            raise MockServerError(f"an operation or a handler lacks its counterpart: {', '.join(sorted(spare))}")

    def find(self, target: str) -> tuple[Operation, Mapping[str, str]]:
        """What a user means by an operationId or by `METHOD /path`, and the path parameters that it pins."""
        if target in self.operations:
            return self.operations[target], {}
        method, _, path = target.strip().partition(" ")
        segments = path.strip().split("/")
        candidates = [
            (operation, pinned)
            for operation in self.operations.values()
            if operation.method == method.upper() and (pinned := _pin(operation, segments)) is not None
        ]
        if candidates:
            return min(candidates, key=lambda candidate: len(candidate[1]))
        known = [operation.label for operation in self.operations.values()] if path else self.operations
        raise MockServerError(f'unknown operation "{target}"{did_you_mean(target, known)}')


def _descend(route: Route, segments: list[str], index: int, values: list[str]) -> Route | None:
    if index == len(segments):
        return route if route.operations else None
    segment = segments[index]
    if (child := route.literals.get(segment)) and (found := _descend(child, segments, index + 1, values)):
        return found
    for is_uuid, child in route.parameters.items():
        value = unquote(segment).lower() if is_uuid else segment
        if (UUID.fullmatch(value) if is_uuid else value) and (found := _descend(child, segments, index + 1, values)):
            values.append(value)
            return found
    return None


def _pin(operation: Operation, segments: list[str]) -> dict[str, str] | None:
    template = operation.path.split("/")
    if len(template) != len(segments):
        return None
    pinned = {}
    for expected, given in zip(template, segments, strict=True):
        if not expected.startswith("{"):
            if expected != given:
                return None
        elif not (given.startswith("{") and given.endswith("}")):
            name = expected[1:-1]
            is_uuid = operation.path_schemas.get(name, {}).get("format") == "uuid"
            pinned[name] = unquote(given).lower() if is_uuid else unquote(given)
            # A value that no request could carry would make `assert_not_called` pass whatever happened.
            if _NOT_A_VALUE.search(given) or (is_uuid and not UUID.fullmatch(pinned[name])):
                return None
    return pinned


def is_aimed_at(
    operation: Operation, pinned: Mapping[str, str], met: Operation | None, params: Mapping[str, str]
) -> bool:
    """Whether a request that was routed to `met` is one of those that `Contract.find` described."""
    return met is operation and all(unquote(params[name]) == value for name, value in pinned.items())
