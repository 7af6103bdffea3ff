"""What a runner has seen of one run of a test. The judge knows nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from mockserver.client.connection import record, without_none
from mockserver.runtime.variations.activity import Call, DataChange
from mockserver.runtime.variations.trials import Trial

Api = Callable[[str, str, object], Any]  # one sandbox's control API; it takes a method, a path and a body

ErrorKind = Literal[
    "accident",  # Python's or a decoder's, since the client met what it did not expect
    "deliberate",  # the client's own or its library's, an error status, or an exit code
    "timeout",  # the test gave up waiting for an answer
    "wait",  # the test gave up polling for something
    "check",  # any other failure of the test's own code
]


class CodePlace(NamedTuple):
    path: str
    line: int
    function: str
    code: str


class Comparison(NamedTuple):
    """The two sides of a failed assertion, as plain data."""

    left: object
    relation: str  # such as "==" or "in"
    right: object


@dataclass(frozen=True)
class RaisedError:
    kind: ErrorKind
    summary: str  # its type and the start of its message
    place: CodePlace | None = None  # the innermost line of the client; for a failure of the test's own code, of that

    # Of a failure of the test's own code.
    result: str = ""  # the values that it was about
    comparison: Comparison | None = None
    in_sight: str = ""  # the test's variables
    reads_the_wire: bool = False  # the client hands bytes or events on to the test as they come

    after: int | None = None  # the number of the last request before it, if it did not end the test


class LogRecord(NamedTuple):
    """One of the application's own, at WARNING or above."""

    text: str  # without the numbers and ids that differ from run to run
    after: int  # the number of the last request before it
    accident: RaisedError | None = None  # that it tells of


@dataclass
class ClientCall:
    """One call that the test's code made, which lasts until the next."""

    after: int  # the number of the last request before it
    returned: object = None
    yielded: list[object] = field(default_factory=list)
    is_raw: bool = False  # it returned the service's own response


@dataclass
class Observation:
    # What the fake saw.
    calls: list[Call] = field(default_factory=list)
    changes: list[DataChange] = field(default_factory=list)
    has_faults: bool = False

    # What the runner saw. Each fills in what it can.
    error: RaisedError | None = None  # that the test failed with
    hidden_errors: list[RaisedError] = field(default_factory=list)  # that ended a view, a task, a thread or a command
    logs: list[LogRecord] = field(default_factory=list)
    client_calls: list[ClientCall] = field(default_factory=list)  # only of a traced run
    trouble: str | None = None  # a failure outside the test's body, such as in a fixture
    is_one_test: bool = True  # False if a repeat may belong to another test
    is_strict: bool = True
    is_overdue: bool = False
    is_void: bool = False  # it waited for requests that the variation kept from coming
    read_journal: bool = False
    read_data: bool = False
    has_timeout: bool | None = None  # for a request that was never answered; None if that could not be seen
    pauses: int = 0  # the client's, whether or not they were skipped

    @property
    def has_passed(self) -> bool:
        return self.error is None and self.trouble is None and not self.is_overdue

    def met(self, trials: Sequence[Trial]) -> bool:
        """Whether any of these variations acted."""
        names = {trial.variation for trial in trials}
        return any(names.intersection(call.varied) for call in self.calls)

    def add_activity(self, api: Api, after: int = 0) -> None:
        """Adds what one sandbox has seen since the request `after`."""
        activity = api("GET", f"/conduct?after={after}", None)
        calls = [record(Call, fields) for fields in activity["calls"]]
        self.add_calls(calls, [record(DataChange, fields) for fields in activity["changes"]])
        self.has_faults |= activity["has_faults"]

    def add_calls(self, calls: list[Call], changes: list[DataChange]) -> None:
        """Another sandbox's requests are numbered on."""
        if self.calls:
            offset = self.calls[-1].number
            calls = [replace(call, number=call.number + offset, first=call.first + offset) for call in calls]
        self.calls += calls
        self.changes += changes


def read_trials(api: Api, after: int = 0) -> tuple[list[Trial], str]:
    """Gives the trials that one sandbox's requests call for, and a digest of its replies."""
    listing = api("GET", f"/trials?after={after}", None)
    return [record(Trial, fields) for fields in listing["trials"]], listing["replies"]


def arm(api: Api, trial: Trial) -> int:
    """Gives the variation's id among the sandbox's faults."""
    fields = without_none(service=trial.service, variation=trial.variation, on=trial.on, skip=trial.skip)
    number: int = api("POST", "/variations", fields | {"optional": True})["id"]
    return number
