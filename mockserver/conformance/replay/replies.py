"""Compares a recorded reply with a live one: the status, the media type, and then the body or the events."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from mockserver.conformance.replay.bodies import MISSING, BodyComparer, FieldDifference, Place
from mockserver.conformance.replay.profile import INVALID, ReplayedRequest, ReplayProfile, Treatment
from mockserver.conformance.replay.rewriting import EVERY_FIELD, IdMap
from mockserver.conformance.target import FieldPath
from mockserver.conformance.wire import NOT_JSON, parse
from mockserver.documents.event_stream import StreamEvent
from mockserver.har.model import HarReply
from mockserver.openapi.contract import EVENT_STREAM, Operation
from mockserver.openapi.schemas import Declared

STATUS, MEDIA_TYPE, EVENTS = "the status", "the media type", "the order of events"


class _Event(NamedTuple):
    kind: str
    line: str | None  # what its `event:` line says
    document: object
    is_piece: bool


class ReplyComparer:
    def __init__(
        self, profile: ReplayProfile, id_map: IdMap, replayed: ReplayedRequest, *, real_is_recorded: bool
    ) -> None:
        self._profile, self._replayed, self._real_is_recorded = profile, replayed, real_is_recorded
        self._treat = profile.treatments(replayed)
        self._our_name = cache(self._find_our_name)
        self._bodies = BodyComparer(id_map, self._treatment, real_is_recorded=real_is_recorded)
        self._declared = _declared_reply(replayed.operation, replayed.recorded.status, replayed.recorded.media_type)

    def compare(self) -> list[FieldDifference]:
        recorded, live = self._replayed.recorded, self._replayed.live
        found = []
        if recorded.status != live.status:
            found.append(status_difference(self._profile, recorded, live))
            if not all(200 <= each.status < 300 and each.body for each in (recorded, live)):
                return found
        if recorded.media_type != live.media_type and (recorded.body or live.body):
            found.append(FieldDifference(MEDIA_TYPE, recorded.media_type or "none", live.media_type or "none", True))
        if recorded.is_stream and live.is_stream and (operation := self._replayed.operation):
            sides = [[self._event(operation, each) for each in reply.events()] for reply in (recorded, live)]
            found += self._compare_events(*sides)
        elif not recorded.is_stream and not live.is_stream:
            found += self._compare_bodies(recorded, live)
        return found + self._bodies.differences

    def compare_messages(self, traces: Mapping[str, str]) -> list[FieldDifference]:
        """Compares a WebSocket's messages. `traces` pairs the requests that should have caused the same ones."""
        operation, profile = self._replayed.operation, self._profile
        assert operation is not None
        recorded, live = (
            [self._event(operation, StreamEvent(None, each)) for each in reply.messages]
            for reply in (self._replayed.recorded, self._replayed.live)
        )
        found = self._compare_events(recorded[:1], live[:1]) if recorded else []
        for old, new in traces.items():
            # The client may have left before the last of them.
            if expected := [each for each in recorded if profile.trace_of(each.document) == old]:
                caused = [each for each in live if profile.trace_of(each.document) == new]
                found += self._compare_events(expected, caused, is_start=True)
        for kind in dict.fromkeys(each.kind for each in recorded):
            sides = [[each.document for each in side if each.kind == kind] for side in (recorded, live)]
            if all(isinstance(each, dict) for side in sides for each in side):
                self._bodies.compare_shapes(sides[0], sides[1], self._place(kind, sides[0][0]))
        return found + self._bodies.differences

    def _compare_bodies(self, recorded: HarReply, live: HarReply) -> Iterator[FieldDifference]:
        old, new = parse(recorded.body), parse(live.body)
        if old is not NOT_JSON and new is not NOT_JSON:
            self._bodies.compare(old, new, Place(self._declared))
        elif old is not NOT_JSON or new is not NOT_JSON:
            if self._treat(()) is not Treatment.IGNORED:
                yield FieldDifference("the body", _kind_of_body(recorded, old), _kind_of_body(live, new))
        elif recorded.body and self._declared.choices():
            texts = (each.body.decode(errors="replace") for each in (recorded, live))
            self._bodies.compare(next(texts), next(texts), Place(self._declared))

    def _compare_events(
        self, recorded: Sequence[_Event], live: Sequence[_Event], *, is_start: bool = False
    ) -> list[FieldDifference]:
        ours, real = (live, recorded) if self._real_is_recorded else (recorded, live)
        added = {each.kind for each in real} - {each.kind for each in ours} - {"error"}
        old, new = (_order([each for each in side if each.kind not in added]) for side in (recorded, live))
        if old != (new[: len(old)] if is_start else new):
            old, new = _order(recorded), _order(live)
            return [
                FieldDifference(
                    EVENTS, ", ".join(old) or "no event", ", ".join(new) or "no event", bool(self._declared)
                )
            ]
        found = [] if is_start else [self._added_event(kind) for kind in sorted(added)]
        for first, second in _pairs(recorded, live):
            if first.line != second.line:
                has_none = (second if self._real_is_recorded else first).line is None
                lines = first.line or MISSING, second.line or MISSING
                found.append(FieldDifference(f"{first.kind} event: its event line", *lines, is_addition=has_none))
            if first.document is not NOT_JSON and second.document is not NOT_JSON:
                self._bodies.compare(first.document, second.document, self._place(first.kind, first.document))
        return found

    def _place(self, kind: str, document: object) -> Place:
        return Place(self._declared.matching(document), f"{kind} event: ")

    def _added_event(self, kind: str) -> FieldDifference:
        sides = ("an event", MISSING) if self._real_is_recorded else (MISSING, "an event")
        return FieldDifference(f"{kind} event", *sides, is_addition=True)

    def _event(self, operation: Operation, event: StreamEvent) -> _Event:
        document = parse(event.data.encode(errors="replace"))
        if document is NOT_JSON:
            return _Event(event.name or event.data[:40], event.name, document, is_piece=False)
        kind = self._profile.event_kind(operation, document) or event.name or "unnamed"
        return _Event(kind, event.name, document, self._profile.is_piece(operation, document))

    def _treatment(self, path: FieldPath, unlike: Collection[str]) -> Treatment:
        name = self._our_name(path)
        treatment = self._treat(name)
        if treatment is Treatment.MEMBERS and self._replayed.is_stale:
            return Treatment.TYPE
        is_unlike = EVERY_FIELD in unlike or (name and name[-1] in unlike)
        return Treatment.TYPE if is_unlike and treatment is Treatment.VALUE else treatment

    def _find_our_name(self, path: FieldPath) -> FieldPath | None:
        replayed = self._replayed
        if replayed.name is None or replayed.operation is None or replayed.recorded.status >= 300:
            return path
        name = self._profile.dialect.reply_field(replayed.operation, path, is_frame=replayed.recorded.is_stream)
        if name is None:
            return None if path else ()
        return tuple(part for step in name for part in step.split("."))


