"""A run as the journal keeps it. Its input, its data and its reasons are worked out only when someone reads them."""

from typing import NamedTuple

from mockserver.runtime.exchange import Branching
from mockserver.services.jevalan.decisions.reasons import reason_for
from mockserver.services.jevalan.decisions.records import Decision, DecisionStep, Via
from mockserver.services.jevalan.flows.course import Course
from mockserver.services.jevalan.flows.references import resolve
from mockserver.services.jevalan.values import Json, parse_json, to_json

_RUN_BYTES = 500
_STEP_BYTES = 400
_QUESTION_BYTES = 100  # of a batch's answer
_FLOW_BYTES_PER_JSON_BYTE = 5


class RunDetail(NamedTuple):
    course: Course
    via: Via
    trace_id: str
    request: int  # its number in the journal
    body: bytes  # the request's, which the journal keeps anyway

    @property
    def weight(self) -> int:
        course = self.course
        weight = _RUN_BYTES + _STEP_BYTES * (len(course.path) + len(course.failures)) + len(course.error or "")
        for step in course.path:
            if type(step["answer"]) is dict:
                weight += _QUESTION_BYTES * len(step["answer"])
        if self.via == "draft":  # nothing else holds on to its flow
            weight += _FLOW_BYTES_PER_JSON_BYTE * len(to_json(course.flow.definition()))
        return weight

    def branching(self) -> Branching | None:
        if self.via == "draft":
            return None
        flow = self.course.flow
        return Branching(flow.name, flow.branches, tuple(self.course.branches))

    def describe(self) -> dict[str, Json]:
        decision = self.decision()
        fields = vars(decision) | {"path": [vars(step) for step in decision.path]}
        del fields["input"], fields["request"]  # the journal's entry has both
        return {"kind": "decision", "summary": str(decision), **fields, "graph": self.course.flow.graph}

    def decision(self) -> Decision:
        course, body = self.course, parse_json(self.body)
        state = body["state" if self.via == "decide" else "input"]
        outcome = data = None
        if course.output is not None:
            output = course.flow.outputs[course.output]
            outcome = output.outcome
            data = resolve(output, state, {step["node"]: step["answer"] for step in course.path})
        return Decision(
            flow=course.flow.name,
            outcome=outcome,
            data=data,
            path=[self._step(index) for index in range(len(course.path))],
            error=course.error,
            output=course.output,
            input=state,
            via=self.via,
            capability=body["capability"] if self.via == "hub" else None,
            trace_id=self.trace_id,
            request=self.request,
        )

    def _step(self, index: int) -> DecisionStep:
        course = self.course
        step = course.path[index]
        node = course.flow.nodes[step["node"]]
        is_last = index == len(course.path) - 1
        return DecisionStep(
            node=step["node"],
            type=node.type,
            port=step["port"],
            target=course.output if is_last else course.path[index + 1]["node"],
            reason=reason_for(step, node, course.failures.get(index)),
            answer=step["answer"],
            confidence=step["confidence"],
            backend=step["backend"],
            model=step["model"],
            duration_ms=step["duration_ms"],
        )
