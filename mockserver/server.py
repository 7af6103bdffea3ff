"""The listening sockets, and their life cycle."""

import asyncio
import ipaddress
import socket
import ssl
import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from uvicorn.server import ServerState

from mockserver.control.port import ControlPort
from mockserver.documents.document import UserDocument
from mockserver.errors import MockServerError
from mockserver.runtime import pipeline
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.sandbox import HostedSandbox, Sandboxes
from mockserver.runtime.service import Service
from mockserver.runtime.world import Baseline
from mockserver.services import DEFINITIONS
from mockserver.settings import Settings
from mockserver.wire.asgi import App, as_app
from mockserver.wire.protocol import HttpProtocol, configure

MAX_SEED = 2**53 - 1
SWEEP_SECONDS = 60
BACKLOG = 2048


class Server:
    """Loads and binds at once, so that bad input raises `MockServerError` before anything runs."""

    def __init__(
        self,
        settings: Settings,
        environment: Mapping[str, str] | None = None,
        log: Callable[[HostedSandbox, Exchange], None] | None = None,
    ) -> None:
        services = create_services(settings.files, environment or {})
        self.notices = [notice for service in services.values() for notice in service.notices]
        self.sandboxes = Sandboxes(services, _baseline(settings, services), log)
        self._tls = _tls(settings)
        self._sockets = _bind_all(settings)
        address = ipaddress.ip_address(self._sockets["control"].getsockname()[0])
        self.control = ControlPort(self.sandboxes, settings.control_token, loopback=address.is_loopback)
        host = "127.0.0.1" if address.is_unspecified else f"[{address}]" if address.version == 6 else str(address)
        self.urls = {
            name: f"{'https' if self._tls else 'http'}://{host}:{listener.getsockname()[1]}"
            + (services[name].base_path if name in services else "")
            for name, listener in self._sockets.items()
        }

    async def serve_until(self, stop: Callable[[], Awaitable[object]]) -> None:
        """Calls `stop` once all ports serve, and shuts down when it returns, dropping whatever is open."""
        loop, shared = asyncio.get_running_loop(), ServerState()
        listeners = [
            await loop.create_server(
                partial(HttpProtocol, configure(self.app(name)), shared), sock=listener, ssl=self._tls, backlog=BACKLOG
            )
            for name, listener in self._sockets.items()
        ]
        sweeper = asyncio.create_task(self._remove_idle_sandboxes())
        try:
            await stop()
        finally:
            sweeper.cancel()
            for listener in listeners:
                listener.close()
            for sandbox in self.sandboxes.by_name.values():
                sandbox.close("the server stopped")
            for connection in list(shared.connections):
                connection.transport.abort()
            await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()}, timeout=0.5)

    def app(self, port: str) -> App:
        """The ASGI application of a service's port, or of `control`."""
        if port == "control":
            return self.control
        return as_app(partial(pipeline.serve, self.sandboxes.default, self.sandboxes.services[port]))

    async def _remove_idle_sandboxes(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self.sandboxes.remove_idle(time.monotonic())


def new_event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def create_services(files: Mapping[str, Path], environment: Mapping[str, str]) -> dict[str, Service[Any]]:
    return {name: each.part("startup", "create")(files, environment) for name, each in DEFINITIONS.items()}


def _baseline(settings: Settings, services: Mapping[str, Service[Any]]) -> Baseline:
    if not 0 <= settings.seed <= MAX_SEED:
        raise MockServerError(f"the seed must lie between 0 and {MAX_SEED}")
    files = {name: settings.files.get(f"{name}_fixtures") for name in services}
    if settings.snapshot is None:
        return Baseline({name: service.load_file(files[name]) for name, service in services.items()}, settings.seed)
    if any(files.values()) or settings.seed:
        raise MockServerError("a snapshot holds both services and the seed; leave out the fixtures files and the seed")
    from mockserver.control import snapshots

    return snapshots.load(UserDocument.read(settings.snapshot, snapshots.schema(DEFINITIONS.values())), services)


def _tls(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_cert is None and settings.tls_key is None:
        return None
    if settings.tls_cert is None or settings.tls_key is None:
        raise MockServerError("TLS needs both --tls-cert and --tls-key")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # TLS 1.3 sends tickets after the handshake, which now and then hangs a client that reads on a second thread.
    context.num_tickets = 0
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        files = f"{settings.tls_cert} and {settings.tls_key}"
        raise MockServerError(f"cannot use {files} as a PEM certificate and its unencrypted key: {error}") from None
    return context


def _bind_all(settings: Settings) -> dict[str, socket.socket]:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    sockets: dict[str, socket.socket] = {}
    for name, port in settings.ports.items():
        # Without IPPROTO_TCP asyncio leaves Nagle's algorithm on, which costs 40 ms a request.
        listener = sockets[name] = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        try:
            if sys.platform != "win32":  # there it would let two servers share the port
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((settings.host, port))
            listener.listen(BACKLOG)
        except (OSError, OverflowError) as error:
            for each in sockets.values():
                each.close()
            cause = getattr(error, "strerror", None) or error
            advice = f"change --host or --{name}-port (0 picks a free port)"
            raise MockServerError(f"cannot listen on {settings.host}:{port}: {cause}; {advice}") from None
    return sockets
