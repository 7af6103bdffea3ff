"""One request and what became of it. The same object is the journal's entry."""

from collections.abc import Mapping
from typing import Any

from mockserver.openapi.contract import Contract, Operation
from mockserver.wire.reply import Reply


class Exchange:
    # Defaults live on the class, so that a plain request pays only for what it sets.
    number = 0  # its place in the sandbox's journal, from 1
    weight = 0  # bytes that the journal has counted for it
    operation: Operation | None = None
    websocket = False  # a well-formed WebSocket handshake; a broken one comes as plain HTTP
    receiving = False  # its body is still on the way
    body = b""
    oversized = False  # past the service's limit, so `body` is empty
    clipped = False  # the journal kept only the start of `body`
    form: dict[str, Any] | None = None
    status: int | None = None
    error: str | None = None
    reason: str | None = None
    notes: tuple[str, ...] = ()
    done = False

    def __init__(
        self,
        service: str,
        contract: Contract,
        method: str,
        path: str,
        query: bytes,
        headers: dict[bytes, bytes],
        at: float,
    ) -> None:
        self.service = service
        self.method = method
        self.path = path  # as sent, without a sandbox's prefix
        self.query = query
        self.headers = headers  # names in lower case; of a repeated header, the first
        self.at = at  # on the sandbox's clock
        self.params: Mapping[str, str]
        self.route, self.params = contract.match(path)
        if self.route is not None:
            self.operation = self.route.operations.get(method)

    def record(self, reply: Reply) -> None:
        self.status = reply.status
        if reply.error or reply.reason:
            self.error, self.reason = reply.error, reply.reason

    def note(self, text: str) -> None:
        """Adds a remark for the journal and the log, such as that an answer was not scripted."""
        self.notes += (text,)
