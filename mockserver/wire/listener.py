"""A TCP port that is kept whether it accepts connections or refuses them."""

import itertools
import os
import ssl
import struct
import sys
from _socket import AF_INET, AF_INET6, IPPROTO_TCP, SHUT_RDWR, SO_LINGER, SO_REUSEADDR, SOCK_STREAM, SOL_SOCKET
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakSet

from mockserver.unpatched import Socket, asyncio
from mockserver.wire.asgi import Drop

BACKLOG = 2048
LOOPBACK = "127.0.0.1"


class Listener:
    """Listens from the moment that it is made, or raises `OSError`. Connections wait until `accept` is called."""

    def __init__(self, host: str, port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        self.is_accepting = False
        self.connections: set[asyncio.Transport] = set()  # each protocol adds and removes its own
        self.scheme = "https" if tls else "http"
        self._tls = tls
        self._server: asyncio.Server | None = None
        self._socket: Socket | None = None
        self.host, self.port = self._open(host, port)

    @property
    def origin(self) -> str:
        """The URL by which a client on the same host reaches the port."""
        host = LOOPBACK if self.host in ("0.0.0.0", "::") else self.host
        if ":" in host:
            host = f"[{host}]"
        return f"{self.scheme}://{host}:{self.port}"

    async def accept(self, new_protocol: Callable[[], asyncio.Protocol]) -> None:
        await asyncio.sleep(0)  # moves onto the event loop
        self._socket = self._socket or _bound(self.host, self.port)
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(new_protocol, sock=self._socket, ssl=self._tls, backlog=BACKLOG)
        self.is_accepting = True

    def refuse(self) -> None:
        """Drops its connections and stops listening."""
        self.close()
        if sys.platform != "darwin":  # there, a port that is bound and not listening keeps a client waiting
            self._socket = _bound(self.host, self.port)

    def close(self) -> None:
        if self._socket is not None:
            with suppress(OSError):  # a child that was forked a moment ago may still hold the socket
                self._socket.shutdown(SHUT_RDWR)
            (self._server or self._socket).close()
        self._server, self._socket, self.is_accepting = None, None, False
        for connection in list(self.connections):
            connection.abort()

    def descriptors(self) -> list[int]:
        sockets = [self._socket, *(each.get_extra_info("socket") for each in self.connections)]
        return [each.fileno() for each in sockets if each is not None and each.fileno() >= 0]

    def _open(self, host: str, port: int) -> tuple[str, int]:
        self._socket = _bound(host, port, listening=True)
        _LISTENERS.add(self)
        host, port, *_ = self._socket.getsockname()
        return host, port


class AbsentListener(Listener):
    """Stands in where the process may not listen. It gives an origin by which only a transport can reach the fake."""

    _ports = itertools.count(1024)

    async def accept(self, new_protocol: Callable[[], asyncio.Protocol]) -> None:
        self.is_accepting = True

    def refuse(self) -> None:
        self.is_accepting = False

    def _open(self, host: str, port: int) -> tuple[str, int]:
        return "no-socket.invalid", next(self._ports)


def can_listen(host: str) -> bool:
    try:
        _bound(host, 0, listening=True).close()
    except OSError:
        return False
    return True


def drop_connection(transport: asyncio.Transport, how: Drop) -> None:
    if how == "close":
        return transport.close()
    if how != "abort" and not transport.is_closing():
        borrowed = Socket(fileno=transport.get_extra_info("socket").fileno())
        borrowed.setsockopt(SOL_SOCKET, SO_LINGER, struct.pack("ii", 1, 0))  # so that closing sends a TCP reset
        borrowed.detach()
    return transport.abort()


def _bound(host: str, port: int, *, listening: bool = False) -> Socket:
    # Without IPPROTO_TCP asyncio leaves Nagle's algorithm on, which costs 40 ms a request.
    socket = Socket(AF_INET6 if ":" in host else AF_INET, SOCK_STREAM, IPPROTO_TCP)
    try:
        if sys.platform != "win32":  # there it would let two servers share the port
            socket.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1)
        socket.bind((host, port))
        if listening:
            socket.listen(BACKLOG)
    except BaseException:
        socket.close()
        raise
    return socket


def _let_go_in_child() -> None:
    """Lets go of a forked child's copies of sockets, which would keep the parent's closed connections open."""
    with open(os.devnull, "rb") as nothing:
        for listener in _LISTENERS:
            for descriptor in listener.descriptors():
                os.dup2(nothing.fileno(), descriptor, inheritable=False)  # not closed: its owner will do that
    _LISTENERS.clear()


_LISTENERS: WeakSet[Listener] = WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_let_go_in_child)
