"""What a variation is, and what a service says about its own."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, NamedTuple

from mockserver.openapi.contract import Operation
from mockserver.runtime.exchange import Exchange
from mockserver.wire.reply import Headers, Reply, Stream


class Variation:
    """One way to behave otherwise. Each use gets a copy of its own, so it may keep count of things."""

    name: str
    deed: str  # what the service did, in plain words
    moment: Literal["request", "reply"] = "request"  # when it is decided whether a call is varied
    harmless = False  # it then varies every call, where a failure strikes one
    family = "reply"  # failures of one family are usually handled by the same code
    error: str | int | None = None  # the fault that it amounts to, if any
    is_final = False  # it is a refusal that cannot clear, so the same request gets it again
    lasts = False  # it could clear, but the same request gets it again for ever
    follows: str | None = None  # exploring tries it only if the client has retried under this variation
    by_operation = True  # exploring tries it on one operation at a time

    # What the verdict must allow for.
    changes_fields = False  # a test that compares whole replies may fail under it
    changes_data = False  # a test that reads the fake's stored data may fail under it
    doubt: str | None = None  # why a client that fails under it may still be right

    def suits(self, operation: Operation, exchange: Exchange) -> bool:
        """Whether it can vary this request."""
        return True

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return True

    def would_show(self, exchange: Exchange) -> bool:
        """Whether a call that suits it, and is over, would have gone differently."""
        return True

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        """The reply's fields that a test names if it does the client's job of coping with this variation."""
        return ()

    def error_for(self, operation: Operation) -> str | int | None:
        return self.error

    def during(self, state: Any, exchange: Exchange) -> AbstractContextManager[None]:
        """Surrounds the service's work on a request, if the moment is the request."""
        return nullcontext()

    def reshape(self, operation: Operation, exchange: Exchange, reply: Reply) -> Reply:
        """Gives the reply to send, if the moment is the reply."""
        return reply

    def is_polled_in_vain(self, exchange: Exchange) -> bool:
        """Whether this request reads something that the variation has ended for good."""
        return False


def changed(
    reply: Reply, *, body: bytes | None = None, more_headers: Headers = (), stream: Stream | None = None
) -> Reply:
    """A copy, since a service may send one reply many times."""
    body, headers = reply.body if body is None else body, reply.headers + more_headers
    return Reply(reply.status, body, headers, error=reply.error, reason=reply.reason, stream=stream or reply.stream)


class Leftover(NamedTuple):
    """A stored object, without the ids and times that differ from run to run."""

    kind: str
    name: str
    content: str  # what else must be equal for two runs to have left the same data
    place: str | None  # two of one name in one place are duplicates; None if a name may repeat
    is_avoidable: bool = True  # False if the service gives a client no way to find the first before making another


class Variability:
    """What may vary in one service, and what it takes to judge a client of it."""

    variations: Sequence[Variation] = ()

    def cannot_clear(self, refusal: Exchange) -> bool:
        """Whether the same request is sure to be refused again."""
        return refusal.status in (400, 401, 413)

    def is_paid(self, operation: Operation) -> bool:
        return False

    def creates(self, operation: Operation) -> str | None:
        """The kind of object that each call makes anew, if any."""
        return None

    def has_faults(self, state: Any) -> bool:
        """Whether something in the state has been arranged to fail."""
        return False

    def touched(self, state: Any) -> tuple[Iterable[Leftover], Iterable[Leftover]]:
        """At least the objects that changed since the reset, and their namesakes: as they were, and as they are."""
        return (), ()
