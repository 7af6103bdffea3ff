"""What a service answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import orjson

from mockserver.unpatched import asyncio

Headers = tuple[tuple[bytes, bytes], ...]
FieldsAtFault = tuple[tuple[str, ...], ...]  # each by its names: a misspelt one has the wrong name and the right one

HEADER_NAME = r"[-!#$%&'*+.^_`|~0-9A-Za-z]+"  # the pattern that HTTP gives
JSON_TYPE: Headers = ((b"content-type", b"application/json"),)
CLOSING = (b"connection", b"close")  # a wire closes its connection after a reply with this header
TEXT_TYPE: Headers = ((b"content-type", b"text/plain; charset=utf-8"),)


class Stream(ABC):
    """Frames sent one at a time: chunks of an HTTP reply, or a WebSocket's text messages."""

    ended = False  # its last frame has been taken, so no fault can touch it any more

    def __init__(self) -> None:
        self.interrupted = asyncio.Event()  # set by the service to end a stall

    @abstractmethod
    async def next_frame(self) -> bytes | None:
        """The next frame, or None at the end."""

    def take_all(self) -> list[bytes] | None:
        """Ends the stream and gives all its frames, if they are few and none must be waited for."""
        return None

    def fail(self) -> bytes:
        """Ends the stream as failed, and gives the frame that says so if the service has one."""
        return b""


class Reply:
    """A response. Status 101 with a stream accepts a WebSocket.

    `headers` go out unchecked, so they never hold a client's text. `date` and `content-length` are added on sending.
    """

    __slots__ = ("body", "delay", "error", "fields", "headers", "on_close", "reason", "status", "stream")

    def __init__(
        self,
        status: int,
        body: bytes = b"",
        headers: Headers = (),
        *,
        error: str | None = None,
        reason: str | None = None,
        fields: FieldsAtFault = (),
        stream: Stream | None = None,
        delay: float = 0,
        on_close: Callable[[], None] | None = None,
    ) -> None:
        self.status = status
        self.body = body
        self.headers = headers
        self.error = error  # its name under the contract's `x-errors`
        self.reason = reason  # why, and the likely fix: for the journal and the log, never the wire
        self.fields = fields  # those of the request that it refuses
        self.stream = stream
        self.delay = delay  # real seconds before the first byte
        self.on_close = on_close  # called once, however the delivery ends


class Refusal(Exception):
    """Raised by a check or a handler to answer with an error."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def own_error(status: int, code: str, message: str, headers: Headers = ()) -> Reply:
    """An error of the fake itself, in an envelope that neither service uses."""
    body = orjson.dumps({"mockserver_error": {"code": code, "message": message.encode(errors="replace").decode()}})
    return Reply(status, body, JSON_TYPE + headers, reason=message)


def encoding_problem(content_encoding: bytes, body: bytes) -> str | None:
    """Says why a compressed body was refused, where a parser would only say that it is not UTF-8."""
    if content_encoding.lower() in (b"", b"identity") or body[:1] in (b"", b"{", b"["):
        return None
    header = f"Content-Encoding: {content_encoding[:40].decode(errors='replace')}"
    return f"the body is compressed ({header}), and the server does not decompress; send it without compression"
