import pytest

from mockserver import connect


@pytest.fixture(params=["in process", "sidecar"])
def mockserver(request, mockserver):
    """Every test here runs through both faces of the control API, and makes its own calls to `verify`."""
    home = mockserver if request.param == "in process" else connect(request.getfixturevalue("sidecar").control_url)
    with home.new_sandbox() as sandbox:
        yield sandbox
