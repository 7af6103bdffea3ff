"""What should fail a test: a crash, a client's mistake, an answer that nobody gave, or an unmet arrangement."""

import copy
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from mockserver.errors import MockServerError
from mockserver.openapi.contract import METHODS, UUID
from mockserver.runtime.advice import control_call, for_http, joined
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import headline, outline, printable

MAX_CRASHES = 20
MAX_DISTINCT_REQUESTS = 1000  # past this, requests that differ only in their path or reason count as one
MAX_EXPECTED_REFUSALS = 1000
MAX_CARRIED = 100
MAX_PROBLEMS_SHOWN = 50

ProblemKind = Literal["crash", "mistake", "unanswered", "unmet"]
STRICT_KINDS = ("mistake", "unanswered")  # those that a fuzzer turns off


_PREFLIGHT = (
    "this is a browser's CORS preflight, and nothing suggests that the real service allows calls from a page; "
    "make the call from your backend"
)


class Problem(NamedTuple):
    kind: ProblemKind
    text: str

    def for_http(self, sandbox: str) -> "Problem":
        """Words its advice as calls of the control API."""
        return Problem(self.kind, for_http(self.text, sandbox))


def texts_to_show(problems: list[Problem]) -> list[str]:
    texts = [each.text for each in problems[:MAX_PROBLEMS_SHOWN]]
    if more := problems[MAX_PROBLEMS_SHOWN:]:
        texts.append(f"and {len(more)} more")
    return texts


@dataclass
class ExpectedRefusal:
    """A test's word that it errs on purpose."""

    service: str
    refusal: int | str  # a status or an error's name
    target: str  # as the test wrote it
    aims_at: Callable[[Exchange], bool]
    optional: bool
    fields: tuple[str, ...] = ()  # if there are any, the request must be refused for these and no others
    was_met: bool = False
    predates_reset: bool = False

    def is_like(self, other: "ExpectedRefusal") -> bool:
        is_same_aim = self.target == other.target and self.service == other.service
        return is_same_aim and (self.refusal, self.fields) == (other.refusal, other.fields)

    def shortfall(self) -> str:
        reason = f" for {' and '.join(self.fields)}" if self.fields else ""
        return f"the expected refusal {self.refusal} of {self.target}{reason} never happened"

    def concerns(self, exchange: Exchange) -> bool:
        """It is asked about each pair of an expectation and a request, so it must be quick."""
        return (not self.fields or self.fields[0] in exchange.names_at_fault) and self.aims_at(exchange)

    def is_met_by(self, exchange: Exchange) -> bool:
        """Like `excuses`, it is asked only about requests that it concerns."""
        is_sent = self.refusal in (exchange.status, exchange.error, *exchange.without_faults) and not self._is_success
        return self.excuses(exchange) or (is_sent and not self.fields)

    @property
    def _is_success(self) -> bool:
        return isinstance(self.refusal, int) and self.refusal < 400

    def excuses(self, exchange: Exchange) -> bool:
        if self._is_success and (not exchange.mistake or exchange.flags):
            return False  # a 200 or a 204 is a refusal only where it hides a mistake
        # A fault's 503 in place of a 400 does not make the request a right one.
        is_named = any(self.refusal in each for each in exchange.excusing_refusals)
        return is_named and self._names_the_fields_of(exchange)

    def _names_the_fields_of(self, exchange: Exchange) -> bool:
        if not self.fields:
            return True
        faults = exchange.fields_at_fault
        is_each_at_fault = all(any(_covers(field, names) for names in faults) for field in self.fields)
        return is_each_at_fault and all(any(_covers(field, names) for field in self.fields) for names in faults)


def _covers(field: str, names: tuple[str, ...]) -> bool:
    """`retrieval` also stands for `retrieval.top_k`."""
    return any(f"{name}.".startswith(f"{field}.") for name in names)


@dataclass
class _WrongRequests:
    """The requests that were wrong in the same way. It outlives them in the journal."""

    kind: ProblemKind
    reason: str
    first: Exchange
    count: int = 0

    def problem(self) -> Problem:
        first = self.first
        again = f" (and {self.count - 1} more like it)" if self.count > 1 else ""
        request = f"#{first.number} {headline(outline(first, ()))}{again}"
        if self.kind == "unanswered":
            return Problem(self.kind, joined(f"{request}: ", self.reason))
        text = f"a mistake in {request}: {printable(self.reason)}"
        if self.reason != _PREFLIGHT:
            text = joined(text, "\n  if the test errs on purpose, add ", _call_that_allows(first))
        return Problem(self.kind, text)


