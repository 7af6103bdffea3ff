"""What every run does at a server, whatever it checks: it looks around first, and cleans up last."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import NamedTuple

from mockserver.conformance.client import Client
from mockserver.conformance.gate import Gate
from mockserver.conformance.interrupts import Interrupts
from mockserver.conformance.profile import Cleaner, Profile, Progress
from mockserver.conformance.results import Report, run_result
from mockserver.conformance.target import CannotCheck, Target
from mockserver.runtime.report import printable


class Session(NamedTuple):
    client: Client
    cleaner: Cleaner
    progress: Progress


def run_session(
    profile: Profile,
    target: Target,
    work: Callable[[Session], None],
    report: Report,
    progress: Progress,
    interrupts: Interrupts | None,
) -> None:
    """Adds to the report whatever goes wrong around the work. An interrupt ends the work, and is not raised."""

    def show(line: str) -> None:
        progress(f"{profile.name}: {line}")

    with closing(Gate(profile.guard(target), interrupts)) as gate:
        client = Client(gate, report.seed)
        cleaner = profile.cleaner(client, show)
        try:
            if _is_reachable(profile, client, report):
                cleaner.look_around()
                work(Session(client, cleaner, show))
        except KeyboardInterrupt:
            report.is_interrupted = True
        finally:
            with gate.interrupts.cleaning_up(), suppress(KeyboardInterrupt):
                cleaner.finish()
            if leftovers := cleaner.result():
                report.results.append(leftovers)
                for finding in leftovers.findings:  # now too, since an error of ours would leave no report
                    show(printable(f"{finding.check}: {finding.message}"))
        report.is_interrupted |= bool(gate.interrupts.times)


def _is_reachable(profile: Profile, client: Client, report: Report) -> bool:
    try:
        for name in profile.lists:
            with suppress(CannotCheck):
                client.call(name)
    except OSError as error:
        finding = client.explain("reachable", error)
        report.results.append(run_result(profile.name, "reachable", "The server answers", [finding]))
        return False
    return True
