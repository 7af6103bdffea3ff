"""The daemon as fixtures describe it, and as it stands in one sandbox."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple, TypedDict
from weakref import WeakSet

from mockserver.documents.document import UserDocument
from mockserver.runtime.clock import Clock
from mockserver.runtime.world import Fixtures, ServiceState, World
from mockserver.services.jevalan.backends.scripts import AnswerRule, ReplyRule
from mockserver.services.jevalan.backends.targets import Targets
from mockserver.services.jevalan.backends.upstreams import Behaviour, Forward, Upstreams
from mockserver.services.jevalan.catalog import FILE_KINDS, Catalog, CatalogHistory, FileName, Files
from mockserver.services.jevalan.config import Config
from mockserver.services.jevalan.events import Announcement, Bus
from mockserver.services.jevalan.folders import Folders, differences, locate, with_advice
from mockserver.services.jevalan.hub.capability import specialists_named
from mockserver.services.jevalan.values import Json


class Resume(CatalogHistory, total=False):
    """The counters and the history that a snapshot carries."""

    traces: int
    boot_id: str


class DaemonFixtures(TypedDict, total=False):
    """The keys of a fixtures document that say what the daemon holds when it starts."""

    token: str
    flows: Files
    signals: Files
    capabilities: Files
    schemas: Files
    allow_invalid: dict[str, list[str]]
    answers: list[AnswerRule]
    replies: list[ReplyRule]
    down: list[str]
    latency_ms: dict[str, int]
    kinds: dict[str, str]
    resume: Resume


class InitialState(NamedTuple):
    """What a daemon starts with."""

    tokens: tuple[str, ...]
    behaviour: Behaviour
    traces: int
    boot_id: str | None
    catalog: Catalog | None = None  # None stands for that of the fixtures


class Setup(Fixtures["Daemon"]):
    """The loaded fixtures. Only `refresh` changes them, when `mockserver serve` sees an edit in their folders."""

    def __init__(
        self, config: Config, data: DaemonFixtures, folders: Folders | None, secret_tokens: tuple[str, ...]
    ) -> None:
        self.config = config
        self.secret_tokens = secret_tokens
        self.forwarded: Mapping[str, Forward] = {}
        self.running: WeakSet[Daemon] = WeakSet()
        self._data = data
        self._folders = folders
        self._initial = _initial_state(data, secret_tokens)
        self._files = self._with_inline(folders.read() if folders else {})
        self.targets = Targets(config, specialists_named(self._files["capabilities"].values()))

    @cached_property
    def catalog(self) -> Catalog:
        """The flows and capabilities. They are parsed on first use, which keeps CEL out of start-up."""
        catalog, _ = Catalog(self.config).changed(self._files)
        catalog.resume(self._data.get("resume", {}))
        catalog.allow_invalid(_declared_invalid(self._data))
        return catalog

    def start(self, world: World) -> "Daemon":
        return Daemon(self, self._initial, world.clock)

    def warnings(self) -> list[str]:
        """Names each file that the daemon would list as invalid, unless the fixtures say that it is so on purpose."""
        return [with_advice(file, reason) for file, reason in self.catalog.undeclared_problems().items()]

    def locate_warnings(self, document: UserDocument) -> list[str]:
        return locate(self.catalog.undeclared_problems(), self._folders, document)

    def take_unexported(self, origin: Fixtures[ServiceState]) -> None:
        setup = origin.setup if isinstance(origin, FrozenDaemon) else origin
        # With another configuration, a real key could go to another URL.
        if isinstance(setup, Setup) and setup.config.export() == self.config.export():
            self.forwarded = setup.forwarded

    async def follow(self) -> None:
        if self._folders:
            async for files in self._folders.readings():
                self.refresh(files)

    def refresh(self, from_folders: dict[str, Files]) -> None:
        files = self._with_inline(from_folders)
        changes = differences(self._files, files)
        if not any(changes.values()):
            return
        old = self.catalog
        before = [(daemon, daemon.catalog) for daemon in self.running]
        self._files = files
        self.catalog, events = old.changed(changes)
        for daemon, catalog in before:
            if catalog is old:
                daemon.adopt(self.catalog, events)
            else:
                daemon.adopt(*catalog.changed(changes))

    def _with_inline(self, files: Mapping[str, Files]) -> dict[str, Files]:
        return {kind: {**files.get(kind, {}), **self._data.get(kind, {})} for kind in FILE_KINDS}


def _initial_state(data: DaemonFixtures, secret_tokens: tuple[str, ...]) -> InitialState:
    own_tokens = (data["token"],) if data.get("token") else ()
    behaviour = Behaviour(
        data.get("answers", []),
        data.get("replies", []),
        data.get("down", []),
        data.get("latency_ms", {}),
        data.get("kinds", {}),
    )
    resume = data.get("resume", {})
    return InitialState(secret_tokens or own_tokens, behaviour, resume.get("traces", 0), resume.get("boot_id"))


def _declared_invalid(data: DaemonFixtures) -> list[FileName]:
    if "allow_invalid" in data:
        return [FileName(kind, name) for kind, names in data["allow_invalid"].items() for name in names]
    # A snapshot of version 0.1.0 has no declaration, and its history is all that tells of its invalid files.
    resume = data.get("resume", {})
    flows, capabilities = resume.get("flows", {}), resume.get("capabilities", {})
    return [
        *(FileName("flows", name) for name in flows.get("invalid", ())),
        *(FileName("capabilities", name) for name in capabilities.get("invalid", ())),
    ]


class FrozenDaemon(Fixtures["Daemon"]):
    """A daemon as it once stood, for tests to start from."""

    def __init__(self, setup: Setup, initial: InitialState) -> None:
        self.setup = setup
        self._initial = initial

    def start(self, world: World) -> "Daemon":
        return Daemon(self.setup, self._initial, world.clock)


class Daemon(ServiceState):
    runs = 0  # of flows, to tell whether the journal still has them all

    def __init__(self, setup: Setup, initial: InitialState, clock: Clock) -> None:
        self.config = setup.config
        self.tokens = initial.tokens  # any of them opens the daemon, and the last is the one to hand out
        self.bus = Bus(clock, initial.traces, initial.boot_id, runs_can_wait=bool(setup.forwarded))
        self.upstreams = Upstreams(initial.behaviour, setup.forwarded)
        self._setup = setup
        self._clock = clock
        self._own_catalog = initial.catalog
        setup.running.add(self)

    @property
    def catalog(self) -> Catalog:
        return self._own_catalog or self._setup.catalog

    @property
    def targets(self) -> Targets:
        return Targets(self.config, self.catalog.specialists)

    def adopt(self, catalog: Catalog, events: list[Announcement]) -> None:
        self._own_catalog = None if catalog is self._setup.catalog else catalog
        self.bus.announce(events)

    def freeze(self) -> FrozenDaemon:
        return FrozenDaemon(self._setup, self._as_initial())

    def copy(self) -> "Daemon":
        """Gives a copy that can answer a request without this one noticing."""
        return Daemon(self._setup, self._as_initial(), self._clock)

    def _as_initial(self) -> InitialState:
        return InitialState(
            self.tokens, self.upstreams.behaviour(), self.bus.traces, self.bus.boot_id, self._own_catalog
        )

    def greeting(self) -> list[Announcement]:
        backends = self.config.backends
        payload = {
            "backends": list(backends),
            "routes": list(self.config.routes) or None,
            "remote": [name for name, backend in backends.items() if backend.is_remote] or None,
        }
        return [Announcement(self.bus.backends_trace_id(), "BACKENDS", payload), *self.catalog.announcements()]

    def export(self) -> dict[str, Json]:
        """Gives fixtures that are equal to it and name no file."""
        catalog = self.catalog
        resume = {"traces": self.bus.traces, **catalog.history()}
        if self.bus.boot_id:
            resume["boot_id"] = self.bus.boot_id
        parts = {
            "version": 1,
            "daemon": self.config.export(),
            "token": next(iter(self.public_credentials()), None),
            **catalog.export(),
            **self.upstreams.behaviour().limited_to(self.targets)._asdict(),
            "resume": resume,
        }
        document: dict[str, Json] = {key: value for key, value in parts.items() if value}
        if catalog.problems():
            document["allow_invalid"] = catalog.invalid_on_purpose()
        if self._setup.secret_tokens and not self.tokens:
            document["token"] = ""  # without the key, an import would bring back the environment's token
        return document

    def problems(self) -> list[str]:
        problems, simulator = self.upstreams.problems(), self.upstreams.simulator
        if simulator.answers.idle_defaults():
            in_flows = {name for flow in self.catalog.flows.served.values() for name in flow.questions}
            problems += simulator.unknown_questions(in_flows)
        return problems

    def summary(self) -> dict[str, int]:
        catalog = self.catalog
        return {
            "flows": len(catalog.flows.served),
            "capabilities": len(catalog.capabilities.served),
            "invalid files": len(catalog.problems()),
            "scripted answers": len(self.upstreams.simulator.answers),
            "scripted replies": len(self.upstreams.replies),
            "backends and providers down": len(self.upstreams.conditions.down),
            "subscribers": len(self.bus.subscribers),
        }

    def access(self) -> dict[str, str | None]:
        return {"token": self.tokens[-1] if self.tokens else None}

    def private_credentials(self) -> Collection[str]:
        return (*self.tokens, *self._setup.secret_tokens)

    def public_credentials(self) -> Collection[str]:
        return [token for token in self.tokens if token not in self._setup.secret_tokens]
