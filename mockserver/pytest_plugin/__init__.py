"""The pytest fixtures. pytest loads this in every run, so the work is in `pytest_run`, imported on first use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from mockserver.client.sandbox import Sandbox
    from mockserver.pytest_plugin.run import PytestRun
    from mockserver.services.evoai.handle import EvoAI
    from mockserver.services.jevalan.handle import Jevalan

_RUN: pytest.StashKey[PytestRun] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mockserver")
    group.addoption("--mockserver-url", metavar="URL", help="use a running mockserver, by its control port")
    group.addoption("--mockserver-coverage", action="store_true", help="print the operations and errors that were met")
    parser.addini("mockserver_evoai_fixtures", "EvoAI's fixtures file")
    parser.addini("mockserver_jevalan_fixtures", "Jevalan's fixtures file")
    parser.addini("mockserver_evoai_contract", "the vendor's Swagger 2.0 or OpenAPI 3.x file, to serve EvoAI by")
    parser.addini("mockserver_evoai_bindings", "corrections to that file's bindings")
    parser.addini("mockserver_seed", "the seed for ids and for faults that fire at a rate")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "mockserver(evoai=None, jevalan=None, isolated=False): other fixtures for this test, each a file or a dict;"
        " with isolated, a sandbox and URLs of its own",
    )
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


@pytest.fixture
def evoai(mockserver: Sandbox) -> EvoAI:
    """The fake EvoAI: `url`, `agent_key`, `kb_key`, faults and assertions."""
    return mockserver.evoai


@pytest.fixture
def jevalan(mockserver: Sandbox) -> Jevalan:
    """The fake Jevalan daemon: `url`, `token`, scripted answers, faults and assertions."""
    return mockserver.jevalan


@pytest.fixture(scope="session")
def mockserver_session(pytestconfig: pytest.Config) -> Sandbox:
    """The same sandbox, for fixtures of a wider scope that need its URLs. It is still reset for each test."""
    return _run(pytestconfig).sandbox


def _run(config: pytest.Config) -> PytestRun:
    if _RUN not in config.stash:
        from mockserver.pytest_plugin.run import PytestRun

        config.stash[_RUN] = PytestRun(config)
    return config.stash[_RUN]
