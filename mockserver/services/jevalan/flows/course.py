"""The way that one run took through a flow. It holds no input and no data, so the journal can keep it cheaply."""

from typing import NotRequired, TypedDict

from mockserver.runtime.exchange import Branching
from mockserver.services.jevalan.flows.model import Flow, Output, output_branch, port_branch
from mockserver.services.jevalan.values import Json

_MAX_FAILURE_LENGTH = 300
_MAX_KNOWN_BYTES = 2**20
_COURSE_BYTES = 700
_STEP_BYTES = 400
_QUESTION_BYTES = 100  # of a batch's answer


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
    """A course is filled in while its flow runs. It never changes once it has ended, so runs can share one."""

    output: Output | None = None
    error: str | None = None
    has_asked = False  # whether a node has turned to a backend
    weight: int  # roughly its bytes of memory, once it has ended
    branching: Branching

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.path: list[Step] = []
        self.answers: dict[str, Json] = {}  # each node's latest
        self.failures: dict[int, str] = {}  # by the step's index
        self._taken: list[str] = []

    @property
    def depends_only_on_input(self) -> bool:
        return not (self.has_asked or self.failures or self.error)

    def take_port(self, node: str, port: str) -> None:
        self._taken.append(port_branch(node, port))

    def reach(self, output: Output) -> None:
        self.output = output
        self._taken.append(output_branch(output.name))

    def note_failure(self, why: str) -> None:
        """Records why the latest step failed."""
        self.failures[len(self.path) - 1] = why[:_MAX_FAILURE_LENGTH]

    def end(self) -> None:
        self.branching = Branching(self.flow.name, self.flow.branches, tuple(self._taken))
        self.weight = _COURSE_BYTES + _STEP_BYTES * (len(self.path) + len(self.failures)) + len(self.error or "")
        for step in self.path:
            if type(step["answer"]) is dict:
                self.weight += _QUESTION_BYTES * len(step["answer"])


class KnownCourses:
    """The courses of runs that met only rules, by the flow and by what its rules can read of the input.

    Rules are pure, so another input that agrees in those fields takes the same course, and CEL need not run again.
    """

    def __init__(self) -> None:
        self._courses: dict[tuple[Flow, str], Course] = {}
        self._weight = 0

    def find(self, flow: Flow, visible_input: str) -> Course | None:
        return self._courses.get((flow, visible_input))

    def add(self, course: Course, visible_input: str) -> None:
        self._courses[course.flow, visible_input] = course
        self._weight += len(visible_input) + course.weight
        if self._weight > _MAX_KNOWN_BYTES:
            self._courses.clear()
            self._weight = 0
