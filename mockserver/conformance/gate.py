"""The one place through which every request leaves. Only it knows the server's address and the keys."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse
from websockets.sync.client import ClientConnection, connect

from mockserver.conformance.guard import Guard, Routed
from mockserver.conformance.results import Finding
from mockserver.conformance.wire import GATE_URL, TIMEOUT_SECONDS, WITHHELD, curl
from mockserver.har.model import placeholder
from mockserver.openapi.contract import Operation

MAX_REPLY_BYTES = 32 * 1024 * 1024
_LONGEST_EXCERPT = 600
_ALREADY_APPLIED = ("content-encoding", "transfer-encoding")


class Gate(HTTPAdapter):
    """Sends what the guard allows. Anything else gets a 409 with the reason in the `WITHHELD` header."""

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self.guard, self.target = guard, guard.target
        self._next_slot = 0.0

    def session(self) -> requests.Session:
        session = _Session()
        session.trust_env = False
        session.headers.clear()
        session.adapters.clear()
        session.mount(GATE_URL, self)
        return session

    def send(self, request: requests.PreparedRequest, *_: object, **__: object) -> requests.Response:
        call = self._route(request)
        if problem := self.guard.problem(call):
            return self._reply(request, 409, {WITHHELD: problem}, b"")
        self._wait_for_slot()
        outgoing = self._addressed(request)
        if isinstance(authorization := outgoing.headers.get("Authorization"), str):
            outgoing.headers["Authorization"] = self._with_keys(authorization)
        try:
            real = super().send(outgoing, timeout=TIMEOUT_SECONDS, verify=os.environ.get("SSL_CERT_FILE", True))
            with real:
                content = _read(real)
        except requests.RequestException as error:
            error.request = request
            raise
        headers = {name: value for name, value in real.headers.items() if name.lower() not in _ALREADY_APPLIED}
        response = self._reply(request, real.status_code, headers, content)
        self.guard.observe(call, self._reply(request, real.status_code, headers, content))
        return response

    @contextmanager
    def websocket(self, operation: Operation, key: str | None, parameter: str = "") -> Iterator[ClientConnection]:
        """Opens a WebSocket with the key in a header or in the query's `parameter`. No guard objects to a GET."""
        self._wait_for_slot()
        token = self.target.keys.get(key or "")
        url = "ws" + self.target.root.removeprefix("http") + operation.path
        url += f"?{parameter}={token}" if token and parameter else ""
        headers = {"Authorization": f"Bearer {token}"} if token and not parameter else {}
        with connect(url, additional_headers=headers, proxy=None, max_queue=None, max_size=MAX_REPLY_BYTES) as socket:
            yield socket

    def finding(
        self, check: str, message: str, request: requests.PreparedRequest | None, status: int = 0, reply: bytes = b""
    ) -> Finding:
        excerpt = self.mask(f"{status} {reply.decode(errors='replace')}".strip()) if status else ""
        line = curl(self._addressed(request), self.target.keys) if request else ""
        return Finding(check, _clip(self.mask(message)), _clip(excerpt), self.mask(line))

    def mask(self, text: str) -> str:
        """Replaces the keys in what a server said with their placeholders."""
        for name, key in sorted(self.target.keys.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(key, placeholder(name))
        return text

    def _route(self, request: requests.PreparedRequest) -> Routed:
        route, path = self.target.dialect.contract.match(urlsplit(str(request.url)).path)
        operation = route.operations.get(str(request.method)) if route else None
        return Routed(request, self.target.dialect.name_of(operation) if operation else None, path, operation)

    def _addressed(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        copy = request.copy()
        copy.url = self.target.root + request.path_url
        return copy

    def _with_keys(self, text: str) -> str:
        for name, key in self.target.keys.items():
            text = text.replace(placeholder(name), key)
        return text

    def _wait_for_slot(self) -> None:
        if self.target.rate:
            time.sleep(max(0, self._next_slot - time.monotonic()))
            self._next_slot = time.monotonic() + 1 / self.target.rate

    def _reply(
        self, request: requests.PreparedRequest, status: int, headers: dict[str, str], content: bytes
    ) -> requests.Response:
        raw = HTTPResponse(io.BytesIO(content), headers, status, preload_content=False, enforce_content_length=False)
        return self.build_response(request, raw)


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Follows no redirect, which is the reply under test and may lead to another server."""

    def close(self) -> None:
        """The gate outlives its sessions."""


def _read(response: requests.Response) -> bytes:
    content, deadline = bytearray(), time.monotonic() + TIMEOUT_SECONDS
    for piece in response.iter_content(65536):
        content += piece
        if len(content) > MAX_REPLY_BYTES or time.monotonic() > deadline:
            raise requests.Timeout(f"the reply did not end within {TIMEOUT_SECONDS} s and {MAX_REPLY_BYTES} bytes")
    return bytes(content)


def _clip(text: str) -> str:
    return text if len(text) <= _LONGEST_EXCERPT else f"{text[:_LONGEST_EXCERPT]} ..."
