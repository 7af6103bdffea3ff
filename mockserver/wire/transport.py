"""Transports for httpx and httpx2. Each is built on the module that the user passes in, so neither is imported here."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from ssl import PROTOCOL_TLS_CLIENT, SSLContext
from types import ModuleType
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote

from mockserver.errors import MockServerError
from mockserver.unpatched import asyncio, socket_patcher
from mockserver.wire.asgi import Drop, Scope, Serve, Wire, header_pairs
from mockserver.wire.loop_thread import LoopThread, Mailbox, Outcome
from mockserver.wire.reply import HEADER_NAME, Reply

# What these libraries would refuse to put on a socket.
_HEADER_NAME = re.compile(HEADER_NAME.encode())
_HEADER_VALUE = re.compile(rb"(?:[^\x00\s]++(?:[ \t]++[^\x00\s]++)*+)?")


class HttpxUrl(Protocol):
    scheme: str
    netloc: bytes
    path: str
    raw_path: bytes


class HttpxHeaders(Protocol):
    raw: list[tuple[bytes, bytes]]


class HttpxRequest(Protocol):
    """What the transports read of either library's request."""

    method: str
    url: HttpxUrl
    headers: HttpxHeaders
    stream: Any  # iterable in a sync client's request, and async iterable in an async client's
    extensions: Mapping[str, Mapping[str, float | None]]


def direct_transport(library: ModuleType, find: Callable[[str], Serve | None], thread: LoopThread, own: str) -> object:
    """Builds a transport with no socket. `find` gives what serves an origin, and `own` lists the right URLs."""
    return _transport_type(library, _DirectTransport)(library, find, thread, own)


def socket_transport(library: ModuleType, is_known: Callable[[str], bool], own: str, tls: SSLContext | None) -> Any:
    """Keeps the same rule about URLs for a server in another process, which only a socket reaches."""
    return _transport_type(library, _SocketTransport)(library, is_known, own, tls)


def counting_transport(library: ModuleType, inner: object, refusals: Counter[str]) -> object:
    """Counts the refused connections by origin, since a closed port tells its server nothing."""
    return _transport_type(library, _CountingTransport)(library, inner, refusals)


@cache
def _with_bases(kind: type, *bases: type) -> type:
    """Makes one class that both the library's sync clients and its async ones accept."""
    return type(kind.__name__, (kind, *bases), {})


def _transport_type(library: ModuleType, kind: type) -> type:
    if not hasattr(library, "AsyncBaseTransport"):
        raise MockServerError(f"transport() takes the module httpx or httpx2, and not {library!r:.60}")
    return _with_bases(kind, library.BaseTransport, library.AsyncBaseTransport)


def origin_of(url: HttpxUrl) -> str:
    return f"{url.scheme}://{url.netloc.decode()}".replace("://localhost:", "://127.0.0.1:")


@lru_cache(maxsize=256)
def _checked_header(header: tuple[bytes, bytes]) -> tuple[bytes, bytes]:
    name, value = header
    if not _HEADER_NAME.fullmatch(name):
        raise ValueError(f"Illegal header name {name!r}")
    if not _HEADER_VALUE.fullmatch(value):
        raise ValueError(f"Illegal header value {value!r}")
    return name.lower(), value


def _foreign(request: HttpxRequest, own: str) -> MockServerError:
    """Words a request for another URL, as none of the library's errors, which a client would retry."""
    asked = f"{request.method} {origin_of(request.url)}{request.url.path}"
    return MockServerError(f"{asked:.300} is not for the fake, whose transport serves only its own URLs: {own}")


class _CountingTransport:
    def __init__(self, library: ModuleType, inner: Any, refusals: Counter[str]) -> None:
        self._library = library
        self._inner = inner
        self._refusals = refusals

    def handle_request(self, request: HttpxRequest) -> object:
        try:
            return self._inner.handle_request(request)
        except self._library.ConnectError:
            self._refusals[origin_of(request.url)] += 1
            raise

    async def handle_async_request(self, request: HttpxRequest) -> object:
        try:
            return await self._inner.handle_async_request(request)
        except self._library.ConnectError:
            self._refusals[origin_of(request.url)] += 1
            raise


