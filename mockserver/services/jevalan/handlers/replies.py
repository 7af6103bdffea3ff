"""The daemon's replies. `error` is a name under the contract's `x-errors`; `reason` goes to the journal only."""

from mockserver.services.jevalan.values import Json, to_json
from mockserver.wire.reply import JSON_TYPE, TEXT_TYPE, Headers, Refusal, Reply

BAD_CLIENT_TRACE_ID = "«client_trace_id» debe ser un string de hasta 128 caracteres"
MISSING_STATE = "falta «state»"
BAD_PROTOCOL_VERSION = "protocol_version debe ser jev-hub/0.1"
BAD_REQUEST_ID = "request_id debe tener entre 1 y 128 caracteres"
NOT_AN_UPGRADE = "Connection header did not include 'upgrade'"


def json_reply(value: Json, status: int = 200, error: str | None = None, reason: str | None = None) -> Reply:
    return Reply(status, to_json(value), JSON_TYPE, error=error, reason=reason and reason[:500])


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
