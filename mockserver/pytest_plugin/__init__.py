"""The pytest fixtures. pytest loads this in every run, so the work is in `run`, imported on first use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from mockserver.pytest_plugin import hooks
from mockserver.services import DEFINITIONS
from mockserver.settings import FILE_SETTINGS

if TYPE_CHECKING:
    from mockserver.pytest_plugin.run import PytestRun
    from mockserver.sandbox import Sandbox

_RUN: pytest.StashKey[PytestRun] = pytest.StashKey()


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mockserver")
    group.addoption("--mockserver-url", metavar="URL", help="use a running mockserver, by its control port")
    group.addoption("--mockserver-coverage", action="store_true", help="print the operations and errors that were met")
    group.addoption("--mockserver-record", metavar="FILE", help="write each test's requests as HAR, to replay or diff")
    for name, summary in FILE_SETTINGS.items():
        parser.addini(f"mockserver_{name}", summary)
    parser.addini("mockserver_seed", "the seed for ids and for faults that fire at a rate")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"mockserver({'=None, '.join(DEFINITIONS)}=None, isolated=False): other fixtures for this test,"
        " each a file or a dict; with isolated, a sandbox and URLs of its own",
    )
    if (path := config.getoption("mockserver_record")) is not None:
        from mockserver.pytest_plugin.recording import SuiteRecorder

        config.pluginmanager.register(SuiteRecorder(config, path))
    if config.getoption("mockserver_coverage"):
        from mockserver.pytest_plugin.coverage import CoverageReport

        config.pluginmanager.register(
            CoverageReport(lambda: config.stash[_RUN].coverage() if _RUN in config.stash else [])
        )


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Gives the `mockserver` fixture to tests that reach the fake by a wider one. Autouse would slow every test."""
    for item in items:
        if isinstance(item, pytest.Function) and "mockserver_session" in item.fixturenames:
            definitions = item._fixtureinfo.name2fixturedefs  # pytest has no public way to a fixture's scope
            wider = (
                name for name in item.fixturenames if name in definitions and definitions[name][-1].scope != "function"
            )
            item.fixturenames[:] = dict.fromkeys([*wider, "mockserver", *item.fixturenames])


@pytest.fixture
def mockserver(request: pytest.FixtureRequest) -> Iterator[Sandbox]:
    """The test's sandbox: `clock`, `journal`, `snapshot()`, `reset()`. Each test starts from the fixtures."""
    yield from _run(request.config).sandbox_for(request.node)


def _service_fixture(service: str) -> object:
    def handle(mockserver: Sandbox) -> object:
        return getattr(mockserver, service)

    handle.__doc__ = DEFINITIONS[service].summary
    return pytest.fixture(handle, name=service)


globals().update({f"{service}_fixture": _service_fixture(service) for service in DEFINITIONS})


@pytest.fixture(scope="session")
def mockserver_session(pytestconfig: pytest.Config) -> Sandbox:
    """The same sandbox, for fixtures of a wider scope that need its URLs. It is still reset for each test."""
    return _run(pytestconfig).sandbox


def _run(config: pytest.Config) -> PytestRun:
    if _RUN not in config.stash:
        from mockserver.pytest_plugin.run import PytestRun

        config.stash[_RUN] = PytestRun(config)
    return config.stash[_RUN]
