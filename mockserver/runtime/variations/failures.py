"""Failures that any service can have. Each strikes one call, and some strike its repeats too."""

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults import BAD_GATEWAY
from mockserver.runtime.variations.variation import Variation


class LostReply(Variation):
    name = "lost_reply"
    deed = "did the work, and the connection broke before the reply"
    moment = "reply"
    error = "connection_reset"

    def suits(self, operation: Operation, exchange: Exchange) -> bool:
        return operation.method not in ("GET", "HEAD")

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return status < 400


class TruncatedBody(Variation):
    name = "truncated_body"
    deed = "did the work, and the connection broke halfway through the reply"
    moment = "reply"
    error = "truncated_body"

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return status < 400 and status != 204 and not is_stream


class Unavailable(Variation):
    name = "unavailable"
    deed = "answered 503"
    error = 503


class BadGateway(Variation):
    name = "bad_gateway"
    deed = "was behind a gateway that answered 502 with an HTML page"
    error = BAD_GATEWAY


class StaysUnavailable(Variation):
    name = "stays_unavailable"
    deed = "answered 503, however often it was asked"
    error = 503
    lasts = True
    follows = Unavailable.name


class StaysUnreachable(Variation):
    name = "stays_unreachable"
    deed = "reset the connection, however often it was asked"
    error = "connection_reset"
    lasts = True


class Refused(Variation):
    """One of the service's own errors: the first of `errors` that the operation has."""

    def __init__(self, name: str, deed: str, *errors: str, is_final: bool = True) -> None:
        self.name = name
        self.deed = deed
        self.is_final = is_final
        self._errors = errors or (name,)

    def suits(self, operation: Operation, exchange: Exchange) -> bool:
        return self.error_for(operation) is not None

    def error_for(self, operation: Operation) -> str | None:
        return next((error for error in self._errors if error in operation.errors), None)


# One that lasts comes after a rerun that went well, so that fewer failures in a row meet a client's circuit breaker.
COMMON_FAILURES = (StaysUnreachable(), LostReply(), TruncatedBody(), Unavailable(), StaysUnavailable(), BadGateway())
