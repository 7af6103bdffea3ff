"""The control port: every sandbox's services under `/~NAME`, and the control application for the rest."""

import time
from collections.abc import Awaitable
from functools import cached_property
from typing import TYPE_CHECKING

from mockserver.control.call import unknown_sandbox
from mockserver.runtime import pipeline
from mockserver.runtime.sandbox import Sandboxes
from mockserver.wire.asgi import App, Receive, Scope, Send, Wire, as_app
from mockserver.wire.reply import own_error

if TYPE_CHECKING:
    from mockserver.control.api import ControlApi


class ControlPort:
    """The API and its Starlette application are built on first use, so a server that is only a fake starts sooner."""

    def __init__(self, sandboxes: Sandboxes, token: str | None, *, loopback: bool) -> None:
        self._sandboxes = sandboxes
        self._token = token
        self._loopback = loopback
        self._services = as_app(self._serve_service)

    @cached_property
    def api(self) -> "ControlApi":
        from mockserver.control.api import ControlApi

        return ControlApi(self._sandboxes)

    @cached_property
    def _application(self) -> App:
        from mockserver.control.application import application

        return application(self.api, self._token, loopback=self._loopback)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_for_a_service = scope["type"] == "websocket" or scope.get("path", "").startswith("/~")
        await (self._services if is_for_a_service else self._application)(scope, receive, send)

    def _serve_service(self, wire: Wire) -> Awaitable[None]:
        # These refusals are 421 and not 404, which a client could take for the service's own.
        services = self._sandboxes.services
        if not wire.scope["path"].startswith("/~"):
            advice = "on this port a service's WebSocket is under /~default/SERVICE"
            return wire.send_whole(own_error(421, "unknown_path", advice), time.time())
        _, name, service_name, *_ = f"{wire.scope['path']}/".split("/", 3)
        sandbox = self._sandboxes.use(name[1:])
        if sandbox is None:
            return wire.send_whole(unknown_sandbox(self._sandboxes, name[1:], 421), time.time())
        if service_name not in services:
            advice = f"after the sandbox's name comes /{' or /'.join(services)}"
            return wire.send_whole(own_error(421, "unknown_service", advice), time.time())
        rest = b"".join(wire.scope["raw_path"].split(b"/", 3)[3:])
        return pipeline.serve(sandbox, services[service_name], wire, b"/" + rest)
