"""What the pipeline and the control API need from a faked service."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from mockserver.bundled import FIXTURES
from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Schema
from mockserver.openapi.contract import Contract
from mockserver.openapi.references import bundled_contract
from mockserver.runtime.exchange import Exchange
from mockserver.wire.reply import Reply

if TYPE_CHECKING:
    from mockserver.runtime.world import World


class ServiceState(Protocol):
    """One service's data in one sandbox."""

    def export(self) -> dict[str, Any]:
        """A self-contained fixtures document that starts an equal state."""

    def export_later(self) -> Callable[[], dict[str, Any]]:
        """Gives what `export` would give now, whenever and on whichever thread it is called."""

    def problems(self) -> list[str]:
        """What should fail the test, such as something it scripted that was never asked for."""

    def summary(self) -> dict[str, int]:
        """How many there are of each kind of thing, for the dashboard."""

    def access(self) -> dict[str, str | None]:
        """The credentials that a client should use, by the names that the Python handle gives them."""

    def public_credentials(self) -> Collection[str]:
        """Those that come from fixtures, which the journal and the log may show. Never one from the environment."""


S = TypeVar("S", bound=ServiceState)
S_co = TypeVar("S_co", bound=ServiceState, covariant=True)


class Fixtures(Protocol[S_co]):
    """Loaded fixtures, shared by any number of sandboxes."""

    def start(self, world: "World") -> S_co:
        """A fresh state. It is called on first use after each reset, so it copies next to nothing."""


class Service(ABC, Generic[S]):
    name: str
    base_path = ""  # what clients' base URLs end in

    @cached_property
    def contract(self) -> Contract:
        return Contract(bundled_contract(f"{self.name}.yaml"))

    @cached_property
    def fixtures_schema(self) -> Schema:
        return Schema(bundled_contract(f"{self.name}-fixtures.yaml"))

    def load_file(self, path: Path | None) -> Fixtures[S]:
        """Fixtures from a file that the user named at start-up, or else the bundled ones."""
        return self.load(UserDocument.read(path or FIXTURES / f"{self.name}.yaml", self.fixtures_schema))

    @abstractmethod
    def load(self, document: UserDocument) -> Fixtures[S]:
        """Raises `InvalidDocument`. A document without a `path` may name no file and turn on no forwarding."""

    @abstractmethod
    def body_limit(self, exchange: Exchange) -> int:
        """The most bytes to read. A longer body sets `exchange.oversized`, which `respond` refuses in its turn."""

    @abstractmethod
    def respond(self, state: S, exchange: Exchange) -> Reply | Awaitable[Reply]:
        """The service's checks, in its own order, and then the handler. May raise `Refusal`.

        Requests without a route or an operation come here too. Return an awaitable only to really wait:
        it is cancelled when the client hangs up or the sandbox is reset.
        """

    @abstractmethod
    def error_reply(self, state: S, exchange: Exchange, error: str | int) -> Reply:
        """For a fault: one of the operation's `x-errors`, or a 5xx status, in the service's envelope."""

    def path_values(self, state: S, parameter: str) -> Collection[str]:
        """The names that a path parameter can take, for catching a misspelt one in a fault or an assertion."""
        return ()
