"""The handle on a sandbox, with each service's handle on it."""

import uuid

from mockserver.client.connection import HttpConnection, without_none
from mockserver.client.sandbox import SandboxHandle, open_sandbox
from mockserver.services import DEFINITIONS, Handles


class Sandbox(SandboxHandle, Handles):
    """As a context manager, it is verified and removed on leaving."""

    definitions = DEFINITIONS

    answers_for_new_sandboxes = False  # if so, its verdict and its coverage include theirs
    home: tuple[str, str] | None = None  # the sandbox and starting point that new ones start from by default

    def new_sandbox(
        self, name: str | None = None, *, strict: bool | None = None, starting_point: str | None = None
    ) -> "Sandbox":
        """Another sandbox on the same server, from the start-up fixtures or from a starting point of this one."""
        origin = (self.name, starting_point) if starting_point else self.home
        strict = self.strict if strict is None else strict
        options = without_none(strict=strict, parent=self.name if self.answers_for_new_sandboxes else None)
        if origin:
            options["from"] = {"sandbox": origin[0], "starting_point": origin[1]}
        sandbox = open_sandbox(Sandbox, self._client, "PUT", name or uuid.uuid4().hex[:16], options)
        sandbox.home, sandbox.answers_for_new_sandboxes = self.home, self.answers_for_new_sandboxes
        sandbox.strict = strict
        return sandbox


def connect(url: str, *, token: str | None = None, sandbox: str = "default") -> Sandbox:
    """A sandbox of a running server, by the URL of its control port."""
    return open_sandbox(Sandbox, HttpConnection(url, token), "GET", sandbox)
