"""What a test scripts: agents' replies, and the responses of a vendor's operations that the model lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mockserver.openapi.contract import Operation


class Script(Protocol):
    @property
    def times(self) -> int | None:
        """The uses that it has left, if they are counted."""

    @property
    def order(self) -> int:
        """When it was scripted, in the state's sequence."""


@dataclass
class Demand:
    """A test's word that a script will be used, as often as it says."""

    subject: str
    times: int
    hint: str = ""
    used: int = 0

    def shortfall(self) -> str | None:
        if self.used >= self.times:
            return None
        outcome = f"was asked for {self.used} of {self.times} times" if self.used else "was never asked for"
        return f"{self.subject} {outcome}{self.hint}; if it need not be, pass optional=True"


class ScriptedResponse(NamedTuple):
    """A test's response to a vendor's operation that is not bound to the model."""

    operation: Operation
    pinned: Mapping[str, str]
    body: bytes
    times: int | None
    order: int


def place_for_new(scripts: Sequence[Script], defaults_until: int) -> int:
    """The test's own counted scripts keep their turn. A new script comes next, ahead of all the others."""
    for place, script in enumerate(scripts):
        if script.times is None or script.order <= defaults_until:
            return place
    return len(scripts)
