"""A fresh fake for each run of the command, and what became of every sandbox in it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module

from mockserver.control.recording import Recorder
from mockserver.har.model import Recording
from mockserver.placeholders import fill
from mockserver.runtime.coverage import Coverage
from mockserver.runtime.sandbox import DEFAULT, HostedSandbox, SandboxWatcher
from mockserver.runtime.service import Services
from mockserver.runtime.verdict import Problem
from mockserver.runtime.world import Baseline, World
from mockserver.server import Server
from mockserver.settings import FREE_PORTS, PLUGIN_SANDBOX_PREFIX, Settings
from mockserver.unpatched import asyncio, time
from mockserver.wire.loop_thread import LoopThread

BUSY_SECONDS = 3600  # large fixtures take their time, and other servers share the thread
DRAIN_SECONDS = 1
RECORDING_ROOM = 16  # one sandbox may hold a whole suite


class Fakes:
    """Starts servers, which all run on one thread."""

    def __init__(self, settings: Settings, templates: Mapping[str, str]) -> None:
        """`templates` are the variables of `--env`."""
        self.notices: list[str] = []
        self._settings = settings._replace(ports=FREE_PORTS)
        self._templates = templates
        self._loaded: tuple[Services, Baseline] | None = None
        self._thread = LoopThread()

    @contextmanager
    def start(self, watcher: SandboxWatcher) -> Iterator[dict[str, str]]:
        """Gives the variables that lead a command to a new server."""
        server = self._thread.call(self._start(), BUSY_SECONDS)
        try:
            variables = self._thread.call(self._prepare(server, watcher), BUSY_SECONDS)
            self._thread.soon(partial(import_module, "mockserver.wire.protocol"))  # while the command starts
            yield variables
        finally:
            self._thread.call(_stop(server), BUSY_SECONDS)

    def close(self) -> None:
        self._thread.stop()

    async def _start(self) -> Server:
        server = Server(self._settings, loaded=self._loaded)
        self._loaded = server.sandboxes.services, server.sandboxes.baseline
        loaded = server.sandboxes.baseline.fixtures
        own = [fixtures for name, fixtures in loaded.items() if f"{name}_fixtures" in self._settings.files]
        self.notices = server.notices + [warning for fixtures in own for warning in fixtures.warnings()]
        await server.start()
        return server

    async def _prepare(self, server: Server, watcher: SandboxWatcher) -> dict[str, str]:
        watcher.world_began(server.sandboxes.default, server.sandboxes.default.world)
        server.sandboxes.watcher = watcher
        values = {f"{name}.{key}": value for name, access in server.access().items() for key, value in access.items()}
        # A key that the fixtures lack is set to nothing, so that the shell's real one cannot get through.
        variables = {name.replace(".", "_").upper(): value or "" for name, value in values.items()}
        variables["MOCKSERVER_URL"] = server.urls["control"]
        values |= {"mockserver.control_url": server.urls["control"], "mockserver.name": DEFAULT}
        for name, template in self._templates.items():
            variables[name] = fill("--env", name, template, values, values.__getitem__)
        return variables


async def _stop(server: Server) -> None:
    """First reads what the command sent as it ended, without waiting for the replies."""
    deadline = time.monotonic() + DRAIN_SECONDS
    for _ in range(5):  # a connection takes some turns of the loop from the backlog to its protocol
        await asyncio.sleep(0)
    while not server.has_no_connection() and time.monotonic() < deadline:
        await asyncio.sleep(0.001)
    await server.stop()


@dataclass
class SandboxResult:
    """What happened under one sandbox's name, across resets and removals."""

    requests: int = 0
    problems: dict[Problem, None] = field(default_factory=dict)  # in order, those that no `verify` reported
    recorder: Recorder | None = None


class Results:
    """Follows every sandbox of one server."""

    def __init__(self, *, records: bool = False) -> None:
        self.sandboxes: dict[str, SandboxResult] = {}
        self.coverage = Coverage()
        self.services = Services({}, {}, {})
        self._records = records

    def failure(self) -> str | None:
        """Says what is wrong with the run as a whole."""
        if self.coverage.reached or any(each.requests for each in self.sandboxes.values()):
            return None
        variables = " or ".join(f"{name}_URL".upper() for name in self.services)
        return (
            f"the command sent no request to the fake. The client must take its URL from {variables}, or from a "
            "variable that --env names. A test runner must not answer from its cache: give go test -count=1"
        )

    def used(self) -> dict[str, SandboxResult]:
        return {name: each for name, each in self.sandboxes.items() if each.requests or each.problems}

    def recordings(self) -> list[Recording]:
        return [each.recorder.stop(name) for name, each in self.used().items() if each.recorder and each.requests]

    def world_began(self, sandbox: HostedSandbox, world: World) -> None:
        self.services = sandbox.owner.services
        result = self.sandboxes.setdefault(sandbox.name, SandboxResult())
        world.coverages.append(self.coverage)
        if self._records:
            result.recorder = result.recorder or Recorder(self.services, sandbox.owner.baseline, RECORDING_ROOM)
            result.recorder.follow(world)

    def world_ends(self, sandbox: HostedSandbox, *, drops_problems: bool) -> None:
        result = self.sandboxes[sandbox.name]
        result.requests += sandbox.world.journal.total
        if not drops_problems:
            return
        if not _is_judged_by_pytest(sandbox):
            problems = [each for each in sandbox.unreported() if each not in sandbox.world.verdict.saved_as_defaults]
            result.problems |= dict.fromkeys(each.for_http(sandbox.name) for each in problems)
        for child in sandbox.children:  # theirs were among these
            child.report()


def _is_judged_by_pytest(sandbox: HostedSandbox) -> bool:
    """Our plugin takes each test's verdict in its own way, and knows which tests may err."""
    return sandbox.name.startswith(PLUGIN_SANDBOX_PREFIX) or bool(
        sandbox.parent and _is_judged_by_pytest(sandbox.parent)
    )
