"""Plans a replay: which tests' requests are sent, and why the others are not."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import NamedTuple

from mockserver.conformance.replay.guide import ReplayGuide
from mockserver.conformance.replay.rewriting import without_boundary
from mockserver.control.recording.privacy import Censor
from mockserver.errors import MockServerError
from mockserver.har.model import HarEntry, Recording
from mockserver.har.routing import operation_of, pages_of
from mockserver.openapi.contract import Operation


class Cue(NamedTuple):
    """A recorded request, with what it calls."""

    entry: HarEntry
    operation: Operation | None
    name: str | None  # our operationId


class Outlay(NamedTuple):
    label: str  # the method and the path
    permissions: Sequence[str]
    is_prerequisite: bool


@dataclass
class ReplayScript:
    """Requests that are sent once, for every test that made them."""

    cues: Sequence[Cue]
    tests: list[str] = field(default_factory=list)
    obstacle: str = ""


def plan(recording: Recording, service: str, guide: ReplayGuide, *, on_fake: bool) -> list[ReplayScript]:
    scripts: dict[str, ReplayScript] = {}
    for title, entries in _scenes(recording, service, guide):
        cues = [_cue(entry, guide) for entry in entries]
        cues = [cue._replace(entry=replace(cue.entry, obstacle=_obstacle(cue, guide, on_fake))) for cue in cues]
        # A test stands or falls as a whole. In a file without our notes, each request does so alone.
        obstacles = [cue.entry.obstacle for cue in cues if cue.entry.obstacle and recording.source is not None]
        script = ReplayScript(cues, obstacle=next(iter(obstacles), ""))
        scripts.setdefault(script.obstacle + _fingerprint(cues, guide, on_fake), script).tests.append(title)
    return list(scripts.values())


def expenses(cues: Sequence[Cue], guide: ReplayGuide) -> list[Outlay]:
    """The calls that are more than reads, in order."""
    calls = []
    for entry, operation, name in cues:
        for need in entry.needs:
            if made := guide.dialect.operation(need.operation):
                calls.append(Outlay(made.label, guide.permissions(need.operation, made.method, None), True))
        label = operation.label if operation else f"{entry.request.method} {entry.request.path}"
        calls.append(Outlay(label, guide.permissions(name, entry.request.method, entry), False))
    return [call for call in calls if call.permissions]


def without_needs(script: ReplayScript) -> ReplayScript | None:
    """The same requests on the account's own data, if none of them names an object that would have been created."""
    made = {each.encode() for cue in script.cues for need in cue.entry.needs for each in need.gives.values()}
    for request in (cue.entry.request for cue in script.cues):
        text = f"{request.path} {request.query} {request.headers}".encode().lower() + request.body.lower()
        if any(each in text for each in made):
            return None
    return replace(script, cues=[cue._replace(entry=replace(cue.entry, needs=())) for cue in script.cues])


def require_same_contract(recording: Recording, service: str, guide: ReplayGuide) -> None:
    is_vendors = guide.dialect.contract is not guide.dialect.ours
    entries = [entry for page in recording.pages for entry in page.entries if entry.service == service]
    if entries and is_vendors != (service in recording.vendor_contracts):
        kind, advice = ("the bundled", "leave out") if is_vendors else ("a vendor's", "name it with")
        raise MockServerError(f"the recording was made with {kind} contract; {advice} --{service}-contract")
    for request in (each.request for each in entries if 200 <= each.reply.status < 300 and not each.obstacle):
        if guide.dialect.contract.match(request.path)[0] is None:
            raise MockServerError(
                f"the recording was made with another contract: this one has no path {request.path[:200]};"
                " record again, or compare the two with mockserver diff"
            )


def _scenes(recording: Recording, service: str, guide: ReplayGuide) -> Iterator[tuple[str, list[HarEntry]]]:
    for page in pages_of(recording, guide.dialect.contract, service):
        scenes: defaultdict[int, list[HarEntry]] = defaultdict(list)
        for entry in page.entries:
            if entry.reply.status != HTTPStatus.NOT_MODIFIED:  # only a browser with a cache gets it
                scenes[entry.scene].append(entry)
        for number, entries in enumerate(scenes.values(), 1):
            yield f"{page.title} (part {number})" if len(scenes) > 1 else page.title, entries


def _cue(entry: HarEntry, guide: ReplayGuide) -> Cue:
    """Routes an entry, and cleans it as our own recordings are, since a file may come from anywhere."""
    operation = operation_of(entry.request, guide.dialect.contract)
    censor = Censor(entry.request, operation, {})
    entry = replace(entry, request=censor.request(), reply=censor.reply(entry.reply))
    return Cue(entry, operation, guide.dialect.name_of(operation) if operation else None)


def _obstacle(cue: Cue, guide: ReplayGuide, on_fake: bool) -> str:
    for need in cue.entry.needs:
        operation = guide.dialect.ours.operations.get(need.operation)
        if operation is None or any(map(guide.is_paid, guide.permissions(need.operation, operation.method, None))):
            return f"its prerequisites name {need.operation}, which a replay never calls for that"
    return cue.entry.obstacle or guide.obstacle(cue.operation, cue.entry, on_fake=on_fake) or ""


def _fingerprint(cues: Sequence[Cue], guide: ReplayGuide, on_fake: bool) -> str:
    """Gives the same text for tests that send the same requests and get the same statuses, whatever their ids."""
    parts: list[object] = []
    for entry, _, _ in cues:
        request, setting = entry.request, entry.setting if on_fake else None
        parts.append((request.method, request.path, request.query, without_boundary(request), entry.needs, setting))
        parts.append((entry.reply.status, len(entry.reply.messages)))
    numbers: dict[str, int] = {}

    def number(found: re.Match[str]) -> str:
        return f"<{numbers.setdefault(found[0], len(numbers))}>"

    return guide.ids.sub(number, repr(parts)) if guide.ids else repr(parts)
