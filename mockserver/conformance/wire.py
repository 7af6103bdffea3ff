"""Reading the requests and replies that pass the gate."""

import json
import shlex
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, TypeAlias

from mockserver.har.model import HarReply, placeholder

if TYPE_CHECKING:  # `conform --help` loads the profiles, and must work without the extra that brings requests
    import requests

PreparedRequest: TypeAlias = "requests.PreparedRequest"
Response: TypeAlias = "requests.Response"
GATE_URL = "http+gate://target"  # no other adapter serves this scheme, so a request that misses the gate goes nowhere
WITHHELD = "x-mockserver-withheld"
TIMEOUT_SECONDS = 60
NOT_JSON = object()
_ADDED_BY_CURL = ("content-length", "connection", "accept-encoding", "user-agent", "x-schemathesis-testcaseid")


def body_of(request: PreparedRequest) -> bytes:
    body = request.body or b""
    return body if isinstance(body, bytes) else str(body).encode()


def parse(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return NOT_JSON


def as_text(value: object) -> str:
    """Spells a value as a header or a form carries it."""
    return value if type(value) is str else json.dumps(value, default=repr)


def as_reply(response: Response) -> HarReply:
    headers = {name.lower(): value for name, value in response.headers.items()}
    return HarReply(status=response.status_code, headers=headers, body=response.content)


def is_from_gateway(response: Response) -> bool:
    """A firewall or a login page may answer in the service's place, before or after it has done the work."""
    is_page = response.content.lstrip().startswith(b"<")
    return is_page or (response.status_code in (403, 429) and parse(response.content) is NOT_JSON)


def is_stream(response: Response) -> bool:
    return as_reply(response).is_stream


def documents(response: Response) -> list[object]:
    """The reply's JSON, or that of each frame of a stream."""
    if not is_stream(response):
        return [parse(response.content)]
    return [parse(event.data.encode()) for event in as_reply(response).events()]


def curl(request: PreparedRequest, keys: Collection[str]) -> str:
    """Writes a request as one line for bash or zsh. The key is the only part that the shell expands."""
    words = ["curl", "--globoff", "-X", _quote(str(request.method).encode()), _quote(str(request.url).encode())]
    variables = {f"Bearer {placeholder(key)}": key for key in keys}
    for name, value in request.headers.items():
        text = value if isinstance(value, str) else value.decode("latin-1")
        if name.lower() == "authorization" and text in variables:
            words += ["-H", f'"Authorization: Bearer ${variables[text]}"']
        elif name.lower() not in _ADDED_BY_CURL:
            words += ["-H", _quote((f"{name}: {text}" if text else f"{name};").encode("latin-1", "replace"))]
    body = body_of(request)
    if b"\0" in body:  # no argument can hold one
        escaped = _escape(body).replace("%", "%%")
        return f"printf -- '{escaped}' | {' '.join(words)} --data-binary @-"
    return " ".join([*words, "--data-raw", _quote(body)] if body else words)


def _quote(value: bytes) -> str:
    text = value.decode(errors="surrogateescape")
    return shlex.quote(text) if text.isprintable() else f"$'{_escape(value)}'"


def _escape(value: bytes) -> str:
    return "".join(chr(byte) if 32 <= byte < 127 and byte not in b"'\\!" else f"\\x{byte:02x}" for byte in value)
