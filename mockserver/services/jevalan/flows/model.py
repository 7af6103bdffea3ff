"""A flow that has passed validation, with its defaults filled in."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from mockserver.services.jevalan.expressions.compiled import Expression

ERROR = "error"
LOW_CONFIDENCE = "low-confidence"
_EMPTY: Mapping[str, Any] = MappingProxyType({})


class Condition(NamedTuple):
    expression: Expression
    heuristics: Mapping[str, Expression]  # those that it names, sorted


class Node(NamedTuple):
    """A node, or a question of a batch. The defaults are those of a rule."""

    type: str
    out: Mapping[str, str]
    backend: str = "-"
    model: str = "-"
    instructions: str = ""
    criteria: list[str] | dict[str, str | None] | None = None
    threshold: float = 0.5
    min_confidence: float = 0.0
    ranges: tuple[tuple[float, float, str], ...] = ()
    when: Condition | None = None
    questions: Mapping[str, "Node"] = _EMPTY
    route: tuple[tuple[Condition, str], ...] = ()
    else_branch: str | None = None

    def definition(self, instructions: bool) -> dict[str, Any]:
        definition = self._asdict() | {
            "out": dict(self.out),
            "questions": {name: question.definition(instructions) for name, question in self.questions.items()},
            "route": [(condition.expression.source, target) for condition, target in self.route],
        }
        del definition["when"]
        if self.when:
            definition["when"] = self.when.expression.source
        if not instructions:
            del definition["instructions"]
        return definition

    def as_question(self) -> dict[str, Any]:
        """Its part of a System One request."""
        question = {"type": self.type, "instructions": self.instructions}
        return question if self.criteria is None else question | {"criteria": self.criteria}


class Output(NamedTuple):
    outcome: str
    data: Any = None
    references: tuple[str, ...] = ()


class Flow(NamedTuple):
    name: str
    description: str
    start: str
    nodes: Mapping[str, Node]
    outputs: Mapping[str, Output]
    heuristics: Mapping[str, Expression]
    input_fields: Collection[str] | None  # all that its expressions read of the input, when that can be told

    def definition(self, instructions: bool = True) -> dict[str, Any]:
        definition = {
            "description": self.description,
            "name": self.name,
            "nodes": {name: node.definition(instructions) for name, node in self.nodes.items()},
            "outputs": {
                name: {"outcome": output.outcome} | ({} if output.data is None else {"data": output.data})
                for name, output in self.outputs.items()
            },
            "start": self.start,
        }
        if self.heuristics:
            definition["signals"] = {name: expression.source for name, expression in self.heuristics.items()}
        return definition
