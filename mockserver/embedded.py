"""A server on a thread of the caller's process."""

import asyncio
import os
import threading
from concurrent.futures import Future
from pathlib import Path

from mockserver.client.connection import LocalConnection
from mockserver.errors import MockServerError, did_you_mean
from mockserver.runtime.sandbox import DEFAULT
from mockserver.sandbox import Sandbox
from mockserver.server import Server, new_event_loop
from mockserver.settings import FILE_SETTINGS, FREE_PORTS, Settings

File = str | os.PathLike[str] | None

_START_AND_STOP_SECONDS = 30


class MockServer(Sandbox):
    """Serves both fakes on free loopback ports from now until `stop`, or the end of a `with`. It is their sandbox."""

    def __init__(self, *, snapshot: File = None, seed: int = 0, strict: bool = True, **files: File) -> None:
        """`files` are named as the server's flags are, such as `evoai_fixtures`."""
        for name in files.keys() - FILE_SETTINGS.keys():
            raise MockServerError(f'MockServer has no option "{name}"{did_you_mean(name, FILE_SETTINGS)}')
        paths = {name: Path(file) for name, file in files.items() if file is not None}
        server = Server(Settings(ports=FREE_PORTS, files=paths, snapshot=_path(snapshot), seed=seed))
        self.notices = server.notices  # what is doubtful or unbound in a vendor's contract
        self._stopping = asyncio.Event()
        started: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = threading.Thread(target=self._run, args=(server, started), name="mockserver", daemon=True)
        self._thread.start()
        self._loop = started.result(_START_AND_STOP_SECONDS)
        super().__init__(LocalConnection(server.urls["control"], server.control, self._loop), DEFAULT, server.urls)
        self.strict = strict
        self.answers_for_new_sandboxes = True

    def stop(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(_START_AND_STOP_SECONDS)

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        __tracebackhide__ = True
        if not self._loop.is_closed():
            super().__exit__(error_type)

    def _leave(self) -> None:
        self.stop()

    def _run(self, server: Server, started: Future[asyncio.AbstractEventLoop]) -> None:
        async def until_stopped() -> None:
            started.set_result(asyncio.get_running_loop())
            await self._stopping.wait()

        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(server.serve_until(until_stopped))


def _path(file: File) -> Path | None:
    return None if file is None else Path(file)
