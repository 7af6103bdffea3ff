"""Reading a request from ASGI and writing a whole reply to it."""

from collections.abc import Awaitable, Callable, MutableMapping
from email.utils import formatdate
from functools import lru_cache
from typing import Any

from mockserver.runtime.exchange import Exchange
from mockserver.wire.protocol import send_in_one_write
from mockserver.wire.reply import Headers, Reply

# Starlette's own aliases would import most of Starlette at start-up.
Message = MutableMapping[str, Any]
Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class HungUp(Exception):
    pass


async def read_body(exchange: Exchange, receive: Receive, limit: int) -> None:
    """Sets `exchange.body`, or `exchange.oversized` as soon as the body is known to pass the limit."""
    if int(exchange.headers.get(b"content-length", 0)) > limit:
        exchange.oversized = True
        return
    pieces = []
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise HungUp
        pieces.append(message["body"])
        limit -= len(message["body"])
        if limit < 0:
            exchange.oversized = True
            return
        if not message["more_body"]:
            exchange.body = b"".join(pieces)
            return


def head_of(reply: Reply, now: float, kind: str = "http.response.start") -> Message:
    headers = [line.split(b": ", 1) for line in _header_lines(reply, now).splitlines()]
    return {"type": kind, "status": reply.status, "headers": headers}


def send_whole(reply: Reply, now: float, send: Send) -> Awaitable[None]:
    return send_in_one_write(send, reply.status, _header_lines(reply, now), reply.body)


def _header_lines(reply: Reply, now: float) -> bytes:
    lines = _dated(reply.headers, int(now))
    return lines if reply.stream or reply.status == 204 else b"%bcontent-length: %d\r\n" % (lines, len(reply.body))


@lru_cache(maxsize=256)
def _dated(headers: Headers, second: int) -> bytes:
    date = formatdate(second, usegmt=True).encode()
    return b"".join(b"%b: %b\r\n" % header for header in (*headers, (b"date", date)))


async def refuse_websocket(reply: Reply, now: float, send: Send) -> None:
    await send(head_of(reply, now, "websocket.http.response.start"))
    await send({"type": "websocket.http.response.body", "body": reply.body})


async def until_hang_up(receive: Receive) -> None:
    while not (await receive())["type"].endswith(".disconnect"):
        pass
