"""The daemon's replies. `error` is a name under the contract's `x-errors`; `reason` goes to the journal only."""

from urllib.parse import unquote

from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.backends.outcome import UNREACHABLE
from mockserver.services.jevalan.backends.refusals import error_body
from mockserver.services.jevalan.flows.model import ERROR
from mockserver.services.jevalan.hub.calls import EXEC_DISABLED, PROTOCOL, HubCall, HubError, HubRequest, too_late
from mockserver.services.jevalan.state import Daemon
from mockserver.services.jevalan.values import Json, NotJson, parse_json, to_json
from mockserver.wire.reply import JSON_TYPE, TEXT_TYPE, Headers, Refusal, Reply

BAD_CLIENT_TRACE_ID = "«client_trace_id» debe ser un string de hasta 128 caracteres"
MISSING_STATE = "falta «state»"
BAD_PROTOCOL_VERSION = "protocol_version debe ser jev-hub/0.1"
BAD_REQUEST_ID = "request_id debe tener entre 1 y 128 caracteres"
NOT_AN_UPGRADE = "Connection header did not include 'upgrade'"
_NOT_JSON = "expected value at line 1 column 1"
_FIELD_AT_FAULT = {
    "missing_state": "state",
    "bad_client_trace_id": "client_trace_id",
    "unknown_transport": "transport",
    "bad_protocol_version": "protocol_version",
    "bad_request_id": "request_id",
}


def json_reply(value: Json, status: int = 200, error: str | None = None, reason: str | None = None) -> Reply:
    fields = ((_FIELD_AT_FAULT[error],),) if error in _FIELD_AT_FAULT else ()
    return Reply(status, to_json(value), JSON_TYPE, error=error, reason=reason and reason[:500], fields=fields)


def refusal(status: int, error: str, message: str, hint: str = "", /, **fields: Json) -> Refusal:
    return Refusal(json_reply({"error": message, **fields}, status, error, message[:300] + hint))


def text_refusal(status: int, error: str, text: str, reason: str, headers: Headers = ()) -> Refusal:
    return Refusal(Reply(status, text.encode(), TEXT_TYPE + headers, error=error, reason=reason))


def unauthorized(reason: str, headers: Headers = ()) -> Refusal:
    return text_refusal(401, "unauthorized", "token requerido", reason, ((b"www-authenticate", b"Bearer"), *headers))


def too_large() -> Refusal:
    text = "Failed to buffer the request body: length limit exceeded"
    return text_refusal(413, "too_large", text, "the daemon takes a body of at most 64 KiB")


def invalid_url(parameter: str) -> Refusal:
    text = f"Invalid URL: Invalid UTF-8 in `{parameter}`"
    return text_refusal(400, "invalid_url", text, f"percent-encode the {parameter} as UTF-8")


def unknown_flow(name: str, hint: str = "") -> Refusal:
    return refusal(404, "unknown_flow", f"flujo desconocido: {name}", hint)


def unknown_backend(name: str, hint: str = "") -> Refusal:
    return refusal(404, "unknown_backend", f"backend desconocido: {name}", hint)


def unknown_transport(name: str) -> Refusal:
    return refusal(400, "unknown_transport", f"transporte desconocido: {name}", "; use live, replay or record")


_BAD_REQUESTS = {
    "invalid_json": f"JSON inválido: {_NOT_JSON}",
    "invalid_envelope": f"envoltura inválida: {_NOT_JSON}",
    "missing_state": MISSING_STATE,
    "bad_client_trace_id": BAD_CLIENT_TRACE_ID,
    "bad_protocol_version": BAD_PROTOCOL_VERSION,
    "bad_request_id": BAD_REQUEST_ID,
}
_FIXED_REFUSALS = {
    "unauthorized": unauthorized(""),
    "too_large": too_large(),
    "bad_handshake": text_refusal(400, "bad_handshake", NOT_AN_UPGRADE, ""),
    "backend_unreachable": refusal(502, "backend_unreachable", UNREACHABLE),
}


