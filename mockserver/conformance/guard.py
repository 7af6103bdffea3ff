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


class Undo(NamedTuple):
    operation: str
    fields: dict[str, object]
    authorization: str


class Guard:
    """Lets only reads pass."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.created: dict[str, Undo] = {}  # by id; what the run has yet to delete
        self._paid_calls: Counter[str | None] = Counter()

    def problem(self, call: Routed) -> str | None:
        if self.target.disposable or call.request.method in READING:
            return None
        if call.name is None:
            return "what it would change is not known"
        return self._problem_with_write(call)

    def observe(self, call: Routed, response: Response) -> None:
        """Learns from a reply what the run has created and paid for."""

    def invent_id(self) -> str:
        """An id that no object has, so that any request may name it."""
        return str(uuid.uuid4())

    def _problem_with_write(self, call: Routed) -> str | None:
        return "it is not a read"

    def _problem_with_paying(self, call: Routed, permission: str) -> str | None:
        if permission not in self.target.permissions:
            return f"needs --allow-{permission}"
        if self._paid_calls[call.name] >= self.target.max_paid_calls:
            return f"a run pays for at most {self.target.max_paid_calls} calls of {call.name}; see --max-paid-calls"
        return None

    def _count_payment(self, call: Routed, response: Response) -> None:
        self._paid_calls[call.name] += not 400 <= response.status_code < 500
