"""What a fault is. A fault overrides the step at which it acts, and says which requests it can act on."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from mockserver.openapi.contract import Operation
from mockserver.runtime.delivery import Delivery
from mockserver.runtime.exchange import Exchange
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Headers, Reply, Stream


class Strike(NamedTuple):
    """The request that a fault acts on."""

    exchange: Exchange
    state: Any  # of the request's service
    error_reply: Callable[[str | int], Reply]  # words one of the service's errors, or a 5xx status
    released: asyncio.Event
    count_effect: Callable[[], None]  # for a fault that `may_miss`, once it has had its effect


class Layer(IntEnum):
    """The order in which faults change one reply."""

    EVENTS = 1
    FIELDS = 2
    LINES = 3
    JOINING = 4
    CUTTING = 5


class Fault:
    """Each use gets a copy of its own, so it may keep count of things."""

    name = ""  # the `error` by which a test asks for it, if it can
    when: Literal["before", "after"] = "before"  # whether it picks its requests before the handler, or by their replies
    layer = Layer.FIELDS
    interrupts = False  # it makes the request wait or fail
    may_miss = False  # the reply may end before it acts
    keeps_bytes = False  # it changes when the bytes come, and not what they are
    closes_port = False

    def suits(self, operation: Operation | None) -> bool:
        return True

    def suits_request(self, exchange: Exchange, state: Any) -> bool:
        return True

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return status < 400  # a refusal changed nothing, so it has no "after"

    async def wait(self, strike: Strike) -> None:
        """Keeps the request waiting."""

    def around_handler(self, strike: Strike) -> AbstractContextManager[None]:
        return nullcontext()

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        """Gives the reply to send. It may raise `BreakConnection`, and so may the reply's stream."""
        return reply

    # The rest is asked by exploring, about requests that are over.

    def would_show(self, exchange: Exchange) -> bool:
        """Whether a request that suits it would have gone differently."""
        return True

    def fields_at_stake(self, exchange: Exchange) -> Sequence[str]:
        """The reply's fields that a test names if it does the client's job of coping with this fault."""
        return ()

    def is_polled_in_vain(self, exchange: Exchange) -> bool:
        """Whether the request reads something that this fault has ended for good."""
        return False


class Failure(Fault):
    """A request meets one failure at most. If it comes before the handler, the handler does not run."""

    interrupts = True

    async def send(self, delivery: Delivery, reply: Reply) -> None:
        await delivery.send(reply)


class Delay(Fault):
    interrupts = True
    keeps_bytes = True

    def __init__(self, seconds: float) -> None:
        self.name = f"delay of {seconds:g} s"
        self._seconds = seconds

    async def wait(self, strike: Strike) -> None:
        await asyncio.sleep(self._seconds)


class Hold(Fault):
    name = "hold"
    interrupts = True

    async def wait(self, strike: Strike) -> None:
        await strike.released.wait()


def changed(
    reply: Reply, *, body: bytes | None = None, headers: Headers | None = None, stream: Stream | None = None
) -> Reply:
    """Gives a copy, since a service may send one reply many times."""
    return Reply(
        reply.status,
        reply.body if body is None else body,
        reply.headers if headers is None else headers,
        error=reply.error,
        reason=reply.reason,
        stream=stream or reply.stream,
    )
