"""The way that one run took through a flow. It holds no input and no data, so the journal can keep it cheaply."""

from functools import cached_property
from typing import NotRequired, TypedDict

import orjson

from mockserver.runtime.exchange import Branching
from mockserver.services.jevalan.flows.model import Flow, Output, output_branch, port_branch
from mockserver.services.jevalan.values import Json

ASKS_AGAIN = "no route entry holds and there is no else, so the daemon asks again"
_MAX_FAILURE_LENGTH = 300
_MAX_KNOWN_BYTES = 2**20
_ENTRY_BYTES = 200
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

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.path: list[Step] = []
        self.answers: dict[str, Json] = {}  # each node's latest
        self.failures: dict[int, str] = {}  # by the step's index

    def note_failure(self, why: str) -> None:
        """Records why the latest step failed."""
        self.failures[len(self.path) - 1] = why[:_MAX_FAILURE_LENGTH]

    def target_of(self, index: int) -> str | None:
        """Gives the node or output that a step led to, or None if the run failed there."""
        if index + 1 < len(self.path):
            return self.path[index + 1]["node"]
        return self.output.name if self.output else None

    @cached_property
    def branching(self) -> Branching:
        taken = [
            port_branch(step["node"], step["port"])
            for index, step in enumerate(self.path)
            if self.target_of(index) is not None and self.failures.get(index) != ASKS_AGAIN
        ]
        if self.output:
            taken.append(output_branch(self.output.name))
        return Branching(self.flow.name, self.flow.branches, tuple(taken))

    @cached_property
    def weight(self) -> int:
        """Roughly the bytes of memory that the course takes."""
        batches = [step["answer"] for step in self.path if type(step["answer"]) is dict]
        steps = _STEP_BYTES * (len(self.path) + len(self.failures)) + _QUESTION_BYTES * sum(map(len, batches))
        return _COURSE_BYTES + steps + len(self.error or "")


def as_key(value: Json) -> str:
    """Gives text that only an equal value has."""
    return orjson.dumps(value).decode()


class KnownCourses:
    """The courses of earlier runs that met no failure, kept so that later runs can share them."""

    def __init__(self) -> None:
        self._by_path: dict[tuple[Flow, str], Course] = {}
        self._by_input: dict[tuple[Flow, str], Course] = {}
        self._weight = 0

    def share(self, course: Course) -> Course:
        """Gives the first course that was equal to this one, so that the journal holds one for all such runs."""
        path = as_key(course.path)
        first = self._by_path.setdefault((course.flow, path), course)
        if first is course:
            self._count(len(path) + course.weight)
        return first

    def for_input(self, flow: Flow, visible_input: str) -> Course | None:
        return self._by_input.get((flow, visible_input))

    def remember_input(self, course: Course, visible_input: str) -> None:
        """Notes that rules alone led along this course. They are pure, so the same input will take it again."""
        self._by_input[course.flow, visible_input] = course
        self._count(len(visible_input) + _ENTRY_BYTES)

    def _count(self, weight: int) -> None:
        self._weight += weight
        if self._weight > _MAX_KNOWN_BYTES:
            self._by_path.clear()
            self._by_input.clear()
            self._weight = 0
