"""An OpenAPI 3.1 document, compiled into operations and a router."""

import copy
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, Self, TypeVar
from urllib.parse import quote, unquote

from mockserver.documents.schema import Problem, Schema
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.schemas import Declared

METHODS = ("get", "head", "post", "put", "patch", "delete", "options")
JSON = "application/json"
FORM = "multipart/form-data"
URLENCODED = "application/x-www-form-urlencoded"
EVENT_STREAM = "text/event-stream"
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
PATH_PARAMETER = re.compile(r"\{([^{}/]+)\}")
_NOT_A_VALUE = re.compile(r"^$|^[:$]|[?*<>{}]")  # a query, a wildcard, or another router's placeholder

# `create` and `upload` make a new object on each call, where `set` replaces the one that there is.
Action = Literal[
    "list", "get", "create", "upload", "update", "set", "delete", "attach", "detach", "send", "stop", "run", "check"
]
H = TypeVar("H")


def is_json(media: str | None) -> bool:
    return media is not None and (media in (JSON, "text/json") or media.endswith("+json"))


def status_keys(status: int) -> tuple[str, ...]:
    """The keys of `responses` that cover a status, the most exact first."""
    return str(status), f"{status // 100}XX", "default"


def media_ranges(media: str) -> tuple[str, ...]:
    """The keys of `content` that cover a media type, the most exact first."""
    kind, _, subtype = media.partition("/")
    return media, f"{kind}/*+{subtype.rpartition('+')[2]}", f"{kind}/*", "*/*"


class DeclaredResponse(NamedTuple):
    description: str
    content: dict[str, Any]  # by media type

    @property
    def schema(self) -> dict[str, Any] | None:
        """The schema of its JSON, if it has any."""
        return next((part.get("schema", {}) for media, part in self.content.items() if is_json(media)), None)


@dataclass
class Checks:
    """The schemas that validate for an operation of a user's contract, whose `spec` holds only views of them."""

    parameters: dict[str, Schema] = field(default_factory=dict)  # by place
    bodies: dict[str, Schema] = field(default_factory=dict)  # by media type, or by a range such as text/*
    replies: dict[str, Schema | None] = field(default_factory=dict)  # by status; None where it has no JSON
    event: Schema | None = None


