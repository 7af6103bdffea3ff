"""Reading the requests and replies that pass the gate."""

import json
import re
import shlex
from typing import Any

from requests import PreparedRequest, Response

from mockserver.openapi.contract import EVENT_STREAM

NOT_JSON = object()
_KEY = re.compile(r"<((?:EVOAI|JEVALAN)_[A-Z_]+)>")
_ADDED_BY_CURL = ("content-length", "connection", "accept-encoding", "user-agent", "x-schemathesis-testcaseid")


def body_of(request: PreparedRequest) -> bytes:
    body = request.body or b""
    return body if isinstance(body, bytes) else str(body).encode()


def parse(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return NOT_JSON


def is_stream(response: Response) -> bool:
    return response.headers.get("content-type", "").startswith(EVENT_STREAM)


def documents(response: Response) -> list[Any]:
    """The reply's JSON, or that of each frame of a stream."""
    if not is_stream(response):
        return [parse(response.content)]
    return [parse(line[5:]) for line in response.content.splitlines() if line.startswith(b"data:")]


def curl(request: PreparedRequest) -> str:
    """One line for bash or zsh. The key is the only part that the shell expands."""
    words = ["curl", "--globoff", "-X", _quote(str(request.method).encode()), _quote(str(request.url).encode())]
    for name, value in request.headers.items():
        text = value if isinstance(value, str) else value.decode("latin-1")
        if name.lower() == "authorization" and (key := _KEY.fullmatch(text.removeprefix("Bearer "))):
            words += ["-H", f'"Authorization: {text.replace(key[0], f"${key[1]}")}"']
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
