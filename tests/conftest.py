import pytest
from hypothesis import HealthCheck, settings

from tests.support import Caller, Sidecar

pytest_plugins = ["pytester"]

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=5000, derandomize=False)
settings.load_profile("quick")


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
