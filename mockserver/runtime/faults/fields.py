"""Faults of a reply's fields and headers. The contract's schemas say which objects are the service's own."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

import orjson

from mockserver.openapi.contract import EVENT_STREAM, UUID, Operation
from mockserver.runtime.delivery import CLOSING
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults.events import UNKNOWN, edit_event
from mockserver.runtime.faults.fault import Fault, Strike, changed
from mockserver.runtime.faults.streams import Reframed
from mockserver.wire.reply import Reply

JsonObject = dict[str, Any]
SchemaNode = Mapping[str, Any]


class DescribedObject(NamedTuple):
    """An object of a reply, and what the contract says of its fields."""

    fields: JsonObject
    properties: SchemaNode
    required: Collection[str]
    is_map: bool  # its keys are data, such as the names of flows


def described_objects(value: Any, schema: SchemaNode, users_own: Collection[str]) -> Iterator[DescribedObject]:
    """Gives each object after those inside it, so that the caller may change it."""
    parts = list(_parts_for(value, schema))
    if isinstance(value, list):
        items = {"allOf": [part["items"] for part in parts if isinstance(part.get("items"), dict)]}
        for item in value:
            yield from described_objects(item, items, users_own)
    elif isinstance(value, dict):
        properties: dict[str, Any] = {}
        for part in parts:
            for name, inner in part.get("properties", {}).items():
                properties[name] = {"allOf": [properties[name], inner]} if name in properties else inner
        others = [part["additionalProperties"] for part in parts if isinstance(part.get("additionalProperties"), dict)]
        for name, inner in value.items():
            if isinstance(inner, dict | list) and name not in users_own:
                yield from described_objects(inner, properties.get(name, {"allOf": others}), users_own)
        required = {name for part in parts for name in part.get("required", ())}
        yield DescribedObject(value, properties, required, is_map=bool(others))


def _parts_for(value: Any, schema: SchemaNode) -> Iterator[SchemaNode]:
    yield schema
    alternatives = [each for each in (*schema.get("oneOf", ()), *schema.get("anyOf", ())) if _is_meant(each, value)]
    for part in (*schema.get("allOf", ()), *alternatives):
        yield from _parts_for(value, part)


def _is_meant(alternative: SchemaNode, value: Any) -> bool:
    if not isinstance(value, dict):
        return True
    constants = {name: part["const"] for name, part in alternative.get("properties", {}).items() if "const" in part}
    has_constants = all(value.get(name) == constant for name, constant in constants.items())
    return has_constants and all(name in value for name in alternative.get("required", ()))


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

    def edit(self, value: Any, schema: SchemaNode) -> None:
        raise NotImplementedError

    def would_show(self, exchange: Exchange) -> bool:
        assert exchange.status is not None
        body = exchange.reply_body
        return self._edited(exchange, exchange.status, body) != edit_json(body, lambda value: None)

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        return changed(reply, body=self._edited(strike.exchange, reply.status, reply.body))

    def _edited(self, exchange: Exchange, status: int, body: bytes) -> bytes:
        response = exchange.operation.response(status) if exchange.operation else None
        return edit_json(body, lambda value: self.edit(value, (response and response.schema) or {}))


class UnknownFields(FieldFault):
    def __init__(self, users_own: Collection[str]) -> None:
        """`users_own` names the fields that hold a user's data."""
        self._users_own = users_own

    def edit(self, value: Any, schema: SchemaNode) -> None:
        for each in described_objects(value, schema, self._users_own):
            if (each.properties or each.fields is value) and not each.is_map:
                each.fields[UNKNOWN] = True

    def would_show(self, exchange: Exchange) -> bool:
        return exchange.frames is not None or super().would_show(exchange)

    def reshape(self, strike: Strike, reply: Reply) -> Reply:
        if reply.stream is None or strike.exchange.operation is None:
            return super().reshape(strike, reply)
        schema = _frame_schema(strike.exchange.operation)

        def with_field(frame: bytes, number: int) -> list[bytes]:
            return [edit_event(frame, lambda data: edit_json(data, lambda value: self.edit(value, schema)))]

        return changed(reply, stream=Reframed(reply.stream, with_field))


def _frame_schema(operation: Operation) -> SchemaNode:
    success = operation.spec["responses"][str(operation.status)]
    event = success.get("content", {}).get(EVENT_STREAM, {}).get("schema", {})
    schema: SchemaNode = success.get("x-messages") or event.get("properties", {}).get("data", {}).get(
        "contentSchema", {}
    )
    return schema


class OptionalFieldsAbsent(FieldFault):
    def __init__(self, users_own: Collection[str], *, kept: Collection[str] = ()) -> None:
        """`kept` names optional fields that are always there when the request calls for them."""
        self._users_own = users_own
        self._kept = kept

    def edit(self, value: Any, schema: SchemaNode) -> None:
        for each in described_objects(value, schema, self._users_own):
            # A schema that requires nothing has not marked anything: generators leave the list out.
            if each.required and not _is_page(each):
                for name in [name for name in each.fields if self._may_go(name, each)]:
                    del each.fields[name]

    def _may_go(self, name: str, owner: DescribedObject) -> bool:
        if name not in owner.properties or name in owner.required or name in self._kept:
            return False
        value = owner.fields[name]
        # Whatever a contract says, no service leaves out an id, a state, or the record that a reply is about.
        inner = value.values() if isinstance(value, dict) and name not in self._users_own else [value]
        has_id = any(isinstance(each, str) and UUID.fullmatch(each) for each in inner)
        return not has_id and "enum" not in owner.properties[name]


def _is_page(described: DescribedObject) -> bool:
    """A list with counts, flags and cursors beside it, all of which a client needs."""
    values = described.fields.values()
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
