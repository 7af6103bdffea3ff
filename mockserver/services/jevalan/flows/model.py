"""A flow that has passed validation, with its defaults filled in."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple, Never, TypedDict

from mockserver.services.jevalan.expressions.compiled import Expression
from mockserver.services.jevalan.flows.references import Template
from mockserver.services.jevalan.values import Json

ERROR = "error"
LOW_CONFIDENCE = "low-confidence"
_EMPTY: Mapping[str, Never] = MappingProxyType({})
_MAX_LABEL = 200


class GraphPort(TypedDict):
    name: str
    target: str


class GraphNode(TypedDict):
    name: str
    type: str
    label: str
    ports: list[GraphPort]


class GraphOutput(TypedDict):
    name: str
    outcome: str


class Graph(TypedDict):
    """What it takes to draw a flow."""

    start: str
    nodes: list[GraphNode]
    outputs: list[GraphOutput]


class Range(NamedTuple):
    """The answers that take one port: from `start` up to but without `end`, which only the last range includes."""

    start: float
    end: float
    port: str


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
    ranges: tuple[Range, ...] = ()
    when: Condition | None = None
    questions: Mapping[str, "Node"] = _EMPTY
    route: tuple[tuple[Condition, str], ...] = ()
    else_branch: str | None = None

    def definition(self, instructions: bool) -> dict[str, Json]:
        definition = self._asdict() | {
            "out": dict(self.out),
            "ranges": [tuple(each) for each in self.ranges],
            "questions": {name: question.definition(instructions) for name, question in self.questions.items()},
            "route": [(condition.expression.source, target) for condition, target in self.route],
        }
        del definition["when"]
        if self.when:
            definition["when"] = self.when.expression.source
        if not instructions:
            del definition["instructions"]
        return definition

    def as_question(self) -> dict[str, Json]:
        """Gives the node's part of a System One request."""
        question: dict[str, Json] = {"type": self.type, "instructions": self.instructions}
        if self.criteria is not None:
            question["criteria"] = self.criteria
        return question

    def ports(self) -> dict[str, str]:
        """Gives the target of each port. As in the daemon's replies, a batch's ports are named after their targets."""
        targets = [target for _, target in self.route]
        if self.else_branch is not None:
            targets.append(self.else_branch)
        return {target: target for target in targets} | dict(self.out)

    def label(self) -> str:
        text = self.when.expression.source if self.when else self.instructions or ", ".join(self.questions)
        return text[:_MAX_LABEL]


class Output(NamedTuple):
    name: str
    outcome: str
    data: Json  # None if it declares none
    fill: Template


@dataclass(frozen=True, eq=False)
class Flow:
    name: str
    description: str
    start: str
    nodes: Mapping[str, Node]
    outputs: Mapping[str, Output]
    heuristics: Mapping[str, Expression]

    def definition(self, instructions: bool = True) -> dict[str, Json]:
        definition: dict[str, Json] = {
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

    @cached_property
    def expressions(self) -> set[Expression]:
        conditions = [node.when for node in self.nodes.values() if node.when]
        conditions += [condition for node in self.nodes.values() for condition, _ in node.route]
        heuristics = {heuristic for condition in conditions for heuristic in condition.heuristics.values()}
        return heuristics | {condition.expression for condition in conditions}

    @cached_property
    def input_fields(self) -> Collection[str] | None:
        """The fields of the input that any expression reads, or None if one uses the input as a whole."""
        fields: set[str] = set()
        for expression in self.expressions:
            if (read := expression.input_fields) is None:
                return None
            fields |= read
        return fields

    @cached_property
    def questions(self) -> set[str]:
        """The names by which a script can answer its questions."""
        names = {name for name, node in self.nodes.items() if node.type not in ("rule", "batch")}
        for name, node in self.nodes.items():
            names.update(node.questions, (f"{name}.{key}" for key in node.questions))
        return names

    def visible_part(self, state: Json) -> Json:
        """Gives what its expressions can read of an input. Handing values to CEL is the main cost of a rule."""
        if self.input_fields is None or type(state) is not dict:
            return state
        return {field: state[field] for field in self.input_fields if field in state}

    @cached_property
    def graph(self) -> Graph:
        nodes = []
        for name, node in self.nodes.items():
            ports = [GraphPort(name=port, target=target) for port, target in node.ports().items()]
            nodes.append(GraphNode(name=name, type=node.type, label=node.label(), ports=ports))
        outputs = [GraphOutput(name=name, outcome=output.outcome) for name, output in self.outputs.items()]
        return Graph(start=self.start, nodes=nodes, outputs=outputs)

    @cached_property
    def branches(self) -> tuple[str, ...]:
        """The name of every port and output, for coverage."""
        ports = [port_branch(name, port) for name, node in self.nodes.items() for port in node.ports()]
        return (*ports, *map(output_branch, self.outputs))


def port_branch(node: str, port: str) -> str:
    return f"port {node}.{port}"


def output_branch(output: str) -> str:
    return f"output {output}"
