"""One replay: for each server, every script that may be run on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from mockserver.client.sandbox import SandboxHandle
from mockserver.conformance.client import CALL_ERRORS, in_words
from mockserver.conformance.interrupts import Interrupts
from mockserver.conformance.profile import Profile, Progress
from mockserver.conformance.replay.plan import ReplayScript, costs, plan, without_needs
from mockserver.conformance.replay.profile import ReplayProfile
from mockserver.conformance.replay.replies import STATUS
from mockserver.conformance.replay.script_run import Context, PrerequisiteRefused, ScriptRun, SetUp
from mockserver.conformance.replay.sending import OutOfCredits, Sender, WaitedTooLong
from mockserver.conformance.results import Finding, ReplyDifference, Report, Result, run_result
from mockserver.conformance.session import Session, run_session
from mockserver.conformance.target import CannotCheck, Target
from mockserver.errors import MockServerError
from mockserver.har.model import HarEntry, HarPage, Recording, origin_of
from mockserver.har.privacy import redacted_entries
from mockserver.har.routing import operation_of

_LONGEST_VALUE = 200


class ReplayOptions(NamedTuple):
    seed: int
    wait_seconds: float = 120
    progress: Progress = lambda line: None
    interrupts: Interrupts | None = None


class Server(NamedTuple):
    """One server to replay on."""

    profile: Profile
    replay_profile: ReplayProfile
    target: Target
    set_up: SetUp | None = None  # given if it is a fake that was started for the run


def fake_server(
    profile: Profile, replay_profile: ReplayProfile, fake: SandboxHandle, *, has_own_fixtures: bool
) -> Server:
    target = profile.target(
        getattr(fake, profile.name).url, replay_profile.dialect, replay_profile.fake_keys(fake), disposable=True
    )
    return Server(
        profile, replay_profile, target, partial(replay_profile.set_up_fake, fake, has_own_fixtures=has_own_fixtures)
    )


class Replay:
    def __init__(self, recording: Recording, options: ReplayOptions) -> None:
        self.report = Report(options.seed, [], {}, command="replay")
        self._recording, self._options = recording, options
        self._pages: dict[str, list[HarEntry]] = {}
        self._differences: dict[tuple[str, ...], ReplyDifference] = {}

    def run(self, servers: Sequence[Server], profiles: Mapping[str, Profile]) -> Report:
        for server in servers:
            self._run_on(server)
        results = self.report.results
        for service in profiles.keys() - {server.profile.name for server in servers}:
            pages = [page for page in self._recording.pages if any(each.service == service for each in page.entries)]
            results += [_result(service, page.title, f"this run leaves {service} out") for page in pages]
        named = [server.profile.name for server in servers if server.set_up is None]
        compared = [each for each in results if each.kind == "test" and each.status in ("passed", "failed")]
        for service in named or [""]:
            if not any(service in ("", each.service) for each in compared):
                nothing = Finding("nothing_compared", "no test was compared")
                results.append(run_result(service or "mockserver", "compared", "The run compares something", [nothing]))
        self.report.differences = list(self._differences.values())
        return self.report

    def live_recording(self, *, is_fake: bool) -> Recording:
        """What was really sent and received, as a recording that can be replayed too."""
        pages = [HarPage(title, entries) for title, entries in self._pages.items()]
        return Recording(pages, "fake" if is_fake else "real", self._recording.vendor_contracts)

    def _run_on(self, server: Server) -> None:
        options, profile = self._options, server.replay_profile
        scripts = plan(self._recording, server.profile.name, profile, on_fake=server.set_up is not None)

        def work(session: Session) -> None:
            sender = Sender(session.client, profile, options.wait_seconds)
            self._run_all(
                session, Context(session.client, profile, sender, self._recording.source, server.set_up), scripts
            )

        if scripts:
            run_session(server.profile, server.target, work, self.report, options.progress, options.interrupts)

    def _run_all(self, session: Session, context: Context, scripts: Sequence[ReplayScript]) -> None:
        service, results = context.client.target.service, self.report.results
        stopped = ""
        for number, planned in enumerate(scripts, 1):
            script = _as_allowed(planned, context)
            outcome = _result(service, "", script.obstacle or stopped)
            if not outcome.unchecked:
                session.progress(f"{number}/{len(scripts)} {script.tests[0]}")
                try:
                    results += self._run_script(context, script, f"{self._options.seed}/{number}", outcome)
                except OutOfCredits as reason:
                    outcome.unchecked, outcome.required = str(reason), True
                    stopped = f"the run stopped, because {reason}"
                except KeyboardInterrupt:
                    self.report.is_interrupted = True
                    outcome.unchecked = stopped = "the run was interrupted"
            first, *others = script.tests
            results.append(replace(outcome, name=first, title=first))
            results += [replace(outcome, name=test, title=test, requests=0) for test in others]
            if not stopped:
                with suppress(KeyboardInterrupt):  # the next test meets it too
                    session.cleaner.clean_up()  # now, so that one test does not use up the next one's room

    def _run_script(self, context: Context, script: ReplayScript, salt: str, outcome: Result) -> list[Result]:
        """Fills in the outcome, and gives a result for each request that was left out."""
        client, script_run = context.client, ScriptRun(context, script, salt)
        try:
            script_run.run()
        except CannotCheck as reason:
            outcome.unchecked = str(reason)
        except (WaitedTooLong, PrerequisiteRefused, MockServerError) as reason:
            outcome.unchecked, outcome.required = client.gate.mask(str(reason)), True
        except CALL_ERRORS as error:
            outcome.findings.append(client.gate.finding("reply", in_words(error), None))
        finally:
            outcome.requests = len(script_run.entries)
            self._collect(context, script, script_run, outcome)
            self._keep(context, script, script_run.entries)
        if script_run.left_out and not script_run.entries:
            outcome.unchecked = outcome.unchecked or "none of its requests could be sent"
        return [_result(outcome.service, f"{script.tests[0]}: {label}", why) for label, why in script_run.left_out]

    def _collect(self, context: Context, script: ReplayScript, script_run: ScriptRun, outcome: Result) -> None:
        def shown(text: str) -> str:
            text = script_run.id_map.in_recorded_terms(context.client.gate.mask(text))
            return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]} ..."

        for operation, label, found in script_run.differences:
            basis = context.profile.basis(operation, is_field=found.field != STATUS, is_declared=found.is_declared)
            key = (outcome.service, label, shown(found.field), shown(found.recorded), shown(found.live))
            difference = self._differences.setdefault(key, ReplyDifference(*key, basis, found.is_addition))
            if script.tests[0] not in difference.tests:
                difference.tests += script.tests
                if not found.is_addition:
                    outcome.findings.append(Finding(difference.field, str(difference)))
                    outcome.basis = "inferred" if {basis, outcome.basis} <= {"inferred", ""} else "documented"
        outcome.basis = outcome.basis or "documented"

    def _keep(self, context: Context, script: ReplayScript, entries: Sequence[HarEntry]) -> None:
        target = context.client.target
        roles = {key: role for role, key in target.keys.items()}
        calls = [(entry, operation_of(entry.request, target.dialect.contract)) for entry in entries]
        for entry in redacted_entries(calls, roles):
            request = replace(entry.request, origin=origin_of(target.service))
            kept = replace(entry, request=request, service=target.service)
            for test in script.tests:
                self._pages.setdefault(test, []).append(kept)


def _as_allowed(script: ReplayScript, context: Context) -> ReplayScript:
    """A test is not begun unless the flags allow all its writes. The gate has the last word on each request."""
    target = context.client.target
    if script.obstacle or target.disposable or context.source is None:
        return script
    for candidate in filter(None, (script, without_needs(script))):
        needed = dict.fromkeys(each for call in costs(candidate.steps, context.profile) for each in call.permissions)
        if not (lacking := [f"--allow-{each}" for each in needed if each not in target.permissions]):
            return candidate
    return replace(script, obstacle=f"needs {' and '.join(lacking)}")


def _result(service: str, test: str, unchecked: str) -> Result:
    return Result(service, "test", test, test, "documented" if unchecked else "", unchecked=unchecked)
