"""What exploring has found. These records travel from xdist's workers in each test's last report."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from mockserver.client.connection import record
from mockserver.runtime.variations.conduct import Misdeed
from mockserver.runtime.variations.trials import Trial

REPORT_ATTRIBUTE = "mockserver_exploration"

Grade = Literal["bug", "to review"]


@dataclass(frozen=True)
class RerunFinding:
    grade: Grade
    cause: str  # the same for findings that one change would mend, whatever the test and the line's number
    client_did: str
    service_did: str
    variation: str
    line: str  # that reproduces it
    place: str | None = None  # a file and a line's number
    remark: str | None = None
    is_from_failure: bool = True  # False if the service itself saw it, so that no chance failure can explain it
    is_lasting: bool = False  # the variation is a failure that never clears


@dataclass
class Exploration:
    """What became of one test."""

    test: str
    reruns: int = 0
    findings: list[RerunFinding] = field(default_factory=list)
    left_out: str | None = None  # why
    flaky: str | None = None  # how that showed
    arguments: list[str] = field(default_factory=list)
    is_reset: bool = False  # its body resets the sandbox

    @classmethod
    def from_report(cls, fields: dict[str, Any]) -> Self:
        return record(cls, fields | {"findings": [record(RerunFinding, each) for each in fields["findings"]]})

    @property
    def function(self) -> str:
        """The test's id without its parameters."""
        path, _, name = self.test.partition("::")
        return f"{path}::{name.partition('[')[0]}"


def line_for(trial: Trial, forbid: Misdeed | None = None) -> str:
    options = {"on": trial.on, "skip": trial.skip, "forbid": forbid}
    keywords = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items() if value]
    return f"{trial.service}.vary({', '.join([json.dumps(trial.variation), *keywords])})"
