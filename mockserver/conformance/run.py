"""One conformance run: for each server the rules, and then generated requests."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mockserver.conformance.client import Client
from mockserver.conformance.generated.run import GeneratedRun
from mockserver.conformance.kit import Kit, Progress
from mockserver.conformance.reports.results import Finding, Report, Result, step
from mockserver.conformance.rules import check_rule
from mockserver.conformance.target import Target
from mockserver.conformance.visit import visit
from mockserver.errors import MockServerError, did_you_mean


class Options(NamedTuple):
    seed: int
    examples: int  # random cases for each operation, and stateful scenarios
    only: Sequence[str] = ()  # operationIds, rule names, and codes such as E5
    progress: Progress = lambda line: None


def conform(kits: Mapping[str, Kit], targets: Sequence[Target], options: Options) -> Report:
    known = [name for target in targets for name in target.dialect.contract.operations]
    known += [name for target in targets for rule in kits[target.service].rules for name in (rule.name, rule.code)]
    for name in options.only:
        if name not in known:
            raise MockServerError(f'--only: no operation or rule is called "{name}"{did_you_mean(name, known)}')
    report = Report(options.seed, [], {})
    for target in targets:
        _check(kits[target.service], target, options, report)
    return report


def _check(kit: Kit, target: Target, options: Options, report: Report) -> None:
    only = set(options.only)
    rules = [rule for rule in kit.rules if not only or only & {rule.name, rule.code}]
    operations = [each for each in target.dialect.contract.operations.values() if not only or each.id in only]

    def progress(line: str) -> None:
        options.progress(f"{kit.name}: {line}")

    def work(client: Client) -> list[Result]:
        progress(f"{len(rules)} behaviour rules")
        results = [check_rule(client, rule) for rule in rules]
        generated = GeneratedRun(client, kit, operations)
        results += generated.execute(options.seed, options.examples, progress)
        report.phases[kit.name] = dict(generated.phases)
        if not any(each.successes if operations else each.status != "skipped" for each in results):
            nothing = Finding("nothing_checked", "no operation succeeded" if operations else "every rule was skipped")
            results.append(step(kit.name, "checked", "The run checks something", [nothing]))
        return results

    if rules or operations:
        report.results += visit(kit, target, work, options.seed, progress)
