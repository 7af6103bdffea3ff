"""Evaluation of expressions over one request's values, within a budget."""

import re
from typing import TYPE_CHECKING

from mockserver.services.jevalan.errors import ExpressionFailure, LimitExceeded
from mockserver.services.jevalan.expressions.compiled import MAX_LENGTH, Expression, cel
from mockserver.services.jevalan.expressions.cost import ITEM_SIZE, Bound, Estimate, Measured, size_of
from mockserver.services.jevalan.values import Json, is_unsigned

if TYPE_CHECKING:
    from cel.cel import OptionalValue

MAX_WORK = 2 * 10**9
MAX_VALUE_SIZE = 32 * 2**20
_NOT_WORTH_ESTIMATING = 200_000
_CONVERSION_WORK = 50  # to hand the engine a value, for each unit of its size
_PARSING_WORK = 30_000  # for each item of a list or map that holds an unsigned integer
_UNDECLARED = re.compile(r"Undefined variable or function: '(.*)'\. Check")
_ADVICE = re.compile(r": the operation is not defined .*|\. (Check|Convert) .*", re.DOTALL)


class Budget:
    """The work that one request may cause, in about nanoseconds. It is counted, not timed, so that runs repeat."""

    __slots__ = ("_left",)

    def __init__(self) -> None:
        self._left = MAX_WORK

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise LimitExceeded("the run could take more than two seconds; use a smaller input or fewer nested macros")


class Evaluator:
    """The variables of one run. Each is handed to the engine when first read, as that is slow for a large input."""

    __slots__ = ("_bounds", "_budget", "_context", "_sizes", "_typed", "_values")

    def __init__(self, budget: Budget, variables: dict[str, Json]) -> None:
        self._budget = budget
        self._values = variables
        self._context = cel().Context()
        self._sizes: dict[str, int] = {}
        self._bounds: dict[str, Bound] = {}
        self._typed: dict[str, OptionalValue | None] = {}

    def bind(self, name: str, value: Json) -> None:
        self._values[name] = value
        for derived in (self._sizes, self._bounds, self._typed):
            derived.pop(name, None)

    def test(self, expression: Expression, subject: str, prefix: str = "") -> bool:
        """Says whether the expression holds. `subject` names it in the message for a result that is no boolean."""
        self._prepare(expression)
        try:
            if expression.minds_signedness and any(self._with_uints(name) for name in expression.variables):
                result = self._run_typed(expression).value()
            else:
                result = expression.program.execute(self._context)
            if result is True or result is False:
                return result
            shown = repr(self._run_typed(expression)).removeprefix("OptionalValue(").removesuffix(")")
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError) as error:
            failure = ExpressionFailure(prefix + _library_message(error))
            if isinstance(error, KeyError) and error.args[0] in expression.input_keys:
                failure.missing_input = error.args[0]
            elif expression.input_fields and type(self._values.get("input")) is not dict:  # it has no keys at all
                failure.missing_input = min(expression.input_fields)
            raise failure from None
        except BaseException as error:
            # A panic in the engine arrives as a class that cannot be imported and is no `Exception`.
            if type(error).__name__ != "PanicException":
                raise
            raise LimitExceeded(f"the CEL engine gave up: {error}") from None
        # The engine prints a map in random order, and replies have to repeat.
        head, is_map, _ = shown[:MAX_LENGTH].partition("Map(")
        raise ExpressionFailure(f"{subject} no devuelve un booleano: {head}{'Map(..)' if is_map else ''}")

    def _prepare(self, expression: Expression) -> None:
        size = len(expression.source) + ITEM_SIZE
        for name in expression.variables:
            if name in self._values and name not in self._sizes:
                self._sizes[name] = size_of(self._values[name])
                self._budget.spend(self._sizes[name] * _CONVERSION_WORK)
                self._context.add_variable(name, self._values[name])
            size += self._sizes.get(name, 0)
        if expression.copies is not None and expression.copies * size < _NOT_WORTH_ESTIMATING:
            self._budget.spend(expression.copies * size)
            return
        for name in self._sizes.keys() - self._bounds.keys():
            self._bounds[name] = Measured([self._values[name]])
        estimate = Estimate(expression.tree, expression.literals | self._bounds)
        if estimate.largest > MAX_VALUE_SIZE:
            raise LimitExceeded(f"the expression could build a value of more than {MAX_VALUE_SIZE // 2**20} MiB")
        self._budget.spend(estimate.work + 4 * size + 2000 * len(expression.source))

    def _run_typed(self, expression: Expression) -> "OptionalValue":
        optionals = {
            name: self._with_uints(name) or cel().OptionalValue.of(self._values[name])
            for name in expression.variables
            if name in self._values
        }
        result: OptionalValue = expression.unwrapping.execute(optionals)
        return result

    def _with_uints(self, name: str) -> "OptionalValue | None":
        if name not in self._typed:
            self._typed[name] = self._unsigned(self._values.get(name))
        return self._typed[name]

    def _unsigned(self, value: Json) -> "OptionalValue | None":
        """Gives an optional that holds `value` with its non-negative integers as `uint`, or None if it has none.

        That is how the daemon reads JSON, while the engine's Python binding makes each integer an `int`. Only inside an
        optional does a value that the engine built keep its types.
        """
        if is_unsigned(value):
            return _optional(f"{value}u")
        if type(value) is not list and type(value) is not dict:
            return None
        terms, found = [], False
        others: list[Json] = []
        for child in value.values() if type(value) is dict else value:
            if is_unsigned(child):
                terms.append(f"{child}u")
                found = True
            else:
                typed = self._unsigned(child)
                terms.append(f"v[{len(others)}]{'.value()' if typed else ''}")
                others.append(typed or child)
                found = found or bool(typed)
        if not found:
            return None
        self._budget.spend(_PARSING_WORK * len(terms))
        if type(value) is list:
            return _optional(f"[{','.join(terms)}]", v=others)
        entries = ",".join(f"k[{index}]:{term}" for index, term in enumerate(terms))
        return _optional(f"{{{entries}}}", k=list(value), v=others)


def _optional(source: str, **variables: Json) -> "OptionalValue":
    """Has the engine build a value, and gives it inside an optional, where it keeps the engine's types."""
    optional: OptionalValue = cel().evaluate(f"optional.of({source})", variables)
    return optional


def _library_message(error: Exception) -> str:
    """Gives the engine's own words for the two errors that flows commonly meet, which its binding rewords."""
    if isinstance(error, KeyError):
        return f"No such key: {error.args[0]}"
    if undeclared := _UNDECLARED.match(str(error)):
        return f"Undeclared reference to '{undeclared[1]}'"
    return _ADVICE.sub("", str(error)[:MAX_LENGTH])
