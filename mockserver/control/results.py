"""The results of control operations that the Python handles pass on."""

from typing import NotRequired, TypedDict

from mockserver.runtime.report import JournalEntry


class RequestPage(TypedDict):
    requests: list[JournalEntry]
    total: int  # how many match, on all pages
    has_more: bool
    dropped: int  # how many of its oldest requests the journal has given up
    doubt: NotRequired[str | None]  # why more requests may have matched than were found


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
