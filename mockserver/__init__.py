"""A stateful, in-memory fake of the EvoAI API and the Jevalan daemon."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING


class _PlainImports:
    """Keeps this package from pytest's import hook, which rewrites the assertions of any package with a plugin.

    That would ignore the installed bytecode and compile every module again, which takes a second in a fresh CI job.
    """

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("mockserver.") else None


if "_pytest" in sys.modules:
    sys.meta_path.insert(0, _PlainImports)

from mockserver.services import DEFINITIONS  # noqa: E402

if TYPE_CHECKING:
    from mockserver.client.connection import CheckFailed
    from mockserver.client.journal import Request, Response
    from mockserver.client.service import Fault
    from mockserver.embedded import MockServer
    from mockserver.errors import MockServerError
    from mockserver.sandbox import Sandbox, connect
    from mockserver.services import EvoAI, Jevalan

__all__ = [
    "CheckFailed",
    "EvoAI",
    "Fault",
    "Jevalan",
    "MockServer",
    "MockServerError",
    "Request",
    "Response",
    "Sandbox",
    "connect",
]

# Imported on first use, because pytest loads this package in every run.
_HOMES = {
    "CheckFailed": "client.connection",
    "Fault": "client.service",
    "MockServer": "embedded",
    "MockServerError": "errors",
    "Request": "client.journal",
    "Response": "client.journal",
    "Sandbox": "sandbox",
    "connect": "sandbox",
    **{definition.title: f"services.{name}.handle" for name, definition in DEFINITIONS.items()},
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'mockserver' has no attribute {name!r}")
        return getattr(import_module(f"mockserver.{_HOMES[name]}"), name)
