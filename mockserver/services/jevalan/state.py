"""The daemon as fixtures describe it, and as it stands in one sandbox."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any
from weakref import WeakSet

from mockserver.documents.document import UserDocument
from mockserver.runtime.world import Fixtures, ServiceState, World
from mockserver.services.jevalan.backends.upstreams import BEHAVIOUR, Forward, Upstreams
from mockserver.services.jevalan.catalog import KINDS, Catalog, Files
from mockserver.services.jevalan.configuration.config import Config
from mockserver.services.jevalan.configuration.folders import Folders, differences
from mockserver.services.jevalan.configuration.locating import locate
from mockserver.services.jevalan.events import Announcement, Bus
from mockserver.services.jevalan.hub.capability import specialists_named
from mockserver.services.jevalan.targets import Targets


class Setup(Fixtures["Daemon"]):
    """Loaded fixtures. Only `refresh` changes them, when `mockserver serve` sees an edit in their folders."""

    def __init__(
        self, config: Config, data: Mapping[str, Any], folders: Folders | None, secret_tokens: tuple[str, ...]
    ) -> None:
        self.config = config
        self.folders = folders
        self.secret_tokens = secret_tokens
        self.tokens: tuple[str, ...] = secret_tokens or ((data["token"],) if data.get("token") else ())
        self.behaviour = {key: data[key] for key in BEHAVIOUR if key in data}
        self.resume: Mapping[str, Any] = data.get("resume", {})
        self.forwarded: Mapping[str, Forward] = {}
        self._inline: dict[str, Files] = {kind: data.get(kind, {}) for kind in KINDS}
        self._files = self._with_inline(folders.read() if folders else {})
        self.targets = Targets(config, specialists_named(self._files["capabilities"].values()))
        self._running: WeakSet[Daemon] = WeakSet()

    @cached_property
    def catalog(self) -> Catalog:
        """Parsed on first use, which keeps CEL out of start-up."""
        catalog, _ = Catalog(self.config).changed(self._files)
        catalog.flows.resume(self.resume.get("flows", {}))
        catalog.capabilities.resume(self.resume.get("capabilities", {}))
        return catalog

    def start(self, world: World) -> "Daemon":
        daemon = Daemon(self, world)
        self._running.add(daemon)
        return daemon

    def warnings(self) -> list[str]:
        """Files that the daemon would list as invalid. They do not stop it from starting."""
        return list(self.catalog.complaints().values())

    def locate_warnings(self, document: UserDocument) -> list[str]:
        return locate(self.catalog.complaints(), self.folders, document)

    async def follow(self) -> None:
        if self.folders:
            async for _ in self.folders.touched():
                self.refresh(self.folders.read())

    def refresh(self, from_folders: dict[str, Files]) -> None:
        files = self._with_inline(from_folders)
        changes = differences(self._files, files)
        if not any(changes.values()):
            return
        old = self.catalog
        before = [(daemon, daemon.catalog) for daemon in self._running]
        self._files = files
        self.catalog, events = old.changed(changes)
        for daemon, catalog in before:
            daemon.adopt(*((self.catalog, events) if catalog is old else catalog.changed(changes)))

    def _with_inline(self, files: Mapping[str, Files]) -> dict[str, Files]:
        return {kind: {**files.get(kind, {}), **self._inline[kind]} for kind in KINDS}


class Daemon(ServiceState):
    def __init__(self, setup: Setup, world: World) -> None:
        self.config = setup.config
        self.tokens = setup.tokens  # any of them opens the daemon, and the last is the one to hand out
        self.bus = Bus(world.clock, setup.resume.get("traces", 0), setup.resume.get("boot_id"))
        self.upstreams = Upstreams(setup.behaviour, setup.forwarded)
        self._setup = setup

    @cached_property
    def catalog(self) -> Catalog:
        return self._setup.catalog

    @property
    def targets(self) -> Targets:
        return Targets(self.config, self.catalog.specialists)

    def adopt(self, catalog: Catalog, events: list[Announcement]) -> None:
        self.catalog = catalog
        self.bus.announce(events)

    def greeting(self) -> list[Announcement]:
        backends = self.config.backends
        payload = {
            "backends": list(backends),
            "routes": list(self.config.routes) or None,
            "remote": [name for name, backend in backends.items() if backend.is_remote] or None,
        }
        return [Announcement(self.bus.backends_trace_id(), "BACKENDS", payload), *self.catalog.announcements()]

    def export(self) -> dict[str, Any]:
        resume = {
            "traces": self.bus.traces,
            **({"boot_id": self.bus.boot_id} if self.bus.boot_id else {}),
            "flows": self.catalog.flows.history(),
            "capabilities": self.catalog.capabilities.history(),
        }
        document = {
            "version": 1,
            "daemon": self.config.export(),
            "token": next(iter(self.public_credentials()), None),
            **self.catalog.export(),
            **self.upstreams.export(self.targets),
            "resume": resume,
        }
        # Without the key, an import would bring back the environment's token.
        lifted = {"token": ""} if self._setup.secret_tokens and not self.tokens else {}
        return {key: value for key, value in document.items() if value} | lifted

    def problems(self) -> list[str]:
        return self.upstreams.problems()

    def summary(self) -> dict[str, int]:
        catalog = self.catalog
        return {
            "flows": len(catalog.flows.served),
            "capabilities": len(catalog.capabilities.served),
            "invalid files": len(catalog.complaints()),
            "scripted answers": len(self.upstreams.simulator.answers),
            "scripted replies": len(self.upstreams.replies),
            "backends and providers down": len(self.upstreams.down),
            "subscribers": len(self.bus.subscribers),
        }

    def access(self) -> dict[str, str | None]:
        return {"token": self.tokens[-1] if self.tokens else None}

    def public_credentials(self) -> Collection[str]:
        return [token for token in self.tokens if token not in self._setup.secret_tokens]
