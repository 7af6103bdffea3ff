"""Scripted answers and replies, and the choice among them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from mockserver.errors import MockServerError

MAX_RULES = 10_000
Rule = Mapping[str, Any]


class Rules:
    """The fixtures' rules, of which the first match wins, behind those that the test has added.

    Of the test's rules, those with `times` come first, in the order given, so that they form a sequence. Then come the
    others, latest first, so that a test can change its mind.
    """

    def __init__(self, fixed: Sequence[Rule]) -> None:
        self._fixed = fixed
        self._counted: list[Rule] = []
        self._standing: list[Rule] = []
        self._uses: dict[int, int] = {}  # by the rule's identity

    def __len__(self) -> int:
        return len(self._fixed) + len(self._counted) + len(self._standing)

    def add(self, rule: Rule) -> None:
        if len(self._counted) + len(self._standing) >= MAX_RULES:
            raise MockServerError(f"a test may script {MAX_RULES} answers and as many replies; reset the sandbox")
        (self._counted if "times" in rule else self._standing).append(rule)

    def take(self, matches: Callable[[Rule], bool]) -> Rule | None:
        for rule in self._in_order():
            if matches(rule) and (uses := self._uses.get(id(rule), 0)) != rule.get("times"):
                self._uses[id(rule)] = uses + 1
                return rule
        return None

    def never_used(self) -> list[Rule]:
        """Of those that the test added. Fixtures serve many tests, so theirs may lie idle."""
        return [rule for rule in self._counted + self._standing if id(rule) not in self._uses]

    def export(self) -> list[Rule]:
        left = [
            {**rule, "times": rule["times"] - self._uses.get(id(rule), 0)} if "times" in rule else rule
            for rule in self._in_order()
        ]
        return [rule for rule in left if rule.get("times") != 0]

    def _in_order(self) -> Iterator[Rule]:
        yield from self._counted
        yield from reversed(self._standing)
        yield from self._fixed
