"""Advice in two wordings: as Python for the handles, and as an HTTP call for everyone else."""

import json

from mockserver.runtime.report import printable

PYTHON_HANDLE = "mockserver-python"  # the User-Agent by which a handle asks a sidecar for Python's wording

_ANY_SANDBOX = "/sandboxes/NAME"


class _Worded(str):
    """Python's wording, with the other beside it. Only `joined` keeps both when it becomes part of a longer text."""

    http: str


def either(python: str, http: str) -> str:
    text = _Worded(python)
    text.http = http
    return text


def control_call(python: str, method: str, path: str, body: object) -> str:
    """A line of Python, and the call below a sandbox that does the same."""
    return either(printable(python), printable(f"{method} {_ANY_SANDBOX}{path} {json.dumps(body, ensure_ascii=False)}"))


def joined(*parts: str) -> str:
    return either("".join(parts), "".join(map(for_http, parts)))


def for_http(text: str, sandbox: str = "NAME") -> str:
    return text.http.replace(_ANY_SANDBOX, f"/sandboxes/{sandbox}") if isinstance(text, _Worded) else text


PASS_OPTIONAL = either("pass optional=True", 'add "optional": true to the body that arranged it')
