import pytest

from mockserver import connect


@pytest.fixture(params=["in process", "sidecar"])
def mockserver(request, mockserver, monkeypatch):
    """Every test here runs through both faces of the control API, and makes its own calls to `verify`."""
    home = mockserver if request.param == "in process" else connect(request.getfixturevalue("sidecar").control_url)
    monkeypatch.setattr(home, "answers_for_new_sandboxes", False)
    sandbox = home.new_sandbox()
    yield sandbox
    sandbox.remove()
