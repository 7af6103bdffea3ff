"""One replay: for each server, every script that may be run on it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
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
from mockserver.conformance.replay.script_run import Context, ScriptRun, SetUp
from mockserver.conformance.replay.sending import OutOfCredits, Sender, WaitedTooLong
from mockserver.conformance.results import Finding, ReplyDifference, Report, Result, run_result
from mockserver.conformance.session import Session, run_session
from mockserver.conformance.target import CannotCheck, Target
from mockserver.errors import MockServerError
from mockserver.har.model import NO_OPERATION, HarEntry, HarPage, Recording, operation_of, origin_of
from mockserver.har.redaction import redacted_entries

_LONGEST_VALUE = 200
_LONGEST_DETAILS = 1000
_NOT_THE_CONTRACT = ("5", "401", "408")  # how the statuses of a failure or of a wrong key begin


class ReplayOptions(NamedTuple):
    seed: int
    wait_seconds: float = 120
    progress: Progress = lambda line: None
    interrupts: Interrupts | None = None


class Server(NamedTuple):
    """One server to replay on."""

    profile: Profile
    replay: ReplayProfile
    target: Target
    set_up: SetUp | None = None  # given if it is a fake that was started for the run


def fake_server(profile: Profile, replay: ReplayProfile, fake: SandboxHandle, *, has_own_fixtures: bool) -> Server:
    target = profile.target(getattr(fake, profile.name).url, replay.dialect, replay.fake_keys(fake), disposable=True)
    return Server(profile, replay, target, partial(replay.set_up_fake, fake, has_own_fixtures=has_own_fixtures))


class Replay:
    def __init__(self, recordings: Collection[Recording], options: ReplayOptions) -> None:
        self.report = Report(options.seed, [], {}, command="replay")
        self._recordings, self._options = recordings, options
        self._servers: Sequence[Server] = ()
        self._pages: dict[str, list[HarEntry]] = {}
        self._differences: dict[tuple[str, ...], ReplyDifference] = {}

    def run(self, servers: Sequence[Server]) -> Report:
        self._servers, report = servers, self.report
        for server in servers:
            self._run_on(server)
        self._list_other_services()
        named = [server.profile.name for server in servers if server.set_up is None]
        compared = [each for each in report.results if each.kind == "test" and each.status in ("passed", "failed")]
        for service in named or [""]:
            if not any(service in ("", each.service) for each in compared):
                nothing = [Finding("nothing_compared", "no test was compared")]
                report.results.append(
                    run_result(service or "mockserver", "compared", "The run compares something", nothing)
                )
        report.differences = list(self._differences.values())
        has_real_replies = any(each.source != "fake" for each in self._recordings)
        profiles = {server.profile.name: server.replay for server in servers}
        report.next_step = _next_step(report, profiles, on_url=bool(named), has_real_replies=has_real_replies)
        return report

    def live_recording(self) -> Recording:
        """What was really sent and received, as a recording that can be replayed too."""
        pages = [HarPage(title, entries) for title, entries in self._pages.items()]
        targets = [server.target for server in self._servers]
        vendors = [each.service for each in targets if each.dialect.contract is not each.dialect.ours]
        return Recording(pages, "fake" if any(each.disposable for each in targets) else "real", vendors)

    def _list_other_services(self) -> None:
        replayed = {None, *(server.profile.name for server in self._servers)}
        for page in (page for recording in self._recordings for page in recording.pages):
            for service, count in Counter(entry.service for entry in page.entries).items():
                if service not in replayed:
                    self.report.results.append(_result(str(service), page.title, f"this run leaves {service} out"))
                    self.report.recorded += count

    def _run_on(self, server: Server) -> None:
        scripts = plan(self._recordings, server.profile.name, server.replay, on_fake=server.set_up is not None)
        self.report.recorded += sum(len(script.steps) * len(script.tests) for script in scripts)

        def work(session: Session) -> None:
            sender = Sender(session.client, server.replay, self._options.wait_seconds)
            self._run_all(session, Context(session.client, server.replay, sender, server.set_up), scripts)

        if scripts:
            run_session(
                server.profile, server.target, work, self.report, self._options.progress, self._options.interrupts
            )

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
        except (WaitedTooLong, MockServerError) as reason:
            outcome.unchecked, outcome.required = client.gate.mask(str(reason)), True
        except CALL_ERRORS as error:
            outcome.findings.append(client.gate.finding("reply", in_words(error), None))
        finally:
            outcome.requests = script_run.compared
            self.report.replayed += script_run.compared * len(script.tests)
            self._collect(context, script, script_run, outcome)
            self._keep(context, script, script_run.entries)
        if script_run.left_out and not script_run.compared:
            outcome.unchecked = outcome.unchecked or "none of its requests could be compared"
        return [
            replace(_result(outcome.service, f"{test}: {label}", why), part_of=test)
            for test in script.tests
            for label, why in script_run.left_out
        ]

    def _collect(self, context: Context, script: ReplayScript, script_run: ScriptRun, outcome: Result) -> None:
        def shown(text: str, longest: int = _LONGEST_VALUE) -> str:
            text = script_run.id_map.in_recorded_terms(context.client.gate.mask(text))
            return text if len(text) <= longest else f"{text[:longest]} ..."

        for operation, label, found in script_run.differences:
            basis = context.profile.basis(operation, is_field=not found.is_route, is_declared=found.is_declared)
            key = (outcome.service, label, shown(found.field), shown(found.recorded), shown(found.live))
            details = shown(found.details, _LONGEST_DETAILS)
            new = ReplyDifference(*key, basis, found.is_addition, details)
            difference = self._differences.setdefault((*key, details), new)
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
    if script.obstacle or target.disposable or script.source is None:
        return script
    for candidate in filter(None, (script, without_needs(script))):
        needed = dict.fromkeys(each for call in costs(candidate.steps, context.profile) for each in call.permissions)
        if not (lacking := [f"--allow-{each}" for each in needed if each not in target.permissions]):
            return candidate
    return replace(script, obstacle=f"needs {' and '.join(lacking)}")


def _result(service: str, test: str, unchecked: str) -> Result:
    return Result(service, "test", test, test, "documented" if unchecked else "", unchecked=unchecked)


def _next_step(
    report: Report, profiles: Mapping[str, ReplayProfile], *, on_url: bool, has_real_replies: bool
) -> Sequence[str]:
    """What to do after a replay: the first thing that applies, and nothing else."""
    failed = [result for result in report.results if result.fails_the_run]
    if any(result.name == "clean-up" for result in failed):
        return ["delete what the clean-up names above from the account, and then run this again."]
    if report.is_interrupted:
        return ["run this again, to its end."]
    if differing := next(filter(_shows_a_wrong_belief, report.differences), None):
        if on_url or has_real_replies:
            return profiles[differing.service].cure()
        return ["the fake has changed since the recording. If you meant that, update those tests, and record again."]
    if on_url and any(result.name != "compared" for result in failed):
        return ["check the URL, the keys and the server's health, see to the problems above, and run this again."]
    if lacking := next((result for result in report.results if result.unchecked == NO_OPERATION), None):
        return profiles[lacking.service].cure()
    reasons = " ".join(result.unchecked for result in report.results)
    if flags := dict.fromkeys(re.findall(r"--allow-\w+", reasons)):
        return [f"to replay more, add {' '.join(flags)}. With --dry-run, it prints what that would write and cost."]
    if failed:
        return ["see to the problems above, or record tests that can be replayed."]
    if on_url:
        return ["keep the replies with --save FILE, and replay that file in CI, which needs no account."]
    if has_real_replies:
        return ["none. The fake agrees with the replies that were compared, so run your suite on it."]
    return [f"replay on the real service, with {' or '.join(f'--{name}-url' for name in profiles)}."]


def _shows_a_wrong_belief(difference: ReplyDifference) -> bool:
    is_failure = difference.field == STATUS and difference.replayed.startswith(_NOT_THE_CONTRACT)
    return not difference.is_addition and not is_failure
