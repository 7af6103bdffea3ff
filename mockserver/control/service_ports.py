"""The ports on which a sandbox serves each service at the root, as the real service does."""

import re
from collections.abc import Callable, Coroutine, Mapping
from functools import partial

from mockserver.errors import did_you_mean
from mockserver.runtime import pipeline
from mockserver.runtime.sandbox import DEFAULT, Sandboxes
from mockserver.unpatched import asyncio, wall_time
from mockserver.wire.asgi import Serve, Wire
from mockserver.wire.listener import Listener
from mockserver.wire.reply import Refusal, Reply, own_error


class ServicePorts:
    def __init__(self, sandboxes: Sandboxes, new_listener: Callable[[], Listener]) -> None:
        self.by_sandbox: dict[str, Mapping[str, Listener]] = {}  # each by its service's name
        self.by_origin: dict[str, Serve] = {}
        self._sandboxes = sandboxes
        self._new_listener = new_listener
        self._settling = asyncio.Lock()

    def bind(self) -> dict[str, Listener]:
        """Opens a free port for each service, or none at all."""
        listeners: dict[str, Listener] = {}
        try:
            for service in self._sandboxes.services:
                listeners[service] = self._new_listener()
        except OSError as error:
            for listener in listeners.values():
                listener.close()
            advice = "remove some sandboxes, or make this one without own_ports"
            raise Refusal(own_error(507, "no_free_port", f"cannot open a port: {error}; {advice}")) from None
        return listeners

    def assign(self, sandbox: str, listeners: Mapping[str, Listener]) -> None:
        self.by_sandbox[sandbox] = listeners
        for service, listener in listeners.items():
            self.by_origin[listener.origin] = self.server_of(sandbox, service)

    def url_of(self, sandbox: str, service: str, control_url: str) -> str:
        """Where a caller that reached the control port by this URL reaches the service, without its base path."""
        # The default sandbox's ports may be published under other numbers, or not at all.
        if sandbox == DEFAULT or sandbox not in self.by_sandbox:
            return f"{control_url}/~{sandbox}/{service}"
        listener = self.by_sandbox[sandbox][service]
        host = re.sub(r":[0-9]*$", "", control_url.partition("://")[2])
        return f"{listener.scheme}://{host}:{listener.port}"

    def server_of(self, sandbox: str, service: str) -> Serve:
        return partial(self.serve, sandbox, service)

    def refusing(self, name: str) -> list[str]:
        """The services of a sandbox that are to refuse connections."""
        sandbox = self._sandboxes.by_name.get(name)
        if sandbox is None or not sandbox.world.faults.armed:
            return []
        return [service for service in self._sandboxes.services if sandbox.world.faults.refusal_of(service)]

    def is_settled(self, sandbox: str) -> bool:
        if sandbox not in self.by_sandbox:
            return True
        if sandbox not in self._sandboxes.by_name:
            return False
        refusing = self.refusing(sandbox)
        return all(each.is_accepting != (service in refusing) for service, each in self.by_sandbox[sandbox].items())

    async def settle(self, sandbox: str) -> None:
        """Makes a sandbox's ports accept, refuse or close, as its faults and its existence now require."""
        await asyncio.sleep(0)  # moves onto the event loop
        async with self._settling:
            if sandbox not in self._sandboxes.by_name:
                for listener in self.by_sandbox.pop(sandbox, {}).values():
                    del self.by_origin[listener.origin]
                    listener.close()
            for service, listener in self.by_sandbox.get(sandbox, {}).items():
                if service in self.refusing(sandbox):
                    listener.refuse()
                elif not listener.is_accepting:
                    await self.accept(listener, self.server_of(sandbox, service))

    async def accept(self, listener: Listener, serve: Serve) -> None:
        def connect() -> asyncio.Protocol:
            from mockserver.wire.protocol import new_protocol  # a run that uses only the transport needs no uvicorn

            return new_protocol(listener, serve)

        await listener.accept(connect)

    def listeners(self) -> list[Listener]:
        return [listener for listeners in self.by_sandbox.values() for listener in listeners.values()]

    def serve(self, name: str, service: str, wire: Wire, path: bytes | None = None) -> Coroutine[None, None, None]:
        sandbox = self._sandboxes.use(name)
        if sandbox is None:  # 421 and not 404, which a client could take for the service's own
            return wire.send_whole(unknown_sandbox(self._sandboxes, name, 421), wall_time())
        return pipeline.serve(sandbox, self._sandboxes.services[service], wire, path)


def unknown_sandbox(sandboxes: Sandboxes, name: str, status: int) -> Reply:
    hint = did_you_mean(name, sandboxes.by_name, or_list=False) or "; it was never created, was removed, or expired"
    return own_error(status, "unknown_sandbox", f'there is no sandbox "{name[:80]}"{hint}')
