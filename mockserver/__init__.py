"""A stateful, in-memory fake of the EvoAI API and the Jevalan daemon."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mockserver.client.connection import CheckFailed
    from mockserver.client.journal import Request
    from mockserver.client.sandbox import Sandbox, connect
    from mockserver.client.service import Fault
    from mockserver.embedded import MockServer
    from mockserver.errors import MockServerError
    from mockserver.services.evoai.handle import EvoAI
    from mockserver.services.jevalan.handle import Jevalan

__all__ = ["CheckFailed", "EvoAI", "Fault", "Jevalan", "MockServer", "MockServerError", "Request", "Sandbox", "connect"]

# Imported on first use, because pytest loads this package in every run.
_HOMES = {
    "CheckFailed": "client.connection",
    "EvoAI": "services.evoai.handle",
    "Fault": "client.service",
    "Jevalan": "services.jevalan.handle",
    "MockServer": "embedded",
    "MockServerError": "errors",
    "Request": "client.journal",
    "Sandbox": "client.sandbox",
    "connect": "client.sandbox",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'mockserver' has no attribute {name!r}")
        return getattr(import_module(f"mockserver.{_HOMES[name]}"), name)
