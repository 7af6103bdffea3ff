"""Failures of a whole reply: an error in its place, a broken connection, or a spoilt body."""

from mockserver.openapi.contract import Operation
from mockserver.runtime.delivery import BreakConnection, Delivery
from mockserver.runtime.faults.fault import Failure, Hold, Strike, changed
from mockserver.wire.reply import JSON_TYPE, Reply

_GATEWAY_PAGE = b"<html><head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1></body></html>\n"


class ErrorReply(Failure):
    retry_after: int | None = None

    def error(self, strike: Strike) -> Reply:
        raise NotImplementedError

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        error = self.error(strike)
        retry = () if self.retry_after is None else ((b"retry-after", b"%d" % self.retry_after),)
        return Reply(error.status, error.body, error.headers + retry, error=error.error)


class ServiceError(ErrorReply):
    """One of the service's own errors: the first of `errors` that the operation has."""

    def __init__(self, *errors: str, retry_after: int | None = None) -> None:
        self.name = errors[0]
        self.retry_after = retry_after
        self._errors = errors

    def suits(self, operation: Operation | None) -> bool:
        return self._error_of(operation) is not None

    def error(self, strike: Strike) -> Reply:
        return strike.error_reply(self._error_of(strike.exchange.operation) or self.name)

    def _error_of(self, operation: Operation | None) -> str | None:
        return next((error for error in self._errors if operation and error in operation.errors), None)


class ServerError(ErrorReply):
    """A 5xx status in the service's envelope."""

    def __init__(self, status: int) -> None:
        self.name = str(status)
        self._status = status

    def error(self, strike: Strike) -> Reply:
        return strike.error_reply(self._status)


class RawReply(ErrorReply):
    def __init__(self, reply: Reply) -> None:
        self.name = str(reply.status)
        self._reply = reply

    def error(self, strike: Strike) -> Reply:
        return self._reply


class BadGateway(ErrorReply):
    name = "bad_gateway"

    def error(self, strike: Strike) -> Reply:
        return Reply(502, _GATEWAY_PAGE, ((b"content-type", b"text/html"),))


class ConnectionRefused(Failure):
    name = "connection_refused"
    closes_port = True

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        raise BreakConnection("refuse")


class ConnectionReset(Failure):
    name = "connection_reset"

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        raise BreakConnection("reset")


class LostReply(ConnectionReset):
    """A write is done, and the connection is then reset."""

    when = "after"

    def suits(self, operation: Operation | None) -> bool:
        return operation is not None and operation.method not in ("GET", "HEAD")


class NoAnswer(Hold):
    def suits(self, operation: Operation | None) -> bool:
        return operation is not None and operation.status != 101  # a listener may wait for as long as it likes


class EmptyReply(Failure):
    name = "empty_reply"

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        raise BreakConnection("close")


class BodyFailure(Failure):
    when = "after"

    def suits(self, operation: Operation | None) -> bool:
        return operation is not None and operation.status not in (101, 204)

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        return reply if reply.body else Reply(reply.status, b'{"id":"00000000"}', JSON_TYPE)  # something to spoil


class TruncatedBody(BodyFailure):
    name = "truncated_body"

    async def send(self, delivery: Delivery, reply: Reply) -> None:
        await delivery.send_start(reply, len(reply.body) // 2)


class TruncatedUnlessStreamed(TruncatedBody):
    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return status < 400 and not is_stream


class MalformedBody(BodyFailure):
    name = "malformed_body"

    async def send(self, delivery: Delivery, reply: Reply) -> None:
        delivery.exchange.damage = "malformed"
        await delivery.send(changed(reply, body=reply.body[:-1]))
