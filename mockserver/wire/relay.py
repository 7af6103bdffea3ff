"""A loopback port whose connections go, byte for byte, to one service of a sandbox on a server elsewhere.

Each connection first asks the server's control port for a tunnel, so no other port of the server need be reachable.
"""

import _thread
import ssl
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple, cast

from mockserver.errors import MockServerError
from mockserver.unpatched import asyncio, plain_connection
from mockserver.wire.asgi import TUNNEL
from mockserver.wire.listener import LOOPBACK, Listener, drop_connection
from mockserver.wire.loop_thread import LoopThread

CONNECT_SECONDS = 30


class Destination(NamedTuple):
    host: str
    port: int
    tls: ssl.SSLContext | None
    authority: str  # the Host header
    path: str  # ends in /~SANDBOX/SERVICE

    def request_for_tunnel(self) -> bytes:
        lines = [f"GET {self.path} HTTP/1.1", f"Host: {self.authority}", "Connection: Upgrade"]
        return "\r\n".join([*lines, f"Upgrade: {TUNNEL.decode()}", "", ""]).encode()


class _Relay(NamedTuple):
    listener: Listener
    destination: Destination

    async def accept(self) -> None:
        await self.listener.accept(partial(_ClientSide, self.listener, self.destination))


class Relays:
    """The relays to one server. Their thread runs while there are any."""

    def __init__(self) -> None:
        self._by_sandbox: dict[str, dict[str, _Relay]] = {}
        self._thread: LoopThread | None = None
        self._changing = _thread.RLock()

    def open(self, sandbox: str, service: str, destination: Destination) -> str:
        """Gives the new relay's origin."""
        with self._changing:
            if self._thread is None or self._thread.is_inherited:
                self._thread, self._by_sandbox = LoopThread(), {}
            try:
                relay = _Relay(Listener(LOOPBACK), destination)
            except OSError as error:
                advice = "remove some sandboxes, or make this one without own_ports"
                raise MockServerError(f"cannot open a port on {LOOPBACK}: {error}; {advice}") from None
            self._by_sandbox.setdefault(sandbox, {})[service] = relay
            self._thread.call(relay.accept())
            return relay.listener.origin

    def origins(self) -> list[str]:
        with self._changing:
            return [relay.listener.origin for relays in self._by_sandbox.values() for relay in relays.values()]

    def follow(self, sandbox: str, *, refusing: Collection[str]) -> None:
        """Has a sandbox's relays refuse connections exactly where its services do."""
        if self._thread is None or self._thread.is_inherited:
            return
        with self._changing:
            for service, relay in self._by_sandbox.get(sandbox, {}).items():
                if relay.listener.is_accepting and service in refusing:
                    self._thread.call(_on_loop(relay.listener.refuse))
                elif not relay.listener.is_accepting and service not in refusing:
                    self._thread.call(relay.accept())

    def close(self, sandbox: str) -> None:
        if self._thread is None or self._thread.is_inherited:
            return
        with self._changing:
            for relay in self._by_sandbox.pop(sandbox, {}).values():
                self._thread.call(_on_loop(relay.listener.close))
            if self._thread and not self._by_sandbox:
                self._thread.stop()
                self._thread = None


async def _on_loop(action: Callable[[], None]) -> None:
    await asyncio.sleep(0)
    action()


class _Side(asyncio.Protocol):
    """One of a relay's two connections. What happens to it is done to the other."""

    transport: asyncio.Transport

    def __init__(self, listener: Listener) -> None:
        self.other: asyncio.Transport | None = None
        self._listener = listener

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._listener.connections.add(self.transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._listener.connections.discard(self.transport)
        if self.other and exc:
            drop_connection(self.other, "reset")
        elif self.other:
            self.other.close()

    def data_received(self, data: bytes) -> None:
        if self.other and not self.other.is_closing():
            self.other.write(data)

    def pause_writing(self) -> None:
        if self.other and not self.other.is_closing():
            self.other.pause_reading()

    def resume_writing(self) -> None:
        if self.other and not self.other.is_closing():
            self.other.resume_reading()


class _ClientSide(_Side):
    def __init__(self, listener: Listener, destination: Destination) -> None:
        super().__init__(listener)
        self._destination = destination
        self._early = b""  # what the client sent before the tunnel was open
        self._is_open = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._connecting = asyncio.create_task(self._connect())

    def data_received(self, data: bytes) -> None:
        if self._is_open:
            super().data_received(data)
        else:
            self._early += data
            self.transport.pause_reading()

    def eof_received(self) -> bool:
        """Keeps the connection open, so that a client which has only finished sending still gets its reply."""
        if self._is_open and self.other and not self.other.is_closing() and self.other.can_write_eof():
            self.other.write_eof()
            return True
        return False

    def begin(self) -> None:
        self._is_open = True
        if not self.transport.is_closing():
            self.transport.resume_reading()
        super().data_received(self._early)
        self._early = b""

    async def _connect(self) -> None:
        host, port, tls, *_ = self._destination
        loop = asyncio.get_running_loop()
        try:
            # The loop would make its own socket from names that a test may have patched.
            socket = await loop.run_in_executor(None, plain_connection, host, port, CONNECT_SECONDS)
            server, _ = await loop.create_connection(
                partial(_ServerSide, self._listener, self), sock=socket, ssl=tls, server_hostname=host if tls else None
            )
        except OSError:
            return drop_connection(self.transport, "reset")
        if self.transport.is_closing():
            return server.close()
        self.other = server
        return server.write(self._destination.request_for_tunnel())


class _ServerSide(_Side):
    def __init__(self, listener: Listener, client: _ClientSide) -> None:
        super().__init__(listener)
        self.other = client.transport
        self._client = client
        self._head: bytes | None = b""  # of the answer to the request for a tunnel, until it is whole

    def data_received(self, data: bytes) -> None:
        if self._head is None:
            return super().data_received(data)
        self._head += data
        if self._head.endswith(b"\r\n\r\n") and self._head.startswith(b"HTTP/1.1 101"):
            self._head = None
            self._client.begin()
        elif b"\r\n\r\n" in self._head:  # a proxy's error, which tells the client more than a closed connection would
            data, self._head = self._head, None
            super().data_received(data)
        return None
