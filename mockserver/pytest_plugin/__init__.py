"""The pytest fixtures. pytest loads this in every run, so the work is imported on first use."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import pytest

from mockserver.pytest_plugin import exploring, running
from mockserver.services import DEFINITIONS
from mockserver.settings import FILE_SETTINGS, RUN_VARIABLE

if TYPE_CHECKING:
    from mockserver.pytest_plugin.lifecycle import LifeCycle
    from mockserver.sandbox import Sandbox

OLDEST_PYTEST = 8

_IS_SUPPORTED = int(pytest.__version__.partition(".")[0]) >= OLDEST_PYTEST
_TOO_OLD = f"mockserver needs pytest {OLDEST_PYTEST} or newer, and this is {pytest.__version__}; upgrade pytest"
_LIFE_CYCLE = "mockserver-life-cycle"


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(running)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mockserver")
    wrapper = os.environ.get("MOCKSERVER_URL") if RUN_VARIABLE in os.environ else None
    group.addoption(
        "--mockserver-url", metavar="URL", default=wrapper, help="use a running mockserver, by its control port"
    )
    group.addoption(
        "--mockserver-coverage", action="store_true", help="print the operations, errors and branches that were met"
    )
    group.addoption(
        "--mockserver-coverage-fail-under",
        metavar="PERCENT",
        type=float,
        help="fail if less of the flows' branches were reached",
    )
    group.addoption("--mockserver-coverage-json", metavar="FILE", help="write the coverage to a JSON file")
    parser.addini("mockserver_env", "variables to set before any import, such as URL={SERVICE.url}", type="linelist")
    group.addoption("--mockserver-record", metavar="FILE", help="write each test's requests as HAR, to replay or diff")
    for name, summary in FILE_SETTINGS.items():
        parser.addini(f"mockserver_{name}", summary)
    parser.addini("mockserver_seed", "the seed for ids and for faults that fire at a rate")
    exploring.add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    exploring.prepare(early_config, early_config.known_args_namespace)
    if early_config.getini("mockserver_env"):
        _life_cycle(early_config).set_environment(early_config.known_args_namespace.mockserver_url)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"mockserver({'=None, '.join(DEFINITIONS)}=None, isolated=False, strict=True, explore=True):"
        " other fixtures for this test, each a file or a dict; with isolated, a sandbox and URLs of its own;"
        " without strict, a client's mistakes do not fail it;"
        ' with explore="must_pass", its assertions hold under every failure',
    )
    if _IS_SUPPORTED:
        life_cycle = _life_cycle(config)
        if config.getini("mockserver_env") and life_cycle.harness is None:  # a conftest.py has loaded this plugin
            life_cycle.set_environment(config.getoption("mockserver_url"))
        exploring.configure(config, life_cycle)
    if (path := config.getoption("mockserver_record")) is not None:
        from mockserver.pytest_plugin.recording import SuiteRecorder

        config.pluginmanager.register(SuiteRecorder(config, path))
    coverage_options = [config.getoption(f"mockserver_coverage_{name}") for name in ("fail_under", "json")]
    if config.getoption("mockserver_coverage") or any(each is not None for each in coverage_options):
        from mockserver.pytest_plugin.coverage import CoverageReport

        config.pluginmanager.register(CoverageReport(config, _life_cycle(config)))


@pytest.fixture
def mockserver(request: pytest.FixtureRequest) -> Sandbox:
    """The test's sandbox: `clock`, `journal`, `snapshot()`, `reset()`. Each test starts from the fixtures."""
    return _life_cycle_for(request).own_sandbox(request)


def _service_fixture(service: str) -> object:
    def handle(mockserver: Sandbox) -> object:
        return getattr(mockserver, service)

    handle.__doc__ = DEFINITIONS[service].summary
    return pytest.fixture(handle, name=service)


globals().update({f"{service}_fixture": _service_fixture(service) for service in DEFINITIONS})


@pytest.fixture(scope="session")
def mockserver_session(request: pytest.FixtureRequest) -> Sandbox:
    """The same sandbox, for fixtures of a wider scope. Each test in their scope starts from what they arrange."""
    return _life_cycle_for(request).shared_sandbox(request)


def _life_cycle_for(request: pytest.FixtureRequest) -> LifeCycle:
    if not _IS_SUPPORTED:
        pytest.fail(_TOO_OLD, pytrace=False)
    return _life_cycle(request.config)


def _life_cycle(config: pytest.Config) -> LifeCycle:
    if not _IS_SUPPORTED:
        raise pytest.UsageError(_TOO_OLD)
    from mockserver.pytest_plugin.lifecycle import LifeCycle

    if not config.pluginmanager.has_plugin(_LIFE_CYCLE):
        config.pluginmanager.register(LifeCycle(config), _LIFE_CYCLE)
    life_cycle = config.pluginmanager.get_plugin(_LIFE_CYCLE)
    assert isinstance(life_cycle, LifeCycle)
    return life_cycle
