"""What a runner has seen of one run of a test."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mockserver.runtime.variations.conduct import DataChange, OperationUse
from mockserver.runtime.variations.trials import Trial

ENDLESS_REPEATS = 100  # of one request, beyond the clean run's


class CodePlace(NamedTuple):
    path: str
    line: int
    function: str
    code: str


@dataclass(frozen=True)
class RaisedError:
    """`kind` is `check` if the test's own code failed, and `deliberate` for a client's or a library's own error."""

    kind: Literal["check", "deliberate", "accident"]
    summary: str
    place: CodePlace | None  # the innermost line of the client; for a check, of the test
    caught: "RaisedError | None" = None  # what the client had raised, if the failed check was on that
    reads_the_wire: bool = False  # the client hands bytes or events on to the test as they come


@dataclass
class Observation:
    """How one run of a test went."""

    trials: list[Trial] = field(default_factory=list)  # those that apply to it; known for the first run only
    uses: list[OperationUse] = field(default_factory=list)
    changes: list[DataChange] = field(default_factory=list)
    escape: RaisedError | None = None
    hidden_errors: list[RaisedError] = field(default_factory=list)  # of an application that the test calls
    trouble: str | None = None  # a failure outside the body, such as in a fixture
    was_varied: bool = False
    has_faults: bool = False
    is_strict: bool = True
    resets: int = 0
    read_journal: bool = False
    read_data: bool = False
    sleeps: int = 0  # the client's, whether or not they were skipped
    is_overdue: bool = False
    is_void: bool = False  # it waited for requests that the variation kept from coming
