"""Generated requests: gives them real ids, and tallies the replies and failed checks by operation."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from schemathesis import Case, HookContext, Response
from schemathesis.core.failures import AcceptedNegativeData, Failure
from schemathesis.engine import events
from schemathesis.openapi.checks import (
    JsonSchemaError,
    MissingContentType,
    MissingHeaders,
    RejectedPositiveData,
    UndefinedContentType,
    UndefinedStatusCode,
)

from mockserver.conformance import generator
from mockserver.conformance.client import CALL_ERRORS, Client
from mockserver.conformance.privacy import field_at, form_of
from mockserver.conformance.profile import Profile, Progress
from mockserver.conformance.results import Finding, Result, run_result
from mockserver.conformance.target import CannotCheck
from mockserver.conformance.wire import WITHHELD, as_text, parse
from mockserver.openapi.contract import Operation

_KEEP_EVERY = 4  # so many valid cases hold one that keeps its generated ids, and meets 404
_QUOTE_NO_REPLY = (AcceptedNegativeData, UndefinedStatusCode, UndefinedContentType, MissingContentType, MissingHeaders)


class GeneratedRun:
    def __init__(self, client: Client, profile: Profile, operations: Collection[Operation]) -> None:
        self._client, self._gate, self._target = client, client.gate, client.target
        self._profile, self._seeds = profile, profile.seeds(client)
        self._operations = {operation.label: operation for operation in operations}
        self._names = {operation.label: self._target.dialect.name_of(operation) or "" for operation in operations}
        self._results = {operation.label: self._blank(operation) for operation in operations}
        self._run = run_result(profile.name, "schemathesis", "Requests can be generated", [])
        self._valid_cases: Counter[str] = Counter()
        self._obstacles: dict[str, Counter[str]] = {label: Counter() for label in self._operations}
        self._phase = ""
        self.phases: Counter[str] = Counter()

    def execute(self, seed: int, examples: int, progress: Progress) -> None:
        hooks: dict[str, Callable[..., object]] = {
            "before_call": self._adjust,
            "after_call": self._tally,
            "filter_failure": self._is_real,
        }
        if authorizations := self._authorizations():
            with generator.engine_events(self._gate, authorizations, hooks, seed=seed, examples=examples) as stream:
                for event in stream:
                    self._follow(event, progress)
                    self._gate.interrupts.check()

    def results(self) -> list[Result]:
        for label, result in self._results.items():
            result.successes += self._client.opened.count(result.name)
            if not result.successes and not result.findings:
                obstacles = [obstacle for obstacle, _ in self._obstacles[label].most_common()]
                result.unchecked = next(iter(obstacles), "no valid request was generated")
        results = list(self._results.values())
        return [*results, self._run] if self._run.findings else results

    def _blank(self, operation: Operation) -> Result:
        result = Result(self._target.service, "operation", operation.id, operation.label, operation.basis)
        result.required = self._target.disposable and bool(self._names[operation.label])
        result.exceptions = _excuses(operation)
        return result

    def _authorizations(self) -> dict[str, str | None]:
        headers = {}
        for label in self._operations:
            try:
                if not (name := self._names[label]):
                    remark = self._operations[label].spec.get("x-unbound")
                    raise CannotCheck(remark if isinstance(remark, str) else "it has no counterpart in our contract")
                key = self._client.key_for(name)
                headers[label] = self._client.bearer(key) if key else None
            except CannotCheck as reason:
                self._obstacles[label][str(reason)] += 1
        return headers

    def _follow(self, event: events.EngineEvent, progress: Progress) -> None:
        if isinstance(event, events.PhaseStarted):
            self._phase = event.phase.name.value.lower()
        elif isinstance(event, events.SuiteStarted):
            progress(f"generated requests, {self._phase} phase")
        elif isinstance(event, events.ScenarioFinished):
            self._collect(event)
        elif isinstance(event, events.NonFatalError):
            request = getattr(event.value, "request", None)
            can_quote = self._target.disposable or isinstance(event.value, OSError)
            detail = event.info.message if can_quote else type(event.value).__name__
            finding = self._gate.finding("error", f"{event.info.title}: {detail}", request)
            self._add(self._results.get(event.label, self._run), finding)
        elif isinstance(event, events.FatalError):
            raise event.exception
        elif isinstance(event, events.Interrupted):
            raise KeyboardInterrupt
        elif isinstance(event, events.EngineFinished) and (reason := event.stop_reason.skip_explanation):
            self._add(self._run, Finding("stopped", reason))

    def _adjust(self, context: HookContext, case: Case[Any], kwargs: dict[str, object]) -> None:
        """An invalid case always gets real ids, or a 404 would hide that its fault is accepted."""
        label = case.operation.label
        generator.write_integers_plainly(case)
        generator.drop_unsendable_parts(case)
        self._valid_cases[label] += generator.is_valid(case)
        keeps_its_ids = generator.is_valid(case) and self._valid_cases[label] % _KEEP_EVERY == 0
        if keeps_its_ids or self._phase == "stateful":  # there, ids come from earlier replies
            return
        dialect, name = self._target.dialect, self._names[label]
        with suppress(*CALL_ERRORS):  # the operation then goes unchecked, and the report says so
            real = dialect.to_wire(self._operations[label], self._seeds.for_operation(dialect.ours.operations[name]))
            generator.put_in(case, self._operations[label], real)

    def _tally(self, context: HookContext, case: Case[Any], response: Response) -> None:
        label = case.operation.label
        result, status = self._results[label], response.status_code
        is_valid = generator.is_valid(case)
        if WITHHELD in response.headers:
            result.withheld += 1
            self._obstacles[label][response.headers[WITHHELD][0]] += is_valid
            return
        result.requests += 1
        self.phases[self._phase] += 1
        if case.method.upper() != self._operations[label].method:
            return
        if 200 <= status < 300 and not self._profile.is_error(parse(response.content)):
            result.successes += 1
            self._seeds.succeeded(self._names[label], list((case.path_parameters or {}).values()))
        else:
            self._obstacles[label][f"valid requests got {status}, and none succeeded"] += is_valid
        if status == 429 and self._target.disposable:  # it passes every check, though nothing behind it was reached
            self._record(result, "rate_limited", "the request was throttled", response)

    def _is_real(self, context: HookContext, failure: Failure, case: Case[Any], response: Response) -> bool:
        operation = self._operations[case.operation.label]
        if isinstance(failure, (AcceptedNegativeData, RejectedPositiveData)) and generator.is_misjudged(
            case, operation
        ):
            return False
        if isinstance(failure, AcceptedNegativeData):
            return not generator.is_valid_as_form(case, operation)
        return WITHHELD not in response.headers

    def _collect(self, event: events.ScenarioFinished) -> None:
        recorder = event.recorder
        for case_id, checks in recorder.checks.items():
            label, response = recorder.cases[case_id].value.operation.label, recorder.find_response(case_id=case_id)
            if response is None or WITHHELD in response.headers:
                continue
            operation, status = self._operations[label], response.status_code
            for check in checks:
                if check.failure_info and not is_excused(operation, check.name, status, response.content):
                    self._record(self._results[label], check.name, self._describe(check.failure_info.failure), response)

    def _describe(self, failure: Failure) -> str:
        """Words a failure. Its own message may quote the reply, and someone's server holds their data."""
        if self._target.disposable or isinstance(failure, _QUOTE_NO_REPLY):
            detail = failure.message.partition("\n\nSchema")[0].partition("\n\nValidated against")[0]
        elif isinstance(failure, JsonSchemaError):
            detail = _broken_keyword(failure)
        else:
            detail = ""
        return " ".join(f"{failure.title}: {detail}".split()).removesuffix(":")

    def _record(self, result: Result, check: str, message: str, response: Response) -> None:
        self._add(result, self._gate.finding(check, message, response.request, response.status_code, response.content))

    @staticmethod
    def _add(result: Result, finding: Finding) -> None:
        """One defect fails many cases, so only the first of each check and status is kept."""
        if all((each.check, each.reply[:3]) != (finding.check, finding.reply[:3]) for each in result.findings):
            result.findings.append(finding)


