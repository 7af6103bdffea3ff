"""What should fail a test: a crash, a client's mistake, an answer that nobody gave, or an unmet arrangement."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from mockserver.errors import MockServerError
from mockserver.openapi.contract import METHODS
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import headline, outline, printable

MAX_CRASHES = 20
MAX_DISTINCT_REQUESTS = 1000  # past this, requests that differ only in their path or reason count as one
MAX_EXPECTED_REFUSALS = 1000
MAX_CARRIED = 100
MAX_PROBLEMS_SHOWN = 50

ProblemKind = Literal["crash", "mistake", "unanswered", "unmet"]
STRICT_KINDS = ("mistake", "unanswered")  # those that a fuzzer turns off


class Problem(NamedTuple):
    kind: ProblemKind
    text: str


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
    was_met: bool = False
    predates_reset: bool = False

    def is_like(self, other: "ExpectedRefusal") -> bool:
        return (self.service, self.refusal, self.target) == (other.service, other.refusal, other.target)

    def shortfall(self) -> str:
        return f"the expected refusal {self.refusal} of {self.target} never happened"

    def is_met_by(self, exchange: Exchange) -> bool:
        is_sent = self.refusal in (exchange.status, exchange.error, *exchange.without_faults) and not self._is_success
        return self.excuses(exchange) or (is_sent and self.aims_at(exchange))

    @property
    def _is_success(self) -> bool:
        return isinstance(self.refusal, int) and self.refusal < 400

    def excuses(self, exchange: Exchange) -> bool:
        if self._is_success and (not exchange.mistake or exchange.flags):
            return False  # a 200 or a 204 is a refusal only where it hides a mistake
        # A fault's 503 in place of a 400 does not make the request a right one.
        return any(self.refusal in each for each in exchange.excusing_refusals) and self.aims_at(exchange)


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
            return Problem(self.kind, f"{request}: {self.reason}")
        (status, error), *others = first.excusing_refusals
        refusal = f'"{error}"' if error and (status == 200 or others) else status
        target = first.operation.label if first.operation else f"{first.method} {first.path[:200]}"
        aim = f', on="{target}"' if first.method.lower() in METHODS and first.path.startswith("/") else ""
        advice = f"if the test errs on purpose, add {first.service}.expect_refusal({refusal}{aim})"
        return Problem(self.kind, f"a mistake in {request}: {printable(self.reason)}\n  {printable(advice)}")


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
            self._apply(expected, exchange)
        if exchange.excused or exchange.problem_keys:
            return
        reasons: list[tuple[ProblemKind, str]] = [("unanswered", flag) for flag in exchange.flags]
        if exchange.mistake:
            reasons.append(("mistake", exchange.mistake))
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
        for exchange in filter(expected.aims_at, earlier):
            self._apply(expected, exchange)
        for key, requests in list(self._wrong.items()):
            if expected.excuses(requests.first):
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
            self._wrong[key] = _WrongRequests(kind, reason[:2000], _without_bulk(exchange))
        self._wrong[key].count += 1
        return key


def _without_bulk(exchange: Exchange) -> Exchange:
    slim = copy.copy(exchange)
    slim.body, slim.headers, slim.all_headers, slim.form = b"", {}, (), None
    slim.path, slim.query = exchange.path[:2000], exchange.query[:300]
    slim.forget_reply()
    return slim
