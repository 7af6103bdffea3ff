import sys

import pytest

collect_ignore = ["cases"]


@pytest.fixture(params=["in process", "sidecar"])
def where(request):
    return ["--mockserver-url", request.getfixturevalue("sidecar").control_url] if request.param == "sidecar" else []


@pytest.fixture
def run_here(pytester, monkeypatch):
    """Runs pytest in this process, which is several times cheaper than in a new one."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def run(source, *arguments):
        pytester.makepyfile(test_inner=source)
        sys.modules.pop("test_inner", None)  # an earlier run's, since this suite keeps modules loaded
        return pytester.runpytest_inprocess("-p", "mockserver", "--strict-markers", *arguments)

    return run
