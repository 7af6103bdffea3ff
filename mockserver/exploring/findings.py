"""What exploring has found."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mockserver.runtime.variations.activity import Violation
from mockserver.runtime.variations.trials import Trial

Verdict = Literal["bug", "to review", "fallback"]

# Which test gets a failure that is tried once for a call site depends on the others, so that test is in no key.
KeyedBy = Literal["test", "call site", "nothing"]


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    cause: str  # the same for findings that one change would mend, whatever the test and the line's number
    client_did: str  # the same for findings with the same outcome
    test: str
    trials: Sequence[Trial]  # that were armed; the last is the one that was judged
    keyed_by: KeyedBy
    result: str = ""  # the values that were observed, without ids and times
    detail: str | None = None  # how it showed in this run
    place: str | None = None  # a file and a line's number
    remark: str | None = None
    forbid: Violation | None = None  # what makes a test fail by it, if the service saw it and the test did not
    is_quiet: bool = False  # it is no finding, unless it takes the place of an accepted one with another result
    is_logged: bool = False  # a quiet fallback whose result is stored, so that a change of it shows

    @property
    def trial(self) -> Trial:
        return self.trials[-1]

    def vary_lines(self) -> list[str]:
        """The calls that reproduce it in a Python test."""
        lines = []
        for trial in self.trials:
            options = {"on": trial.on, "skip": trial.skip, "forbid": self.forbid if trial is self.trial else None}
            keywords = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items() if value]
            lines.append(f"{trial.service}.vary({', '.join([json.dumps(trial.variation), *keywords])})")
        return lines


class Gap(NamedTuple):
    """Why a test, or a part of it, was not explored."""

    reason: str
    is_meant: bool = False  # nothing is lost by it, so the test is only counted


@dataclass
class Exploration:
    """What became of one test."""

    test: str
    cases: int = 1  # of its parametrized function, whether or not they ran
    reruns: int = 0
    findings: list[Finding] = field(default_factory=list)
    gap: Gap | None = None
    sites_missed: set[str] = field(default_factory=set)  # call sites that its reruns did not come to
    arguments: Sequence[str] = ()  # the fixtures that it names
    is_reset: bool = False  # its body resets the sandbox
