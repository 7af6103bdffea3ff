"""The daemon's own configuration: its backends and routes."""

import ipaddress
import re
from collections.abc import Mapping
from typing import NamedTuple, Required, TypedDict
from urllib.parse import urlsplit

from mockserver.services.jevalan.errors import Invalid
from mockserver.services.jevalan.values import trimmed

_NAME = re.compile(r"[a-z0-9-]+")
_NAME_RULE = "use [a-z0-9-]+ y distinto de «v1»"


class BackendFields(TypedDict, total=False):
    url: Required[str]
    path: str
    api_key_env: str
    timeout_ms: int
    cloud: bool


class MemberFields(TypedDict):
    backend: str
    model: str


class RouteFields(TypedDict, total=False):
    members: Required[list[MemberFields]]
    allow_cloud: bool


class HubFields(TypedDict, total=False):
    allow_exec: bool


class ConfigFields(TypedDict, total=False):
    """The keys of the daemon's configuration that decide how it answers."""

    backends: dict[str, BackendFields]
    routes: dict[str, RouteFields | list[MemberFields]]
    default_backend: str
    hub: HubFields


class Backend(NamedTuple):
    name: str
    url: str
    path: str = "/v1/systemone"
    api_key_env: str | None = None
    timeout_ms: int = 5000
    cloud: bool = False

    @property
    def endpoint(self) -> str:
        return self.url + self.path

    @property
    def is_remote(self) -> bool:
        try:
            host = urlsplit(self.url).hostname or ""
            return host != "localhost" and not ipaddress.ip_address(host).is_loopback
        except ValueError:
            return True


class Member(NamedTuple):
    backend: str
    model: str


class Config(NamedTuple):
    backends: Mapping[str, Backend]
    routes: Mapping[str, tuple[Member, ...]]
    default_backend: str
    allow_exec: bool

    def export(self) -> ConfigFields:
        return {
            "backends": {
                name: {"url": backend.url, "path": backend.path, "timeout_ms": backend.timeout_ms}
                for name, backend in self.backends.items()
            },
            "routes": {
                name: [MemberFields(backend=backend, model=model) for backend, model in members]
                for name, members in self.routes.items()
            },
            "default_backend": self.default_backend,
            "hub": {"allow_exec": self.allow_exec},
        }


class BadConfig(Invalid):
    """The daemon would not start. `path` leads to the value at fault."""

    def __init__(self, reason: str, *path: str) -> None:
        super().__init__(f"configuración inválida: {reason}")
        self.path = path


def read_config(daemon: ConfigFields) -> Config:
    """Checks a configuration whose shape is known to be right, and raises `BadConfig` where the daemon would."""
    declared = daemon.get("backends", {"ollama": BackendFields(url="http://localhost:11434")})
    backends = {name: _backend(name, declared[name]) for name in sorted(declared)}
    routes = {name: _route(name, route, backends) for name, route in sorted(daemon.get("routes", {}).items())}
    default = daemon.get("default_backend", "ollama")
    if default not in backends and default not in routes:
        raise BadConfig(f"default_backend «{default}» no figura entre los backends ni las rutas", "default_backend")
    return Config(backends, routes, default, daemon.get("hub", {}).get("allow_exec", False))


def _backend(name: str, fields: BackendFields) -> Backend:
    backend = Backend(name, **fields)._replace(url=fields["url"].rstrip("/"))
    if not _NAME.fullmatch(name) or name == "v1":
        reason = f"nombre de backend inválido «{name}»: {_NAME_RULE}"
    elif not backend.url.startswith(("http://", "https://")):
        reason = f"la url del backend «{name}» no es http(s): {fields['url']}"
    elif not backend.path.startswith("/") or ".." in backend.path:
        reason = f"el path del backend «{name}» debe empezar por / y no contener ..: {backend.path}"
    else:
        return backend
    raise BadConfig(reason, "backends", name)


def _route(name: str, route: RouteFields | list[MemberFields], backends: Mapping[str, Backend]) -> tuple[Member, ...]:
    def bad(reason: str) -> BadConfig:
        return BadConfig(reason, "routes", name)

    if isinstance(route, list):
        route = {"members": route}
    members = [Member(**member) for member in route["members"]]
    if not _NAME.fullmatch(name) or name == "v1":
        raise bad(f"nombre de ruta inválido «{name}»: {_NAME_RULE}")
    if name in backends:
        raise bad(f"la ruta «{name}» tiene el nombre de un backend")
    if not members:
        raise bad(f"la ruta «{name}» no tiene miembros")
    for member in members:
        if member.backend not in backends:
            raise bad(f"la ruta «{name}» nombra el backend «{member.backend}», que no existe")
        if not trimmed(member.model):
            raise bad(f"la ruta «{name}»: el miembro «{member.backend}» necesita un model")
    eligible = tuple(member for member in members if route.get("allow_cloud") or not backends[member.backend].cloud)
    if not eligible:
        raise bad(f"la ruta «{name}» solo tiene miembros en la nube y no declara allow_cloud: true")
    return eligible
