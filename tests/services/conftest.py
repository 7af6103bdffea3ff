"""Each test here that uses the run's sandbox runs twice: over sockets, and over the transport that has none."""

import httpx2
import pytest

from mockserver import MockServerError
from tests.services.jevalan.support import shared_client
from tests.support import http


def pytest_generate_tests(metafunc):
    is_slow = hasattr(metafunc.function, "hypothesis") or "conformance" in metafunc.definition.path.parts
    if {"agent", "kb", "api"} & set(metafunc.fixturenames) and "mockserver" in metafunc.fixturenames and not is_slow:
        metafunc.parametrize("wire", ["sockets", "transport"], indirect=True)


@pytest.fixture(autouse=True)
def wire(request, monkeypatch):
    if getattr(request, "param", "sockets") == "transport":
        direct = request.getfixturevalue("mockserver").transport(httpx2)
        for client in {http(), shared_client()}:
            monkeypatch.setattr(client, "_transport", _PreferringDirect(direct, client._transport))


class _PreferringDirect(httpx2.BaseTransport):
    """A test may also call the control API or a server of its own, which the sandbox's transport does not serve."""

    def __init__(self, direct, sockets):
        self._direct, self._sockets = direct, sockets

    def handle_request(self, request):
        if request.url.path.startswith("/sandboxes"):
            return self._sockets.handle_request(request)
        try:
            return self._direct.handle_request(request)
        except MockServerError:
            return self._sockets.handle_request(request)
