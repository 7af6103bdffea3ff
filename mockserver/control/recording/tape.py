"""Follows the journals of a sandbox and its children, across resets, and keeps what a replay needs."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.util import find_spec
from typing import NamedTuple

from mockserver.control.recording.hooks import FixturesDocument, Notes, RecordingHooks
from mockserver.control.recording.privacy import Censor
from mockserver.har.model import HarEntry, HarPage, HarReply, HarRequest, Recording, origin_of
from mockserver.runtime.clock import exact_time
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import Journal
from mockserver.runtime.pipeline import HUNG_UP
from mockserver.runtime.service import Services
from mockserver.runtime.storage import Storage
from mockserver.runtime.world import Baseline, ServiceState, World

MAX_TAPE_REQUESTS = 2000
MAX_TAPE_BYTES = 16 * 1024 * 1024


class _Heard(NamedTuple):
    """A request whose reply has not ended."""

    position: int
    scene: int
    notes: Notes
    roles: Mapping[str, str]


class Tape:
    def __init__(self, services: Services, project: Baseline) -> None:
        self._services = services
        self._export_project = cache(partial(_export_fixtures, services, project))
        self._journals: list[tuple[Journal, Callable[[Exchange | None], None]]] = []
        self._open: dict[Exchange, _Heard] = {}
        self._entries: dict[int, HarEntry] = {}
        self._heard = self._size = 0
        self._is_stopped = False

    def follow(self, world: World) -> None:
        if not self._is_stopped:
            scene = _Scene(len(self._journals), world, self._services, self._export_project)
            watcher = partial(self._notice, scene)
            world.journal.watchers.append(watcher)
            self._journals.append((world.journal, watcher))

    def stop(self, title: str) -> Recording:
        self._is_stopped = True
        for journal, watcher in self._journals:
            journal.watchers.remove(watcher)
        for exchange in list(self._open):
            self._keep(exchange)
        self._journals.clear()
        entries = [entry for _, entry in sorted(self._entries.items())]
        contracts = {name: self._services[name].contract for name in {each.service for each in entries} if name}
        vendors = sorted(name for name, each in contracts.items() if "x-fingerprint" in each.document["info"])
        return Recording([HarPage(title, entries)], "fake", vendors)

    def _notice(self, scene: "_Scene", exchange: Exchange | None) -> None:
        if exchange is None or (exchange.receiving and not exchange.done):
            return
        if exchange not in self._open:
            if self._is_full or exchange in scene.begun_earlier:
                return
            self._heard += 1
            notes = scene.before(exchange)
            self._open[exchange] = _Heard(self._heard, scene.number, notes, scene.hooks(exchange).roles())
        if exchange.done:
            scene.after(exchange)
            self._keep(exchange)

    @property
    def _is_full(self) -> bool:
        return self._heard >= MAX_TAPE_REQUESTS or self._size >= MAX_TAPE_BYTES

    def _keep(self, exchange: Exchange) -> None:
        position, scene, notes, roles = self._open.pop(exchange)
        self._size += len(exchange.body) + exchange.reply_weight
        too_much = f"it reaches {MAX_TAPE_REQUESTS} requests or {MAX_TAPE_BYTES >> 20} MiB, so the rest is lost"
        censor = Censor(_request(exchange), exchange.operation, roles)
        self._entries[position] = HarEntry(
            censor.request(),
            censor.reply(_reply(exchange)),
            exact_time(exchange.at),
            service=exchange.service,
            scene=scene,
            needs=notes.needs,
            setting=notes.setting,
            obstacle=too_much if self._is_full else _flaw(exchange) or notes.obstacle,
        )


class _Scene:
    """One world's part of a tape."""

    def __init__(
        self,
        number: int,
        world: World,
        services: Services,
        export_project: Callable[[str], FixturesDocument],
    ) -> None:
        self.number = number
        self.begun_earlier = {each for each in world.journal.entries if not each.done}  # they are not recorded
        self._world, self._services, self._export_project = world, services, export_project
        self._hooks: dict[str, RecordingHooks[ServiceState]] = {}
        self._clock: tuple[bool, float] | None = None

    def hooks(self, exchange: Exchange) -> RecordingHooks[ServiceState]:
        name = exchange.service
        if name not in self._hooks:
            service, state = self._services[name], self._world.states[name]
            has_own = find_spec(f"mockserver.services.{name}.conformance.recording") is not None
            kind = service.definition.part("conformance.recording", "HOOKS") if has_own else RecordingHooks
            export_project = partial(self._export_project, name)
            self._hooks[name] = kind(state, lambda: service.export_later(state)(), export_project)
        return self._hooks[name]

    def before(self, exchange: Exchange) -> Notes:
        notes = self.hooks(exchange).before(exchange)
        clock = self._world.clock
        earlier, self._clock = self._clock, (clock.frozen, clock.now() if clock.frozen else clock.shift)
        if earlier not in (None, self._clock):
            return notes._replace(obstacle="the clock: the test moves it between requests")
        if any(other.is_faulted and not other.websocket for other in self._world.in_flight.values()):
            return notes._replace(obstacle="a fault: a request overtakes a delayed one")
        return notes

    def after(self, exchange: Exchange) -> None:
        self.hooks(exchange).after(exchange)


def _export_fixtures(services: Services, baseline: Baseline, name: str) -> FixturesDocument:
    return services[name].export_later(World(baseline, Storage(), Journal()).states[name])()


def _flaw(exchange: Exchange) -> str:
    """Why no real server could be asked to repeat the exchange."""
    if exchange.altered_by:
        return f"a {exchange.altered_by}"
    if exchange.status == 400 and not exchange.reply_headers:
        return "a request is not well-formed HTTP"
    if exchange.damage:
        return "a fault: the connection was dropped"
    if exchange.clipped or exchange.oversized or exchange.reply_clipped:
        return "a body was too large for the journal to keep"
    if exchange.status is None or (not exchange.websocket and (HUNG_UP in exchange.notes or not exchange.done)):
        return "the client did not wait for the whole reply"
    if exchange.reply_body.startswith(b'{"mockserver_error"'):
        return f"the fake itself refused a request with {exchange.status}"
    return ""


def _request(exchange: Exchange) -> HarRequest:
    return HarRequest(
        method=exchange.method,
        origin=origin_of(exchange.service),
        path=exchange.path,
        query=exchange.query.decode(errors="replace"),
        headers={name.decode("latin-1"): value.decode("latin-1") for name, value in sorted(exchange.headers.items())},
        body=exchange.body,
    )


def _reply(exchange: Exchange) -> HarReply:
    headers = {name.decode(): value.decode(errors="replace") for name, value in exchange.reply_headers}
    if exchange.status == 101:
        return HarReply(status=101, messages=[each.decode(errors="replace") for each in exchange.frames or ()])
    return HarReply(status=exchange.status or 0, headers=headers, body=exchange.sent_body)
