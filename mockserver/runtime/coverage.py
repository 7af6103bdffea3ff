"""What a sandbox's requests have met, across resets."""

from collections import Counter, defaultdict
from typing import TypedDict

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Branching, Exchange


class OperationCoverage(TypedDict):
    service: str
    operation: str
    label: str  # the method and the path
    successes: int
    errors: dict[str, int]  # how often each documented error was met


class BranchCoverage(TypedDict):
    service: str
    subject: str  # what has the branches, such as a flow
    branches: dict[str, int]  # how often each was taken


class SandboxCoverage(TypedDict):
    operations: list[OperationCoverage]
    subjects: list[BranchCoverage]
    reached: list[str]  # the services that have had a request


class Coverage:
    def __init__(self) -> None:
        self.outcomes: Counter[tuple[Operation, str | None]] = Counter()  # by error; None is a success
        self.reached: set[str] = set()  # the services that have had a request, whatever became of it
        self._runs: Counter[tuple[str, Branching]] = Counter()

    def count(self, exchange: Exchange) -> None:
        self.reached.add(exchange.service)
        # A client that got half of a reply has not met what the reply said.
        if exchange.operation is None or exchange.damage or exchange.status is None:
            return
        if exchange.error or exchange.status < 400:
            self.outcomes[exchange.operation, exchange.error] += 1
        if (
            exchange.detail
            and exchange.status == exchange.without_faults.status
            and (branching := exchange.detail.branching())
        ):
            self._runs[exchange.service, branching] += 1

    def branches(self) -> dict[tuple[str, str], dict[str, int]]:
        """Says, for each service and subject that ran, how often each of its branches was taken."""
        subjects: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for (service, branching), times in self._runs.items():
            counts = subjects[service, branching.subject]
            for branch in branching.possible:
                counts[branch] = counts.get(branch, 0) + (times if branch in branching.taken else 0)
        return subjects
