"""One conformance run: for each server the rules, and then generated requests."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mockserver.conformance.client import CALL_ERRORS, Client, Mismatch
from mockserver.conformance.generated import GeneratedRun
from mockserver.conformance.interrupts import Interrupts
from mockserver.conformance.profile import Profile, Progress, Rule
from mockserver.conformance.results import Finding, Report, Result, run_result
from mockserver.conformance.session import Session, run_session
from mockserver.conformance.target import CannotCheck, NotInContract, Target
from mockserver.errors import MockServerError, did_you_mean


class Options(NamedTuple):
    seed: int
    examples: int  # random cases for each operation, and stateful scenarios
    only: Sequence[str] = ()  # operationIds, rule names, and codes such as E5
    progress: Progress = lambda line: None
    interrupts: Interrupts | None = None


def conform(profiles: Mapping[str, Profile], targets: Sequence[Target], options: Options) -> Report:
    known = [name for target in targets for name in target.dialect.contract.operations]
    known += [name for target in targets for rule in profiles[target.service].rules for name in (rule.name, rule.code)]
    for name in options.only:
        if name not in known:
            raise MockServerError(f'--only: no operation or rule is called "{name}"{did_you_mean(name, known)}')
    report = Report(options.seed, [], {})
    for target in targets:
        _check(profiles[target.service], target, options, report)
    return report


def _check(profile: Profile, target: Target, options: Options, report: Report) -> None:
    only = set(options.only)
    rules = [rule for rule in profile.rules if not only or only & {rule.name, rule.code}]
    operations = [each for each in target.dialect.contract.operations.values() if not only or each.id in only]

    def work(session: Session) -> None:
        session.progress(f"{len(rules)} behaviour rules")
        first = len(report.results)
        for rule in rules:
            report.results.append(check_rule(session.client, rule))
        generated = GeneratedRun(session.client, profile, operations)
        try:
            generated.execute(options.seed, options.examples, session.progress)
        finally:
            report.results += generated.results()
            report.phases[profile.name] = dict(generated.phases)
        if not any(each.successes if operations else each.status != "skipped" for each in report.results[first:]):
            nothing = Finding("nothing_checked", "no operation succeeded" if operations else "every rule was skipped")
            report.results.append(run_result(profile.name, "checked", "The run checks something", [nothing]))

    if rules or operations:
        run_session(profile, target, work, report, options.progress, options.interrupts)


def check_rule(client: Client, rule: Rule) -> Result:
    target, title = client.target, rule.check.__doc__ or rule.name
    result = Result(target.service, "rule", rule.name, title, rule.basis, required=target.disposable)
    before, client.latest = client.sent, None
    try:
        rule.check(client)
    except CannotCheck as reason:
        result.unchecked = str(reason)
        result.required &= not isinstance(reason, NotInContract)
    except CALL_ERRORS as error:
        was_throttled = client.latest is not None and client.latest.status_code == 429
        if isinstance(error, Mismatch) and was_throttled and not rule.expects_429:
            result.unchecked = "the server answered 429; try a lower --rate"
        else:
            result.findings.append(client.explain(rule.name, error))
    result.requests = client.sent - before
    return result
