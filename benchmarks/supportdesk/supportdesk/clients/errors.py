class UpstreamError(Exception):
    """A service that we depend on did not give us what we asked for."""

    transient = False
    retry_after: float | None = None


class Unreachable(UpstreamError):
    """The request was never sent, so it is safe to send again."""

    transient = True


class CircuitOpen(UpstreamError):
    """The service has failed so often that we are leaving it alone for now."""

    transient = True


class BadReply(UpstreamError):
    """The reply was lost, late or unreadable. The request may have been carried out."""

    transient = True


class IncompleteAnswer(UpstreamError):
    """The agent began an answer and did not finish it."""


class IndexingFailed(UpstreamError):
    """A document was stored, but cannot be searched."""


class ApiError(UpstreamError):
    """The service answered with an error status."""

    def __init__(self, status: int, code: str, message: str, retry_after: float | None = None):
        super().__init__(status, code, message)
        self.status = status
        self.code = code
        self.message = message
        self.retry_after = retry_after
        self.throttled = status == 429 and code != "credits_exhausted"
        self.transient = self.throttled or status >= 500

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.message}"
