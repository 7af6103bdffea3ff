"""The daemon's own configuration: its backends, its routes and its token."""

import ipaddress
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Required, TypedDict
from urllib.parse import urlsplit

from mockserver.documents.document import InvalidDocument, UserDocument, read_text
from mockserver.documents.schema import Schema
from mockserver.services.jevalan.dialect import (
    BadYaml,
    Slot,
    boolean,
    free,
    map_of,
    optional,
    read_yaml,
    record,
    text,
    unsigned,
)
from mockserver.services.jevalan.errors import Invalid
from mockserver.services.jevalan.values import Json, trimmed
from mockserver.unpatched import random_hex

_NAME = re.compile(r"[a-z0-9-]+")
_NAME_RULE = "use [a-z0-9-]+ y distinto de «v1»"
TOKEN_VARIABLE = "JEVALAN_TOKEN"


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


def _read_route(slot: Slot) -> dict[str, Json]:
    """Reads a route. The daemon reads it untagged, so its scalars are typed and the long form ignores unknown keys."""
    route = free(slot)
    route = route if isinstance(route, dict) else {"members": route}
    members, allow_cloud = route.get("members"), route.get("allow_cloud", False)
    if isinstance(allow_cloud, bool) and isinstance(members, list) and all(map(_is_member, members)):
        return {"allow_cloud": allow_cloud, "members": members}
    raise slot.problem(
        "data did not match any variant of untagged enum RawRoute; "
        "each member is a backend and a model, in quotes if it reads as a number or a boolean"
    )


def _is_member(value: Json) -> bool:
    types = {key: type(item) for key, item in value.items()} if isinstance(value, dict) else {}
    return types == {"backend": str, "model": str}


_TEXT, _FLAG, _COUNT = optional(text), optional(boolean), optional(unsigned)
_BACKEND = record(
    "RawBackend",
    {"url": text, "path": _TEXT, "api_key_env": _TEXT, "timeout_ms": _COUNT, "cloud": boolean},
    required=("url",),
)
_CONFIG = record(
    "RawConfig",
    {
        "server": record("RawServer", {"addr": _TEXT, "token_env": _TEXT}),
        "backends": optional(map_of(_BACKEND)),
        "routes": map_of(_read_route),
        "sessions": record("RawSessions", {"enabled": _FLAG, "capture": _TEXT, "dir": _TEXT, "retention_days": _COUNT}),
        "default_backend": _TEXT,
        "flows_dir": _TEXT,
        "hub": record("RawHub", {"capabilities_dir": _TEXT, "allow_exec": _FLAG, "signals_dir": _TEXT}),
    },
)


def read_config_file(path: Path, schema: Schema) -> UserDocument:
    """Reads the file by the daemon's rules, and raises `InvalidDocument` if the daemon would not start with it."""
    source = read_text(path, encoding="utf-8")  # the daemon does not skip a byte-order mark
    try:
        return UserDocument(read_yaml(source, _CONFIG), schema, str(path), path, source)
    except BadYaml as error:
        raise InvalidDocument([f"{path}:{error.line}: the daemon would not start; it says: {error}"]) from None


class Secret:
    """A token that may be the real daemon's, and so is never shown. The control API gives a working stand-in."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.variable = TOKEN_VARIABLE  # only the start-up fixtures may name another
        self._environment = environment
        self._stand_in = f"stand-in-{random_hex(12)}"

    def tokens(self) -> tuple[str, ...]:
        """Gives the token and its stand-in, or nothing if the variable is not set."""
        token = self._environment.get(self.variable)
        return (token, self._stand_in) if token else ()
