"""What a request must pass, in the daemon's order: its token, its route, and the types of its body's fields."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, NotRequired, TypedDict
from urllib.parse import unquote

from mockserver.errors import did_you_mean
from mockserver.openapi.contract import Contract, Operation, Route
from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.handlers.replies import (
    NOT_AN_UPGRADE,
    invalid_url,
    refusal,
    text_refusal,
    too_large,
    unauthorized,
)
from mockserver.services.jevalan.values import Json, NotJson, is_number, is_unsigned, parse_json, wrong_type
from mockserver.wire.reply import Headers, Refusal, Reply

MAX_BODY_BYTES = 65536


def admit(tokens: tuple[str, ...], contract: Contract, exchange: Exchange) -> Operation:
    """Gives the operation to run, or raises `Refusal`."""
    route, operation = exchange.route, exchange.operation
    if route and exchange.method == "HEAD":
        operation = route.operations.get("GET")
    if tokens and exchange.path != "/healthz":
        problems = [_token_problem(token.encode(), exchange) for token in tokens]
        if all(problems):
            raise unauthorized(str(problems[0]), _allow(route) if route and not operation else ())
    if route is None:
        paths = dict.fromkeys(operation.path for operation in contract.operations.values())
        raise Refusal(Reply(404, reason=f"no such path{did_you_mean(exchange.path, paths)}"))
    if operation is None:
        raise Refusal(Reply(405, headers=_allow(route), reason=f"this path takes {' or '.join(route.operations)}"))
    if "%" in exchange.path:
        _check_path_encoding(exchange)
    if exchange.oversized and operation.method == "POST":
        raise too_large()
    return operation


def _check_path_encoding(exchange: Exchange) -> None:
    for name, value in exchange.params.items():
        try:
            unquote(value, errors="strict")
        except UnicodeDecodeError:
            raise invalid_url(name) from None


def check_handshake(exchange: Exchange) -> None:
    if exchange.websocket:
        return
    if exchange.method == "HEAD":
        raise Refusal(Reply(405, reason="a WebSocket handshake is a GET"))
    headers = exchange.headers
    if b"upgrade" not in headers.get(b"connection", b"").lower():
        text = NOT_AN_UPGRADE
    elif headers.get(b"upgrade", b"").lower() != b"websocket":
        text = "`Upgrade` header did not include 'websocket'"
    elif b"sec-websocket-key" not in headers:
        text = "`Sec-WebSocket-Key` header missing"
    elif headers.get(b"sec-websocket-version") != b"13":
        text = "`Sec-WebSocket-Version` header did not include '13'"
    else:
        text = "Invalid WebSocket handshake"
    raise text_refusal(400, "bad_handshake", text, "/events is a WebSocket; connect with a WebSocket client")


def _allow(route: Route) -> Headers:
    return ((b"allow", b"POST" if "POST" in route.operations else b"GET,HEAD"),)


def _token_problem(token: bytes, exchange: Exchange) -> str | None:
    header = exchange.headers.get(b"authorization")
    if header == b"Bearer " + token:
        return None
    in_query = next((part[6:] for part in exchange.query.split(b"&") if part.startswith(b"token=")), None)
    if exchange.path == "/events" and in_query is not None:
        return None if in_query == token else "?token= is wrong; the daemon does not percent-decode it"
    if header is None:
        hint = "; ?token= works only on /events" if in_query is not None else ""
        return f'a token is required; send "Authorization: Bearer <token>"{hint}'
    if header.endswith(token):
        return 'the header must be exactly "Bearer", one space, and the token'
    return "the token is wrong"


class DraftBody(TypedDict):
    flow: str
    yaml: str
    input: Json
    transport: str
    cassette: NotRequired[dict[str, Json] | None]


class Field(NamedTuple):
    expected: str
    fits: Callable[[Json], bool]
    required: bool = True
    fields: Mapping[str, "Field"] = MappingProxyType({})


def _record(name: str, required: bool = True, **fields: Field) -> Field:
    return Field(f"struct {name}", lambda value: type(value) is dict, required, fields)


_TEXT = Field("a string", lambda value: type(value) is str)
_ANY = Field("", lambda value: True)

VALIDATE = _record("Validate", flow=_TEXT, yaml=_TEXT)
DRAFT = _record(
    "Draft",
    flow=_TEXT,
    yaml=_TEXT,
    input=_ANY,
    transport=_TEXT,
    cassette=Field("a map", lambda value: value is None or type(value) is dict, required=False),
)
HUB_REQUEST = _record(
    "HubRequest",
    protocol_version=_TEXT,
    request_id=_TEXT,
    capability=_TEXT,
    capability_version=_TEXT,
    input=_ANY,
    constraints=_record(
        "Constraints",
        required=False,
        deadline_ms=Field("u64", lambda value: value is None or is_unsigned(value), required=False),
        max_cost_usd=Field("f64", lambda value: value is None or is_number(value), required=False),
    ),
)


def read_body(body: bytes, shape: Field | None = None) -> Any:
    """Parses a body and checks it against its shape, or raises `Refusal`. The caller names the type of that shape."""
    try:
        value: Any = parse_json(body)
        if shape:
            _check_types(value, shape, "")
            _check_required(value, shape, body)
    except NotJson as cause:
        raise _unreadable(shape, str(cause)) from None
    return value


def _check_required(value: dict[str, Json], shape: Field, body: bytes) -> None:
    for name, field in shape.fields.items():
        if field.required and name not in value:
            lines = body.rstrip().split(b"\n")
            cause = f"missing field `{name}` at line {len(lines)} column {len(lines[-1])}"
            raise _unreadable(shape, cause, misspelling(name, value.keys() - shape.fields))


def _unreadable(shape: Field | None, cause: str, hint: str = "") -> Refusal:
    if shape is HUB_REQUEST:
        return refusal(400, "invalid_envelope", f"envoltura inválida: {cause}", hint)
    return refusal(400, "invalid_json", f"JSON inválido: {cause}", hint)


def misspelling(wanted: str, spare_keys: set[str]) -> str:
    """Gives the tail of a reason, if one of the keys that were sent looks like the one that is missing."""
    for key in sorted(spare_keys)[:20]:
        if "did you mean" in did_you_mean(key, [wanted]):
            return f'; is "{key[:80]}" meant to be "{wanted}"?'
    return ""


def _check_types(value: Json, shape: Field, where: str) -> None:
    if not shape.fits(value):
        problem = wrong_type(value, shape.expected)
        if shape.expected == "u64" and type(value) is int:
            problem = problem.replace("invalid type", "invalid value")
        raise NotJson(problem + where)
    if shape.fields and type(value) is dict:
        for name, item in value.items():
            if name in shape.fields:
                _check_types(item, shape.fields[name], f" in field `{name}`")
