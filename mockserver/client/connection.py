"""How a handle reaches the control API: through the server's event loop, or over HTTP."""

import asyncio
from abc import ABC, abstractmethod
from datetime import date
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import orjson

from mockserver.errors import MockServerError

if TYPE_CHECKING:
    from mockserver.control.port import ControlPort

TIMEOUT_SECONDS = 120


class CheckFailed(AssertionError):
    """A failed assertion on the journal, or a failed `verify`."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems,)


class Connection(ABC):
    url: str  # of the control port

    def call(self, method: str, path: str, body: Any = None, *, waits: float = 0) -> Any:
        """The reply's JSON, or None for a 204."""
        __tracebackhide__ = True
        status, reply = self._send(method, path, b"" if body is None else _encode(body), TIMEOUT_SECONDS + waits)
        try:
            result = orjson.loads(reply) if status != 204 else None
            error = result["mockserver_error"] if status >= 300 else None  # type: ignore[index]
        except (ValueError, LookupError, TypeError):
            raise MockServerError(f"{self.url} answered {status}, and not as mockserver's control port does") from None
        if error:
            raise CheckFailed(error["problems"]) if "problems" in error else MockServerError(error["message"])
        return result

    @abstractmethod
    def _send(self, method: str, path: str, body: bytes, timeout: float) -> tuple[int, bytes]: ...


class LocalConnection(Connection):
    def __init__(self, url: str, port: "ControlPort", loop: asyncio.AbstractEventLoop) -> None:
        self.url = url
        self._port = port
        self._loop = loop

    def _send(self, method: str, path: str, body: bytes, timeout: float) -> tuple[int, bytes]:
        if self._loop.is_closed():
            raise MockServerError("the server has stopped")
        future = asyncio.run_coroutine_threadsafe(self._respond(method, path, body), self._loop)
        try:
            return future.result(timeout)
        except TimeoutError:
            raise MockServerError(f"the server did not answer in {timeout:g} s") from None
        finally:
            future.cancel()

    async def _respond(self, method: str, path: str, body: bytes) -> tuple[int, bytes]:
        from mockserver.control.api import ControlRequest

        api = self._port.api
        path, _, query = path.partition("?")
        route, params = api.contract.match(path)
        if route is None:
            reply = api.unrouted(path)
        else:
            reply = await api.respond(ControlRequest(route.operations[method], params, query.encode(), body, self.url))
        return reply.status, reply.body


class HttpConnection(Connection):
    """A connection for each call, so that any thread may use it, and no proxy setting applies."""

    def __init__(self, url: str, token: str | None) -> None:
        import ssl

        self.url = url.rstrip("/")
        self._parts = urlsplit(self.url)
        if self._parts.scheme not in ("http", "https") or not self._parts.hostname:
            raise MockServerError(f'"{url}" is not a URL such as http://127.0.0.1:8082')
        self._tls = ssl.create_default_context() if self._parts.scheme == "https" else None
        self._headers = {"Content-Type": b"application/json"}
        if token := (token or "").strip():
            if not token.isprintable():  # http.client would refuse it too, and show it
                raise MockServerError("the control token holds a line break or a control character")
            self._headers["Authorization"] = f"Bearer {token}".encode()

    def _send(self, method: str, path: str, body: bytes, timeout: float) -> tuple[int, bytes]:
        from contextlib import closing
        from http.client import HTTPConnection, HTTPException, HTTPSConnection

        host = self._parts.netloc
        try:
            with closing(
                HTTPSConnection(host, timeout=timeout, context=self._tls)
                if self._tls
                else HTTPConnection(host, timeout=timeout)
            ) as connection:
                connection.request(method, self._parts.path + path, body, self._headers)
                response = connection.getresponse()
                return response.status, response.read()
        except (OSError, HTTPException) as error:
            raise MockServerError(f"cannot reach mockserver at {self.url}: {error}") from None


def _encode(body: Any) -> bytes:
    try:
        return orjson.dumps(body, default=_as_text)
    except TypeError as error:
        raise MockServerError(f"not JSON: {error}") from None


def _as_text(value: object) -> str:
    if isinstance(value, date):  # a subclass, such as freezegun's
        return value.isoformat()
    raise TypeError


def without_none(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
