"""What a bound endpoint sends: a reply that fits the vendor's file, or its stream."""

from collections.abc import Mapping
from typing import Any

import orjson

from mockserver.openapi.contract import Operation
from mockserver.openapi.reader import OTHER_MEDIA
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.adoption.adoption import Replies
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.serving.replies.outbound import Outbound
from mockserver.services.evoai.adoption.serving.replies.streaming import EventWriters, VendorStream
from mockserver.services.evoai.adoption.serving.served import content_type
from mockserver.services.evoai.adoption.serving.undecided import not_served
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.handlers.stream import ChatReply
from mockserver.services.evoai.handlers.views import View
from mockserver.wire.reply import Reply


def _keyed_lists(shape: Shape) -> list[tuple[str, ...]]:
    """The paths of the lists whose items are told apart by their one key, even where a `oneOf` fails to say so."""
    return [leaf.path for leaf in shape.fields.values() if leaf.key in shape.items and shape.items[leaf.key].by_type]


class ReplyWriter:
    def __init__(self, endpoint: Operation, replies: Replies) -> None:
        self._endpoint = endpoint
        self._content_type = content_type(endpoint, endpoint.status)
        self._other_media = endpoint.spec["responses"][str(endpoint.status)].get(OTHER_MEDIA)
        self._whole = None if replies.whole is None else Outbound(replies.whole)
        self._events = EventWriters(replies.events, replies.events.piece) if replies.events.piece else None
        self._keyed_lists = _keyed_lists(replies.whole) if replies.whole else []

    def reply(self, call: Call, exchange: Exchange, view: View, sent: Mapping[str, Any], *, is_receipt: bool) -> Reply:
        """`sent` has the request's unknown fields. A receipt says only that an action was done."""
        status = self._endpoint.status
        if status == 204 or (is_receipt and self._whole is None):
            return Reply(status)
        if self._other_media:
            reason = (
                f"the request took effect, but the reply to {self._endpoint.label} is {self._other_media[0]}, and the "
                "fake writes only JSON"
            )
            raise not_served(exchange, "unfit_reply", reason)
        return Reply(status, orjson.dumps(self._fitting(call, exchange, view, sent)), self._content_type)

    def chat(self, call: Call, exchange: Exchange, chat: ChatReply) -> Reply:
        reply = chat.to_reply(self._endpoint.status)
        if reply.stream:
            reply.stream = VendorStream(reply.stream, self._events, call, exchange) if self._events else reply.stream
            return reply
        try:
            whole = self.reply(call, exchange, orjson.loads(reply.body), {}, is_receipt=False)
        except Exception:
            chat.run.close()
            raise
        reply.body, reply.headers = whole.body, whole.headers
        return reply

    def _fitting(self, call: Call, exchange: Exchange, view: View, sent: Mapping[str, Any]) -> Any:
        drawn = self._whole.draw(call, view, sent) if self._whole else view
        problems = self._endpoint.reply_problems(self._endpoint.status, drawn)
        if problems := [each for each in problems if each.keyword != "oneOf" or each.at[:-1] not in self._keyed_lists]:
            reason = (
                f"the request took effect, but the reply to {self._endpoint.label} would not fit the contract "
                f'({"; ".join(map(str, problems[:3]))}); bind that field, or set it to null, under "objects" in the '
                "file that `mockserver adopt` writes, or give the contract an example of it"
            )
            raise not_served(exchange, "unfit_reply", reason)
        return drawn
