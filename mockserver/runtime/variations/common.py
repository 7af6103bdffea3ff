"""The variations that more than one service can have."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from mockserver.runtime.faults import events, failures, fields, streams
from mockserver.runtime.variations.variation import Variation

_AWKWARD_TEXT = 'Привет, 世界 🙂 data: C:\\new\\u "\n\n'
_LONG_TEXT = "long " * 28_000  # above the 64 KiB of Go's and asyncio's lines, and the 128 KiB of aiohttp's


def of_fields(name: str, description: str, fault: fields.FieldFault, doubt: str | None = None) -> Variation:
    return Variation(name, description, [fault], harmless=True, by_operation=False, changes_fields=True, doubt=doubt)


def unknown_fields(users_own: Collection[str]) -> Variation:
    description = "added an unknown field to each object of its replies"
    return of_fields("unknown_fields", description, fields.UnknownFields(users_own))


def optional_fields_absent(users_own: Collection[str], kept: Collection[str], doubt: str | None = None) -> Variation:
    description = "left out the fields that its contract marks optional"
    return of_fields("optional_fields_absent", description, fields.OptionalFieldsAbsent(users_own, kept=kept), doubt)


def unknown_events(kind_fields: Sequence[str], envelope_of: Callable[[dict[str, Any]], dict[str, Any]]) -> Variation:
    description = "sent events of an unknown kind between the usual ones"
    return of_streams("unknown_events", description, events.UnknownEvents(kind_fields, envelope_of))


def of_streams(
    name: str, description: str, *faults: streams.StreamFault, doubt: str | None = None, builds_on: Sequence[str] = ()
) -> Variation:
    is_failure = any(fault.interrupts for fault in faults)
    return Variation(
        name, description, faults, harmless=not is_failure, family="stream", doubt=doubt, builds_on=builds_on
    )


def final_refusal(name: str, description: str, *errors: str) -> Variation:
    return Variation(name, description, [failures.ServiceError(*errors)], is_final=True)


CLOSED_CONNECTIONS = Variation(
    "closed_connections",
    "closed the connection after each reply",
    [fields.ClosedConnections()],
    harmless=True,
    by_operation=False,
)

EVENT_STREAM_VARIATIONS = (
    of_streams("split_frames", "split each frame of the stream across chunks", events.SplitEverywhere()),
    of_streams("merged_frames", "sent several frames of the stream in one chunk", events.MergedFrames()),
    of_streams(
        "comment_lines",
        'put the comment line ": keep-alive" between the frames of the stream',
        events.FrameWithoutData(b": keep-alive"),
    ),
    of_streams(
        "empty_events",
        'put the frame "event: ping", which has no data, between the frames of the stream',
        events.FrameWithoutData(b"event: ping"),
    ),
    of_streams("crlf_lines", "ended the lines of the stream with CRLF", events.CrlfLines()),
    of_streams(
        "awkward_text",
        'added a field with Cyrillic, CJK, an emoji, "data: " and backslashes to each event, and cut inside letters',
        events.ExtraText("text", _AWKWARD_TEXT),
        events.SplitEverywhere(),
        builds_on=("unknown_fields", "split_frames"),
    ),
    of_streams(
        "line_separator",
        "added a field with the character U+2028, which ends no line of a stream, to each event",
        events.ExtraText("separator", "one\u2028two"),
        doubt="JSON allows this character as it is, but EvoAI may escape it",
        builds_on=("unknown_fields",),
    ),
    of_streams(
        "long_frame",
        f"sent frames of {len(_LONG_TEXT) // 1000} KB",
        events.ExtraText("bulk", _LONG_TEXT, frames=2),
        doubt="nothing limits a frame's size, but EvoAI may never send one so long",
        builds_on=("unknown_fields",),
    ),
    of_streams(
        "no_charset",
        "named no charset on the stream, and added a field in Cyrillic to each event",
        events.NoCharset(),
        events.ExtraText("letters", "Архив"),  # in Latin-1, one of its bytes ends a line
        doubt="a stream is always UTF-8, but EvoAI may always say so",
        builds_on=("unknown_fields", "line_separator"),
    ),
    of_streams("cut_stream", "broke the connection after the stream's first frame", streams.StreamCut(1)),
    Variation(
        "stream_ends_early",
        "was behind a gateway that ended the stream in good order after its first frame",
        [streams.StreamEnd(1)],
        family="stream",
        for_each_test=True,
    ),
    of_streams("error_frame", "ended the stream with an error frame after its first frame", streams.StreamError(1)),
)

COMMON_FAILURES = (
    Variation(
        "stays_unreachable",
        "reset the connection, however often it was asked",
        [failures.ConnectionReset()],
        lasts=True,
        for_each_test=True,
    ),
    Variation("lost_reply", "did the work, and the connection broke before the reply", [failures.LostReply()]),
    Variation(
        "truncated_body",
        "did the work, and the connection broke halfway through the reply",
        [failures.TruncatedUnlessStreamed()],
    ),
    Variation("unavailable", "answered 503", [failures.ServerError(503)]),
    Variation(
        "stays_unavailable",
        "answered 503, however often it was asked",
        [failures.ServerError(503)],
        lasts=True,
        follows="unavailable",
    ),
    Variation("bad_gateway", "was behind a gateway that answered 502 with an HTML page", [failures.BadGateway()]),
    Variation(
        "outage",
        "went down as a whole, and reset every connection from then on",
        [failures.ConnectionReset()],
        lasts=True,
        spreads=True,
        for_each_test=True,
        needs="short_pages",
    ),
    Variation("never_answers", "accepted the request, and never answered", [failures.NoAnswer()], family="timeout"),
)
