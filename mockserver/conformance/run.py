"""One run: for each server the rules, then generated requests, then cleaning up."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from mockserver.conformance.client import TROUBLE, Client, Mismatch
from mockserver.conformance.dialect import Unprovokable
from mockserver.conformance.gate import Gate
from mockserver.conformance.generated import GeneratedRun
from mockserver.conformance.guards import Undo
from mockserver.conformance.results import Finding, Report, Result
from mockserver.conformance.rules import RULES
from mockserver.conformance.rules.rule import Rule, check_rule, explain
from mockserver.conformance.seeds import EvoAISeeds, JevalanSeeds
from mockserver.conformance.target import Target
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Operation

_THROTTLED_TRIES = 20
_THROTTLED_PAUSE_SECONDS = 5


class Options(NamedTuple):
    seed: int
    examples: int  # random cases for each operation, and stateful scenarios
    only: Sequence[str] = ()  # operationIds, rule names, and codes such as E5
    progress: Callable[[str], None] = lambda line: None


def conform(targets: Sequence[Target], options: Options) -> Report:
    known = [name for target in targets for name in _names(target)]
    for name in options.only:
        if name not in known:
            raise MockServerError(f'--only: no operation or rule is called "{name}"{did_you_mean(name, known)}')
    report = Report(options.seed, [], {})
    for target in targets:
        with closing(Gate(target)) as gate:
            _check(Client(gate, options.seed), options, report)
    return report


def _names(target: Target) -> Iterator[str]:
    yield from target.dialect.contract.operations
    for rule in RULES[target.service]:
        yield from (rule.name, rule.code)


def _check(client: Client, options: Options, report: Report) -> None:
    target, only = client.target, set(options.only)
    rules = [rule for rule in RULES[target.service] if not only or only & {rule.name, rule.code}]
    operations = [each for each in target.dialect.contract.operations.values() if not only or each.id in only]
    if not rules and not operations:
        return

    def progress(line: str) -> None:
        options.progress(f"{target.service}: {line}")

    if failure := _look_around(client):
        report.results.append(_step(target, "reachable", "The server answers", [failure]))
        return
    try:
        results = _run_checks(client, rules, operations, options._replace(progress=progress), report)
    finally:
        leftovers = _clean_up(client, progress)
    if not any(each.successes if operations else each.status != "skipped" for each in results):
        nothing = Finding("nothing_checked", "no operation succeeded" if operations else "every rule was skipped")
        results.append(_step(target, "checked", "The run checks something", [nothing]))
    if leftovers:
        results.append(_step(target, "clean-up", "What the run created is deleted", leftovers))
    report.results += results


def _run_checks(
    client: Client, rules: list[Rule], operations: list[Operation], options: Options, report: Report
) -> list[Result]:
    options.progress(f"{len(rules)} behaviour rules")
    results = [check_rule(client, rule) for rule in rules]
    seeds = EvoAISeeds(client) if client.target.service == "evoai" else JevalanSeeds(client)
    generated = GeneratedRun(client, seeds, operations)
    results += generated.execute(options.seed, options.examples, options.progress)
    report.phases[client.target.service] = dict(generated.phases)
    return results


def _look_around(client: Client) -> Finding | None:
    """Finds out whether the server answers. The guard learns from these lists what was there before the run."""
    lists = {"evoai": ("listTags", "listKnowledgeBases", "listFeedback"), "jevalan": ("listFlows",)}
    try:
        for name in lists[client.target.service]:
            with suppress(Unprovokable):
                client.call(name)
    except OSError as error:
        return explain(client, "reachable", error)
    return None


def _clean_up(client: Client, progress: Callable[[str], None]) -> list[Finding]:
    created = {} if client.target.disposable else dict(client.gate.guard.created)
    if created:
        progress(f"deleting the {len(created)} objects that the run created")
    leftovers = []
    for made, undo in created.items():
        try:
            _delete(client, undo)
        except TROUBLE as error:
            leftovers.append(explain(client, f"left behind {made}", error))
            progress(f"could not delete {made} with {undo.operation}")
    return leftovers


def _delete(client: Client, undo: Undo) -> None:
    for _ in range(_THROTTLED_TRIES):
        status = client.call(undo.operation, undo.fields, authorization=undo.authorization).status
        if status != 429:
            break
        time.sleep(_THROTTLED_PAUSE_SECONDS)
    if status not in (200, 204, 404):
        raise Mismatch("it could not be deleted")


def _step(target: Target, name: str, title: str, findings: list[Finding]) -> Result:
    return Result(target.service, "run", name, title, "documented", findings=findings)
