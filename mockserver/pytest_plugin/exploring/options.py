"""The options of exploring. pytest loads this in every run, so the rest is imported only when they are given."""

from __future__ import annotations

import math

import pytest

_SLEEPS = "mockserver-sleeps"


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
    if not config.pluginmanager.has_plugin(_SLEEPS):
        from mockserver.pytest_plugin.exploring.sleeps import Sleeps

        config.pluginmanager.register(Sleeps(config), _SLEEPS)
    return True


def configure(config: pytest.Config) -> None:
    if not prepare(config, config.option):
        return
    from mockserver.pytest_plugin.exploring.explorer import Explorer
    from mockserver.pytest_plugin.exploring.reruns import Reruns
    from mockserver.pytest_plugin.exploring.summary import ExploringSummary

    reruns = Reruns(config.pluginmanager.get_plugin(_SLEEPS), _rerun_seconds(config))  # type: ignore[arg-type]
    config.pluginmanager.register(reruns)
    config.pluginmanager.register(Explorer(config, reruns))
    if not hasattr(config, "workerinput"):  # an xdist worker reports to its controller
        config.pluginmanager.register(ExploringSummary(config))


def _rerun_seconds(config: pytest.Config) -> float:
    text = config.getini("mockserver_rerun_seconds")
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 86400:
        raise pytest.UsageError(f'mockserver_rerun_seconds is "{text}"; expected a number above 0, up to 86400')
    return seconds
