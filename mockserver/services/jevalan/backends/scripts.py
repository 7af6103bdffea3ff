"""Scripted answers and replies, and the choice among them."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Generic, Required, TypedDict, TypeVar

from mockserver.errors import MockServerError
from mockserver.runtime.report import printable
from mockserver.services.jevalan.values import Json

MAX_RULES = 10_000


class Rule(TypedDict, total=False):
    times: int
    optional: bool


class AnswerRule(Rule, total=False):
    question: Required[str]
    answer: Required[float | str]
    confidence: float
    state_contains: str
    instructions_contain: str
    backend: str


class ReplyRule(Rule, total=False):
    target: Required[str]
    body: Json
    text: str
    status: int
    cut: bool
    exit_code: int
    stderr: str
    contains: str


R = TypeVar("R", bound=Rule)


class Rules(Generic[R]):
    """The rules that a test has added, and behind them the defaults, of which the first match wins.

    Of the test's rules, those with `times` come first, in the order given, so that they form a sequence. Then come the
    others, latest first, so that a test can change its mind.
    """

    def __init__(self, defaults: Sequence[R]) -> None:
        self._defaults = defaults
        self._counted: list[R] = []
        self._standing: list[R] = []
        self._uses: dict[int, int] = {}  # by the rule's identity

    def __len__(self) -> int:
        return len(self._defaults) + len(self._counted) + len(self._standing)

    def __iter__(self) -> Iterator[R]:
        return chain(self._counted, reversed(self._standing), self._defaults)

    def add(self, rule: R) -> None:
        if len(self._counted) + len(self._standing) >= MAX_RULES:
            raise MockServerError(f"a test may script {MAX_RULES} answers and as many replies; reset the sandbox")
        rule["optional"] = bool(rule.get("optional"))  # tells it from the fixtures' rules, once it is a default
        (self._counted if "times" in rule else self._standing).append(rule)

    def take(self, matches: Callable[[R], bool]) -> R | None:
        for rule in self:
            if matches(rule) and (uses := self.uses(rule)) != rule.get("times"):
                self._uses[id(rule)] = uses + 1
                return rule
        return None

    def uses(self, rule: R) -> int:
        return self._uses.get(id(rule), 0)

    def unmet(self) -> list[R]:
        """Gives the test's rules that were used less often than it said. Defaults serve many tests, and may idle."""
        required = [rule for rule in self._counted + self._standing if not rule.get("optional")]
        return [rule for rule in required if self.uses(rule) < _expected_uses(rule)]

    def idle_defaults(self) -> list[R]:
        """Gives the unused rules that were scripted for a starting point, and not as optional."""
        return [rule for rule in self._defaults if rule.get("optional") is False and not self.uses(rule)]

    def shortfall(self, rule: R) -> str:
        uses = self.uses(rule)
        return f"was used {uses} of {rule['times']} times" if uses else "was never asked for"

    def remaining(self) -> list[R]:
        """Gives the rules that can still apply, in their order, each with the `times` that it has left."""
        rules = []
        for rule in self:
            if "times" not in rule:
                rules.append(rule)
            elif left := rule["times"] - self.uses(rule):
                rules.append(rule.copy())
                rules[-1]["times"] = left
        return rules


def _expected_uses(rule: Rule) -> int:
    return rule.get("times", 1)


def literal(value: str | float) -> str:
    """Spells a name or a number for a line that a user can paste into Python or YAML."""
    return printable(json.dumps(value[:200] if isinstance(value, str) else value, ensure_ascii=False))