class Operation:
    """One method of one path. `media` and `body` are the first of its `bodies`, and `status` is its first success."""

    problem: str | None = None  # why it is disabled: the place in its file that could not be read
    written_path = ""  # in a user's contract: as it stands under `paths`, without the server's part

    def __init__(self, method: str, path: str, spec: dict[str, Any], checks: Checks | None = None) -> None:
        """`spec` is OpenAPI 3.1, and includes the parameters and the security that the operation inherits."""
        self.method = method.upper()
        self.path = path
        self.label = f"{self.method} {path}"
        self.id: str = spec["operationId"]
        self.spec = spec
        self._checks = checks or Checks()
        self.basis: str = spec.get("x-basis", "documented")
        self.own_id = self.id  # in a vendor's contract: the id of the operation of ours that it is bound to
        self.kind: str | None = spec.get("x-kind")  # of the object that it is about, such as "knowledge base"
        self.action: Action | None = spec.get("x-action")
        self.is_paid: bool = spec.get("x-paid", False)  # a call can cost money
        self.schemes: list[str] = [name for way in spec.get("security", ()) for name in way]
        self.scheme = next(iter(self.schemes), None)

        self.parameters: list[dict[str, Any]] = spec.get("parameters", [])
        self.path_schemas = {each["name"]: each["schema"] for each in self.parameters if each["in"] == "path"}
        self.query = self.parameters_in("query")
        request = spec.get("requestBody", {})
        self.bodies = {
            media: self._checks.bodies.get(media) or Schema(part.get("schema", {}))
            for media, part in request.get("content", {}).items()
        }
        self.media: str | None = next(iter(self.bodies), None)
        self.body = next(iter(self.bodies.values()), None)
        self.body_required: bool = request.get("required", False)

        self.status = min(int(status) for status in spec["responses"] if status.isdecimal())
        content = spec["responses"][str(self.status)].get("content", ())
        self.streams = EVENT_STREAM in content
        self.reply_media: str = next((media for media in content if is_json(media) and "*" not in media), JSON)

    def bind_to(self, own: "Operation") -> None:
        """Makes a vendor's operation mean what one of ours does."""
        self.own_id, self.kind, self.action, self.is_paid = own.id, own.kind, own.action, own.is_paid

    @property
    def created_kind(self) -> str | None:
        """The kind of object that each call makes anew, if any."""
        return self.kind if self.action in ("create", "upload") else None

    @cached_property
    def responses(self) -> dict[str, DeclaredResponse]:
        return {
            status: DeclaredResponse(each.get("description", ""), each.get("content", {}))
            for status, each in self.spec["responses"].items()
        }

    @cached_property
    def errors(self) -> dict[str, int]:
        """The status of each error that a response names under `x-errors`."""
        responses = self.spec["responses"].items()
        return {name: int(key) for key, each in responses if key.isdecimal() for name in each.get("x-errors", ())}

    @cached_property
    def reply(self) -> dict[str, Any] | None:
        """The schema of a successful reply in JSON."""
        return self.responses[str(self.status)].schema

    @cached_property
    def frames(self) -> Declared:
        """What the contract says of each event of its stream, or of each message of its WebSocket."""
        success = self.spec["responses"][str(self.status)]
        stream = success.get("content", {}).get(EVENT_STREAM, {})
        lines = Declared([stream.get("itemSchema", stream.get("schema"))])
        return Declared([success.get("x-messages"), *lines.field("data").keyword("contentSchema")])

    @property
    def only_streams(self) -> bool:
        return self.streams and self.reply is None

    @property
    def body_definition(self) -> dict[str, Any]:
        return self.body.definition if self.body else {}

    def response(self, status: int) -> DeclaredResponse | None:
        return next((self.responses[key] for key in status_keys(status) if key in self.responses), None)

    @cached_property
    def _replies(self) -> dict[str, Schema | None]:
        schemas = {status: each.schema for status, each in self.responses.items()}
        return self._checks.replies or {key: None if each is None else Schema(each) for key, each in schemas.items()}

    def reply_problems(self, status: int, value: Any) -> list[Problem]:
        """What the contract has against this JSON as a reply."""
        schema = next((self._replies[key] for key in status_keys(status) if key in self._replies), None)
        return schema.problems(value) if schema else []

    def event_problems(self, value: Any) -> list[Problem]:
        """What a user's contract has against this event of the stream."""
        return self._checks.event.problems(value) if self._checks.event else []

    def body_for(self, media: str) -> Schema | None:
        """The schema of a body of this media type, if the operation takes one. The most exact range counts."""
        bodies = self._checks.bodies | self.bodies
        return next((bodies[each] for each in media_ranges(media) if each in bodies), None)

    def parameters_in(self, place: str) -> Schema:
        """The parameters of one place, such as the query, as an object that allows no others."""
        if place in self._checks.parameters:
            return self._checks.parameters[place]
        here = [each for each in self.parameters if each["in"] == place]
        properties = {each["name"]: each["schema"] for each in here}
        required = [each["name"] for each in here if each.get("required")]
        return Schema({"properties": properties, "required": required, "additionalProperties": False})

    def takes_uuid(self, parameter: str) -> bool:
        return bool(self.path_schemas.get(parameter, {}).get("format") == "uuid")

    def taking(self, media: str, body: Schema) -> Self:
        """A copy that takes only this body."""
        narrow = copy.copy(self)
        narrow.media, narrow.body, narrow.bodies = media, body, {media: body}
        described = self.spec.get("requestBody", {}).get("content", {}).get(media, {})
        request = {"required": self.body_required, "content": {media: described | {"schema": body.definition}}}
        narrow.spec = self.spec | {"requestBody": request}
        return narrow


