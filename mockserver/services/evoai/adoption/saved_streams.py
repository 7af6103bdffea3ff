"""Makes example events of a real stream that a user has saved. They keep its shape, and none of the account's text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from mockserver.documents.document import read_text
from mockserver.documents.event_stream import StreamEvent, read_events
from mockserver.errors import MockServerError
from mockserver.har.reading import read_har
from mockserver.openapi.contract import PATH_PARAMETER, UUID, Operation
from mockserver.openapi.inputs import Unreadable, read_json
from mockserver.services.evoai.adoption.matching import synonyms
from mockserver.services.evoai.adoption.matching.words import all_words, split, word_set
from mockserver.services.evoai.adoption.streams import ExampleEvent, is_error

MAX_SHAPES = 200

# Clients compare the values of these fields. A value may be the account's too, so only a public word is kept.
_CHOICES = word_set("event type kind object role status state mode reason action op phase stage code")
_CHOICE = re.compile(r"[A-Za-z][A-Za-z_.:-]{0,60}[0-9]?")
_PUBLIC_WORDS = word_set(
    " ".join(synonyms.VALUES.values())
    + " chat completion response output start started begin in progress partial length limit max turn sequence filter"
    " tool call function system block part item source citation retrieval search thinking reasoning generating timeout"
    " append replace add remove update updated image document url usage stream eof"
)
_MARKER = re.compile(r"\[[A-Z_]{1,20}\]|DONE|END|EOF")
# Even the keys of these objects are the account's.
_OWN_OBJECTS = re.compile(
    r"(?i)(in|out)puts|variables|vars|arg(ument)?s|parameters|headers|.*labels|process_?data|tool_?input|custom_?(fields|data)"
)
_FIELD_NAME = re.compile(r"[A-Za-z_$@][A-Za-z_-]{0,60}[0-9]{0,3}[A-Za-z_]{0,20}")
_SECONDS = 1_767_225_600
_STAND_INS = [
    (UUID, "00000000-0000-4000-8000-000000000000"),
    (re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(z|[+-][\d:]+)?", re.IGNORECASE), "2026-01-01T00:00:00Z"),
    (re.compile(r"https?://\S+"), "https://example.invalid/"),
    (re.compile(r"-?\d+\.\d+"), "0.0"),
]

_Place = tuple[str, ...]


class _Scrubbed(NamedTuple):
    event: ExampleEvent
    texts: dict[_Place, str]  # what each free text really was


def example_events(sources: Sequence[Path], contract: Path, chats: Sequence[Operation]) -> str:
    """The fullest of the streams, and an error event from any, as `events` in a bindings file holds them."""
    published = set(re.findall(r"[\w.:-]*\w", read_text(contract)))
    streams = [_examples(stream, source, published) for source in sources for stream in _streams(source, chats)]
    whole = [each for each in streams if not any(map(is_error, each))]
    best = max(whole or streams, key=lambda stream: len(_text(stream)))
    errors = [event for stream in streams for event in stream if is_error(event)]
    return _text([*(each for each in best if not is_error(each)), *errors[:1]])


def _streams(source: Path, chats: Sequence[Operation]) -> list[list[StreamEvent]]:
    text = "" if source.suffix.lower() == ".har" else read_text(source)
    if source.suffix.lower() != ".har" and not re.match(r'\s*\{\s*"log"', text):
        if events := read_events(f"{text}\n\n".encode()):  # an editor may have trimmed the last empty line
            return [events]
        advice = "save the reply to a chat that asks for a stream, as `curl -N` prints it"
        raise MockServerError(f'{source}: it has no line that begins with "data:"; {advice}')
    recording = read_har(source)
    if recording.source == "fake":
        raise MockServerError(f"{source}: it was recorded on the fake, so its events are not the service's")
    ends = ("[^/]+".join(map(re.escape, PATH_PARAMETER.split(each.written_path)[::2])) for each in chats)
    is_chat = re.compile(f"(?:{'|'.join(ends)})/?$").search
    entries = (entry for page in recording.pages for entry in page.entries if is_chat(entry.request.path))
    if streams := [events for each in entries if each.reply.is_stream and (events := each.reply.events())]:
        return streams
    labels = " or ".join(each.label for each in chats)
    advice = "browsers often leave a stream's body out, so save one with `curl -N`"
    raise MockServerError(f"{source}: it holds no streamed reply to {labels}; {advice}")


def _examples(stream: list[StreamEvent], source: Path, published: set[str]) -> list[ExampleEvent]:
    """The first two events of each shape. A text of the second is the same, another, or longer, as it really was."""
    events = [_parsed(each, source) for each in stream]
    scrubbed = [_scrubbed(each, published, {}) for each in events]
    shapes = [_text([each.event]) for each in scrubbed]
    if len(set(shapes)) > MAX_SHAPES:
        raise MockServerError(f"{source}: its events have more than {MAX_SHAPES} shapes; save a shorter stream")
    texts: defaultdict[str, list[dict[_Place, str]]] = defaultdict(list)
    for each, shape in zip(scrubbed, shapes, strict=True):
        texts[shape].append(each.texts)
    seen, examples = Counter[str](), []
    for event, shape in zip(events, shapes, strict=True):
        seen[shape] += 1
        if seen[shape] <= 2:
            stand_ins = dict(_later_texts(texts[shape])) if seen[shape] == 2 else {}
            examples.append(_scrubbed(event, published, stand_ins).event)
    return examples


def _later_texts(texts: list[dict[_Place, str]]) -> Iterator[tuple[_Place, str]]:
    for place in texts[0]:
        values = [each.get(place, "") for each in texts]
        if len(set(values)) > 1:
            grows = all(later.startswith(earlier) for earlier, later in pairwise(values))
            yield place, "text and more" if grows else "more"


def _parsed(event: StreamEvent, source: Path) -> ExampleEvent:
    name = event.name.strip() if event.name else ""
    if not event.data.lstrip().startswith(("{", '["', "[{")) and not re.fullmatch('".*"', event.data):
        return ExampleEvent(name, event.data)
    try:
        data = read_json(event.data.encode())
    except Unreadable as error:
        raise MockServerError(f"{source}: an event cannot be read ({error}); save a stream to its end") from None
    if not isinstance(data, dict):
        raise MockServerError(f"{source}: an event is JSON but no object, which the fake cannot send")
    return ExampleEvent(name, data)


def _places_of_kind(event: ExampleEvent) -> list[_Place]:
    """Where the service says which event this is, and which error, in words of its own."""
    keys = [key for key in ("event", "type") if key in event.data and event.name in ("", "message", "error")]
    codes: list[_Place] = [("code",), ("error", "code"), ("error", "type")] if is_error(event) else []
    return [*((key,) for key in keys[:1]), *codes]


def _scrubbed(event: ExampleEvent, published: set[str], stand_ins: dict[_Place, str]) -> _Scrubbed:
    """`published` has the words of the vendor's file."""
    texts: dict[_Place, str] = {}

    def is_public(value: str) -> bool:
        return value in published or value == event.name or _PUBLIC_WORDS.issuperset(all_words(value))

    def scrub(value: Any, place: _Place) -> Any:
        words = split(place[-1]) if place else ()
        if isinstance(value, dict):
            is_own = (place and _OWN_OBJECTS.fullmatch(place[-1])) or ("[]" in place and "metadata" in words)
            names = [] if is_own else filter(_FIELD_NAME.fullmatch, value)
            return {name: scrub(value[name], (*place, name)) for name in names}
        if isinstance(value, list):
            return [scrub(item, (*place, "[]")) for item in value[:1]]
        if not isinstance(value, str):
            return _number(value, words) if type(value) in (int, float) else value
        if not value or (not place and _MARKER.fullmatch(value) and is_public(value)):
            return value
        if not _CHOICES.isdisjoint(words[-1:]) and _CHOICE.fullmatch(value):
            return value if is_public(value) or place in _places_of_kind(event) else "other"
        if stand_in := next((each for form, each in _STAND_INS if form.fullmatch(value.lower())), None):
            return stand_in
        texts[place] = value
        return stand_ins.get(place, "text")

    name = event.name if not event.name or _CHOICE.fullmatch(event.name) else "other"
    return _Scrubbed(ExampleEvent(name, scrub(event.data, ())), texts)


def _number(value: float, words: Sequence[str]) -> float:
    """A time stays a time in the same unit, and a status stays. Any other may be an id, a price or a count."""
    if words in (("status",), ("code",), ("status", "code")) and 100 <= value < 600:
        return value
    for scale in (1, 1000):
        if 10**9 <= value / scale < 10**10:
            return type(value)(_SECONDS * scale)
    return type(value)(0)


def _text(events: Sequence[ExampleEvent]) -> str:
    blocks = []
    for name, data in events:
        line = f"data: {data if isinstance(data, str) else orjson.dumps(data).decode()}"
        blocks.append(f"event: {name}\n{line}" if name else line)
    return "\n\n".join(blocks)
