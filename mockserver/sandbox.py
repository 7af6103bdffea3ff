"""The handle on a sandbox, with each service's handle on it."""

import uuid

from mockserver.client.connection import HttpConnection
from mockserver.client.sandbox import SandboxHandle, open_sandbox
from mockserver.services import DEFINITIONS, Handles


class Sandbox(SandboxHandle, Handles):
    """As a context manager, it is removed on leaving."""

    definitions = DEFINITIONS

    def new_sandbox(self, name: str | None = None) -> "Sandbox":
        """Another sandbox on the same server, from its start-up fixtures."""
        sandbox = open_sandbox(Sandbox, self._client, "PUT", name or uuid.uuid4().hex[:16])
        if self.default_fixtures:
            sandbox.default_fixtures = self.default_fixtures
            sandbox.use_fixtures()
        return sandbox


def connect(url: str, *, token: str | None = None, sandbox: str = "default") -> Sandbox:
    """A sandbox of a running server, by the URL of its control port."""
    return open_sandbox(Sandbox, HttpConnection(url, token), "GET", sandbox)
