"""Runs one script on a server: creates what it needs, sends its requests, and compares the replies."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from mockserver.conformance.client import Answer, Client
from mockserver.conformance.guard import READING
from mockserver.conformance.replay.bodies import MISSING, FieldDifference
from mockserver.conformance.replay.plan import ReplayScript, Step
from mockserver.conformance.replay.profile import OwnNames, ReplayedRequest, ReplayProfile
from mockserver.conformance.replay.replies import ReplyComparer, status_difference
from mockserver.conformance.replay.rewriting import EVERY_FIELD, IdMap, Rewriter
from mockserver.conformance.replay.sending import OpenSocket, Sender
from mockserver.conformance.target import CannotCheck, NotInContract
from mockserver.conformance.wire import Response, parse
from mockserver.har.model import HarEntry, HarReply, HarRequest, Prerequisite
from mockserver.har.redaction import redacted_reply
from mockserver.openapi.contract import Operation

_GRACE_SECONDS = 0.3  # for messages that the server need not send, such as one for each of the fake's flows
SetUp = Callable[[Mapping[str, object]], None]


class Context(NamedTuple):
    """What all the scripts of one service share."""

    client: Client
    profile: ReplayProfile
    sender: Sender
    set_up: SetUp | None  # given if the server is a fake that was started for the run


class Located(NamedTuple):
    operation: Operation | None
    label: str
    difference: FieldDifference


class ScriptRun:
    def __init__(self, context: Context, script: ReplayScript, salt: str) -> None:
        self.differences: list[Located] = []
        self.compared = 0
        self.entries: list[HarEntry] = []  # what was really sent, and what came back
        self.left_out: list[tuple[str, str]] = []  # the requests that were left out, each with the reason
        self.id_map = IdMap(context.profile.ids, context.client.gate.guard, salt)
        self._context, self._script = context, script
        self._client, self._profile, self._sender = context.client, context.profile, context.sender
        self._sockets: list[tuple[int, Step, OpenSocket]] = []
        self._traces: dict[str, str] = {}

    def run(self) -> None:
        """Runs the script. What has been found so far stays, also when this raises."""
        if self._script.source is not None:  # a test is not begun without all its keys
            for step in self._script.steps:
                self._sender.with_key(step)
        with ExitStack() as sockets:
            for step in self._script.steps:
                self._set_up(step.entry.setting)
                try:
                    needs = [made for need in step.entry.needs if (made := self._prepare(need))]
                    has_same_effect = self._replay_step(step, needs, sockets)
                except _PrerequisiteRefused as refusal:
                    self.differences.append(refusal.found)
                    break
                except CannotCheck as reason:
                    if self._script.source is not None:
                        raise
                    self.left_out.append((f"{step.entry.request.method} {step.entry.request.path}", str(reason)))
                    has_same_effect = step.entry.request.method in READING or step.entry.reply.status >= 400
                self.id_map.notice_shown(step.entry.reply.body.decode(errors="replace"))
                if not has_same_effect:
                    if self._script.source is not None:
                        break
                    action = step.operation.action if step.operation else step.entry.request.method.lower()
                    self.id_map.lose_track(step.entry.request, is_deletion=action == "delete")
            for position, step, socket in self._sockets:
                self._compare_messages(position, step, socket)

    def _set_up(self, setting: Mapping[str, object] | None) -> None:
        if self._context.set_up and (setting is not None or not self.entries):
            if self._sockets:
                raise CannotCheck("it changes the fake's set-up while a WebSocket is open")
            self._context.set_up(setting or {})

    def _prepare(self, need: Prerequisite) -> Prerequisite | None:
        """Gives the call as it was made, or None for an optional one that this contract has no way to make."""
        try:
            return _create(need, self._client, self._profile, self._sender, self.id_map)
        except CannotCheck:
            if need.operation not in self._profile.optional_prerequisites:
                raise
        self.id_map.notice_shown(" ".join(need.gives.values()))
        for value in need.fields.values():
            if isinstance(value, str) and self.id_map.live_id(value):
                self.id_map.unlike[value] = [EVERY_FIELD]
        return None

    def _replay_step(self, step: Step, needs: list[Prerequisite], sockets: ExitStack) -> bool:
        """Sends and compares one request. Gives False if the server's data is no longer as later ones expect."""
        entry, profile = step.entry, self._profile
        if entry.obstacle:
            raise CannotCheck(entry.obstacle)
        # Only our own notes say which of the objects that a request names were there.
        is_noted = self._script.source is not None
        self.id_map.may_invent = is_noted or entry.reply.status >= 400
        rewriter = Rewriter(self.id_map, self._own_names(step))
        request = rewriter.request(self._sender.with_key(step), step.operation)
        is_stale = self.id_map.is_stale(entry.request)
        is_narrowed = ((rewriter.has_alias and is_noted) or bool(self.id_map.in_request)) and not is_stale
        reply = redacted_reply(self._exchange(step, request, sockets))  # as the recorded one is
        self.entries.append(HarEntry(request, reply, datetime.now(UTC).isoformat(), needs=needs))

        is_set_up_alike = self._context.set_up is not None and self._script.source == "fake"
        replayed = ReplayedRequest(
            step.name, step.operation, entry.reply, reply, is_narrowed, is_set_up_alike, is_stale
        )
        differences = self._comparer(replayed).compare()
        if any(not each.is_addition for each in differences):
            for side in (reply, entry.reply):
                if reason := profile.refusal_by_account(step.operation, side):
                    raise CannotCheck(reason)
        self._note(step, differences)
        self.compared += 1
        self._pair_traces(replayed)
        if step.name and reply.status < 300 and request.method != "GET":
            path = profile.dialect.contract.match(request.path)[1]
            self._sender.wait_until(profile.unfinished_work(self._client, step.name, self._ours(step, path), reply))
        return request.method == "GET" or (reply.status < 300) == (entry.reply.status < 300)

    def _exchange(self, step: Step, request: HarRequest, sockets: ExitStack) -> HarReply:
        if step.operation is None or step.operation.status != 101 or step.entry.reply.status not in (101, 401):
            return self._sender.send(request)
        opened = self._sender.open_socket(step, request, sockets)
        if isinstance(opened, HarReply):
            return opened
        self._sockets.append((len(self.entries), step, opened))
        return HarReply(status=101)

    def _own_names(self, step: Step) -> OwnNames:
        """Says which parameters to rewrite. A search is one only if it found the run's own objects by name."""
        if step.operation is None:
            return OwnNames()
        names = self._profile.own_names(step.name, step.operation)
        if names.search is None:
            return names
        keyword = dict(parse_qsl(step.entry.request.query)).get(names.search, "").lower()
        found = self._profile.found_names(step.operation, step.entry.reply)
        if found is not None and all(self.id_map.live_id(each) and name.lower() == keyword for each, name in found):
            return names
        return names._replace(suffixed={key: each for key, each in names.suffixed.items() if key != names.search})

    def _ours(self, step: Step, path: Mapping[str, str]) -> dict[str, str]:
        """Gives a path's parameters under our names."""
        dialect = self._profile.dialect
        assert step.name is not None and step.operation is not None
        names = {
            name: dialect.wire_name(step.operation, name) for name in dialect.ours.operations[step.name].path_schemas
        }
        return {name: path[wire] for name, wire in names.items() if wire in path}

    def _pair_traces(self, replayed: ReplayedRequest) -> None:
        old, new = (self._profile.trace_of(parse(each.body)) for each in (replayed.recorded, replayed.live))
        if old and new and self._profile.has_same_events(replayed):
            self._traces[old] = new

    def _compare_messages(self, position: int, step: Step, socket: OpenSocket) -> None:
        recorded = Counter(self._traces_of(step.entry.reply.messages))
        expected = Counter({new: recorded[old] for old, new in self._traces.items()})
        seen: list[str | None] = []

        def is_enough(messages: list[str]) -> bool:
            seen.extend(self._traces_of(messages[len(seen) :]))
            return all(seen.count(trace) >= count for trace, count in expected.items())

        socket.read_until(is_enough)
        socket.read_until(lambda messages: len(messages) >= len(step.entry.reply.messages), _GRACE_SECONDS)
        reply = redacted_reply(HarReply(status=101, messages=socket.messages))
        self.entries[position] = replace(self.entries[position], reply=reply)
        if step.entry.reply.status == 101:
            replayed = ReplayedRequest(
                step.name, step.operation, step.entry.reply, reply, is_narrowed=False, is_set_up_alike=False
            )
            self._note(step, self._comparer(replayed).compare_messages(self._traces))

    def _traces_of(self, messages: Sequence[str]) -> Iterator[str | None]:
        return (self._profile.trace_of(parse(each.encode(errors="replace"))) for each in messages)

    def _comparer(self, replayed: ReplayedRequest) -> ReplyComparer:
        real_is_recorded = self._script.source != "fake" and self._context.set_up is not None
        return ReplyComparer(self._profile, self.id_map, replayed, real_is_recorded=real_is_recorded)

    def _note(self, step: Step, differences: list[FieldDifference]) -> None:
        self.differences += [Located(step.operation, step.label, each) for each in differences]


