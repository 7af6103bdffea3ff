"""A run as the journal keeps it. Its input, its data and its reasons are worked out only when someone reads them."""

from typing import NamedTuple

from mockserver.runtime.exchange import Branching
from mockserver.services.jevalan.decisions.reasons import reason_for
from mockserver.services.jevalan.decisions.records import Decision, DecisionStep, Via
from mockserver.services.jevalan.flows.course import Course
from mockserver.services.jevalan.values import Json, member, parse_json, to_json

_FLOW_BYTES_PER_JSON_BYTE = 5


class RunDetail(NamedTuple):
    course: Course
    via: Via
    trace_id: str
    request: int  # its number in the journal
    body: bytes  # the request's, which the journal keeps anyway

    @property
    def weight(self) -> int:
        if self.via == "draft":  # nothing else holds on to its flow
            return self.course.weight + _FLOW_BYTES_PER_JSON_BYTE * len(to_json(self.course.flow.definition()))
        return self.course.weight

    def branching(self) -> Branching | None:
        return None if self.via == "draft" else self.course.branching

    def describe(self) -> dict[str, Json]:
        decision = self.decision()
        fields = vars(decision) | {"path": [vars(step) for step in decision.path]}
        del fields["input"], fields["request"]  # the journal's entry has both
        return {"kind": "decision", "summary": str(decision), **fields, "graph": self.course.flow.graph}

    def decision(self) -> Decision:
        course, body = self.course, parse_json(self.body)
        state = member(body, "state" if self.via == "decide" else "input")
        output = course.output
        return Decision(
            flow=course.flow.name,
            outcome=output.outcome if output else None,
            data=output.fill(state, course.answers) if output else None,
            path=[self._step(index) for index in range(len(course.path))],
            error=course.error,
            output=output.name if output else None,
            input=state,
            via=self.via,
            capability=str(member(body, "capability")) if self.via == "hub" else None,
            trace_id=self.trace_id,
            request=self.request,
        )

    def _step(self, index: int) -> DecisionStep:
        course = self.course
        step = course.path[index]
        node = course.flow.nodes[step["node"]]
        return DecisionStep(
            node=step["node"],
            type=node.type,
            port=step["port"],
            target=course.target_of(index),
            reason=reason_for(step, node, course.failures.get(index)),
            answer=step["answer"],
            confidence=step["confidence"],
            backend=step["backend"],
            model=step["model"],
            duration_ms=step["duration_ms"],
        )
