"""A server on a thread of the caller's process."""

import os
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from mockserver.client.connection import Connection, ControlReply
from mockserver.errors import MockServerError, did_you_mean
from mockserver.runtime.sandbox import DEFAULT
from mockserver.sandbox import Sandbox
from mockserver.server import Server
from mockserver.settings import FILE_SETTINGS, FREE_PORTS, Settings
from mockserver.unpatched import import_unpatched
from mockserver.wire.listener import LOOPBACK, AbsentListener, Listener, can_listen
from mockserver.wire.loop_thread import LoopThread

File = str | os.PathLike[str] | None


class MockServer(Sandbox):
    """Serves both fakes on free loopback ports from now until `stop`, or the end of a `with`. It is their sandbox."""

    def __init__(self, *, snapshot: File = None, seed: int = 0, strict: bool = True, **files: File) -> None:
        """`files` are named as the server's flags are, such as `evoai_fixtures`."""
        for name in files.keys() - FILE_SETTINGS.keys():
            raise MockServerError(f'MockServer has no option "{name}"{did_you_mean(name, FILE_SETTINGS)}')
        paths = {name: Path(file) for name, file in files.items() if file is not None}
        settings = Settings(ports=FREE_PORTS, files=paths, snapshot=_path(snapshot), seed=seed)
        self._server = Server(settings, listener_type=Listener if can_listen(LOOPBACK) else AbsentListener)
        self.notices = self._server.notices  # what is doubtful or unbound in a vendor's contract
        import_unpatched("multiprocessing")  # uvicorn imports it later, on the server's thread
        self._thread = LoopThread()
        self._thread.call(self._server.start())
        super().__init__(LocalConnection(self._server, self._thread), DEFAULT, self._server.urls)
        self.strict = strict
        self.answers_for_new_sandboxes = self.has_own_ports = True

    def stop(self) -> None:
        """Stops the server. In a forked child it does nothing, because the server is the parent's."""
        if not self._thread.is_stopped and not self._thread.is_inherited:
            self._thread.call(self._server.stop())
            self._thread.stop()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        __tracebackhide__ = True
        if not self._thread.is_stopped and not self._thread.is_inherited:
            super().__exit__(error_type)

    def _leave(self) -> None:
        self.stop()


class LocalConnection(Connection):
    """Reaches a server in this process with no socket, or from a forked child through its control port."""

    def __init__(self, server: Server, thread: LoopThread) -> None:
        self.url = server.urls["control"]
        self._server = server
        self._thread = thread

    def open_sandbox(self, method: str, path: str, options: dict[str, object] | None, *, own_ports: bool) -> Any:
        return self.call(method, path, {**(options or {}), "own_ports": True} if own_ports else options)

    def transport(self, library: ModuleType, own_urls: str) -> object:
        from mockserver.wire.transport import direct_transport

        return direct_transport(library, self._server.server_at, self._thread, own_urls)

    def send(self, method: str, path: str, body: bytes, timeout: float) -> ControlReply:
        if self._thread.is_inherited:
            return self._to_parent.send(method, path, body, timeout)
        if path.endswith("/faults"):  # a test of faults may use a timeout that is shorter than this import
            import_module("mockserver.wire.protocol")
        return self._thread.call(self._respond(method, path, body), timeout)

    @cached_property
    def _to_parent(self) -> Connection:
        from mockserver.client.remote import HttpConnection

        return HttpConnection(self.url, None)

    async def _respond(self, method: str, path: str, body: bytes) -> ControlReply:
        reply = await self._server.control.api.respond_in_process(method, path, body, self.url)
        return ControlReply(reply.status, reply.body)


def _path(file: File) -> Path | None:
    return None if file is None else Path(file)
