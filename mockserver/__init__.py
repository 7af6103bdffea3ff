"""A stateful, in-memory fake of the EvoAI API and the Jevalan daemon."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mockserver.control.client import CheckFailed
    from mockserver.control.evoai_handle import EvoAI
    from mockserver.control.jevalan_handle import Jevalan
    from mockserver.control.journal_handle import Request
    from mockserver.control.sandbox_handle import Sandbox, connect
    from mockserver.control.service_handle import Fault
    from mockserver.core.errors import MockServerError
    from mockserver.embedded import MockServer

__all__ = ["CheckFailed", "EvoAI", "Fault", "Jevalan", "MockServer", "MockServerError", "Request", "Sandbox", "connect"]

# Imported on first use, because pytest loads this package in every run.
_HOMES = {
    "CheckFailed": "control.client",
    "EvoAI": "control.evoai_handle",
    "Fault": "control.service_handle",
    "Jevalan": "control.jevalan_handle",
    "MockServer": "embedded",
    "MockServerError": "core.errors",
    "Request": "control.journal_handle",
    "Sandbox": "control.sandbox_handle",
    "connect": "control.sandbox_handle",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'mockserver' has no attribute {name!r}")
        return getattr(import_module(f"mockserver.{_HOMES[name]}"), name)
