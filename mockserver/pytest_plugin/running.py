"""One run of one test that can reach the fake."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pytest

from mockserver.runtime.verdict import Problem, ProblemKind
from mockserver.sandbox import Sandbox


@dataclass
class RunningTest:
    item: pytest.Item
    sandbox: Sandbox  # its own, if it is isolated
    origin: Hashable  # tests of one process with equal origins start from the same data
    ignored: set[ProblemKind] = field(default_factory=set)  # the kinds of problem that do not fail it
    defaults: set[Problem] = field(default_factory=set)  # left unmet by a wider fixture that it asked for midway
    armed: set[str] = field(default_factory=set)  # the services that its wider fixtures armed a fault or script for
    is_passing: bool = False  # its body has ended well, so its teardown is judged too
    awaits_teardown: bool = False  # it has problems, which its fixtures' teardown may still meet or excuse