def fault_reply(daemon: Daemon, exchange: Exchange, error: str | int) -> Reply:
    """Gives the reply for an error that a test has asked for: what the daemon would send, had it happened."""
    sent = _texts_sent(exchange)
    if error == 502 and exchange.operation and "node_failed" in exchange.operation.errors:
        error = "node_failed"
    if isinstance(error, int):
        return json_reply({"error": f"HTTP {error}"}, error)
    assert exchange.operation is not None
    if exchange.operation.id == "askHub" and exchange.operation.errors[error] == 200:
        return _hub_error(daemon, exchange, error, sent)
    if error == "node_failed":
        return _node_failed(daemon, exchange, sent).reply
    if error in _FIXED_REFUSALS:
        return _FIXED_REFUSALS[error].reply
    return _named_refusal(daemon, exchange, error, exchange.operation.errors[error], sent).reply


def _texts_sent(exchange: Exchange) -> dict[str, str]:
    """Gives the texts in the request's path and body, which replies echo. A fault does not check them."""
    try:
        body = parse_json(exchange.body)
    except NotJson:
        body = None
    texts = {key: value for key, value in body.items() if isinstance(value, str)} if isinstance(body, dict) else {}
    return texts | {name: unquote(value) for name, value in exchange.params.items()}


def _named_refusal(daemon: Daemon, exchange: Exchange, error: str, status: int, sent: dict[str, str]) -> Refusal:
    flow = sent.get("flow", "")
    backend = unquote(exchange.params.get("backend", daemon.config.default_backend))
    match error:
        case "invalid_url":
            return invalid_url(next(iter(exchange.params)))
        case "unknown_flow":
            return unknown_flow(flow)
        case "unknown_backend":
            return unknown_backend(backend)
        case "unknown_transport":
            return unknown_transport(sent.get("transport", ""))
        case "backend_refused":
            body = error_body(daemon.upstreams.kind_of(backend), "the request was refused")
            return Refusal(json_reply(parse_json(body), 400, error))
        case "invalid_flow":
            fields: dict[str, Json] = {"ok": False} if status == 200 else {"flow": flow}
            return refusal(status, error, "YAML inválido: missing field `start`", **fields)
    return refusal(400, error, _BAD_REQUESTS[error])


def _node_failed(daemon: Daemon, exchange: Exchange, sent: dict[str, str]) -> Refusal:
    name = sent.get("flow", "")
    flow = daemon.catalog.flows.served.get(name)
    node = flow.start if flow else "start"
    step = {"node": node, "backend": daemon.config.default_backend, "model": "-", "port": ERROR, "duration_ms": 0}
    fields: dict[str, Json] = {"flow": name, "path": [step | {"answer": None, "confidence": None}]}
    if "flow" not in exchange.params:  # a draft
        fields["confidence"] = None
        if sent.get("transport") == "record":
            fields["cassette"] = {}
    elif "client_trace_id" in sent:
        fields["client_trace_id"] = sent["client_trace_id"]
    return refusal(502, "node_failed", f"{node}: {UNREACHABLE}", trace_id=daemon.bus.trace().id, **fields)


def _hub_error(daemon: Daemon, exchange: Exchange, code: str, sent: dict[str, str]) -> Reply:
    request = HubRequest(
        protocol_version=PROTOCOL,
        request_id=sent.get("request_id", ""),
        capability=sent.get("capability", ""),
        capability_version=sent.get("capability_version", ""),
        input=None,
    )
    call = HubCall(daemon, request, exchange)
    if code == "unknown_capability":
        call.capability = None
    messages = {
        "unknown_capability": f"capacidad desconocida: {request['capability']}",
        "version_mismatch": f"la capacidad está en la versión {request['capability_version']}.1",
        "provider_disabled": EXEC_DISABLED,
        "provider_failed": "el especialista informó de un fallo",
    }
    error = HubError(code, messages.get(code, 'null is not of type "object"'))
    if code == "deadline_exceeded":
        error = too_late(call.capability.provider if call.capability else None)
    return json_reply(call.envelope(error.result), error=code)
