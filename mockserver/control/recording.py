"""Follows the journals of a sandbox and its children, across resets, and keeps what a replay needs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, Generic, NamedTuple, TypeVar

from mockserver.har.model import HarEntry, HarPage, HarReply, HarRequest, Prerequisite, Recording, origin_of
from mockserver.har.redaction import redacted_entries
from mockserver.openapi.contract import Operation
from mockserver.runtime.clock import exact_time
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import Journal
from mockserver.runtime.pipeline import HUNG_UP
from mockserver.runtime.service import Services
from mockserver.runtime.table import Storage
from mockserver.runtime.world import Baseline, ServiceState, World

MAX_RECORDED_REQUESTS = 2000
MAX_RECORDED_BYTES = 16 * 1024 * 1024

S = TypeVar("S", bound=ServiceState)
FixturesDocument = Mapping[str, Any]
Export = Callable[[], FixturesDocument]


class Notes(NamedTuple):
    """The fields of a recording's entry that only the service can fill."""

    needs: Sequence[Prerequisite] = ()
    setting: Mapping[str, object] | None = None
    obstacle: str = ""


class RecordingHooks(Generic[S]):
    """Watches one service's state from one reset to the next. As it stands, it notes nothing.

    A service's own hooks are `HOOKS` in its `conformance/recording.py`.
    """

    def __init__(self, state: S, export: Export, export_project: Export) -> None:
        """`export` gives the state as it is then, and `export_project` the fixtures that all tests share."""
        self.state = state
        self.export = export
        self.export_project = export_project

    def roles(self) -> Mapping[str, str]:
        """For each key that the service accepts, the variable that holds such a key for a real server."""
        return {}

    def before(self, exchange: Exchange) -> Notes:
        """Takes notes once the whole request has come, before it has changed anything."""
        return Notes()

    def after(self, exchange: Exchange) -> None:
        """Takes notes once the reply has ended."""


class _OpenRequest(NamedTuple):
    """A request whose reply has not ended."""

    position: int
    part: int
    notes: Notes


class Recorder:
    def __init__(self, services: Services, project: Baseline, room: int = 1) -> None:
        """`room` multiplies the limits, which are meant for one test."""
        self._max_requests, self._max_bytes = room * MAX_RECORDED_REQUESTS, room * MAX_RECORDED_BYTES
        self._services = services
        self._export_project = cache(partial(_export_fixtures, services, project))
        self._journals: list[tuple[Journal, Callable[[Exchange | None], None]]] = []
        self._open: dict[Exchange, _OpenRequest] = {}
        self._entries: dict[int, tuple[HarEntry, Operation | None]] = {}  # not yet redacted
        self._roles: dict[str, str] = {}
        self._count = self._size = 0
        self._is_stopped = False

    def follow(self, world: World) -> None:
        if not self._is_stopped:
            part = _Part(len(self._journals), world, self._services, self._export_project)
            watcher = partial(self._notice, part)
            world.journal.watchers.append(watcher)
            self._journals.append((world.journal, watcher))

    def stop(self, title: str) -> Recording:
        self._is_stopped = True
        for journal, watcher in self._journals:
            journal.watchers.remove(watcher)
        for exchange in list(self._open):
            self._keep(exchange)
        self._journals.clear()
        entries = redacted_entries([self._entries[position] for position in sorted(self._entries)], self._roles)
        contracts = {name: self._services[name].contract for name in {each.service for each in entries} if name}
        vendors = sorted(name for name, each in contracts.items() if "x-fingerprint" in each.document["info"])
        return Recording([HarPage(title, entries)], "fake", vendors)

    def _notice(self, part: "_Part", exchange: Exchange | None) -> None:
        if exchange is None or (exchange.receiving and not exchange.done):
            return
        if exchange not in self._open:
            if self.is_full or exchange in part.begun_earlier:
                return
            self._count += 1
            notes = part.before(exchange)
            self._open[exchange] = _OpenRequest(self._count, part.number, notes)
            self._roles.update(part.hooks(exchange).roles())
        if exchange.done:
            part.after(exchange)
            self._keep(exchange)

    @property
    def is_full(self) -> bool:
        return self._count >= self._max_requests or self._size >= self._max_bytes

    def _keep(self, exchange: Exchange) -> None:
        position, part, notes = self._open.pop(exchange)
        self._size += len(exchange.body) + exchange.reply_weight
        too_much = f"it reaches {self._max_requests} requests or {self._max_bytes >> 20} MiB, so the rest is lost"
        entry = HarEntry(
            _request(exchange),
            _reply(exchange),
            exact_time(exchange.at),
            service=exchange.service,
            scene=part,
            needs=notes.needs,
            setting=notes.setting,
            obstacle=too_much if self.is_full else _obstacle(exchange) or notes.obstacle,
        )
        self._entries[position] = entry, exchange.operation


class _Part:
    """One world's part of a recording."""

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


def _obstacle(exchange: Exchange) -> str:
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
