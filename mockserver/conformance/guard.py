"""Which requests may go to a server that holds someone's data. The gate asks before each one."""

import uuid
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from mockserver.conformance.target import Target
from mockserver.conformance.wire import PreparedRequest, Response
from mockserver.openapi.contract import Operation

READING = ("GET", "HEAD", "OPTIONS")


class Routed(NamedTuple):
    request: PreparedRequest
    name: str | None  # our operationId
    path: Mapping[str, str]
    operation: Operation | None = None


class Guard:
    """Lets only reads pass."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.own_names: set[str] = set()  # those that the run made up, for objects and for end users
        self._paid_calls: Counter[str | None] = Counter()

    def problem(self, call: Routed) -> str | None:
        if self.target.disposable or call.request.method in READING:
            return None
        if call.name is None:
            return "what it would change is not known"
        return self._problem_with_write(call)

    def is_paid(self, call: Routed) -> bool:
        return call.operation is not None and call.operation.is_paid

    def sending(self, call: Routed) -> None:
        """Notes what a request may cost and create, before it leaves: its reply may never come."""
        self._paid_calls[call.name] += self.is_paid(call)

    def refused(self, call: Routed) -> None:
        """Takes that back, since the request is known to have done nothing."""
        self._paid_calls[call.name] -= self.is_paid(call)

    def observe(self, call: Routed, response: Response, *, is_over: bool) -> None:
        """Learns from a reply, or from as much of it as came. `is_over` if the server has done all that it will."""

    def invent_id(self) -> str:
        """An id that no object has, so that any request may name it."""
        self.own_names.add(invented := str(uuid.uuid4()))
        return invented

    def _problem_with_write(self, call: Routed) -> str | None:
        return "it is not a read"

    def _problem_with_paying(self, call: Routed, permission: str) -> str | None:
        if permission not in self.target.permissions:
            return f"needs --allow-{permission}"
        if self._paid_calls[call.name] >= self.target.max_paid_calls:
            return f"a run pays for at most {self.target.max_paid_calls} calls of {call.name}; see --max-paid-calls"
        return None
