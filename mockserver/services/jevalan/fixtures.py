"""Loads `jevalan.yaml`: the daemon's own configuration, and how its backends and providers behave."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Location, Schema
from mockserver.errors import MockServerError
from mockserver.services.jevalan.backends.upstreams import Forward
from mockserver.services.jevalan.config import (
    TOKEN_VARIABLE,
    BadConfig,
    ConfigFields,
    Secret,
    read_config,
    read_config_file,
)
from mockserver.services.jevalan.folders import Folders
from mockserver.services.jevalan.state import Setup
from mockserver.services.jevalan.values import member

_FOLDER_KEYS = {
    "flows": ("flows_dir",),
    "signals": ("hub", "signals_dir"),
    "capabilities": ("hub", "capabilities_dir"),
}


class _DaemonPart(NamedTuple):
    """The daemon's configuration, which is a file of its own or a part of the fixtures."""

    fields: ConfigFields
    source: UserDocument
    at: Location

    def report(self, keys: Location, message: str) -> None:
        self.source.report((*self.at, *keys), message)


def load_fixtures(document: UserDocument, schema: Schema, secret: Secret) -> Setup:
    """Loads fixtures with the files that they name, and raises `InvalidDocument` for what would stop the server."""
    data = document.data
    if document.path is None:
        _refuse_outside_references(document)
        daemon = _DaemonPart(data.get("daemon", {}), document, ("daemon",))
        folders = None
        secret_tokens = () if "token" in data else secret.tokens()
    else:
        root = _root_of(document, document.path)
        daemon = _daemon_part(document, root, schema)
        folders = _folders(root, daemon)
        secret.variable = str(member(daemon.fields, "server", "token_env") or TOKEN_VARIABLE)
        secret_tokens = secret.tokens()
    try:
        config = read_config(daemon.fields)
    except BadConfig as bad:
        daemon.report(bad.path, str(bad))
    daemon.source.raise_problems()

    setup = Setup(config, data, folders, secret_tokens)
    _check_targets(document, setup)
    setup.forwarded = dict(_forwarded(document, setup))
    document.raise_problems()
    return setup


def _root_of(document: UserDocument, path: Path) -> Path:
    root = _path(path.absolute().parent, document.data.get("root", "."))
    if not os.path.isdir(root):
        document.report(("root",), f"there is no folder {root}")
        document.raise_problems()
    return root


def _daemon_part(document: UserDocument, root: Path, schema: Schema) -> _DaemonPart:
    daemon = document.data.get("daemon", {})
    if not isinstance(daemon, str):
        return _DaemonPart(daemon, document, ("daemon",))
    source = read_config_file(_path(root, daemon), Schema(schema.properties["daemon"]))
    return _DaemonPart(source.data, source, ())


def _path(base: Path, relative: str) -> Path:
    return base / relative.replace("\0", "\\0")  # no path holds a NUL, and the operating system would raise for one


def _refuse_outside_references(document: UserDocument) -> None:
    data = document.data
    places = [("root",), ("forward",), *(("daemon", *keys) for keys in _FOLDER_KEYS.values())]
    if isinstance(data.get("daemon"), str):
        places.append(("daemon",))
    for place in places:
        if member(data, *place) not in (None, []):
            document.report(place, "only a fixtures file that is named at start-up may name a path or forward")
    document.raise_problems()


def _folders(root: Path, daemon: _DaemonPart) -> Folders:
    folders = {}
    for kind, keys in _FOLDER_KEYS.items():
        named = member(daemon.fields, *keys)
        folders[kind] = _path(root, f"config/{kind}" if named is None else str(named))
        if named is not None and not os.path.isdir(folders[kind]):
            daemon.report(keys, f'there is no folder {folders[kind]}; a relative path starts from "root"')
    return Folders(**folders)


@contextmanager
def _reported(document: UserDocument, setup: Setup, *at: str | int) -> Iterator[None]:
    try:
        yield
    except MockServerError as error:
        # A provider goes missing when its manifest cannot be read, which is then the real cause.
        invalid = setup.catalog.capabilities.invalid
        document.report(at, str(error) + "".join(f" (capability {name}: {why})" for name, why in invalid.items()))


def _check_targets(document: UserDocument, setup: Setup) -> None:
    targets = setup.targets
    checks: dict[str, Callable[..., object]] = {
        "answers": targets.check_answer,
        "replies": targets.check_reply,
        "down": targets.kind_of,
        "latency_ms": targets.kind_of,
        "kinds": targets.check_backend,
    }
    for key, check in checks.items():
        entries = document.data.get(key, ())
        for index, entry in enumerate(entries):
            with _reported(document, setup, key, entry if isinstance(entries, dict) else index):
                check(entry)


def _forwarded(document: UserDocument, setup: Setup) -> Iterator[tuple[str, Forward]]:
    for index, name in enumerate(document.data.get("forward", ())):
        with _reported(document, setup, "forward", index):
            yield name, _forward(name, setup)


def _forward(name: str, setup: Setup) -> Forward:
    kind = setup.targets.kind_of(name)
    if kind == "exec":
        raise MockServerError(f'"{name}" is an exec provider, and no command is ever started; script its replies')
    if find_spec("httpx2") is None:
        advice = "add it to this environment with: pip install 'contract-mockserver[forward]'"
        raise MockServerError(f'forwarding to "{name}" needs the forward extra; {advice}')
    if kind == "http":
        providers = (capability.provider for capability in setup.catalog.capabilities.served.values())
        return Forward(frozenset(provider.url for provider in providers if provider.id == name and provider.url))
    backend = setup.config.backends[name]
    api_key = os.environ.get(backend.api_key_env) if backend.api_key_env else None
    if backend.api_key_env and not api_key:
        raise MockServerError(f'forwarding to "{name}" needs its API key; set the variable {backend.api_key_env}')
    return Forward(frozenset({backend.endpoint}), api_key)
