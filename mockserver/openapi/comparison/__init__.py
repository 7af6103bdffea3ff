"""The differences between two versions of a contract, and which of them would break a client of the old one."""

from mockserver.openapi.comparison.changes import Change
from mockserver.openapi.comparison.contracts import Comparison
from mockserver.openapi.comparison.operations import Traffic

__all__ = ["Change", "Comparison", "Traffic"]
