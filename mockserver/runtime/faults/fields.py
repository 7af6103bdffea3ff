"""Faults of a reply's fields and headers. The contract's schemas say which objects are the service's own."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import orjson

from mockserver.openapi.contract import UUID
from mockserver.openapi.schemas import Declared, Node
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.events import UNKNOWN, edit_event
from mockserver.runtime.faults.fault import Fault, Strike, changed
from mockserver.runtime.faults.streams import Reframed
from mockserver.wire.reply import CLOSING, Reply


def described_objects(value: Any, declared: Declared, users_own: Collection[str]) -> Iterator[tuple[Node, Declared]]:
    """Gives each object, with what the contract says of it, after those inside it, so that the caller may change it."""
    if isinstance(value, list):
        items = declared.items()
        for item in value:
            yield from described_objects(item, items, users_own)
    elif isinstance(value, dict):
        declared = declared.matching(value)
        for name, inner in value.items():
            if isinstance(inner, dict | list) and name not in users_own:
                yield from described_objects(inner, declared.field(name), users_own)
        yield value, declared


def edit_json(body: bytes, edit: Callable[[Any], None]) -> bytes:
    """A body that is not JSON stays as it is."""
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        return body
    edit(value)
    return orjson.dumps(value)


class FieldFault(Fault):
    """Edits the JSON of whole replies."""

    when = "after"

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return True

    def edit(self, value: Any, declared: Declared) -> None:
        raise NotImplementedError

    def would_show(self, exchange: Exchange) -> bool:
        assert exchange.status is not None
        body = exchange.reply_body
        return self._edited(exchange, exchange.status, body) != edit_json(body, lambda value: None)

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        return changed(reply, body=self._edited(strike.exchange, reply.status, reply.body))

    def _edited(self, exchange: Exchange, status: int, body: bytes) -> bytes:
        response = exchange.operation.response(status) if exchange.operation else None
        return edit_json(body, lambda value: self.edit(value, Declared([response and response.schema])))


class UnknownFields(FieldFault):
    def __init__(self, users_own: Collection[str]) -> None:
        """`users_own` names the fields that hold a user's data."""
        self._users_own = users_own

    def edit(self, value: Any, declared: Declared) -> None:
        for fields, described in described_objects(value, declared, self._users_own):
            if (any(described.keyword("properties")) or fields is value) and not described.is_map:
                fields[UNKNOWN] = True

    def would_show(self, exchange: Exchange) -> bool:
        return exchange.frames is not None or super().would_show(exchange)

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        if reply.stream is None or strike.exchange.operation is None:
            return super().reshape(strike, reply)
        declared = strike.exchange.operation.frames

        def with_field(frame: bytes, number: int) -> list[bytes]:
            return [edit_event(frame, lambda data: edit_json(data, lambda value: self.edit(value, declared)))]

        return changed(reply, stream=Reframed(reply.stream, with_field))


class OptionalFieldsAbsent(FieldFault):
    def __init__(self, users_own: Collection[str], *, kept: Collection[str] = ()) -> None:
        """`kept` names optional fields that are always there when the request calls for them."""
        self._users_own = users_own
        self._kept = kept

    def edit(self, value: Any, declared: Declared) -> None:
        for fields, described in described_objects(value, declared, self._users_own):
            # A schema that requires nothing has not marked anything: generators leave the list out.
            if any(described.keyword("required")) and not _is_page(fields):
                for name in [name for name in fields if self._may_go(name, fields[name], described)]:
                    del fields[name]

    def _may_go(self, name: str, value: object, owner: Declared) -> bool:
        if not owner.has_field(name) or owner.requires(name) or name in self._kept:
            return False
        # Whatever a contract says, no service leaves out an id, a state, or the record that a reply is about.
        inner = value.values() if isinstance(value, dict) and name not in self._users_own else [value]
        has_id = any(isinstance(each, str) and UUID.fullmatch(each) for each in inner)
        return not has_id and not owner.field(name).keyword("enum")


def _is_page(fields: Node) -> bool:
    """A list with counts, flags and cursors beside it, all of which a client needs."""
    values = fields.values()
    texts = [each for each in values if isinstance(each, str) and not UUID.fullmatch(each)]
    return not texts and any(isinstance(each, list) for each in values)


class ClosedConnections(Fault):
    when = "after"

    def suits_request(self, exchange: Exchange, state: Any) -> bool:
        return not exchange.websocket

    def suits_reply(self, status: int, *, is_stream: bool) -> bool:
        return True

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        return reply if CLOSING in reply.headers else changed(reply, headers=(*reply.headers, CLOSING))
