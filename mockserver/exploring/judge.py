"""The verdict on one rerun, which is compared with two runs that had no variation."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from mockserver.exploring.findings import Grade, RerunFinding, line_for
from mockserver.exploring.observation import ENDLESS_REPEATS, CodePlace, Observation, RaisedError
from mockserver.runtime.variations import conduct
from mockserver.runtime.variations.conduct import DataChange, Misdeed, OperationUse
from mockserver.runtime.variations.trials import Trial
from mockserver.services import DEFINITIONS

_FAILURES_OF = {
    "reply": "a failure",
    "stream": "a broken stream",
    "indexing": "failed indexing",
    "backend": "an outage",
}


class CleanRuns:
    """What a test does without a variation. Names that differ between its two runs are random, and prove nothing."""

    def __init__(self, first: Observation, second: Observation) -> None:
        self._uses = {(use.service, use.on): use for use in (*first.uses, *second.uses)}
        self.has_sleeps = second.sleeps > 0
        self.hidden_errors = {each.summary for each in second.hidden_errors}
        again = _totals(second.changes)
        self.changes = {key: by for key, by in _totals(first.changes).items() if again[key] == by}
        self.growth = _growth(first.changes) | _growth(second.changes)
        self.duplicates = _duplicates(first.changes) | _duplicates(second.changes)

    def use_like(self, use: OperationUse) -> OperationUse:
        return self._uses.get((use.service, use.on)) or OperationUse(use.service, use.on)


def _totals(changes: Iterable[DataChange]) -> Counter[tuple[str, str, str]]:
    totals: Counter[tuple[str, str, str]] = Counter()
    for change in changes:
        totals[change.kind, change.name, change.content] += change.by
    return totals


def _growth(changes: Iterable[DataChange]) -> dict[str, int]:
    growth: Counter[str] = Counter()
    for change in changes:
        growth[change.kind] += change.by
    return dict(growth)


def _duplicates(changes: Iterable[DataChange]) -> Counter[str]:
    return Counter(change.kind for change in changes for _ in range(change.duplicates))


class RerunVerdict:
    def __init__(
        self, test: str, names_any: Callable[[Iterable[str]], bool], trial: Trial, clean: CleanRuns, seen: Observation
    ) -> None:
        self._test = test
        self._names_any = names_any
        self._trial = trial
        self._clean = clean
        self._seen = seen
        self._uses = [(use, clean.use_like(use)) for use in seen.uses]

    def findings(self) -> list[RerunFinding]:
        seen, escape = self._seen, self._seen.escape
        if not seen.was_varied:
            return []
        found = [*self._duplicates(), *self._repeats(), *self._payments()]
        raised = self._raised()
        if seen.is_overdue and not (raised and raised.kind == "accident"):
            return found or (list(self._endless_retries()) if self._trial.lasts else [self._overdue()])
        # Without the answer that the variation called for, the test's failure says nothing about the client.
        if seen.is_void or any(use.is_unanswered and not usual.is_unanswered for use, usual in self._uses):
            return found
        if raised and raised.kind == "accident":
            return [*found, self._leak(raised)]
        found = found or list(self._mistakes())
        if found:
            return found
        if escape is None:
            return [] if raised else list(self._other_data())
        if self._trial.harmless:
            return list(self._failed_check(escape)) if escape.kind == "check" else [self._gave_up(escape)]
        return [self._wrong_result(escape)] if raised and raised.kind == "check" else []

    def _raised(self) -> RaisedError | None:
        """The error to judge the client by. An accident says most, and the test's own failure says least."""
        escape = self._seen.escape
        errors = [escape.caught or escape] if escape else []
        errors += [
            each
            for each in self._seen.hidden_errors
            if each.kind != "check" and each.summary not in self._clean.hidden_errors
        ]
        return min(errors, key=lambda each: ("accident", "deliberate", "check").index(each.kind), default=None)

    def _duplicates(self) -> Iterator[RerunFinding]:
        """A client that replaces an object, and raises halfway, also leaves two. But it has made no more than usual."""
        clean = self._clean
        again = {use.creates for use, usual in self._uses if use.performed > max(usual.performed, 1)}
        more = {use.creates for use, usual in self._uses if use.writes > usual.writes}
        changes = [each for each in self._seen.changes if each.by > 0 and each.kind in again | more]
        copies, growth = _duplicates(changes), _growth(self._seen.changes)
        found = [each for each in changes if each.duplicates and copies[each.kind] > clean.duplicates[each.kind]]
        if not found and self._raised() is None:  # the test went on to delete or rename the one that it knew of
            found = [
                each for each in changes if each.kind in again and growth[each.kind] > clean.growth.get(each.kind, 0)
            ]
        if found:
            change = found[0]
            circumstance = self._trial.variation if self._trial.harmless else _FAILURES_OF[self._trial.family]
            cause = f"a duplicate {change.kind} is left after {circumstance}"
            remark = None if change.is_avoidable else f"The service gives no way to look a {change.kind} up first."
            grade: Grade = "bug" if change.is_avoidable else "to review"
            yield self._seen_by_service(grade, cause, conduct.describe_duplicate(change), "duplicates", remark)

    def _repeats(self) -> Iterator[RerunFinding]:
        for use, usual in self._uses:
            if use.refused > max(usual.sent, 1):
                cause = self._cause_of_retrying(use)
            elif use.polled_in_vain >= max(usual.sent, 1) + conduct.POLLS_IN_VAIN - 1:
                cause = f"{use.on} is still polled after {_FAILURES_OF[self._trial.family]}"
            else:
                continue
            yield self._seen_by_service("bug", cause, conduct.describe_repeat(use), "repeats")

    def _cause_of_retrying(self, use: OperationUse) -> str:
        """The function in which the client gave up in the end stands for its loop."""
        raised = self._raised()
        if raised and raised.place and raised.kind != "check":
            return f"a refusal that cannot clear is repeated, by {raised.place.function} in {raised.place.path}"
        return f"{DEFINITIONS[use.service].title}'s refusal {use.refusal} cannot clear, and is repeated"

    def _payments(self) -> Iterator[RerunFinding]:
        for use, usual in self._uses:
            if use.is_paid and use.performed > max(usual.performed, 1):
                cause = f"{use.on} is paid for twice"
                yield self._seen_by_service("to review", cause, conduct.describe_payment(use), "paying_twice")

    def _mistakes(self) -> Iterator[RerunFinding]:
        for use, usual in self._uses:
            if use.mistake and not usual.mistake and self._seen.is_strict:
                # A later request may be the test's doing, if it has passed on a fallback such as None.
                is_clients = self._trial.harmless or use.on == self._trial.on
                cause = f"a wrong request to {use.on} follows {self._circumstance()}"
                deed = f"sent a request that no correct client sends: {use.mistake}"
                yield self._finding("bug" if is_clients and not self._trial.doubt else "to review", cause, deed)

    def _endless_retries(self) -> Iterator[RerunFinding]:
        """A client that made few tries before the deadline was pausing in real time, and may yet give up."""
        for use, usual in self._uses:
            if use.on == self._trial.on and use.sent >= usual.sent + ENDLESS_REPEATS:
                cause = f"a lasting failure of {DEFINITIONS[use.service].title} is retried without end"
                deed = f"sent the same {use.on} over {ENDLESS_REPEATS} times, and had not given up"
                remark = "Its caller waits for as long as the failure lasts, which may be meant in a background job."
                yield self._finding("to review", cause, deed, remark=remark)

    def _overdue(self) -> RerunFinding:
        for use, usual in self._uses:
            # After a failure, a client that pauses between its tries may have a timeout of its own still to come.
            has_no_excuse = self._trial.harmless or not self._seen.sleeps
            if has_no_excuse and use.sent >= 10 * usual.sent + ENDLESS_REPEATS:
                cause = f"{use.on} is repeated without end after {self._circumstance()}"
                return self._finding("bug", cause, f"sent the same {use.on} again and again, until the deadline")
        remark = "If it only needs longer, raise mockserver_rerun_seconds."
        cause = f"the test does not end after {self._circumstance()}"
        return self._finding("to review", cause, "had not finished at the rerun's deadline", remark=remark)

    def _leak(self, escape: RaisedError) -> RerunFinding:
        assert escape.place is not None
        deed, doubt = f"let this escape: {escape.summary}", self._trial.doubt
        if doubt:
            return self._finding(
                "to review", f"optional fields are needed by {_named(escape.place)}", deed, escape, doubt
            )
        return self._finding("bug", f"an error escapes from {_named(escape.place)}", deed, escape)

    def _gave_up(self, escape: RaisedError) -> RerunFinding:
        trial = self._trial
        cause = (
            f"{trial.variation} raises in {_named(escape.place)}" if escape.place else f"{self._circumstance()} raises"
        )
        grade: Grade = "to review" if trial.doubt else "bug"
        return self._finding(grade, cause, f"raised {escape.summary}", escape, trial.doubt)

    def _failed_check(self, escape: RaisedError) -> Iterator[RerunFinding]:
        trial, deed = self._trial, f"gave another result, and the test failed: {escape.summary}"
        if trial.doubt:  # the test asserts on the very fields that were left out
            return
        if excuse := self._excuse(escape):
            cause = f"{trial.variation} fails a check in {escape.place.function if escape.place else self._test}"
            yield self._finding("to review", cause, deed, escape, excuse)
        else:
            yield self._finding("bug", f"{self._circumstance()} changes the result", deed, escape)

    def _excuse(self, escape: RaisedError) -> str | None:
        """Says why a test may fail under a harmless variation although its client is right."""
        trial, seen = self._trial, self._seen
        if seen.read_journal:
            return "The test read the journal, which a variation changes."
        if trial.changes_fields:
            return "The test may compare more of a reply than it needs."
        if trial.changes_data and seen.read_data:
            return "The test read the stored data, which this variation changes."
        if escape.reads_the_wire or self._names_any(trial.fields_at_stake):
            return "The test reads the reply as it came, so coping with this may be the caller's job."
        return None

    def _wrong_result(self, escape: RaisedError) -> RerunFinding:
        deed = f"raised nothing, and the test failed: {escape.summary}"
        if self._seen.read_journal:
            remark = "The test read the journal, so it may have failed only because the client tried again."
            cause = f"a check of the journal fails after {self._circumstance()}"
            return self._finding("to review", cause, deed, escape, remark)
        remark = "That is a wrong result, unless it is a fallback that was meant."
        return self._finding("to review", f"nothing is raised after {self._circumstance()}", deed, escape, remark)

    def _other_data(self) -> Iterator[RerunFinding]:
        """For a test that passed: the client may have swallowed a failure whose effect nothing checks."""
        if self._trial.harmless or self._trial.changes_data:
            return
        totals, growth = _totals(self._seen.changes), _growth(self._seen.changes)
        differences = [
            f'the {kind} "{name[:80]}" is not as after a clean run'
            for (kind, name, content), by in self._clean.changes.items()
            if kind != "chunk" and (totals[kind, name, content] < by if by > 0 else totals[kind, name, content] > by)
        ] + [
            f'the {change.kind} "{change.name[:80]}" is left over'
            for change in self._seen.changes
            if change.is_avoidable and change.by > 0 and growth[change.kind] > self._clean.growth.get(change.kind, 0)
        ]
        if self._takes_part_of_an_answer():
            differences.append("it did not ask for the rest of the answer")
        if differences:
            deed = f"raised nothing, but {differences[0]}"
            remark = "The test passes, and does not look at this."
            yield self._finding("to review", f"nothing is raised after {self._circumstance()}", deed, remark=remark)

    def _takes_part_of_an_answer(self) -> bool:
        is_answer = any(use.is_paid and use.on == self._trial.on for use, _ in self._uses)
        has_recovered = any(use.sent > usual.sent or use.writes > usual.writes for use, usual in self._uses)
        return self._trial.family == "stream" and is_answer and not has_recovered

    def _circumstance(self) -> str:
        trial = self._trial
        event = trial.variation if trial.harmless else _FAILURES_OF[trial.family]
        return f"{event} on {trial.on}" if trial.on else f"{event} in {DEFINITIONS[trial.service].title}"

    def _finding(
        self, grade: Grade, cause: str, deed: str, escape: RaisedError | None = None, remark: str | None = None
    ) -> RerunFinding:
        place = f"{escape.place.path}:{escape.place.line}" if escape and escape.place else None
        trial, line = self._trial, line_for(self._trial)
        service_did = self._service_did()
        return RerunFinding(
            grade, cause, deed, service_did, trial.variation, line, place, remark, is_lasting=trial.lasts
        )

    def _seen_by_service(
        self, grade: Grade, cause: str, deed: str, misdeed: Misdeed, remark: str | None = None
    ) -> RerunFinding:
        trial, line = self._trial, line_for(self._trial, misdeed)
        return RerunFinding(grade, cause, deed, self._service_did(), trial.variation, line, None, remark, False)

    def _service_did(self) -> str:
        trial = self._trial
        text = f"{DEFINITIONS[trial.service].title} {trial.deed}"
        if trial.on is None:
            return text
        return f"{text} ({f'call {trial.skip + 1} of ' if trial.skip else ''}{trial.on})"


def _named(place: CodePlace) -> str:
    return f"{place.function} in {place.path}: {place.code}"
