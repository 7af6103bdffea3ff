"""A WebSocket, which uvicorn serves over ASGI once the HTTP protocol has read its handshake."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from typing import cast

import uvicorn

from mockserver.unpatched import asyncio
from mockserver.wire.asgi import Drop, Receive, Scope, Send, Serve, Wire, header_pairs
from mockserver.wire.listener import drop_connection
from mockserver.wire.reply import Reply

MAX_MESSAGE_BYTES = 1024 * 1024

# uvicorn would log each URL, with its `?token=`, to the handlers of the user's own application.
_is_ours = ContextVar("is_ours", default=False)
logging.getLogger("uvicorn.error").addFilter(lambda record: not _is_ours.get())


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    await scope["state"]["connection"].serve(receive, send)


class Upgraded(asyncio.Protocol):
    """Takes a connection over, and passes what happens on it to uvicorn's protocol."""

    def __init__(self, server: uvicorn.Server, transport: asyncio.Transport, scope: Scope, serve: Serve) -> None:
        _is_ours.set(True)
        self._transport = transport
        self._http = transport.get_protocol()
        self._serve = serve
        self._scope = {**scope, "type": "websocket"}  # uvicorn's own leaves out the handshake's headers
        create = cast(Callable[..., asyncio.Protocol], server.config.ws_protocol_class)
        self._inner = create(server.config, server.server_state, {"connection": self}, asyncio.get_running_loop())
        self._inner.connection_made(self._transport)
        self._transport.set_protocol(self)

    async def serve(self, receive: Receive, send: Send) -> None:
        await self._serve(WebSocketWire(self._transport, self._scope, receive, send))

    def data_received(self, data: bytes) -> None:
        self._inner.data_received(data)

    def eof_received(self) -> None:
        self._inner.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._inner.connection_lost(exc)
        self._http.connection_lost(exc)

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()


class WebSocketWire(Wire):
    def __init__(self, transport: asyncio.Transport, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self._transport = transport
        self._receive = receive
        self._send = send

    async def read_body(self, declared_size: int, limit: int) -> bytes | None:
        return b""

    async def until_hang_up(self) -> None:
        while (await self._receive())["type"] != "websocket.disconnect":
            pass

    async def send_whole(self, reply: Reply, now: float) -> None:
        """Refuses the handshake."""
        headers = header_pairs(reply, now)
        await self._send({"type": "websocket.http.response.start", "status": reply.status, "headers": headers})
        await self._send({"type": "websocket.http.response.body", "body": reply.body})

    async def begin(self, reply: Reply, now: float) -> None:
        await self._send({"type": "websocket.accept"})

    async def send_piece(self, piece: bytes) -> None:
        await self._send({"type": "websocket.send", "text": piece.decode()})

    async def end(self) -> None:
        await self._send({"type": "websocket.close"})

    def drop(self, how: Drop) -> None:
        drop_connection(self._transport, how)
