"""A cautious estimate of what an evaluation will cost, made beforehand because the engine cannot be interrupted.

The engine exposes no syntax tree, so this reads the tokens of an expression that is known to parse, and follows a
bound on each value through them. Work is counted in about nanoseconds.
"""

import re
from collections.abc import Iterator, Mapping

from mockserver.services.jevalan.expressions.bounds import ITEM_SIZE, Bound, any_of, joined

MACROS = frozenset({"all", "exists", "exists_one", "existsOne", "filter", "map"})
TOKEN_WORK = 100
_SCALAR_FUNCTIONS = frozenset(
    {"contains", "double", "endsWith", "has", "hasValue", "int", "matches", "size", "startsWith", "type", "uint"}
)
_TOKEN = re.compile(
    r"""//[^\n]*
      | [bB]?[rR](?:\"\"\".*?\"\"\"|'''.*?'''|"[^"]*"|'[^']*')
      | [bB]?(?:\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')
      | \w+ | \S""",
    re.VERBOSE | re.DOTALL,
)
Scope = Mapping[str, Bound]


def tokenize(source: str) -> list[str]:
    return [token for token in _TOKEN.findall(source) if not token.startswith("//")]


class Group:
    """What stands between a pair of brackets, split at its commas."""

    def __init__(self, opener: str, tokens: Iterator[str]) -> None:
        self.opener = opener
        self.parts: list[list[str | Group]] = [[]]
        for token in tokens:
            if token in (")", "]", "}"):
                break
            if token == ",":
                self.parts.append([])
            else:
                self.parts[-1].append(Group(token, tokens) if token in ("(", "[", "{") else token)


class Estimate:
    """The `work` of one evaluation and its `largest` value. `scope` bounds the variables and string literals."""

    def __init__(self, expression: Group, scope: Scope) -> None:
        self.work = self.largest = 0
        self._expression(expression.parts[0], scope, times=1)

    def _charge(self, value: Bound, times: int) -> Bound:
        self.work += value.size * times
        self.largest = max(self.largest, value.size)
        return value

    def _expression(self, tokens: list[str | Group], scope: Scope, times: int) -> Bound:
        self.work += TOKEN_WORK * len(tokens) * times
        operands: list[list[str | Group]] = [[]]
        operators = []
        for token in tokens:
            if isinstance(token, str) and (token == "in" or token in "+-*/%<>=!&|?:"):
                operators.append(token)
                operands.append([])
            else:
                operands[-1].append(token)
        values = [self._charge(self._operand(operand, scope, times), times) for operand in operands if operand]
        additions = operators.count("+")
        total = self._charge(joined(values), times * additions) if additions else any_of(values)
        gives_an_operand = ":" in operators or set(operators) <= {"+"}
        return total if gives_an_operand else Bound()

    def _operand(self, tokens: list[str | Group], scope: Scope, times: int) -> Bound:
        """Bounds a name, literal or bracket that is followed by any number of fields, indexes and calls."""
        value: Bound | None = None
        for index, token in enumerate(tokens):
            before = tokens[index - 1] if index else None
            after = tokens[index + 1] if index + 1 < len(tokens) else None
            if isinstance(token, str):
                names_a_function = isinstance(after, Group) and after.opener == "("
                if token == "." or names_a_function:
                    continue
                value = self._charge(value.field(token), times) if value else scope.get(token, Bound())
            elif token.opener == "(" and isinstance(before, str):
                value = self._call(value, before, token, scope, times)
            else:
                value = self._charge(self._brackets(value, token, scope, times), times)
        return value or Bound()

    def _brackets(self, indexed: Bound | None, group: Group, scope: Scope, times: int) -> Bound:
        parts = [self._expression(part, scope, times) for part in group.parts]
        if group.opener == "(":
            return parts[0]
        if indexed:
            return indexed.item()
        # An entry of a map is bounded as one expression, by the larger of its key and its value.
        copies = 2 if group.opener == "{" else 1
        return Bound(ITEM_SIZE + copies * sum(part.size for part in parts), len(parts), parts)

    def _call(self, receiver: Bound | None, name: str, arguments: Group, scope: Scope, times: int) -> Bound:
        if receiver:
            self._charge(receiver, times)
            if name in MACROS and len(arguments.parts) > 1:
                return self._macro(receiver, name, arguments, scope, times)
        values = [receiver] if receiver else []
        values += [self._expression(part, scope, times) for part in arguments.parts]
        if name == "matches":
            self.work += values[-1].cost_as_pattern(values[0].size) * times
        return Bound() if name in _SCALAR_FUNCTIONS else any_of(values)

    def _macro(self, source: Bound, name: str, arguments: Group, scope: Scope, times: int) -> Bound:
        variable, *bodies = arguments.parts
        inner = {**scope, **{token: source.item() for token in variable if isinstance(token, str)}}
        times *= source.length
        *_, result = [self._expression(body, inner, times) for body in bodies]
        # The engine copies the list that it is building at each item.
        if name == "map":
            return self._charge(Bound(ITEM_SIZE + source.length * result.size, source.length, [result]), times)
        return self._charge(source, times) if name == "filter" else Bound()
