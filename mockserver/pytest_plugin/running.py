"""One run of one test that can reach the fake, and the moments of its life as pytest hooks."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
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


def pytest_mockserver_test_started(test: RunningTest) -> None:
    """The test's sandbox is at its starting point, and no function fixture has used it yet."""


def pytest_mockserver_body_ended(test: RunningTest) -> None:
    """The test's body has returned or raised. The verdict and the fixtures' teardown are still to come."""


def pytest_mockserver_test_ended(test: RunningTest) -> None:
    """The test's function fixtures are torn down. The sandbox is as they left it, and the last verdict comes next."""
