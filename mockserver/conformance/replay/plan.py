"""Plans a replay: which tests' requests are sent, what they cost, and why the others are not sent."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import NamedTuple

from mockserver.conformance.replay.profile import ReplayProfile
from mockserver.conformance.replay.rewriting import without_boundary
from mockserver.har.model import HarEntry, Recording, Source, operation_of, pages_of
from mockserver.har.redaction import redacted_entries
from mockserver.openapi.contract import Operation


class Step(NamedTuple):
    """A recorded request, with what it calls."""

    entry: HarEntry
    operation: Operation | None
    name: str | None  # our operationId

    @property
    def label(self) -> str:
        return self.operation.label if self.operation else f"{self.entry.request.method} {self.entry.request.path}"


class Cost(NamedTuple):
    label: str  # the method and the path
    permissions: Sequence[str]
    is_prerequisite: bool


@dataclass
class ReplayScript:
    """Requests that are sent once, for every test that made them."""

    steps: Sequence[Step]
    source: Source | None  # of its recording
    tests: list[str] = field(default_factory=list)
    obstacle: str = ""


def plan(recordings: Iterable[Recording], service: str, profile: ReplayProfile, *, on_fake: bool) -> list[ReplayScript]:
    scripts: dict[str, ReplayScript] = {}
    for recording in recordings:
        for title, entries in _scenes(recording, service, profile):
            steps = [_with_obstacle(step, profile, on_fake) for step in _steps(entries, profile)]
            # A test stands or falls as a whole. In a file without our notes, each request does so alone.
            obstacles = [step.entry.obstacle for step in steps if step.entry.obstacle and recording.source is not None]
            script = ReplayScript(steps, recording.source, obstacle=next(iter(obstacles), ""))
            scripts.setdefault(_fingerprint(script, profile, on_fake), script).tests.append(title)
    return list(scripts.values())


def costs(steps: Sequence[Step], profile: ReplayProfile) -> list[Cost]:
    """The calls that are more than reads, in order."""
    calls = []
    for step in steps:
        for need in step.entry.needs:
            if made := profile.dialect.operation(need.operation):
                calls.append(Cost(made.label, profile.permissions(made, made.method, None), True))
        calls.append(
            Cost(step.label, profile.permissions(step.operation, step.entry.request.method, step.entry), False)
        )
    return [call for call in calls if call.permissions]


def without_needs(script: ReplayScript) -> ReplayScript | None:
    """The same requests on the account's own data, if none of them names an object that would have been created."""
    made = {each.encode() for step in script.steps for need in step.entry.needs for each in need.gives.values()}
    for request in (step.entry.request for step in script.steps):
        text = f"{request.path} {request.query} {request.headers}".encode().lower() + request.body.lower()
        if any(each in text for each in made):
            return None
    return replace(script, steps=[step._replace(entry=replace(step.entry, needs=())) for step in script.steps])


def contract_mismatch(recording: Recording, service: str, profile: ReplayProfile) -> str | None:
    """What the real service said holds under any contract that has its paths, so an edited one can be tried on it."""
    is_vendors = profile.dialect.contract is not profile.dialect.ours
    entries = [entry for page in recording.pages for entry in page.entries if entry.service == service]
    if entries and recording.source == "fake" and is_vendors != (service in recording.vendor_contracts):
        kind, advice = ("the bundled", "leave out") if is_vendors else ("a vendor's", "name it with")
        return f"it was made with {kind} contract; {advice} --{service}-contract"
    for request in (each.request for each in entries if 200 <= each.reply.status < 300 and not each.obstacle):
        if profile.dialect.contract.match(request.path)[0] is None:
            return (
                f"it was made with another contract: this one has no path {request.path[:200]};"
                " record again, or compare the two with mockserver diff"
            )
    return None


def _scenes(recording: Recording, service: str, profile: ReplayProfile) -> Iterator[tuple[str, list[HarEntry]]]:
    for page in pages_of(recording, profile.dialect.contract, service, with_unknown=True):
        scenes: defaultdict[int, list[HarEntry]] = defaultdict(list)
        for entry in page.entries:
            if entry.reply.status != HTTPStatus.NOT_MODIFIED:  # only a browser with a cache gets it
                scenes[entry.scene].append(entry)
        for number, entries in enumerate(scenes.values(), 1):
            yield f"{page.title} (part {number})" if len(scenes) > 1 else page.title, entries


