"""A server's sandboxes and ports, and their life cycle."""

import ipaddress
import ssl
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path

from mockserver.control.port import ControlPort
from mockserver.control.service_ports import ServicePorts
from mockserver.documents.document import UserDocument
from mockserver.errors import MockServerError
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.sandbox import DEFAULT, HostedSandbox, Sandboxes
from mockserver.runtime.service import BundledFixtures, Services
from mockserver.runtime.world import Baseline
from mockserver.services import DEFINITIONS
from mockserver.settings import Settings
from mockserver.unpatched import asyncio, time
from mockserver.wire.asgi import Serve
from mockserver.wire.listener import Listener

MAX_SEED = 2**53 - 1
SWEEP_SECONDS = 60


class Server:
    """Loads and binds at once, so that bad input raises `MockServerError` before anything runs."""

    def __init__(
        self,
        settings: Settings,
        environment: Mapping[str, str] | None = None,
        log: Callable[[HostedSandbox, Exchange], None] | None = None,
        listener_type: type[Listener] = Listener,
        loaded: tuple[Services, Baseline] | None = None,
    ) -> None:
        """`loaded` is what an earlier server has made of the same settings."""
        services = loaded[0] if loaded else create_services(settings.files, environment or {})
        self.sandboxes = Sandboxes(services, loaded[1] if loaded else _baseline(settings, services), log)
        self.notices = [notice for service in services.with_files.values() for notice in service.notices]
        new_listener = partial(listener_type, settings.host, tls=_tls(settings))
        listeners = _bind_all(settings, new_listener)
        self._control_listener = listeners.pop("control")
        self.ports = ServicePorts(self.sandboxes, new_listener)
        self.ports.assign(DEFAULT, listeners)
        host = self._control_listener.host
        loopback = listener_type is not Listener or ipaddress.ip_address(host).is_loopback
        self.control = ControlPort(
            self.sandboxes, self.ports, settings.control_token, settings.allow_host, loopback=loopback
        )
        base_paths = {name: each.base_path for name, each in (DEFINITIONS | services.with_files).items()}
        self.urls = {name: listener.origin + base_paths[name] for name, listener in listeners.items()}
        self.urls["control"] = self._control_listener.origin

    async def start(self) -> None:
        await self.ports.accept(self._control_listener, self.control.serve)
        await self.ports.settle(DEFAULT)

    async def stop(self) -> None:
        """Drops whatever is open."""
        await asyncio.sleep(0)  # moves onto the event loop
        for sandbox in self.sandboxes.by_name.values():
            sandbox.close("the server stopped")
        for listener in [self._control_listener, *self.ports.listeners()]:
            listener.close()
        await asyncio.sleep(0)  # lets the dropped requests end

    async def serve_until(self, stop: Callable[[], Awaitable[object]]) -> None:
        """Calls `stop` once all ports serve, and shuts down when it returns. Until then, idle sandboxes expire."""
        await self.start()
        sweeper = asyncio.create_task(self._remove_idle_sandboxes())
        try:
            await stop()
        finally:
            sweeper.cancel()
            await self.stop()

    def access(self) -> dict[str, dict[str, str | None]]:
        """For each service, its `url` and the credentials of the default sandbox."""
        states = self.sandboxes.default.world.states
        return {name: {"url": self.urls[name], **states[name].access()} for name in self.sandboxes.services}

    def server_at(self, origin: str) -> Serve | None:
        """What would serve a request for a service that came to this origin."""
        return self.control.serve_service if origin == self.urls["control"] else self.ports.by_origin.get(origin)

    def has_no_connection(self) -> bool:
        return not any(each.connections for each in [self._control_listener, *self.ports.listeners()])

    async def _remove_idle_sandboxes(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self.sandboxes.remove_idle(time.monotonic())
            for name in self.ports.by_sandbox.keys() - self.sandboxes.by_name.keys():
                await self.ports.settle(name)


def create_services(files: Mapping[str, Path], environment: Mapping[str, str]) -> Services:
    return Services(DEFINITIONS, files, environment)


def _baseline(settings: Settings, services: Services) -> Baseline:
    if not 0 <= settings.seed <= MAX_SEED:
        raise MockServerError(f"the seed must lie between 0 and {MAX_SEED}")
    files = {name: settings.files.get(f"{name}_fixtures") for name in services}
    if settings.snapshot is None:
        fixtures = {
            name: services[name].load_file(file) if file else BundledFixtures(services, name)
            for name, file in files.items()
        }
        return Baseline(fixtures, settings.seed)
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


def _bind_all(settings: Settings, new_listener: Callable[[int], Listener]) -> dict[str, Listener]:
    listeners: dict[str, Listener] = {}
    for name, port in settings.ports.items():
        try:
            listeners[name] = new_listener(port)
        except (OSError, OverflowError) as error:
            for each in listeners.values():
                each.close()
            cause = getattr(error, "strerror", None) or error
            advice = f"change --host or --{name}-port (0 picks a free port)"
            raise MockServerError(f"cannot listen on {settings.host}:{port}: {cause}; {advice}") from None
    return listeners
