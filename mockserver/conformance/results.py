"""What a run found."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Status = Literal["passed", "failed", "skipped", "not checked"]


class Finding(NamedTuple):
    check: str
    message: str
    reply: str = ""
    curl: str = ""


@dataclass
class Result:
    """How one operation, rule, replayed test or step of the run itself, such as cleaning up, came out."""

    service: str
    kind: Literal["operation", "rule", "test", "run"]
    name: str
    title: str
    basis: str
    required: bool = False  # whether the run fails if this goes unchecked
    unchecked: str = ""  # why, if it did
    findings: list[Finding] = field(default_factory=list)
    requests: int = 0
    successes: int = 0
    withheld: int = 0
    exceptions: dict[str, str] = field(default_factory=dict)
    part_of: str = ""  # for a request that was left out, its test
    notes: list[str] = field(default_factory=list)  # worth knowing, though they fail nothing

    @property
    def status(self) -> Status:
        if self.findings:
            return "failed"
        if self.unchecked:
            is_lapse = self.kind == "operation" or (self.kind == "test" and self.required)
            return "not checked" if is_lapse else "skipped"
        return "passed"

    @property
    def fails_the_run(self) -> bool:
        return bool(self.findings or (self.required and self.unchecked))


def run_result(service: str, name: str, title: str, findings: list[Finding]) -> Result:
    return Result(service, "run", name, title, "documented", findings=findings)


@dataclass
class ReplyDifference:
    """One way in which a replayed reply differs from the recorded one."""

    service: str
    operation: str
    field: str
    recorded: str
    replayed: str
    basis: str  # of our side
    is_addition: bool  # only the real service sends the field, which is no failure
    details: str = ""  # what a refusal says is wrong
    tests: list[str] = dataclasses.field(default_factory=list)

    def __str__(self) -> str:
        said = f"{self.operation}: {self.field}: recorded {self.recorded}; replayed {self.replayed} ({self.basis})"
        return f"{said}; {self.details}" if self.details else said


@dataclass
class Report:
    seed: int
    results: list[Result]
    phases: dict[str, dict[str, int]]  # how many generated requests were sent, by service and phase
    command: str = "conform"
    differences: list[ReplyDifference] = field(default_factory=list)
    is_interrupted: bool = False
    recorded: int = 0  # requests in a replay's files
    replayed: int = 0  # of those; one that was sent once counts for each test that has it
    next_step: Sequence[str] = ()  # in lines

    @property
    def passed(self) -> bool:
        return (
            bool(self.results) and not self.is_interrupted and not any(result.fails_the_run for result in self.results)
        )
