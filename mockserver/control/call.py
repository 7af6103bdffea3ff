"""What a control operation is given. It returns plain data, or None for 204; `MockServerError` means 400."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import orjson

from mockserver.control.service_ports import ServicePorts, unknown_sandbox
from mockserver.documents.schema import levels
from mockserver.runtime.sandbox import HostedSandbox, Sandboxes
from mockserver.runtime.service import S
from mockserver.runtime.verdict import Problem
from mockserver.runtime.world import World
from mockserver.wire.reply import JSON_TYPE, Refusal, Reply

MAX_SEARCHED_VALUES = 1_000_000  # of one stored item
_ID_OR_TIME = re.compile(r"^(?:[0-9a-f]{8}-[-0-9a-f]{27}|[-0-9]{10}t[:.0-9]+z)$", re.MULTILINE)

T = TypeVar("T")


class ControlCall:
    def __init__(
        self,
        sandboxes: Sandboxes,
        ports: ServicePorts,
        path: Mapping[str, Any],
        query: dict[str, Any],
        body: dict[str, Any] | None,
        size: int,
        url: str,
        is_from_python: bool,
    ) -> None:
        self.sandboxes = sandboxes
        self.ports = ports
        self.path = path
        self.query = query
        self.args: dict[str, Any] = query if body is None else body  # already checked against the contract
        self.size = size  # of the body, in bytes
        self.url = url  # the control port, as the client named it
        self.is_from_python = is_from_python  # the caller is one of our handles
        self.mask: Callable[[object], object] | None = None  # set if the caller must see no credential

    @property
    def sandbox(self) -> HostedSandbox:
        return self.sandbox_named(self.path["sandbox"])

    def sandbox_named(self, name: str) -> HostedSandbox:
        if sandbox := self.sandboxes.use(name):
            return sandbox
        raise Refusal(unknown_sandbox(self.sandboxes, name, 404))

    @property
    def world(self) -> World:
        return self.sandbox.world

    def worded(self, problems: list[Problem]) -> list[Problem]:
        """Gives problems with their advice in the caller's terms."""
        return problems if self.is_from_python else [each.for_http(self.path["sandbox"]) for each in problems]

    def page(
        self, things: Sequence[T], describe: Callable[[T], object], searched: Callable[[T], object] | None = None
    ) -> dict[str, object]:
        """Gives the part of a listing that the query asks for. Its `text` is looked for in what `searched` gives."""
        if words := self.query.get("text", "").casefold().split():
            things = [thing for thing in things if self._holds(words, (searched or describe)(thing))]
        if self.query.get("newest"):
            things = things[::-1]
        wanted = things[self.query.get("offset", 0) :][: self.query.get("limit")]
        return {"items": [describe(thing) for thing in wanted], "total": len(things)}

    def _holds(self, words: Sequence[str], data: object) -> bool:
        return _has_words(words, data) and (self.mask is None or _has_words(words, self.mask(data)))

    def state_of(self, service: str, kind: type[S]) -> S:
        state = self.world.states[service]
        assert isinstance(state, kind)
        return state

    def state_to_change(self, service: str, kind: type[S]) -> S:
        """Gives the service's state, once it is clear that the process has room for what the call brings."""
        self.world.storage.require_room(self.size)
        return self.state_of(service, kind)


def _has_words(words: Sequence[str], data: object) -> bool:
    texts = (each for level in levels([data], MAX_SEARCHED_VALUES) for each in level if isinstance(each, str))
    text = "\n".join(texts).casefold()
    prose = _ID_OR_TIME.sub("", text)  # or 37 would be found in most ids
    return all(word in (prose if len(word) < 8 else text) for word in words)


def failed_check(code: str, problems: list[str]) -> Refusal:
    error = {"code": code, "message": "\n".join(problems), "problems": problems}
    return Refusal(Reply(409, orjson.dumps({"mockserver_error": error}), JSON_TYPE))


Handler = Callable[[ControlCall], object]