class _SocketTransport:
    def __init__(self, library: ModuleType, is_known: Callable[[str], bool], own: str, tls: SSLContext | None) -> None:
        self._is_known = is_known
        self._own = own
        # With no connection kept, clients on several event loops can share it, and there is nothing to close.
        limits = library.Limits(max_connections=None, max_keepalive_connections=0)
        verify = tls or SSLContext(PROTOCOL_TLS_CLIENT)  # loading the system's certificates would slow every test
        self._sync = library.HTTPTransport(limits=limits, verify=verify)
        self._async = library.AsyncHTTPTransport(limits=limits, verify=verify)

    def handle_request(self, request: HttpxRequest) -> object:
        return self._sync.handle_request(self._checked(request))

    async def handle_async_request(self, request: HttpxRequest) -> object:
        return await self._async.handle_async_request(self._checked(request))

    def _checked(self, request: HttpxRequest) -> HttpxRequest:
        if not self._is_known(origin_of(request.url)):
            raise _foreign(request, self._own)
        if socket_patcher() == "pytest_socket":
            raise MockServerError(
                "this fake runs in another process, so its transport needs a socket, which pytest-socket forbids; "
                "use --allow-hosts=127.0.0.1 in place of --disable-socket, or leave out --mockserver-url"
            )
        return request


class _DirectTransport:
    def __init__(self, library: ModuleType, find: Callable[[str], Serve | None], thread: LoopThread, own: str) -> None:
        self._library = library
        self._find = find
        self._thread = thread
        self._own = own
        self._new_body = _with_bases(ReplyBody, library.SyncByteStream, library.AsyncByteStream)

    def handle_request(self, request: HttpxRequest) -> object:
        if self._thread.is_inherited:
            return self._over_sockets.handle_request(request)
        # Not `request.read()`, which would let a client send a spent generator a second time.
        body = self._send(self._server_for(request), request, b"".join(request.stream))
        return self._response(body, body.take())

    async def handle_async_request(self, request: HttpxRequest) -> object:
        if self._thread.is_inherited:
            return await self._over_sockets.handle_async_request(request)
        body = self._send(self._server_for(request), request, b"".join([piece async for piece in request.stream]))
        return self._response(body, await body.take_async())

    @cached_property
    def _over_sockets(self) -> Any:
        return socket_transport(self._library, lambda origin: self._find(origin) is not None, self._own, None)

    def _server_for(self, request: HttpxRequest) -> Serve:
        serve = self._find(origin_of(request.url))
        if serve is None:
            raise _foreign(request, self._own)
        if self._thread.is_stopped:
            raise self._library.ConnectError("Connection refused: the fake has stopped")
        return serve

    def _send(self, serve: Serve, request: HttpxRequest, content: bytes) -> "ReplyBody":
        path, _, query = request.url.raw_path.partition(b"?")
        scope = {
            "type": "http",
            "method": request.method,
            "path": unquote(path.decode()),
            "raw_path": path,
            "query_string": query,
            "headers": self._headers(request, len(content)),
        }
        wire = DirectWire(scope, content, self._thread)
        self._thread.start(wire.be_served(serve), wire.report)
        body: ReplyBody = self._new_body(self._library, wire, request.extensions.get("timeout", {}).get("read"))
        return body

    def _headers(self, request: HttpxRequest, size: int) -> list[tuple[bytes, bytes]]:
        try:
            headers = list(map(_checked_header, request.headers.raw))
        except ValueError as error:
            raise self._library.LocalProtocolError(str(error)) from None
        for name, value in headers:
            if name == b"content-length" and not (value.isdigit() and int(value) == size):
                raise self._library.LocalProtocolError(f"Content-Length is {value!r}, but the body has {size} bytes")
        return headers

    def _response(self, body: "ReplyBody", head: "Arrival") -> object:
        assert isinstance(head, ReplyHead)
        stream = body if head.body is None else self._library.ByteStream(head.body)
        return self._library.Response(head.status, headers=head.headers, stream=stream)


