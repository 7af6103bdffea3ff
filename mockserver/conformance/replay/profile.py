"""What a service tells a replay: where its ids and names are, what may differ, and what has to be waited for."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from mockserver.client.sandbox import SandboxHandle
from mockserver.conformance.client import Client
from mockserver.conformance.target import Dialect, FieldPath
from mockserver.conformance.wire import as_text, parse
from mockserver.har.model import HarEntry, HarReply
from mockserver.openapi.contract import Operation

INVALID = (400, 413, 415, 422)  # the statuses that refuse a request for what is in it


class Treatment(Enum):
    """How one field of a reply is compared. In every way but `IGNORED`, it must be there and be a known choice."""

    VALUE = auto()  # it is equal; a list has the same items in the same order
    ECHO = auto()  # as `VALUE` if the test sent this value under this name, and otherwise as `TYPE`
    MEMBERS = auto()  # a list has the same objects of the run's own, among any others
    TYPE = auto()  # it has the same type; a list may also hold the account's own items
    ACCOUNT = auto()  # it depends on the account's data, so any type that the contract allows will do
    DECLARED = auto()  # as `ACCOUNT`, and only the fields that the contract requires need be in it
    IGNORED = auto()
    ID = auto()  # the id of the object that holds it
    REFERENCE = auto()  # the id of another object
    CURSOR = auto()


# Given our name for a field, or None for one that only a vendor's contract has.
Treat = Callable[[FieldPath | None], Treatment]


class ReplayedRequest(NamedTuple):
    """One recorded request, sent again."""

    name: str | None  # our operationId
    operation: Operation | None
    recorded: HarReply
    live: HarReply
    is_narrowed: bool  # the request names something of the run's own, so a list shows nothing else
    is_set_up_alike: bool  # the server is the fake, set up as it was in the test
    is_stale: bool = False  # it shows an object that a request which was left out had changed


class OwnNames(NamedTuple):
    """The parameters of one operation that a replay rewrites, by their dotted names on the wire."""

    suffixed: Mapping[str, Mapping[str, object]] = {}  # each with the schema that bounds it
    search: str | None = None  # gets the suffix only if it asks for one whole name
    cursor: str | None = None


class ReplayProfile:
    """A service's part in a replay. By default it has no ids, and its statuses, shapes and echoes are compared."""

    ids: re.Pattern[str] | None = None  # what an id looks like
    optional_prerequisites: Collection[str] = ()  # those that a copy can do without, if a contract lacks them

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def fake_keys(self, sandbox: SandboxHandle) -> Mapping[str, str]:
        """The keys that open a fake which was started for the run, by their variables."""
        return {}

    def set_up_fake(self, sandbox: SandboxHandle, setting: Mapping[str, object], *, has_own_fixtures: bool) -> None:
        """Applies what the recording noted. Each test begins with a call, if only with an empty setting."""

    def obstacle(self, operation: Operation | None, entry: HarEntry, *, on_fake: bool) -> str | None:
        """Why the entry cannot be replayed, beside what the recording says."""
        return None

    def permissions(self, operation: Operation | None, method: str, entry: HarEntry | None) -> Sequence[str]:
        """The `--allow` flags that a call needs, of which the last says what it costs. A prerequisite has no entry."""
        return ()

    def is_paid(self, permission: str) -> bool:
        return False

    def own_names(self, name: str | None, operation: Operation) -> OwnNames:
        return OwnNames()

    def found_names(self, operation: Operation, reply: HarReply) -> Sequence[tuple[str, str]] | None:
        """The id and the name of each object that a search found, or None if the reply does not tell."""
        return None

    def treatments(self, replayed: ReplayedRequest) -> Treat:
        return lambda field: Treatment.ECHO

    def basis(self, operation: Operation | None, *, is_field: bool, is_declared: bool) -> str:
        """What our side of a difference rests on. `is_declared` is for a shape that the contract spells out."""
        if operation is None:
            return "inferred"
        if not is_field:
            return operation.basis
        if self.dialect.contract is not self.dialect.ours and not is_declared:
            return "inferred"  # a user's contract gives the shapes, and our model the values
        basis: str = operation.spec.get("x-fields-basis", operation.basis)
        return basis

    def error_code(self, reply: HarReply) -> str | None:
        return None

    def outcome(self, reply: HarReply) -> str:
        return f"{reply.status} {self.error_code(reply) or ''}".strip()

    def details(self, reply: HarReply) -> str:
        """What a refusal says is wrong with the request."""
        body = parse(reply.body) if 400 <= reply.status < 500 else None
        error = body.get("error", body) if isinstance(body, dict) else None
        fields = error if isinstance(error, dict) else {"message": error}
        said = fields.get("details") or (fields.get("message") if reply.status in INVALID else None)
        if isinstance(said, dict):
            return "; ".join(f"{name}: {as_text(reason)}" for name, reason in said.items())
        return as_text(said) if said else ""

    def cure(self) -> Sequence[str]:
        """Tells how to make the fake agree with the real service."""
        return ["report the differences to this project, with the file that --save writes."]

    def is_throttled(self, reply: HarReply) -> bool:
        return reply.status == 429

    def is_exhausted(self, reply: HarReply) -> bool:
        """Whether the account can pay for nothing more."""
        return False

    def refusal_by_account(self, operation: Operation | None, reply: HarReply) -> str | None:
        """Says so if the reply is a refusal that depends on how the account is set up."""
        return None

    def unfinished_work(
        self, client: Client, name: str, fields: Mapping[str, object], reply: HarReply
    ) -> Callable[[], bool] | None:
        """Gives a function that tells whether the work which a call began in the background has ended, if any."""
        return None

    def event_kind(self, operation: Operation, document: object) -> str | None:
        """The kind that an event of a stream, or a message of a WebSocket, gives itself."""
        return None

    def is_piece(self, operation: Operation, document: object) -> bool:
        """Whether an event holds a piece of a model's text, so that there may be any number of its kind."""
        return False

    def trace_of(self, document: object) -> str | None:
        """What ties a WebSocket's message to the reply of the request that caused it."""
        return None

    def has_same_events(self, replayed: ReplayedRequest) -> bool:
        """Whether the request should cause the same messages as it did in the test."""
        return False
