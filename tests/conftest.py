import gc

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.constants_ast import Constants

from tests.support import Caller, Sidecar

pytest_plugins = ["pytester"]

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=5000, derandomize=False)
settings.load_profile("quick")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Starts the longest tests first, so that no worker ends up waiting for one."""
    longest = (
        "test_schemathesis_finds_nothing_in_the_control_api",
        "test_it_is_quiet_and_regressions_fail_the_run",
        "test_the_default_run_passes_both_whole_contracts",
    )
    items.sort(key=lambda item: not item.name.startswith(longest))


def pytest_collection_finish():
    """Walking the collected tests and their imports for garbage, again and again, took an eighth of the run."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(autouse=True, scope="session")
def same_examples_in_any_order():
    """Hypothesis draws on the constants of whatever has been imported, so a seed alone does not fix its examples."""
    with pytest.MonkeyPatch.context() as patch:
        if settings().derandomize:
            patch.setattr("hypothesis.internal.conjecture.providers._get_local_constants", Constants)
        yield


@pytest.fixture(autouse=True, scope="session")
def keep_modules_loaded():
    """pytester would unload what was first imported during its test, leaving later tests with two of each class."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("_pytest.pytester.SysModulesSnapshot.restore", lambda snapshot: None)
        yield


@pytest.fixture
def agent(evoai):
    return Caller(evoai.url, evoai.agent_key)


@pytest.fixture
def kb(evoai):
    return Caller(evoai.url, evoai.kb_key)


@pytest.fixture(scope="session")
def sidecar():
    with Sidecar("--quiet") as process:
        yield process