def _call_that_allows(exchange: Exchange) -> str:
    (status, error), *others = exchange.excusing_refusals
    refusal = error if error and (status == 200 or others) else status
    options: dict[str, object] = {}
    if exchange.operation:
        options["on"] = exchange.operation.label
    elif exchange.method.lower() in METHODS and exchange.path.startswith("/"):
        path = re.sub(UUID.pattern, "{id}", exchange.path, flags=re.IGNORECASE)  # another run makes other ids
        options["on"] = f"{exchange.method} {path[:200]}"
    if fields := [names[0] for names in exchange.fields_at_fault]:
        options["field"] = fields if fields[1:] else fields[0]
    arguments = ", ".join([_literal(refusal), *(f"{name}={_literal(value)}" for name, value in options.items())])
    body = {"service": exchange.service, "refusal": refusal, **options}
    return control_call(f"{exchange.service}.expect_refusal({arguments})", "POST", "/expected-refusals", body)


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class Verdict:
    def __init__(self) -> None:
        self.expected: list[ExpectedRefusal] = []
        self.carried: list[Problem] = []  # crashes, and what was wrong before a reset or in a removed sandbox
        self.reported: set[Problem] = set()
        self.saved_as_defaults: set[Problem] = set()  # what was unmet when a starting point was saved
        self._wrong: dict[tuple[object, ...], _WrongRequests] = {}

    def take_over(self, earlier: "Verdict", kept: list[Problem]) -> None:
        """Goes on after a reset. The test can still say that it made the earlier mistakes on purpose."""
        self.expected = earlier.expected
        for expected in self.expected:
            expected.predates_reset = True
        remaining = dict.fromkeys(kept)
        for key, requests in islice(earlier._wrong.items(), MAX_CARRIED):
            if requests.count and (problem := requests.problem()) in remaining:
                self._wrong[key] = requests
                del remaining[problem]
        self.carry(remaining)

    def notice(self, exchange: Exchange) -> None:
        """Takes note of a request that has been judged. Doing so twice changes nothing."""
        for expected in self.expected:
            if expected.concerns(exchange):
                self._apply(expected, exchange)
        if exchange.excused or exchange.problem_keys:
            return
        reasons: list[tuple[ProblemKind, str]] = [("unanswered", flag) for flag in exchange.flags]
        if exchange.mistake:
            reasons.append(("mistake", _PREFLIGHT if exchange.is_preflight else exchange.mistake))
        exchange.problem_keys = tuple(self._count(exchange, kind, reason) for kind, reason in reasons)

    def _apply(self, expected: ExpectedRefusal, exchange: Exchange) -> None:
        expected.was_met = expected.was_met or expected.is_met_by(exchange)
        if expected.excuses(exchange):
            self.excuse(exchange)

    def excuse(self, exchange: Exchange) -> None:
        if not exchange.excused:
            exchange.excused = True
            for key in exchange.problem_keys:
                if key in self._wrong:
                    self._wrong[key].count -= 1

    def expect(self, expected: ExpectedRefusal, earlier: Iterable[Exchange]) -> None:
        if expected.optional and any(map(expected.is_like, self.expected)):
            return
        self._settle_those_like(expected)
        if len(self.expected) >= MAX_EXPECTED_REFUSALS:
            raise MockServerError(
                f"a sandbox expects at most {MAX_EXPECTED_REFUSALS} refusals; one covers every repeat"
            )
        self.expected.append(expected)
        for exchange in filter(expected.concerns, earlier):
            self._apply(expected, exchange)
        for key, requests in list(self._wrong.items()):
            if expected.concerns(requests.first) and expected.excuses(requests.first):
                expected.was_met = True
                del self._wrong[key]

    def _settle_those_like(self, new: ExpectedRefusal) -> None:
        """A property-based test says it again for each example, and each example must then err."""
        for old in [each for each in self.expected if each.is_like(new) and not each.optional]:
            self.expected.remove(old)
            if old.predates_reset and not old.was_met:
                self.carry([Problem("unmet", old.shortfall())])

    def crashed(self, text: str) -> None:
        if sum(each.kind == "crash" for each in self.carried) < MAX_CRASHES:
            self.carried.append(Problem("crash", text))
            self.reported.discard(self.carried[-1])

    def carry(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            if problem not in self.carried and sum(each.kind == problem.kind for each in self.carried) < MAX_CARRIED:
                self.carried.append(problem)

    def problems(self) -> list[Problem]:
        problems = self.carried + [each.problem() for each in self._wrong.values() if each.count]
        return sorted(problems, key=lambda each: each.kind == "unmet")  # a mistake is often the cause of those

    def unmet(self) -> list[str]:
        return [each.shortfall() for each in self.expected if not each.was_met and not each.optional]

    def _count(self, exchange: Exchange, kind: ProblemKind, reason: str) -> tuple[object, ...]:
        key: tuple[object, ...] = (kind, exchange.service, exchange.operation, exchange.without_faults)
        if len(self._wrong) < MAX_DISTINCT_REQUESTS:
            key += (exchange.method, hash(exchange.path), hash(reason))
        if key not in self._wrong or not self._wrong[key].count:
            if len(reason) > 2000:  # any slice would lose the advice's wording for HTTP
                reason = reason[:2000]
            self._wrong[key] = _WrongRequests(kind, reason, _without_bulk(exchange))
        self._wrong[key].count += 1
        return key


def _without_bulk(exchange: Exchange) -> Exchange:
    slim = copy.copy(exchange)
    slim.body, slim.headers, slim.all_headers, slim.form = b"", {}, (), None
    slim.path, slim.query = exchange.path[:2000], exchange.query[:300]
    slim.forget_reply()
    return slim
