"""`--dry-run`: what a replay would write and pay for."""

from collections import Counter
from collections.abc import Iterator, Mapping

from mockserver.conformance.replay.guide import ReplayGuide
from mockserver.conformance.replay.scripts import Outlay, expenses, plan
from mockserver.har.model import Recording


def dry_run_lines(recording: Recording, guides: Mapping[str, ReplayGuide]) -> Iterator[str]:
    sent, skipped, calls = 0, 0, list[tuple[bool, Outlay]]()
    for service, guide in guides.items():
        for script in plan(recording, service, guide, on_fake=False):
            same = f" (and {len(script.tests) - 1} with the same requests)" if len(script.tests) > 1 else ""
            yield f"{service} {script.tests[0]}{same}"
            if script.obstacle:
                skipped += len(script.tests)
                yield f"  not replayed: {script.obstacle}"
                continue
            sent += len(script.tests)
            own = [(guide.is_paid(each.permissions[-1]), each) for each in expenses(script.cues, guide)]
            yield from _counted(own) or ["  only reads"]
            calls += own
    paid = sum(is_paid for is_paid, _ in calls)
    flags = dict.fromkeys(f"--allow-{name}" for _, call in calls for name in call.permissions)
    yield ""
    yield f"Tests: {sent} to replay, {skipped} not. Writes: {len(calls) - paid}. Paid calls: {paid}. Nothing was sent."
    if flags:
        yield f"To replay them all, give {' '.join(flags)}. What the run creates is deleted after each test."


def _counted(calls: list[tuple[bool, Outlay]]) -> list[str]:
    lines = Counter(_line(call, is_paid) for is_paid, call in calls)
    return [f"  {count:>3} {line}" for line, count in lines.items()]


def _line(call: Outlay, is_paid: bool) -> str:
    kind = "paid" if is_paid else "write"
    purpose = " (to create what it needs)" if call.is_prerequisite else ""
    return f"{kind:<5}  {call.label}{purpose}"
