"""One replay: for each server, every script that may be played on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from mockserver.client.sandbox import SandboxHandle
from mockserver.conformance.client import TROUBLE, Client
from mockserver.conformance.dialect import Unprovokable
from mockserver.conformance.kit import Kit, Progress
from mockserver.conformance.replay.guide import ReplayGuide
from mockserver.conformance.replay.performance import Performance, SetUp, Stage
from mockserver.conformance.replay.preparing import PrerequisiteRefused
from mockserver.conformance.replay.replies import STATUS
from mockserver.conformance.replay.scripts import ReplayScript, expenses, plan, without_needs
from mockserver.conformance.replay.sending import OutOfCredits, OutOfPatience, Sender
from mockserver.conformance.reports.results import Finding, ReplyDifference, Report, Result, step
from mockserver.conformance.target import Target
from mockserver.conformance.visit import clean_up, visit
from mockserver.control.recording.privacy import Censor
from mockserver.errors import MockServerError
from mockserver.har.model import HarEntry, HarPage, Recording, origin_of
from mockserver.har.routing import operation_of

_LONGEST_VALUE = 200


class ReplayOptions(NamedTuple):
    seed: int
    wait_seconds: float = 120
    progress: Progress = lambda line: None


class Venue(NamedTuple):
    """One server to replay on."""

    kit: Kit
    guide: ReplayGuide
    target: Target
    set_up: SetUp | None = None  # given if it is a fake that was started for the run


def fake_venue(kit: Kit, guide: ReplayGuide, fake: SandboxHandle, *, has_own_fixtures: bool) -> Venue:
    target = kit.target(getattr(fake, kit.name).url, guide.dialect, guide.fake_keys(fake), disposable=True)
    return Venue(kit, guide, target, partial(guide.set_up_fake, fake, has_own_fixtures=has_own_fixtures))


class Replay:
    def __init__(self, recording: Recording, options: ReplayOptions) -> None:
        self.report = Report(options.seed, [], {}, command="replay")
        self._recording, self._options = recording, options
        self._pages: dict[str, list[HarEntry]] = {}
        self._differences: dict[tuple[str, ...], ReplyDifference] = {}

    def run(self, venues: Sequence[Venue], kits: Mapping[str, Kit]) -> Report:
        for venue in venues:
            self._visit(venue)
        results = self.report.results
        for service in kits.keys() - {venue.kit.name for venue in venues}:
            pages = [page for page in self._recording.pages if any(each.service == service for each in page.entries)]
            results += [_result(service, page.title, f"this run leaves {service} out") for page in pages]
        named = [venue.kit.name for venue in venues if venue.set_up is None]
        compared = [each for each in results if each.kind == "test" and each.status in ("passed", "failed")]
        for service in named or [""]:
            if not any(service in ("", each.service) for each in compared):
                nothing = Finding("nothing_compared", "no test was compared")
                results.append(step(service or "mockserver", "compared", "The run compares something", [nothing]))
        self.report.differences = list(self._differences.values())
        return self.report

    def live_recording(self, *, is_fake: bool) -> Recording:
        """What was really sent and received, as a recording that can be replayed in its turn."""
        pages = [HarPage(title, entries) for title, entries in self._pages.items()]
        return Recording(pages, "fake" if is_fake else "real", self._recording.vendor_contracts)

    def _visit(self, venue: Venue) -> None:
        name, options = venue.kit.name, self._options
        scripts = plan(self._recording, name, venue.guide, on_fake=venue.set_up is not None)

        def progress(line: str) -> None:
            options.progress(f"{name}: {line}")

        def work(client: Client) -> list[Result]:
            sender = Sender(client, venue.guide, options.wait_seconds)
            stage = Stage(client, venue.guide, sender, self._recording.source, venue.set_up)
            return self._play_all(stage, scripts, progress)

        if scripts:
            self.report.results += visit(venue.kit, venue.target, work, options.seed, progress)

    def _play_all(self, stage: Stage, scripts: Sequence[ReplayScript], progress: Progress) -> list[Result]:
        service, results = stage.client.target.service, list[Result]()
        stopped = ""
        for number, planned in enumerate(scripts, 1):
            script = _as_allowed(planned, stage)
            outcome = _result(service, "", script.obstacle or stopped)
            if not outcome.unchecked:
                progress(f"{number}/{len(scripts)} {script.tests[0]}")
                leftovers = set(stage.client.gate.guard.created)
                try:
                    results += self._play(stage, script, f"{self._options.seed}/{number}", outcome)
                except OutOfCredits as reason:
                    outcome.unchecked, outcome.required = str(reason), True
                    stopped = f"the run stopped, because {reason}"
                clean_up(stage.client, but=leftovers)  # now, so that one test does not use up the next one's room
            first, *others = script.tests
            results.append(replace(outcome, name=first, title=first))
            results += [replace(outcome, name=test, title=test, requests=0) for test in others]
        return results

    def _play(self, stage: Stage, script: ReplayScript, salt: str, outcome: Result) -> list[Result]:
        """Fills in the outcome, and gives a result for each request that was passed over."""
        client, performance = stage.client, Performance(stage, script, salt)
        try:
            performance.play()
        except Unprovokable as reason:
            outcome.unchecked = str(reason)
        except (OutOfPatience, PrerequisiteRefused, MockServerError) as reason:
            outcome.unchecked, outcome.required = client.gate.mask(str(reason)), True
        except TROUBLE as error:
            problem = "no whole reply came" if isinstance(error, OSError) else "a reply could not be read"
            outcome.findings.append(client.gate.finding("reply", f"{problem}: {error}", None))
        finally:
            outcome.requests = len(performance.entries)
            self._collect(stage, script, performance, outcome)
            self._keep(stage, script, performance.entries)
        if performance.passed_over and not performance.entries:
            outcome.unchecked = outcome.unchecked or "none of its requests could be sent"
        return [_result(outcome.service, f"{script.tests[0]}: {label}", why) for label, why in performance.passed_over]

    def _collect(self, stage: Stage, script: ReplayScript, performance: Performance, outcome: Result) -> None:
        def shown(text: str) -> str:
            text = performance.ledger.in_recorded_terms(stage.client.gate.mask(text))
            return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]} ..."

        for operation, label, contrast in performance.contrasts:
            basis = stage.guide.basis(operation, is_field=contrast.field != STATUS, is_declared=contrast.is_declared)
            key = (outcome.service, label, shown(contrast.field), shown(contrast.recorded), shown(contrast.live))
            difference = self._differences.setdefault(key, ReplyDifference(*key, basis, contrast.is_addition))
            if script.tests[0] not in difference.tests:
                difference.tests += script.tests
                if not contrast.is_addition:
                    outcome.findings.append(Finding(difference.field, str(difference)))
                    outcome.basis = "inferred" if {basis, outcome.basis} <= {"inferred", ""} else "documented"
        outcome.basis = outcome.basis or "documented"

    def _keep(self, stage: Stage, script: ReplayScript, entries: Sequence[HarEntry]) -> None:
        target = stage.client.target
        roles = {key: role for role, key in target.keys.items()}
        for entry in entries:
            censor = Censor(entry.request, operation_of(entry.request, target.dialect.contract), roles)
            request = replace(censor.request(), origin=origin_of(target.service))
            kept = replace(entry, request=request, reply=censor.reply(entry.reply), service=target.service)
            for test in script.tests:
                self._pages.setdefault(test, []).append(kept)


def _as_allowed(script: ReplayScript, stage: Stage) -> ReplayScript:
    """A test is not begun unless the flags allow all its writes. The gate has the last word on each request."""
    target = stage.client.target
    if script.obstacle or target.disposable or stage.source is None:
        return script
    for candidate in filter(None, (script, without_needs(script))):
        needed = dict.fromkeys(each for call in expenses(candidate.cues, stage.guide) for each in call.permissions)
        if not (lacking := [f"--allow-{each}" for each in needed if each not in target.permissions]):
            return candidate
    return replace(script, obstacle=f"needs {' and '.join(lacking)}")


def _result(service: str, test: str, unchecked: str) -> Result:
    return Result(service, "test", test, test, "documented" if unchecked else "", unchecked=unchecked)
