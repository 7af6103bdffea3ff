"""Refuses a match that no correct request could meet, since `assert_not_called` would then pass whatever happened."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import chain

from mockserver.control.matching.matcher import (
    ANY,
    Matcher,
    MatchSpec,
    ReplyMatchSpec,
    fits,
    is_wildcard,
    pattern_of,
    show,
    status_fits,
)
from mockserver.documents.schema import Location, Schema, show_location, types_of
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import FORM, UUID, Operation, is_json
from mockserver.openapi.schemas import Declared, Node, choices_of
from mockserver.runtime.report import reply_headers_of
from mockserver.runtime.world import World

_FILE = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "size": {"type": "integer"}},
    "additionalProperties": False,
}
_COMMON_HEADERS = (
    *("accept", "accept-charset", "accept-encoding", "accept-language", "authorization", "cache-control", "connection"),
    *("content-encoding", "content-language", "content-length", "content-type", "cookie", "date", "host", "referer"),
    *("idempotency-key", "if-match", "if-none-match", "proxy-authorization", "retry-after", "user-agent"),
)


def refuse_match(matcher: Matcher, world: World) -> None:
    """Raises `MockServerError` for an impossible match. Call it when nothing matched, since no other can be one."""
    if matcher.unknown_target:
        raise matcher.unknown_target
    match = matcher.match
    if "error" in match:
        _check_error(match["error"], matcher)
    for part in (match, match.get("response", {})):
        if "status" in part:
            _check_status(part["status"], matcher, world)
    sent = (name.decode("latin-1") for each in world.journal.entries for name in each.headers)
    _check_header_names(match.get("headers", {}), chain(sent, _declared_headers(matcher.operations)))
    _check_authorization(match.get("headers", {}))
    if "response" in match:
        _check_reply(match["response"], matcher, world)
    refuse_request(matcher, world)


def refuse_request(matcher: Matcher, world: World) -> None:
    """Raises `MockServerError` if no request can have the query or the body that a match asks for."""
    match = matcher.match
    if matcher.operation:
        _check_parts(match, matcher.operation)
    else:
        _check_parts_of_any(match, matcher.operations)
    if isinstance(fields := match.get("json"), dict):
        _check_against_state(fields, matcher, world)


def _check_against_state(fields: Mapping[str, object], matcher: Matcher, world: World) -> None:
    for service in matcher.services:
        narrower = service.narrower_body(world.states[service.name], matcher.operation) or {}
        for name, part in narrower.get("properties", {}).items():
            if name in fields:
                _require_room(fields[name], [part], ("json", name))


def refuse_unknown_path_values(matcher: Matcher, world: World) -> None:
    for name, value in matcher.pinned.items():
        service = matcher.services[0]
        if reason := service.impossible_path_value(world.states[service.name], name, value):
            raise MockServerError(reason)


def refuse_misspelt_path_values(matcher: Matcher, world: World) -> None:
    """Refuses `/v1/decide/tikcet-triage`, and lets a wholly new name pass, since the test may yet add it."""
    for name, value in matcher.pinned.items():
        service = matcher.services[0]
        known = service.path_values(world.states[service.name], name)
        if value not in known and _is_near_miss(value, known):
            raise MockServerError(f'there is no {name} "{value}"{did_you_mean(value, known)}')


def _check_error(expected: object, matcher: Matcher) -> None:
    errors = [error for each in matcher.operations for error in each.errors.items()]
    statuses = {status for name, status in errors if fits(expected, name)}
    name = expected if isinstance(expected, str) else show(expected)
    if not statuses:
        place = f" for {matcher.operation.label}" if matcher.operation else ""
        raise MockServerError(f'unknown error "{name}"{place}{did_you_mean(name, dict(errors))}')
    wanted = matcher.match.get("status")
    if min(statuses) >= 400 and str(wanted).startswith("2"):
        raise MockServerError(f'the error "{name}" never comes with the status {show(wanted)}; leave one of them out')


def _check_status(expected: object, matcher: Matcher, world: World) -> None:
    raw = {error for fault in world.faults.armed.values() if isinstance(error := fault.spec.get("error"), int)}
    possible = raw | set(range(500, 600)) | (set() if matcher.operation else {404, 405})
    for operation in matcher.operations:
        possible |= {operation.status, *operation.errors.values()}
        possible |= {status for status in range(400, 500) if operation.response(status)}
    possible |= {each.status for each in world.journal.entries if each.status and matcher.is_on_target(each)}
    if not any(status_fits(expected, status) for status in possible):
        subject = matcher.operation.label if matcher.operation else "the service"
        takes_any_4xx = possible.issuperset(range(400, 500))
        given = [str(status) for status in sorted(possible) if status < (400 if takes_any_4xx else 500)]
        classes = ", 4xx or 5xx" if takes_any_4xx else " or 5xx"
        raise MockServerError(f"{subject} has no status {show(expected)}; it answers {', '.join(given)}{classes}")


def _declared_headers(operations: Iterable[Operation]) -> Iterator[str]:
    for operation in operations:
        yield from (each["name"].lower() for each in operation.parameters if each["in"] == "header")


def _check_header_names(expected: Collection[str], sent: Iterable[str]) -> None:
    known = {*_COMMON_HEADERS, *sent} if expected else set()
    for name in expected:
        if name.lower() not in known and _is_near_miss(name.lower(), known):
            raise MockServerError(f'there is no header "{name}"{did_you_mean(name.lower(), known)}')


def _check_authorization(expected: Mapping[str, object]) -> None:
    for name, value in expected.items():
        if name.lower() == "authorization" and isinstance(value, str) and not value.startswith("Bearer "):
            raise MockServerError(f'headers.{name} has no scheme that the services take; write it as "Bearer <key>"')


def _check_reply(expected: ReplyMatchSpec, matcher: Matcher, world: World) -> None:
    sent = (name for each in world.journal.entries if each.status for name in reply_headers_of(each))
    _check_header_names(expected.get("headers", {}), sent)
    if expected.get("frames") and not any(each.streams or each.status == 101 for each in matcher.operations):
        raise MockServerError(f"the reply to {matcher.match.get('on')} has no frames; match it with json")
    statuses = [part["status"] for part in (matcher.match, expected) if "status" in part]
    if not any(all(status_fits(each, status) for each in statuses) for status in range(100, 600)):
        raise MockServerError("status and response.status contradict each other; leave one of them out")
    if isinstance(text := expected.get("body"), str):
        _check_whole_body(text, matcher, world)
    if "json" in expected:
        _check_reply_json(expected["json"], matcher, world)
    for index, frame in enumerate(expected.get("frames", ())):
        schemas = [case for each in matcher.operations for case in each.frames.cases]
        _require_room(frame, schemas, ("response", "frames", index))


def _check_whole_body(text: str, matcher: Matcher, world: World) -> None:
    for exchange in filter(matcher.matches_request, world.journal.entries):
        if text and text.encode() in exchange.sent_body and text.encode() != exchange.sent_body:
            raise MockServerError(
                f"response.body is compared whole, and {show(text)} is only a part of the reply to #{exchange.number}; "
                "to find a part, give a pattern"
            )


def _check_reply_json(expected: object, matcher: Matcher, world: World) -> None:
    status = matcher.match.get("status", matcher.match.get("response", {}).get("status"))
    if isinstance(status, int) and status < 400:
        replies = [each.reply for each in matcher.operations]
    else:
        replies = [reply.schema for each in matcher.operations for reply in each.responses.values()]
    _require_room(expected, [schema for schema in replies if schema is not None], ("response", "json"))
    if matcher.operation and isinstance(expected, dict):
        service = matcher.services[0]
        for name, part in service.narrower_reply(world.states[service.name], matcher.operation).items():
            if name in expected:  # named in one step, since a user's schema need not list every field as ours do
                _require_room(expected[name], [part], (f"response.json.{name}",))


def _check_parts(match: MatchSpec, operation: Operation) -> None:
    if "json" in match:
        bodies = [body.definition for media, body in operation.bodies.items() if is_json(media) or "*" in media]
        if not bodies:
            raise MockServerError(f"{operation.label} takes no json body")
        _require_room(match["json"], bodies, ("json",))
    if "form" in match:
        if FORM not in operation.bodies:
            raise MockServerError(f"{operation.label} takes no form body")
        _check_form(match["form"], operation.bodies[FORM])
    if match.get("query") and operation.status != 101:  # a WebSocket also takes its credential there
        if not operation.query.properties:
            raise MockServerError(f"{operation.label} takes no query parameters; match a body's fields with json")
        _check_query(match["query"], [operation.query])


def _check_parts_of_any(match: MatchSpec, operations: Collection[Operation]) -> None:
    bodies = [(media, body) for each in operations for media, body in each.bodies.items()]
    if "json" in match:
        _require_room(match["json"], [body.definition for media, body in bodies if is_json(media)], ("json",))
    if "form" in match:
        fields = {name: part for media, body in bodies if media == FORM for name, part in body.properties.items()}
        _check_form(match["form"], Schema({"properties": fields, "additionalProperties": False}))
    if match.get("query") and not any(each.status == 101 for each in operations):
        _check_query(match["query"], [each.query for each in operations])
    elif match.get("query"):
        names: dict[str, object] = {name: {} for each in operations for name in each.query.properties}
        _require_room(match["query"], [{"properties": names}], ("query",))


def _check_form(expected: Mapping[str, object], form: Schema) -> None:
    fields = {}
    for name, part in form.properties.items():
        is_file = part.get("format") == "binary"
        value = expected.get(name, {} if is_file else "")
        if not isinstance(value, dict if is_file else str) and not is_wildcard(value):
            wanted = "a dict of the file's name and size" if is_file else "text"
            raise MockServerError(f"form.{name} is {show(value)}; expected {wanted}")
        if is_file:
            fields[name] = _FILE
        else:
            fields[name] = part if types_of(part) == ["string"] else {}
    _require_room(
        expected, [{"properties": fields, "additionalProperties": not _is_closed(form.definition)}], ("form",)
    )


def _check_query(expected: Mapping[str, object], queries: Collection[Schema]) -> None:
    """A parameter travels as text, so `limit=5` and `limit="5"` are the same."""
    _require_room(dict.fromkeys(expected, ANY), [query.definition for query in queries], ("query",))
    for name, value in expected.items():
        text = value if isinstance(value, str) or is_wildcard(value) else show(value)
        parts = [query.properties[name] for query in queries if name in query.properties]
        if all(types_of(part) == ["string"] for part in parts):
            _require_room(text, parts, ("query", name))
        elif all(types_of(part) == ["boolean"] for part in parts):
            _require_room(text, [{"enum": ["true", "false"]}], ("query", name))
        elif isinstance(text, str) and not text.lstrip("+-").isdecimal():
            _require_room(text, parts if all(types_of(part) == ["integer"] for part in parts) else [], ("query", name))


def _require_room(expected: object, schemas: Iterable[object], at: Location) -> None:
    """Requires that at least one of the schemas has room for the partial value."""
    branches = Declared(each if isinstance(each, dict) else {} for each in schemas).cases
    if not branches or expected == ANY:
        return
    pattern = pattern_of(expected)
    fitting = [each for each in branches if _allows_type(each, "" if pattern else expected)]
    if not fitting:
        types = {kind for each in branches for kind in types_of(each)}
        wanted = "a dict of its fields" if types == {"object"} else f"a value of type {' or '.join(sorted(types))}"
        raise MockServerError(f"{show_location(at)} is {show(expected)}; expected {wanted}")
    if pattern or not isinstance(expected, dict | list):
        _check_choice(expected, fitting, at)
    elif isinstance(expected, list):
        for index, item in enumerate(expected):
            _require_room(item, [each.get("items", {}) for each in fitting], (*at, index))
    else:
        _check_fields(expected, fitting, at)


def _check_fields(expected: Mapping[str, object], objects: list[Node], at: Location) -> None:
    known = dict.fromkeys(name for each in objects for name in each.get("properties", ()))
    takes_no_others = all(map(_is_closed, objects))
    if at[0] == "response":  # the fake sends no field that the contract leaves out
        takes_no_others = all("properties" in each and not each.get("additionalProperties") for each in objects)
    for name, value in expected.items():
        if name in known:
            _require_room(value, Declared(objects).field(name).cases, (*at, name))
        elif takes_no_others or _is_near_miss(name, known):  # where unknown fields pass, only a near miss is refused
            raise MockServerError(f'{show_location(at)} has no field "{name}"{did_you_mean(name, known)}')


def _check_choice(expected: object, schemas: list[Node], at: Location) -> None:
    if all(choices_of(each) is not None for each in schemas):
        choices = [choice for each in schemas for choice in choices_of(each) or ()]
        if not any(fits(expected, choice) for choice in choices):
            hint = did_you_mean(str(expected), dict.fromkeys(map(str, choices)))
            raise MockServerError(f"{show_location(at)} has no value {show(expected)}{hint}")
    takes_only_uuids = all(each.get("format") == "uuid" for each in schemas)
    if takes_only_uuids and expected and isinstance(expected, str) and not UUID.fullmatch(expected.lower()):
        raise MockServerError(f"{show_location(at)} is {show(expected)}; expected a UUID")


def _allows_type(schema: Node, value: object) -> bool:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # the two compare equal
    types = types_of(schema)
    if isinstance(value, dict | list):
        value = type(value)()  # only its type is in question
    return not types or not Schema({"type": types}).problems(value)


def _is_closed(schema: Node) -> bool:
    return schema.get("additionalProperties") is False and "patternProperties" not in schema


def _is_near_miss(name: str, known: Collection[str]) -> bool:
    has_swapped_letters = any(sorted(name) == sorted(each) for each in known)
    return has_swapped_letters or bool(get_close_matches(name, known, cutoff=0.8))