class ReplyHead(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes | None  # None if it follows in pieces


class Broken(NamedTuple):
    how: Drop


Arrival = ReplyHead | bytes | Broken | BaseException | None  # None ends a body that came in pieces


class DirectWire(Wire):
    """A request that is handed in whole. What a client would receive is put in a mailbox."""

    def __init__(self, scope: Scope, body: bytes, thread: LoopThread) -> None:
        self.scope = scope
        self.arrivals: Mailbox[Arrival] = Mailbox()
        self._body = body
        self._thread = thread
        self._hung_up = asyncio.Event()

    async def be_served(self, serve: Serve) -> None:
        """Calls `serve` only once the work has begun, because even finding the sandbox is the fake's own work."""
        await serve(self)

    def hang_up(self) -> None:
        """Gives the request up. The client calls it, on its own thread."""
        self._thread.soon(self._hung_up.set)

    def report(self, outcome: Outcome) -> None:
        """Passes a failure in serving on to the client, which would otherwise be left waiting."""
        if (error := outcome[1]) is not None:
            self.arrivals.put(error)

    def is_on_loop(self) -> bool:
        return self._thread.is_current()

    async def read_body(self, declared_size: int, limit: int) -> bytes | None:
        return self._body if len(self._body) <= limit else None

    async def until_hang_up(self) -> None:
        await self._hung_up.wait()

    async def send_whole(self, reply: Reply, now: float) -> None:
        body = b"" if self.scope["method"] == "HEAD" else reply.body
        self.arrivals.put(ReplyHead(reply.status, header_pairs(reply, now), body))

    async def begin(self, reply: Reply, now: float) -> None:
        framing = [(b"transfer-encoding", b"chunked")] if reply.stream else []
        self.arrivals.put(ReplyHead(reply.status, header_pairs(reply, now) + framing, None))

    async def send_piece(self, piece: bytes) -> None:
        if piece:
            self.arrivals.put(piece)

    async def end(self) -> None:
        self.arrivals.put(None)

    def drop(self, how: Drop) -> None:
        self.arrivals.put(Broken(how))


class ReplyBody:
    """Reads what arrives on a wire, and raises what the library raises for the same event on a socket."""

    def __init__(self, library: ModuleType, wire: DirectWire, timeout: float | None) -> None:
        self._library = library
        self._wire = wire
        self.timeout = timeout
        self._has_begun = False

    def __iter__(self) -> Iterator[Arrival]:
        while (piece := self.take()) is not None:
            yield piece

    async def __aiter__(self) -> AsyncIterator[Arrival]:
        while (piece := await self.take_async()) is not None:
            yield piece

    def close(self) -> None:
        self._wire.hang_up()

    async def aclose(self) -> None:
        self._wire.hang_up()

    def take(self) -> Arrival:
        try:
            return self._unless_broken(self._wire.arrivals.take(self.timeout))
        except BaseException as error:
            raise self._give_up(error) from None

    async def take_async(self) -> Arrival:
        try:
            return self._unless_broken(await self._wire.arrivals.take_async(self.timeout))
        except BaseException as error:
            raise self._give_up(error) from None

    def _give_up(self, error: BaseException) -> BaseException:
        self._wire.hang_up()
        return self._library.ReadTimeout("timed out") if isinstance(error, TimeoutError) else error

    def _unless_broken(self, arrival: Arrival) -> Arrival:
        if isinstance(arrival, BaseException):
            raise arrival
        if not isinstance(arrival, Broken):
            self._has_begun = True
            return arrival
        if arrival.how == "refuse":
            raise self._library.ConnectError("Connection refused")
        if arrival.how == "reset":
            raise self._library.ReadError("Connection reset by peer")
        if self._has_begun:
            raise self._library.RemoteProtocolError("peer closed connection without sending complete message body")
        raise self._library.RemoteProtocolError("Server disconnected without sending a response.")