def _operations_of(document: dict[str, Any]) -> Iterator[Operation]:
    for path, item in document["paths"].items():
        for method in filter(item.__contains__, METHODS):
            spec = {"security": document.get("security", [])} | item[method]
            spec["parameters"] = [*item.get("parameters", ()), *spec.get("parameters", ())]
            yield Operation(method, path, spec)


class Route:
    """One path, and the branch of the router that leads to it."""

    __slots__ = ("literals", "names", "operations", "parameters")

    def __init__(self) -> None:
        self.operations: dict[str, Operation] = {}
        self.names: list[str] = []
        self.literals: dict[str, Route] = {}
        # By the verb that follows, as in `{id}:stop`, and by whether the value must be a UUID.
        self.parameters: dict[tuple[str, bool], Route] = {}


Match = tuple[Route | None, Mapping[str, str]]


class Contract:
    def __init__(self, document: dict[str, Any], operations: Iterable[Operation] | None = None) -> None:
        """`document` has no references left, and its paths are whole. Pass its `operations` if already read."""
        self.document = document
        self.operations: dict[str, Operation] = {}
        self._root = Route()
        self._fixed: dict[str, Match] = {}
        for operation in _operations_of(document) if operations is None else operations:
            self._add(operation)
        self._remembered_search = lru_cache(maxsize=128)(self._search)

    def _add(self, operation: Operation) -> None:
        route, names = self._root, []
        for segment in operation.path.split("/"):
            if segment.startswith("{"):
                name, verb = _name_and_verb(segment)
                names.append(name)
                key = (verb, operation.takes_uuid(name))
                if verb:  # it is tried before a plain parameter, which would swallow the verb
                    route.parameters = {key: Route()} | route.parameters
                route = route.parameters.setdefault(key, Route())
            else:
                child = route.literals.setdefault(segment, Route())
                route.literals |= dict.fromkeys(_spellings(segment), child)
                route = child
        route.names = names
        route.operations[operation.method] = self.operations[operation.id] = operation
        if not names:
            self._fixed[operation.path] = (route, {})

    def match(self, path: str) -> Match:
        """The route and its parameters, still percent-encoded. A UUID is part of the match, and comes in lower case."""
        return self._fixed.get(path) or self._remembered_search(path)

    def _search(self, path: str) -> Match:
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
                ids = [(*_name_and_verb(part), given) for part, given in pairs if part != given]
                bad = (name for name, verb, given in ids if not UUID.fullmatch(given.removesuffix(verb).lower()))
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
            return min(candidates, key=lambda candidate: (len(candidate[1]), "}:" not in candidate[0].path))
        known = [operation.label for operation in self.operations.values()] if path else self.operations
        raise MockServerError(f'unknown operation "{target}"{did_you_mean(target, known)}')


def _spellings(segment: str) -> set[str]:
    """The ways in which clients send a segment that needs percent-encoding."""
    encoded = quote(unquote(segment), safe="!$&'()*+,;=:@[]")
    return {encoded, re.sub("%..", lambda escape: escape[0].lower(), encoded)}


def _name_and_verb(segment: str) -> tuple[str, str]:
    name, _, verb = segment[1:].partition("}")
    return name, verb


def _descend(route: Route, segments: list[str], index: int, values: list[str]) -> Route | None:
    if index == len(segments):
        return route if route.operations else None
    segment = segments[index]
    if (child := route.literals.get(segment)) and (found := _descend(child, segments, index + 1, values)):
        return found
    for (verb, is_uuid), child in route.parameters.items():
        value = unquote(segment).lower() if is_uuid else segment
        if verb:
            value = value[: -len(verb)] if segment.endswith(verb) else ""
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
            if unquote(expected) != unquote(given):
                return None
            continue
        name, verb = _name_and_verb(expected)
        if not given.endswith(verb):
            return None
        given = given.removesuffix(verb)
        if not (given.startswith("{") and given.endswith("}")):
            is_uuid = operation.takes_uuid(name)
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


class Handlers(dict[str, H]):
    """Handlers by operationId. Calling it gives the decorator that adds one."""

    def __call__(self, operation_id: str) -> Callable[[H], H]:
        return lambda handler: self.setdefault(operation_id, handler)
