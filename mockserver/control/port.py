"""The control port: every sandbox's services under `/~NAME`, and the control application for the rest."""

from collections.abc import Coroutine, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mockserver.control.service_ports import ServicePorts
from mockserver.openapi.contract import Contract
from mockserver.runtime.sandbox import Sandboxes
from mockserver.unpatched import wall_time
from mockserver.wire.asgi import TUNNEL, UNPARSED, Scope, Serve, Wire
from mockserver.wire.reply import own_error

if TYPE_CHECKING:
    from mockserver.control.api import ControlApi


class ControlPort:
    """The API and its HTTP application are built on first use, so a server that is only a fake starts sooner."""

    def __init__(
        self, sandboxes: Sandboxes, ports: ServicePorts, token: str | None, hosts: Sequence[str], *, loopback: bool
    ) -> None:
        self._sandboxes = sandboxes
        self._ports = ports
        self._token = token
        self._hosts = hosts
        self._loopback = loopback

    @cached_property
    def api(self) -> "ControlApi":
        from mockserver.control.api import ControlApi

        return ControlApi(self._sandboxes, self._ports)

    @cached_property
    def _application(self) -> Serve:
        from mockserver.control.application import ControlApplication

        return ControlApplication(self.api, self._token, self._hosts, loopback=self._loopback).serve

    def serve(self, wire: Wire) -> Coroutine[None, None, None]:
        return self.serve_service(wire) if self._is_for_a_service(wire.scope) else self._application(wire)

    def serve_service(self, wire: Wire) -> Coroutine[None, None, None]:
        # These refusals are 421 and not 404, which a client could take for the service's own.
        services = self._sandboxes.services
        if not wire.scope["path"].startswith("/~"):
            advice = (
                "this is the control port, where a service's path needs the prefix /~SANDBOX/SERVICE, such as "
                f"{' or '.join(f'/~default/{name}' for name in services)}; a client that drops the path of its "
                'base URL, as urljoin does, needs a sandbox made with {"own_ports": true}'
            )
            return wire.send_whole(own_error(421, "missing_prefix", advice), wall_time())
        _, name, service, *_ = f"{wire.scope['path']}/".split("/", 3)
        if service not in services:
            advice = f"after the sandbox's name comes /{' or /'.join(services)}"
            return wire.send_whole(own_error(421, "unknown_service", advice), wall_time())
        rest = b"".join(wire.scope["raw_path"].split(b"/", 3)[3:])
        if not rest and (b"upgrade", TUNNEL) in wire.scope["headers"]:
            return wire.open_tunnel(self._ports.server_of(name[1:], service), wall_time())
        return self._ports.serve(name[1:], service, wire, b"/" + rest)

    def _is_for_a_service(self, scope: Scope) -> bool:
        path = scope["path"]
        if scope["type"] == "websocket" or path.startswith("/~") or UNPARSED in scope:
            return True
        root = _root(path)
        if root in ("", "dashboard") or root in self._own_roots:
            return False
        return any(root in _roots(service.contract) for service in self._sandboxes.services.values())

    @cached_property
    def _own_roots(self) -> set[str]:
        return _roots(self.api.contract)


def _roots(contract: Contract) -> set[str]:
    return {_root(operation.path) for operation in contract.operations.values()}


def _root(path: str) -> str:
    return path.lstrip("/").partition("/")[0]
