"""`--mockserver-explore`: reruns tests and observes them. pytest always loads this, and the rest on demand."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from mockserver.pytest_plugin.lifecycle import LifeCycle

_CLOCKS = "mockserver-clocks"


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("mockserver")
    group.addoption(
        "--mockserver-explore", action="store_true", help="rerun passing tests under variations, to find client bugs"
    )
    group.addoption(
        "--mockserver-explore-accept", action="store_true", help="explore, and write the findings to a file to commit"
    )
    parser.addini("mockserver_findings", "the file of accepted findings", default="mockserver-findings.yaml")
    parser.addini("mockserver_rerun_seconds", "a rerun's deadline, beside five times the test's own time", default="5")


def prepare(config: pytest.Config, options: object) -> bool:
    """Says whether to explore. Call it before conftest files load: a client may keep `time.sleep` as it is imported."""
    if not any(getattr(options, name, False) for name in ("mockserver_explore", "mockserver_explore_accept")):
        return False
    if not config.pluginmanager.has_plugin(_CLOCKS):
        from mockserver.pytest_plugin.exploring.timing import Clocks

        config.pluginmanager.register(Clocks(config), _CLOCKS)
    return True


def configure(config: pytest.Config, life_cycle: LifeCycle) -> None:
    if not prepare(config, config.option):
        return
    from mockserver.pytest_plugin.exploring.session import ExploringSession
    from mockserver.pytest_plugin.exploring.timing import Clocks

    clocks = config.pluginmanager.get_plugin(_CLOCKS)
    assert isinstance(clocks, Clocks)
    config.pluginmanager.register(ExploringSession(config, life_cycle, clocks))
