"""A decision as a test reads it. The control API gives the same fields."""

from dataclasses import dataclass
from typing import Any, Literal

Via = Literal["decide", "hub", "draft"]


@dataclass(frozen=True)
class DecisionStep:
    """One node that a run visited."""

    node: str
    type: str
    port: str
    target: str | None  # the next node or the output; None if the run failed here
    reason: str
    answer: Any
    confidence: float | None
    backend: str
    model: str
    duration_ms: int


@dataclass(frozen=True)
class Decision:
    """One run of a flow. It has an `outcome`, or else an `error`."""

    flow: str
    outcome: str | None
    data: Any
    path: list[DecisionStep]
    error: str | None
    output: str | None  # the name of the output that it reached
    input: Any
    via: Via
    capability: str | None
    trace_id: str
    request: int  # the request's number in the journal

    @property
    def reasons(self) -> list[str]:
        """The reason why each node took its port."""
        return [step.reason for step in self.path]

    def __str__(self) -> str:
        ending = f"gave {self.outcome}" if self.error is None else f"failed with {self.error}"
        return f"{self.flow} {ending} ({'; '.join(self.reasons)})" if self.path else f"{self.flow} {ending}"