def _steps(entries: Sequence[HarEntry], profile: ReplayProfile) -> list[Step]:
    """Routes the entries, and redacts them as our own recordings are, since a file may come from anywhere."""
    calls = [(entry, operation_of(entry.request, profile.dialect.contract)) for entry in entries]
    return [
        Step(entry, operation, profile.dialect.name_of(operation) if operation else None)
        for entry, (_, operation) in zip(redacted_entries(calls), calls, strict=True)
    ]


def _with_obstacle(step: Step, profile: ReplayProfile, on_fake: bool) -> Step:
    return step._replace(entry=replace(step.entry, obstacle=_obstacle(step, profile, on_fake)))


def _obstacle(step: Step, profile: ReplayProfile, on_fake: bool) -> str:
    for need in step.entry.needs:
        operation = profile.dialect.ours.operations.get(need.operation)
        if operation is None or any(map(profile.is_paid, profile.permissions(operation, operation.method, None))):
            return f"its prerequisites name {need.operation}, which a replay never calls for that"
    return step.entry.obstacle or profile.obstacle(step.operation, step.entry, on_fake=on_fake) or ""


def _fingerprint(script: ReplayScript, profile: ReplayProfile, on_fake: bool) -> str:
    """Gives the same text for tests that send the same requests and get the same statuses, whatever their ids."""
    parts: list[object] = [script.source, script.obstacle]
    for entry, _, _ in script.steps:
        request, setting = entry.request, entry.setting if on_fake else None
        parts.append((request.method, request.path, request.query, without_boundary(request), entry.needs, setting))
        parts.append((entry.reply.status, len(entry.reply.messages)))
        if on_fake and script.source != "fake":  # each real reply may show something new, and comparing it is free
            parts.append(entry.reply.body)
    numbers: dict[str, int] = {}

    def number(found: re.Match[str]) -> str:
        return f"<{numbers.setdefault(found[0], len(numbers))}>"

    return profile.ids.sub(number, repr(parts)) if profile.ids else repr(parts)


def dry_run_lines(recordings: Collection[Recording], replay_profiles: Mapping[str, ReplayProfile]) -> Iterator[str]:
    sent, skipped, calls = 0, 0, list[tuple[bool, Cost]]()
    for service, profile in replay_profiles.items():
        for script in plan(recordings, service, profile, on_fake=False):
            same = f" (and {len(script.tests) - 1} with the same requests)" if len(script.tests) > 1 else ""
            yield f"{service} {script.tests[0]}{same}"
            if script.obstacle:
                skipped += len(script.tests)
                yield f"  not replayed: {script.obstacle}"
                continue
            sent += len(script.tests)
            usable = [step for step in script.steps if not step.entry.obstacle]
            own = [(profile.is_paid(each.permissions[-1]), each) for each in costs(usable, profile)]
            yield from _counted(own) or ["  only reads"]
            yield from (
                f"  left out: {step.label}: {step.entry.obstacle}" for step in script.steps if step.entry.obstacle
            )
            calls += own
    paid = sum(is_paid for is_paid, _ in calls)
    flags = dict.fromkeys(f"--allow-{name}" for _, call in calls for name in call.permissions)
    yield ""
    yield f"Tests: {sent} to replay, {skipped} not. Writes: {len(calls) - paid}. Paid calls: {paid}. Nothing was sent."
    if flags:
        yield f"To replay them all, give {' '.join(flags)}. What the run creates is deleted after each test."


def _counted(calls: list[tuple[bool, Cost]]) -> list[str]:
    lines = Counter(_line(call, is_paid) for is_paid, call in calls)
    return [f"  {count:>3} {line}" for line, count in lines.items()]


def _line(call: Cost, is_paid: bool) -> str:
    kind = "paid" if is_paid else "write"
    purpose = " (to create what it needs)" if call.is_prerequisite else ""
    return f"{kind:<5}  {call.label}{purpose}"
