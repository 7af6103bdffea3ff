"""A cautious estimate of what an evaluation will cost, made beforehand because the engine cannot be interrupted.

The engine exposes no syntax tree, so this reads the tokens of an expression that is known to parse, and follows a
bound on each value through them. Work is counted in about nanoseconds, and a size in about bytes of memory.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache

import orjson

from mockserver.services.jevalan.values import Json

ITEM_SIZE = 40
# The engine refuses a pattern that compiles to more than 10 MB, which is about this much.
_MOST_STATES = 300_000
_PATTERN_TOKEN = re.compile(r"\\[pPxuU]\{[^}]{0,60}\}|\\.|\{[\s\d,]+\}|.", re.DOTALL)
_UNICODE_CLASS = re.compile(r"\\[pPwWdDbB]")
# Ignoring case visits every character of a class, which for one of these may be all of Unicode.
_WIDE_CLASS = re.compile(r"\\[pPSWD]|[\[:]\^|-\s*(?:\\[xuU]|[^\x00-\u07ff])")
_MAX_REMEMBERED_LENGTH = 2000
_CASE_FOLDING_WORK = 5_000_000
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


def size_of(value: Json) -> int:
    data = orjson.dumps(value)
    return len(data) + ITEM_SIZE * (1 + data.count(b",") + 2 * data.count(b":") + data.count(b"["))


class Bound:
    """A bound on a computed value."""

    def __init__(
        self,
        size: int = ITEM_SIZE,
        length: int = 0,
        items: Collection["Bound"] = (),
        texts: Collection[str] = (),
        concatenated: bool = False,
    ) -> None:
        self.size = size
        self.length = length  # of a list or map
        self.items = items  # its items, keys and values
        self.texts = texts  # the strings that it may be, or be made of
        self.concatenated = concatenated

    def item(self) -> "Bound":
        return any_of(self.items)

    def field(self, name: str) -> "Bound":
        return self.item()

    def cost_as_pattern(self, text_size: int) -> int:
        """Gives the work of compiling this as a regular expression, and of searching a text with it."""
        if not self.concatenated:
            return max((_search_cost(pattern, text_size) for pattern in self.texts), default=0)
        states = _MOST_STATES if any("{" in text for text in self.texts) else self.size
        folding = self.size // ITEM_SIZE * _folding_cost("".join(self.texts))
        return min(states * 100, _MOST_STATES) * 200 + folding + states * text_size * 10


class Measured(Bound):
    """A bound on any one of these JSON values. Only the parts that an expression reads are measured."""

    concatenated = False

    def __init__(self, values: list[Json]) -> None:
        self._values = values
        self._fields: dict[str, Bound] = {}

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return max(map(size_of, self._values), default=ITEM_SIZE)

    @cached_property
    def length(self) -> int:  # type: ignore[override]
        return max((len(value) for value in self._values if type(value) is list or type(value) is dict), default=0)

    @cached_property
    def items(self) -> Collection[Bound]:  # type: ignore[override]
        children = [child for value in self._values if type(value) is list or type(value) is dict for child in value]
        children += [child for value in self._values if type(value) is dict for child in value.values()]
        return (Measured(children),) if children else ()

    @cached_property
    def texts(self) -> Collection[str]:  # type: ignore[override]
        return {value for value in self._values if type(value) is str}

    def field(self, name: str) -> Bound:
        if name not in self._fields:
            self._fields[name] = Measured([v[name] for v in self._values if type(v) is dict and name in v])
        return self._fields[name]


def any_of(bounds: Collection[Bound]) -> Bound:
    if len(bounds) == 1:
        return next(iter(bounds))
    return Bound(
        size=max((bound.size for bound in bounds), default=ITEM_SIZE),
        length=max((bound.length for bound in bounds), default=0),
        items={item for bound in bounds for item in bound.items},
        texts={text for bound in bounds for text in bound.texts},
        concatenated=any(bound.concatenated for bound in bounds),
    )


def joined(bounds: list[Bound]) -> Bound:
    """Gives a bound on the sum of these values."""
    if len(bounds) == 1:
        return bounds[0]
    either = any_of(bounds)
    return Bound(sum(b.size for b in bounds), sum(b.length for b in bounds), either.items, either.texts, True)


def _search_cost(pattern: str, text_size: int) -> int:
    # Only patterns of an expression's length are remembered: one from an input may be far longer.
    costs = _remembered_costs if len(pattern) <= _MAX_REMEMBERED_LENGTH else _pattern_costs
    compiling, for_each_byte = costs(pattern)
    return compiling + for_each_byte * text_size


def _pattern_costs(pattern: str) -> tuple[int, int]:
    """Gives the work of compiling a pattern, and that of searching one byte with it."""
    compiling = _states(pattern, unicode_class=1000, bracket=100) * 200 + _folding_cost(pattern)
    return compiling, _states(pattern, unicode_class=1, bracket=1) * 10


_remembered_costs = lru_cache(maxsize=512)(_pattern_costs)


def _folding_cost(pattern: str) -> int:
    return len(_WIDE_CLASS.findall(pattern)) * _CASE_FOLDING_WORK if re.search(r"\(\?[a-zA-Z]*i", pattern) else 0


def _states(pattern: str, unicode_class: int, bracket: int) -> int:
    """Estimates how many states the compiled pattern has. A counted repetition copies what comes before it."""
    groups, last = [1], 1
    for token in _PATTERN_TOKEN.findall(pattern):
        if token == "(":
            groups.append(0)
            continue
        if token == ")" and len(groups) > 1:
            # The bracket may be a literal one inside a class, so its content is never counted for less.
            last = groups.pop() + 1
            groups[-1] += last
        elif token[0] == "{" and len(token) > 1:
            count = max((int(digits[:9]) for digits in re.findall(r"\d+", token)), default=1) or 1
            groups[-1] += last * (count - 1)
            last *= count
        else:
            last = bracket if token in "]." else 1
            if _UNICODE_CLASS.match(token):
                last = unicode_class
            groups[-1] += last
        if groups[-1] > _MOST_STATES:
            break
    return min(sum(groups), _MOST_STATES)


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
