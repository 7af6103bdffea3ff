"""The one place through which every request leaves. Only it knows the server's address and the keys."""

import io
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from socket import create_connection, gaierror
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse
from websockets import InvalidStatus
from websockets.sync.client import ClientConnection, connect

from mockserver.conformance.guard import Guard, Routed
from mockserver.conformance.interrupts import Interrupts
from mockserver.conformance.privacy import StoredText, shape_of_body
from mockserver.conformance.results import Finding
from mockserver.conformance.wire import GATE_URL, TIMEOUT_SECONDS, WITHHELD, curl, is_from_gateway
from mockserver.har.model import placeholder
from mockserver.openapi.contract import Operation

MAX_REPLY_BYTES = 32 * 1024 * 1024
_LONGEST_EXCERPT = 600
_ALREADY_APPLIED = ("content-encoding", "transfer-encoding")

T = TypeVar("T")


class Gate(HTTPAdapter):
    """Sends what the guard allows. Anything else gets a 409 with the reason in the `WITHHELD` header."""

    def __init__(self, guard: Guard, interrupts: Interrupts | None = None) -> None:
        super().__init__()
        self.guard, self.target, self.interrupts = guard, guard.target, interrupts or Interrupts()
        self._next_slot = 0.0
        self._stored = StoredText(self.target.dialect.contract)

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
        self.guard.sending(call)
        received = _Received()
        try:
            self._wait_for(partial(self._exchange, request, received))
        except requests.RequestException as error:
            cause = _first_cause(error)
            if isinstance(cause, ConnectionRefusedError | gaierror):
                self.guard.refused(call)
            # The libraries' own messages quote what they could not parse, which is a part of the reply.
            raise type(error)(getattr(cause, "strerror", None) or type(cause).__name__, request=request) from None
        finally:
            self._learn(call, received)
        return self._reply(request, received.status, received.headers, bytes(received.content))

    @contextmanager
    def websocket(self, operation: Operation, key: str | None, parameter: str = "") -> Iterator[ClientConnection]:
        """Opens a WebSocket with the key in a header or in the query's `parameter`. No guard objects to a GET."""
        self._wait_for_slot()
        token = self.target.keys.get(key or "")
        url = "ws" + self.target.root.removeprefix("http") + operation.path
        url += f"?{urlencode({parameter: token})}" if token and parameter else ""
        headers = {"Authorization": f"Bearer {token}"} if token and not parameter else {}
        with ExitStack() as stack:
            yield self._wait_for(lambda: stack.enter_context(_handshake(url, headers)))

    def receive(self, socket: ClientConnection, seconds: float) -> str | bytes:
        """Gives a WebSocket's next message, or raises `TimeoutError`."""
        return self._wait_for(partial(socket.recv, max(0, seconds)))

    def finding(
        self, check: str, message: str, request: requests.PreparedRequest | None, status: int = 0, reply: bytes = b""
    ) -> Finding:
        """Quotes a reply only if it came from the run's own fake. Any other may hold an account's data."""
        shown = reply.decode(errors="replace") if self.target.disposable else shape_of_body(reply)
        excerpt = self.mask(f"{status} {shown}".strip()) if status else ""
        line = curl(self._addressed(self._stored.masked(request)), self.target.keys) if request else ""
        return Finding(check, _clip(self.mask(message)), _clip(excerpt), self.mask(line))

    def mask(self, text: str) -> str:
        """Replaces the keys in what a server said with their placeholders."""
        for name, key in sorted(self.target.keys.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(key, placeholder(name))
        return text

    def _exchange(self, request: requests.PreparedRequest, received: "_Received") -> None:
        outgoing = self._addressed(request)
        if isinstance(authorization := outgoing.headers.get("Authorization"), str):
            outgoing.headers["Authorization"] = self._with_keys(authorization)
        with super().send(outgoing, timeout=TIMEOUT_SECONDS, verify=os.environ.get("SSL_CERT_FILE", True)) as response:
            received.read(response)

    def _learn(self, call: Routed, received: "_Received") -> None:
        if received.status and not self.target.disposable:
            response = self._reply(call.request, received.status, received.headers, bytes(received.content))
            self._stored.notice(call.request, response)
            if received.is_refusal and not is_from_gateway(response):
                self.guard.refused(call)
            else:
                is_over = received.is_whole and (received.is_refusal or 200 <= received.status < 300)
                self.guard.observe(call, response, is_over=is_over)

    def _wait_for(self, blocking: Callable[[], T]) -> T:
        """The run's own fake answers at once."""
        return blocking() if self.target.disposable else self.interrupts.wait_for(blocking)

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
        self.interrupts.check()
        if self.target.rate:
            self.interrupts.sleep(self._next_slot - time.monotonic())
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


class _Received:
    """A reply, as far as it has come."""

    def __init__(self) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self.content = bytearray()
        self.is_whole = False

    def read(self, response: requests.Response) -> None:
        self.headers = {name: value for name, value in response.headers.items() if name.lower() not in _ALREADY_APPLIED}
        self.status = response.status_code
        deadline = time.monotonic() + TIMEOUT_SECONDS
        for piece in response.iter_content(65536):
            self.content += piece
            if len(self.content) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                raise TimeoutError(f"it did not end within {TIMEOUT_SECONDS} s and {MAX_REPLY_BYTES} bytes")
        self.is_whole = True

    @property
    def is_refusal(self) -> bool:
        """A gateway that gave up waiting says 408 or 499."""
        return 400 <= self.status <= 431 and self.status != 408


@contextmanager
def _handshake(url: str, headers: dict[str, str]) -> Iterator[ClientConnection]:
    """Gives the library a connected socket, so that it cannot follow a redirect and take the key along."""
    address = urlsplit(url)
    port = address.port or (443 if address.scheme == "wss" else 80)
    with create_connection((address.hostname, port), TIMEOUT_SECONDS) as socket, ExitStack() as stack:
        socket.settimeout(None)
        try:
            opened = connect(url, sock=socket, additional_headers=headers, close_timeout=1, max_size=MAX_REPLY_BYTES)
            connection = stack.enter_context(opened)
        except Exception as error:
            raise error.__cause__ if isinstance(error.__cause__, InvalidStatus) else error from None
        yield connection


def _first_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _clip(text: str) -> str:
    return text if len(text) <= _LONGEST_EXCERPT else f"{text[:_LONGEST_EXCERPT]} ..."
