"""The path that a run took through a flow, as the journal keeps it, and the reason for each step."""

from collections.abc import Mapping
from typing import NamedTuple, NotRequired, TypedDict, cast

from mockserver.runtime.exchange import Branching
from mockserver.services.jevalan.flows.decision import Decision, DecisionStep, Via
from mockserver.services.jevalan.flows.model import (
    LOW_CONFIDENCE,
    Condition,
    Flow,
    Node,
    Output,
    output_branch,
    port_branch,
)
from mockserver.services.jevalan.values import Json, member, parse_json, to_json

ASKS_AGAIN = "no route entry holds and there is no else, so the daemon asks again"
_MAX_FAILURE_LENGTH = 300
_PATH_BYTES = 700
_STEP_BYTES = 400
_QUESTION_BYTES = 100  # of a batch's answer
_FLOW_BYTES_PER_JSON_BYTE = 5
_MAX_EXPRESSION_LENGTH = 200


class Step(TypedDict):
    """One entry of the `path` in the daemon's replies."""

    answer: Json
    backend: str
    confidence: float | None
    duration_ms: int
    model: str
    node: str
    port: str
    rule: NotRequired[int]  # the index of the batch's route entry that held
    signals: NotRequired[dict[str, bool]]
    tried: NotRequired[list[str]]  # the members of a route that could not be reached


class FlowPath:
    """The way that one run took. It holds no input and no data, so the journal can keep it cheaply."""

    output: Output | None = None
    error: str | None = None

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.steps: list[Step] = []
        self.answers: dict[str, Json] = {}  # each node's latest
        self.failures: dict[int, str] = {}  # by the step's index

    def note_failure(self, why: str) -> None:
        """Records why the latest step failed."""
        self.failures[len(self.steps) - 1] = why[:_MAX_FAILURE_LENGTH]

    def target_of(self, index: int) -> str | None:
        """Gives the node or output that a step led to, or None if the run failed there."""
        if index + 1 < len(self.steps):
            return self.steps[index + 1]["node"]
        return self.output.name if self.output else None

    def branching(self) -> Branching:
        taken = [
            port_branch(step["node"], step["port"])
            for index, step in enumerate(self.steps)
            if self.target_of(index) is not None and self.failures.get(index) != ASKS_AGAIN
        ]
        if self.output:
            taken.append(output_branch(self.output.name))
        return Branching(self.flow.name, self.flow.branches, tuple(taken))

    @property
    def weight(self) -> int:
        """Roughly the bytes of memory that it takes."""
        batches = [step["answer"] for step in self.steps if type(step["answer"]) is dict]
        steps = _STEP_BYTES * (len(self.steps) + len(self.failures)) + _QUESTION_BYTES * sum(map(len, batches))
        return _PATH_BYTES + steps + len(self.error or "")


class RunDetail(NamedTuple):
    """A run in the journal. Its input, its data and its reasons are worked out only when someone reads them."""

    path: FlowPath
    via: Via
    trace_id: str
    request: int  # its number in the journal
    body: bytes  # the request's, which the journal keeps anyway

    @property
    def weight(self) -> int:
        if self.via == "draft":  # nothing else holds on to its flow
            return self.path.weight + _FLOW_BYTES_PER_JSON_BYTE * len(to_json(self.path.flow.definition()))
        return self.path.weight

    def branching(self) -> Branching | None:
        return None if self.via == "draft" else self.path.branching()

    def describe(self) -> dict[str, Json]:
        decision = self.decision()
        fields = vars(decision) | {"path": [vars(step) for step in decision.path]}
        del fields["input"], fields["request"]  # the journal's entry has both
        return {"kind": "decision", "summary": str(decision), **fields, "graph": self.path.flow.graph}

    def decision(self) -> Decision:
        path, body = self.path, parse_json(self.body)
        state = member(body, "state" if self.via == "decide" else "input")
        output = path.output
        return Decision(
            flow=path.flow.name,
            outcome=output.outcome if output else None,
            data=output.fill(state, path.answers) if output else None,
            path=[self._step(index) for index in range(len(path.steps))],
            error=path.error,
            output=output.name if output else None,
            input=state,
            via=self.via,
            capability=str(member(body, "capability")) if self.via == "hub" else None,
            trace_id=self.trace_id,
            request=self.request,
        )

    def _step(self, index: int) -> DecisionStep:
        path = self.path
        step = path.steps[index]
        node = path.flow.nodes[step["node"]]
        return DecisionStep(
            node=step["node"],
            type=node.type,
            port=step["port"],
            target=path.target_of(index),
            reason=_reason_for(step, node, path.failures.get(index)),
            answer=step["answer"],
            confidence=step["confidence"],
            backend=step["backend"],
            model=step["model"],
            duration_ms=step["duration_ms"],
        )


def _reason_for(step: Step, node: Node, failure: str | None) -> str:
    """Gives a line such as "destructive: 0.97 ≥ 0.8, true"."""
    why = _why(step, node) if failure is None else failure
    if "tried" in step:
        why += f" ({', '.join(step['tried'])} could not be reached)"
    return f"{step['node']}: {why}, {step['port']}"


def _why(step: Step, node: Node) -> str:
    answer = step["answer"]
    if node.when:
        return f"{_source(node.when)} {'holds' if answer else 'does not hold'}{_facts(step.get('signals', {}))}"
    if node.type == "batch":
        return _why_batch(step, node)
    confidence = step["confidence"] or 0.0
    if step["port"] == LOW_CONFIDENCE:
        return f"{answer} has confidence {_rounded_below(confidence, node.min_confidence)} < {node.min_confidence}"
    if node.type == "choice":
        return f"chose {answer} with confidence {round(confidence, 2)}"
    if node.ranges:
        start, end, _ = next(each for each in node.ranges if each.port == step["port"])
        return f"{start:g} ≤ {answer} {'≤' if end == node.ranges[-1].end else '<'} {end:g}"
    return f"{answer} {'≥' if step['port'] == 'true' else '<'} {node.threshold}"


def _why_batch(step: Step, batch: Node) -> str:
    answers = cast(dict[str, Json], step["answer"])  # by question
    facts = _facts(answers | step.get("signals", {}))
    if "rule" not in step:
        return f"no route entry holds{facts}"
    condition, _ = batch.route[step["rule"]]
    return f"{_source(condition)} holds{facts}"


def _source(condition: Condition) -> str:
    source = " ".join(condition.expression.source.split())
    return source if len(source) <= _MAX_EXPRESSION_LENGTH else f"{source[:_MAX_EXPRESSION_LENGTH]}…"


def _facts(values: Mapping[str, Json]) -> str:
    facts = ", ".join(f"{name} = {to_json(value).decode()}" for name, value in values.items())
    return f" ({facts})" if facts else ""


def _rounded_below(value: float, bound: float) -> float:
    """Rounds a value to two decimals, unless it would then no longer lie below the bound."""
    rounded = round(value, 2)
    return rounded if rounded < bound else value
