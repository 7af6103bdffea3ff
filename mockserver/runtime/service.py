"""What the pipeline and the control API need from a faked service."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

from mockserver.definition import Definition
from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Problem, Schema
from mockserver.errors import did_you_mean
from mockserver.openapi.contract import Contract, Operation
from mockserver.openapi.references import bundled_contract
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.journal import Journal
from mockserver.runtime.table import Storage
from mockserver.runtime.variations.variation import Variability
from mockserver.runtime.world import Baseline, Fixtures, ServiceState, World
from mockserver.wire.reply import Reply

S = TypeVar("S", bound=ServiceState)


class Service(ABC, Generic[S]):
    definition: Definition
    credentials: ClassVar[Mapping[str, str]] = {}  # for each security scheme, its credential's name in `access`
    has_warnings = False  # whether fixtures that load can still have `warnings`
    notices: Sequence[str] = ()  # what its user should be told at start-up

    @cached_property
    def name(self) -> str:
        return self.definition.name

    @cached_property
    def base_path(self) -> str:
        return self.definition.base_path

    @cached_property
    def contract(self) -> Contract:
        return Contract(bundled_contract(self.definition.contracts / f"{self.name}.yaml"))

    @cached_property
    def fixtures_schema(self) -> Schema:
        return Schema(bundled_contract(self.definition.contracts / f"{self.name}-fixtures.yaml"))

    @cached_property
    def variability(self) -> Variability:
        """What may vary in it, for `vary` and for exploring."""
        return Variability()

    @property
    def bundled_fixtures(self) -> Path:
        return self.definition.fixtures / f"{self.name}.yaml"

    def adapt(self, data: object, schema: Schema, *, is_typed: bool = False) -> list[Problem]:
        """Rewrites in place the fixtures in a file, or in a control request (`is_typed`), before they are checked."""
        return []

    def load_file(self, path: Path | None) -> Fixtures[S]:
        """Fixtures from a file that the user named at start-up, or else the bundled ones."""
        return self.load(UserDocument.read(path or self.bundled_fixtures, self.fixtures_schema))

    def export_file(self, path: Path) -> dict[str, object]:
        """Reads a fixtures file into a document that names no other file."""
        return self.export_fixtures(self.load_file(path))

    def export_fixtures(self, fixtures: Fixtures[S]) -> dict[str, object]:
        # At the start of time nothing is due, so indexing that the fixtures leave unfinished stays so.
        world = World(Baseline({self.name: fixtures}, seed=0, time=0, frozen=True), Storage(), Journal())
        return self.export_later(cast(S, world.states[self.name]))()

    @abstractmethod
    def export_later(self, state: S) -> Callable[[], dict[str, object]]:
        """Gives a function, safe on any thread, that makes self-contained fixtures equal to the state as it is now."""

    @abstractmethod
    def load(self, document: UserDocument) -> Fixtures[S]:
        """Loads fixtures, or raises `InvalidDocument`. A document without a `path` may name no file and not forward."""

    @abstractmethod
    def body_limit(self, exchange: Exchange) -> int:
        """The most bytes to read. A longer body sets `exchange.oversized`, which `respond` refuses among its checks."""

    def catch_up(self, state: S, exchange: Exchange) -> bool:
        """Spends a few milliseconds on the pending work that must come before the request. Says whether it is done."""
        return True

    @abstractmethod
    def respond(self, state: S, exchange: Exchange) -> Reply | Awaitable[Reply]:
        """Runs the service's checks, in its own order, and then the handler. May raise `Refusal`.

        Requests without a route or an operation come here too. Return an awaitable only to really wait:
        it is cancelled when the client hangs up or the sandbox is reset.
        """

    @abstractmethod
    def error_reply(self, state: S, exchange: Exchange, error: str | int) -> Reply:
        """Words a fault's error, one of the operation's `x-errors` or a 5xx status, in the service's envelope."""

    def is_mistake(self, state: S, exchange: Exchange, refusal: Reply) -> bool:
        """Whether no correct client meets this refusal. For a mistake that is not refused, call `exchange.blame`."""
        return exchange.operation is None or refusal.status in (400, 401, 413)

    def dry_run(self, state: S, exchange: Exchange) -> Reply | None:
        """The refusal that `respond` would give, if any, for a request that a fault has caught. May raise `Refusal`.

        It changes nothing, spends nothing and calls nobody.
        """
        answer = None if exchange.route else self.respond(state, exchange)
        return answer if isinstance(answer, Reply) else None

    def freeze(self, state: S) -> Fixtures[S]:
        """The state as it is now, for tests to start from. What was scripted in it becomes a default."""
        return self.load(UserDocument(self.export_later(state)(), None, self.name))

    def path_values(self, state: S, parameter: str) -> Collection[str]:
        """The names that a path parameter can take or has had. It is empty where they are not known."""
        return ()

    def impossible_path_value(self, state: S, parameter: str, value: str) -> str | None:
        """Says why no correct request can have had this value in its path."""
        known = self.path_values(state, parameter)
        if known and value not in known:
            return f'there is no {parameter} "{value}"{did_you_mean(value, known)}'
        return None

    def narrower_body(self, state: S, operation: Operation | None) -> Mapping[str, Any] | None:
        """A schema of what the state allows in a body beyond the contract, to refuse an impossible match."""
        return None

    def narrower_reply(self, state: S, operation: Operation) -> Mapping[str, Any]:
        """For some of a reply's fields, a schema of what the state allows, to refuse an impossible match."""
        return {}

    def describe_access(self, state: S) -> str:
        """Describes the state's credentials for the banner."""
        return ""

    def request_to_try(self, state: S, url: str) -> str | None:
        """Gives a curl command for the banner."""
        return None

    def other_file(self, keys: Collection[str]) -> str | None:
        """What to say of a file with these top-level keys, if it is one of the service's own and not fixtures."""
        return None


# Shared code pairs each service with its state by name, and needs of that state only what `ServiceState` offers.
SomeService = Service[ServiceState]


class Services(Mapping[str, SomeService]):
    """A server's services by name. Most suites use only one, so each is imported and made when it is first read."""

    def __init__(
        self, definitions: Mapping[str, Definition], files: Mapping[str, Path], environment: Mapping[str, str]
    ) -> None:
        self.definitions = definitions
        self._files = files
        self._environment = environment
        self._made: dict[str, SomeService] = {}
        # These are made at once, because a file may be wrong, and only they can differ from their definitions.
        self.with_files = {name: self[name] for name, each in definitions.items() if each.files.keys() & files}

    def __getitem__(self, name: str) -> SomeService:
        if name not in self._made:
            made = self.definitions[name].part("startup", "create")(self._files, self._environment)
            self._made.setdefault(name, made)  # an upload is loaded on a thread, which may have come first
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self.definitions

    def __iter__(self) -> Iterator[str]:
        return iter(self.definitions)

    def __len__(self) -> int:
        return len(self.definitions)


class BundledFixtures(Fixtures[ServiceState]):
    """A service's bundled fixtures. They have no problem to report, so they are read when a test first needs them."""

    def __init__(self, services: Services, name: str) -> None:
        self._load = cache(lambda: services[name].load_file(None))

    def start(self, world: World) -> ServiceState:
        return self._load().start(world)