def status_difference(profile: ReplayProfile, recorded: HarReply, live: HarReply) -> FieldDifference:
    """A request that one side finds invalid has a field at fault. Any other status speaks of its route."""
    is_invalid = recorded.status in INVALID or live.status in INVALID
    details = profile.details(live) or profile.details(recorded)
    outcomes = profile.outcome(recorded), profile.outcome(live)
    return FieldDifference(STATUS, *outcomes, is_declared=True, is_route=not is_invalid, details=details)


def _order(events: Sequence[_Event]) -> list[str]:
    """Gives the kinds of the events in order, with a run of pieces as one event."""
    kinds: list[str] = []
    for event in events:
        if not (event.is_piece and kinds[-1:] == [event.kind]):
            kinds.append(event.kind)
    return kinds


def _pairs(recorded: Sequence[_Event], live: Sequence[_Event]) -> Iterator[tuple[_Event, _Event]]:
    """Events of one kind are paired in order. Where one side has more pieces, they meet the other's last."""
    for kind in dict.fromkeys(each.kind for each in recorded):
        old, new = ([each for each in side if each.kind == kind] for side in (recorded, live))
        if new:
            for index in range(max(len(old), len(new)) if old[0].is_piece else min(len(old), len(new))):
                yield old[min(index, len(old) - 1)], new[min(index, len(new) - 1)]


def _kind_of_body(reply: HarReply, document: object) -> str:
    if document is not NOT_JSON:
        return "JSON"
    return "not JSON" if reply.body else "empty"


def _declared_reply(operation: Operation | None, status: int, media_type: str) -> Declared:
    """Gives what the contract says of a reply's body or, for a stream or a WebSocket, of each event."""
    if operation is None or (response := operation.response(status)) is None:
        return Declared()
    if status == 101 or media_type == EVENT_STREAM:
        return operation.frames
    content = response.content.get(media_type, {})
    return Declared([content.get("itemSchema", content.get("schema", response.schema))])
