import pytest

collect_ignore = ["cases"]


@pytest.fixture(params=["in process", "sidecar"])
def where(request):
    return ["--mockserver-url", request.getfixturevalue("sidecar").control_url] if request.param == "sidecar" else []
