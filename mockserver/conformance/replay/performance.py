"""Plays one script on a server: creates what it needs, sends its requests, and compares the replies."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import parse_qsl

from mockserver.conformance.client import Client
from mockserver.conformance.dialect import Unprovokable
from mockserver.conformance.guard import READING
from mockserver.conformance.replay.bodies import Contrast
from mockserver.conformance.replay.guide import OwnNames, ReplayGuide, Turn
from mockserver.conformance.replay.ledger import EVERY_FIELD, Ledger
from mockserver.conformance.replay.preparing import prepare
from mockserver.conformance.replay.replies import ReplyComparer
from mockserver.conformance.replay.rewriting import Rewriter
from mockserver.conformance.replay.scripts import Cue, ReplayScript
from mockserver.conformance.replay.sending import OpenSocket, Sender
from mockserver.conformance.wire import parse
from mockserver.har.model import HarEntry, HarReply, HarRequest, Prerequisite, Source
from mockserver.openapi.contract import Operation

_GRACE_SECONDS = 0.3  # for messages that the server need not send, such as one for each of the fake's flows
SetUp = Callable[[Mapping[str, object]], None]


class Stage(NamedTuple):
    """What all the scripts of one service share."""

    client: Client
    guide: ReplayGuide
    sender: Sender
    source: Source | None  # of the recording
    set_up: SetUp | None  # given if the server is a fake that was started for the run

    @property
    def real_is_recorded(self) -> bool:
        return self.source != "fake" and self.set_up is not None


class Performance:
    def __init__(self, stage: Stage, script: ReplayScript, salt: str) -> None:
        self.contrasts: list[tuple[Operation | None, str, Contrast]] = []  # each with its operation and its label
        self.entries: list[HarEntry] = []  # what was really sent, and what came back
        self.passed_over: list[tuple[str, str]] = []  # the requests that were left out, each with the reason
        self.ledger = Ledger(stage.guide.ids, stage.client.gate.guard, salt)
        self._stage, self._script = stage, script
        self._client, self._guide, self._sender = stage.client, stage.guide, stage.sender
        self._sockets: list[tuple[int, Cue, OpenSocket]] = []
        self._threads: dict[str, str] = {}

    def play(self) -> None:
        """Plays the script. What has been found so far stays, also when this raises."""
        requests = [self._sender.with_key(cue) for cue in self._script.cues]
        with ExitStack() as sockets:
            for cue, request in zip(self._script.cues, requests, strict=True):
                self._set_up(cue.entry.setting)
                needs = [made for need in cue.entry.needs if (made := self._prepare(need))]
                try:
                    can_go_on = self._perform(cue, request, needs, sockets)
                except Unprovokable as reason:
                    if self._stage.source is not None:
                        raise
                    can_go_on = self._pass_over(cue.entry, str(reason))
                if not can_go_on:
                    break
            for position, cue, socket in self._sockets:
                self._compare_messages(position, cue, socket)

    def _set_up(self, setting: Mapping[str, object] | None) -> None:
        if self._stage.set_up and (setting is not None or not self.entries):
            if self._sockets:
                raise Unprovokable("it changes the fake's set-up while a WebSocket is open")
            self._stage.set_up(setting or {})

    def _prepare(self, need: Prerequisite) -> Prerequisite | None:
        """Gives the call as it was made, or None for a finishing touch that this contract has no way to make."""
        try:
            return prepare(need, self._client, self._guide, self._sender, self.ledger)
        except Unprovokable:
            if need.operation not in self._guide.finishing_touches:
                raise
        self.ledger.notice_shown(" ".join(need.gives.values()))
        for value in need.fields.values():
            if isinstance(value, str) and self.ledger.live_id(value):
                self.ledger.unlike[value] = [EVERY_FIELD]
        return None

    def _perform(self, cue: Cue, recorded: HarRequest, needs: list[Prerequisite], sockets: ExitStack) -> bool:
        """Sends and compares one request. Gives False if the server's data is no longer as later ones expect."""
        entry, guide = cue.entry, self._guide
        if entry.obstacle:
            raise Unprovokable(entry.obstacle)
        # Only our own notes say which of the objects that a request names were there.
        is_noted = self._stage.source is not None
        self.ledger.may_invent = is_noted or entry.reply.status >= 400
        rewriter = Rewriter(self.ledger, self._own_names(cue))
        request = rewriter.request(recorded, cue.operation)
        is_narrowed = (rewriter.has_alias and is_noted) or bool(self.ledger.in_request)
        reply = self._exchange(cue, request, sockets)
        self.entries.append(HarEntry(request, reply, datetime.now(UTC).isoformat(), needs=needs))

        is_rehearsed = self._stage.set_up is not None and self._stage.source == "fake"
        turn = Turn(cue.name, cue.operation, entry.reply, reply, is_narrowed, is_rehearsed)
        contrasts = self._comparer(turn).compare()
        self.ledger.notice_shown(entry.reply.body.decode(errors="replace"))
        if any(not each.is_addition for each in contrasts):
            for side in (reply, entry.reply):
                if reason := guide.refusal_by_account(cue.operation, side):
                    raise Unprovokable(reason)
        self._note(cue, contrasts)
        self._pair_threads(turn)
        if cue.name and reply.status < 300 and request.method != "GET":
            path = guide.dialect.contract.match(request.path)[1]
            self._sender.wait_until(guide.unfinished_work(self._client, cue.name, self._ours(cue, path), reply))
        return request.method == "GET" or (reply.status < 300) == (entry.reply.status < 300)

    def _pass_over(self, entry: HarEntry, reason: str) -> bool:
        """Leaves out a request of a browser's session. Gives False if the later requests rest on it."""
        request = entry.request
        is_write = request.method not in READING and entry.reply.status < 400
        is_last = is_write and self.ledger.names_own(f"{request.path} {request.query} {request.body!r}")
        label = f"{request.method} {request.path}" + (", and all after it" if is_last else "")
        self.passed_over.append((label, reason))
        self.ledger.notice_shown(entry.reply.body.decode(errors="replace"))
        return not is_last

    def _exchange(self, cue: Cue, request: HarRequest, sockets: ExitStack) -> HarReply:
        is_socket = cue.operation is not None and cue.operation.status == 101 and cue.entry.reply.status in (101, 401)
        if not is_socket:
            return self._sender.send(request)
        opened = self._sender.open_socket(cue, request, sockets)
        if isinstance(opened, HarReply):
            return opened
        self._sockets.append((len(self.entries), cue, opened))
        return HarReply(status=101)

    def _own_names(self, cue: Cue) -> OwnNames:
        """Says which parameters to rewrite. A search is one only if it found the run's own objects by name."""
        if cue.operation is None:
            return OwnNames()
        names = self._guide.own_names(cue.name, cue.operation)
        if names.search is None:
            return names
        keyword = dict(parse_qsl(cue.entry.request.query)).get(names.search, "").lower()
        found = self._guide.found_names(cue.operation, cue.entry.reply)
        if found is not None and all(self.ledger.live_id(each) and name.lower() == keyword for each, name in found):
            return names
        return names._replace(suffixed={key: each for key, each in names.suffixed.items() if key != names.search})

    def _ours(self, cue: Cue, path: Mapping[str, str]) -> dict[str, str]:
        """Gives a path's parameters under our names."""
        dialect = self._guide.dialect
        assert cue.name is not None and cue.operation is not None
        names = {
            name: dialect.wire_name(cue.operation, name) for name in dialect.ours.operations[cue.name].path_schemas
        }
        return {name: path[wire] for name, wire in names.items() if wire in path}

    def _pair_threads(self, turn: Turn) -> None:
        old, new = (self._guide.thread_of(parse(each.body)) for each in (turn.recorded, turn.live))
        if old and new and self._guide.has_same_events(turn):
            self._threads[old] = new

    def _compare_messages(self, position: int, cue: Cue, socket: OpenSocket) -> None:
        recorded = Counter(self._threads_of(cue.entry.reply.messages))
        expected = Counter({new: recorded[old] for old, new in self._threads.items()})
        seen: list[str | None] = []

        def is_enough(messages: list[str]) -> bool:
            seen.extend(self._threads_of(messages[len(seen) :]))
            return all(seen.count(thread) >= count for thread, count in expected.items())

        socket.read_until(is_enough)
        socket.read_until(lambda messages: len(messages) >= len(cue.entry.reply.messages), _GRACE_SECONDS)
        reply = HarReply(status=101, messages=socket.messages)
        self.entries[position] = replace(self.entries[position], reply=reply)
        if cue.entry.reply.status == 101:
            turn = Turn(cue.name, cue.operation, cue.entry.reply, reply, is_narrowed=False, is_rehearsed=False)
            self._note(cue, self._comparer(turn).compare_messages(self._threads))

    def _threads_of(self, messages: Sequence[str]) -> Iterator[str | None]:
        return (self._guide.thread_of(parse(each.encode(errors="replace"))) for each in messages)

    def _comparer(self, turn: Turn) -> ReplyComparer:
        return ReplyComparer(self._guide, self.ledger, turn, real_is_recorded=self._stage.real_is_recorded)

    def _note(self, cue: Cue, contrasts: list[Contrast]) -> None:
        request = cue.entry.request
        label = cue.operation.label if cue.operation else f"{request.method} {request.path}"
        self.contrasts += [(cue.operation, label, each) for each in contrasts]
