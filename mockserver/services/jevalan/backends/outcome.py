"""What came of one call to a backend or a provider."""

from typing import NamedTuple

UNREACHABLE = "error sending request"
CUT_SHORT = "error decoding response body"
REDIRECT_LOOP = "error following redirect"


class Outcome(NamedTuple):
    status: int = 0
    body: bytes = b""
    failure: str | None = None  # of the transport, in the words of the daemon's HTTP client
    elapsed_ms: int = 0
    timed_out: bool = False
    exit_code: int = 0  # of an `exec` provider; negative for a signal
    stderr: str = ""

    @property
    def ok(self) -> bool:
        return self.failure is None and 200 <= self.status < 300
