"""The handle on a sandbox, with each service's handle on it."""

from types import ModuleType
from typing import Any

from mockserver.client.connection import without_none
from mockserver.client.sandbox import DEFAULT_SANDBOX, SandboxHandle, open_sandbox
from mockserver.services import DEFINITIONS, Handles
from mockserver.unpatched import random_hex


class Sandbox(SandboxHandle, Handles):
    """One isolated set of the services' data. As a context manager, it is verified and removed on leaving."""

    definitions = DEFINITIONS

    answers_for_new_sandboxes = False  # if so, its verdict and its coverage include theirs
    has_own_ports = False  # if so, its services' URLs have no prefix, and by default neither have new sandboxes'
    home: tuple[str, str] | None = None  # the sandbox and starting point that new ones start from by default

    def new_sandbox(
        self,
        name: str | None = None,
        *,
        strict: bool | None = None,
        starting_point: str | None = None,
        own_ports: bool | None = None,
    ) -> "Sandbox":
        """Another sandbox on the same server, from the start-up fixtures or from a starting point of this one.

        With `own_ports`, each service gets a port of its own, and so a URL of the same shape as the real one.
        """
        own_ports = self.has_own_ports if own_ports is None else own_ports
        origin = (self.name, starting_point) if starting_point else self.home
        strict = self.strict if strict is None else strict
        options = without_none(strict=strict, parent=self.name if self.answers_for_new_sandboxes else None)
        if origin:
            options["from"] = {"sandbox": origin[0], "starting_point": origin[1]}
        sandbox = open_sandbox(Sandbox, self._client, "PUT", name or random_hex(8), options, own_ports=own_ports)
        sandbox.home, sandbox.answers_for_new_sandboxes = self.home, self.answers_for_new_sandboxes
        sandbox.strict, sandbox.has_own_ports = strict, own_ports
        if self.answers_for_new_sandboxes:
            self._children[sandbox.name], sandbox._parent = sandbox, self
        return sandbox

    def transport(self, library: ModuleType) -> Any:
        """A transport for sync and async clients of `httpx` or `httpx2`, which reaches the fake with no socket."""
        from mockserver.wire.transport import counting_transport

        self.usage.has_transport = True
        inner = self._client.transport(library, " and ".join(self._urls.values()))
        return counting_transport(library, inner, self.usage.refusals)


def connect(url: str, *, token: str | None = None, sandbox: str = DEFAULT_SANDBOX) -> Sandbox:
    """Gives a sandbox of a running server, by the URL of its control port."""
    from mockserver.client.remote import HttpConnection

    return open_sandbox(Sandbox, HttpConnection(url, token), "GET", sandbox)