class _PrerequisiteRefused(Exception):
    """The server would not create an object that the test takes for granted."""

    def __init__(self, operation: Operation, difference: FieldDifference) -> None:
        self.found = Located(operation, f"{operation.label} (to create what a test needs)", difference)


def _create(need: Prerequisite, client: Client, profile: ReplayProfile, sender: Sender, id_map: IdMap) -> Prerequisite:
    """Teaches the map the new ids, and gives the call as it was made."""
    operation = client.operation(need.operation)
    fields, lacking = _expressible(client, operation, need)
    bounds = profile.own_names(need.operation, operation).suffixed
    wire_names = {name: profile.dialect.wire_name(operation, name) for name in fields}
    suffixed = {name: bounds[wire] for name, wire in wire_names.items() if wire in bounds}
    fields = Rewriter(id_map, OwnNames(suffixed)).fields(fields)
    answers: list[Answer] = []

    def call() -> Response:
        answers.append(client.call(need.operation, fields))
        return answers[-1].response

    reply = sender.retrying(call)
    if reply.status >= 300:
        if reason := profile.refusal_by_account(operation, reply):
            raise CannotCheck(reason)
        raise _PrerequisiteRefused(operation, status_difference(profile, HarReply(status=operation.status), reply))
    gives, unlike = {place: _dig(answers[-1].data, place, operation) for place in need.gives}, [*need.unlike, *lacking]
    for place, recorded in need.gives.items():
        id_map.learn(recorded, gives[place], "id", is_identity=True)
        id_map.unlike.setdefault(recorded, unlike)
    sender.wait_until(profile.unfinished_work(client, need.operation, fields, reply))
    return Prerequisite(need.operation, fields, gives, unlike)


def _expressible(client: Client, operation: Operation, need: Prerequisite) -> tuple[dict[str, object], list[str]]:
    """The fields that the contract has a place for, and the last parts of the others' names."""
    kept, lacking = {}, []
    for name, value in need.fields.items():
        try:
            client.target.dialect.to_wire(operation, {name: value})
            kept[name] = value
        except NotInContract:
            if operation.method != "POST" or not need.gives:  # only a new object can do without a field
                raise
            lacking.append(name.rpartition(".")[2])
    return kept, lacking


def _dig(data: Any, place: str, operation: Operation) -> str:
    try:
        for step in place.split("."):
            data = data[int(step) if step.isdecimal() else step]
    except (LookupError, TypeError):
        data = None
    if not isinstance(data, str):
        raise _PrerequisiteRefused(operation, FieldDifference(place, "string", MISSING, is_declared=True))
    return data
