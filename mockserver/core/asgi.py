"""Reading a request from ASGI and writing a whole reply to it."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from mockserver.core.clock import date_header
from mockserver.core.exchange import Exchange
from mockserver.core.reply import Reply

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
    headers = [*reply.headers, date_header(int(now))]
    if reply.stream is None and reply.status != 204:
        headers.append((b"content-length", b"%d" % len(reply.body)))
    return {"type": kind, "status": reply.status, "headers": headers}


async def send_whole(reply: Reply, now: float, send: Send) -> None:
    await send(head_of(reply, now))
    await send({"type": "http.response.body", "body": reply.body})


async def refuse_websocket(reply: Reply, now: float, send: Send) -> None:
    await send(head_of(reply, now, "websocket.http.response.start"))
    await send({"type": "websocket.http.response.body", "body": reply.body})


async def until_hang_up(receive: Receive) -> None:
    while not (await receive())["type"].endswith(".disconnect"):
        pass
