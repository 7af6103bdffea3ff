"""The way that one run took through a flow. It holds no input and no data, so the journal can keep it cheaply."""

from typing import NotRequired, TypedDict

from mockserver.services.jevalan.flows.model import Flow
from mockserver.services.jevalan.values import Json

_MAX_FAILURE_LENGTH = 300


class Step(TypedDict):
    """One entry of the `path` in the daemon's replies."""

    answer: Json
    backend: str
    confidence: float | None
    duration_ms: int
    model: str
    node: str
    port: str
    rule: NotRequired[int]  # the index of the batch's route entry that held
    signals: NotRequired[dict[str, bool]]
    tried: NotRequired[list[str]]  # the members of a route that could not be reached


class Course:
    output: str | None = None
    error: str | None = None

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.path: list[Step] = []
        self.branches: list[str] = []  # the ports that it took and the output that it reached, as coverage names them
        self.failures: dict[int, str] = {}  # by the step's index

    def note_failure(self, why: str) -> None:
        """Records why the latest step failed."""
        self.failures[len(self.path) - 1] = why[:_MAX_FAILURE_LENGTH]