def _broken_keyword(failure: JsonSchemaError) -> str:
    field, keyword = field_at(failure.instance_path) or "the body", str(next(reversed(failure.schema_path), "schema"))
    rule = failure.schema.get(keyword)
    if keyword == "required" and isinstance(failure.instance, dict) and isinstance(rule, list):
        return f"{field} lacks {', '.join(name for name in rule if name not in failure.instance)}"
    demand = keyword if keyword in ("anyOf", "oneOf", "not") else f"{keyword}: {as_text(rule)}"
    return f"{field} breaks {demand}; it is {form_of(failure.instance)}"


def _excuses(operation: Operation) -> dict[str, str]:
    return {check: entry["reason"] for check, entry in _exceptions(operation).items()}


def is_excused(operation: Operation, check: str, status: int, body: bytes) -> bool:
    entry = _exceptions(operation).get(check)
    return entry is not None and bool(re.search(entry.get("reply", ""), f"{status} {body.decode(errors='replace')}"))


def _exceptions(operation: Operation) -> dict[str, dict[str, str]]:
    """The checks that cannot hold. Each has a reason, and may excuse only replies whose "STATUS BODY" matches."""
    entries = operation.spec.get("x-check-exceptions", {})
    return {check: {"reason": entry} if isinstance(entry, str) else entry for check, entry in entries.items()}
