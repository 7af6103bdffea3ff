"""What every request passes before its handler, in the daemon's order."""

from urllib.parse import unquote

from mockserver.errors import did_you_mean
from mockserver.openapi.contract import Contract, Operation, Route
from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.handlers.replies import (
    NOT_AN_UPGRADE,
    invalid_url,
    text_refusal,
    too_large,
    unauthorized,
)
from mockserver.wire.reply import Headers, Refusal, Reply

MAX_BODY_BYTES = 65536


def admit(tokens: tuple[str, ...], contract: Contract, exchange: Exchange) -> Operation:
    """Gives the operation to run, or raises `Refusal`."""
    route, operation = exchange.route, exchange.operation
    if route and exchange.method == "HEAD":
        operation = route.operations.get("GET")
    if tokens and exchange.path != "/healthz":
        faults = [_token_fault(token.encode(), exchange) for token in tokens]
        if all(faults):
            raise unauthorized(str(faults[0]), _allow(route) if route and not operation else ())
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


def _token_fault(token: bytes, exchange: Exchange) -> str | None:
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
