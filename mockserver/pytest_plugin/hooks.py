"""The moments of a test's life that other parts of the plugin act on, as pytest hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mockserver.pytest_plugin.running import RunningTest


def pytest_mockserver_test_started(test: RunningTest) -> None:
    """The test's sandbox is at its starting point, and no function fixture has used it yet."""


def pytest_mockserver_body_ended(test: RunningTest) -> None:
    """The test's body has returned or raised. The verdict and the fixtures' teardown are still to come."""


def pytest_mockserver_test_ended(test: RunningTest) -> None:
    """The test's function fixtures are torn down. The sandbox is as they left it, and the last verdict comes next."""
