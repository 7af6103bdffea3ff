"""Runs a flow, for a decision, a draft or the hub alike."""

from typing import Any

from mockserver.services.jevalan.backends.caller import BackendRequest, Caller
from mockserver.services.jevalan.errors import ExpressionFailure, LimitExceeded, NodeFailure
from mockserver.services.jevalan.expressions.evaluator import Budget, Evaluator
from mockserver.services.jevalan.flows.judging import Verdict, judge_batch, judge_node
from mockserver.services.jevalan.flows.model import ERROR, Condition, Flow, Node
from mockserver.services.jevalan.flows.references import resolve
from mockserver.services.jevalan.steps import Steps
from mockserver.services.jevalan.values import to_json

MAX_VISITS = 32
_WORK_PER_BYTE_EXCHANGED = 50
_WORK_PER_QUESTION = 50_000
Step = dict[str, Any]


class FlowRun:
    """After `steps()`, it has an `error` or else an `outcome`."""

    error: str | None = None
    outcome = ""
    has_data = False
    data: Any = None
    confidence: float | None = None

    def __init__(self, flow: Flow, label: str, state: Any, caller: Caller) -> None:
        self.path: list[Step] = []
        self._flow = flow
        self._label = label  # the flow's name in events
        self._state = state
        self._caller = caller
        self._answers: dict[str, Any] = {}
        self._budget = Budget()
        # Handing values to the CEL engine is the main cost of a rule, so it gets only those that are read.
        if flow.input_fields is not None and type(state) is dict:
            state = {field: state[field] for field in flow.input_fields if field in state}
        self._evaluator = Evaluator(self._budget, input=state)

    def steps(self) -> Steps[None]:
        """Raises `DeadlineExceeded`."""
        name = self._flow.start
        visits: dict[str, int] = {}
        try:
            while node := self._flow.nodes.get(name):
                visits[name] = visits.get(name, 0) + 1
                if visits[name] > MAX_VISITS:
                    raise LimitExceeded(f"endless loop: {self._loop_through(name)}, which the daemon would never leave")
                name = yield from self._visit(name, node)
            self._finish(name)
        except (NodeFailure, LimitExceeded) as failure:
            self.error = message = f"{name}: {failure}"
            # An expression's error may quote the input, so events do not carry it.
            if in_rule := isinstance(failure, ExpressionFailure):
                message = f"la regla {name} no pudo evaluarse"
            self._caller.trace.emit("ERROR", stage="rule" if in_rule else "backend", message=message)

    def _visit(self, name: str, node: Node) -> Steps[str]:
        """Adds the node's step to the path, and gives the next node or output."""
        emit = self._caller.trace.emit
        emit("NODE_START", flow=self._label, node=name, type=node.type, backend=node.backend, model=node.model)
        step: Step = {
            "answer": None,
            "backend": node.backend,
            "confidence": 1.0 if node.when else None,
            "duration_ms": 0,
            "model": node.model,
            "node": name,
            "port": ERROR,
        }
        self.path.append(step)
        failure: Exception | None = None
        try:
            if node.when:
                target = self._rule(node, node.when, step)
            elif node.type == "batch":
                target = yield from self._batch(name, node, step)
            else:
                target = yield from self._question(name, node, step)
        except (NodeFailure, LimitExceeded) as error:
            failure = error
        answer = self._answers[name] = step["answer"]
        confidence = step["confidence"] or 0.0
        emit("NODE_END", flow=self._label, node=name, answer=answer, confidence=confidence, port=step["port"])
        if "signals" in step or "rule" in step:
            emit("NODE_AUDIT", flow=self._label, node=name, signals=step.get("signals"), rule=step.get("rule"))
        if failure is None:
            return target
        if ERROR not in node.out or isinstance(failure, LimitExceeded):
            raise failure
        self._caller.note(f"{name[:80]} took its error port: {str(failure)[:200]}")
        return node.out[ERROR]

    def _rule(self, node: Node, when: Condition, step: Step) -> str:
        signals: dict[str, bool] = {}
        step["answer"] = answer = self._test(when, "la regla", signals)
        step["port"] = port = "true" if answer else "false"
        if signals:
            step["signals"] = signals
        return node.out[port]

    def _question(self, name: str, node: Node, step: Step) -> Steps[str]:
        reply = yield from self._ask(node, {name: node.as_question()}, step)
        verdict, port = judge_node(name, node, reply)
        self._accept(verdict, port, step)
        return node.out[port]

    def _batch(self, name: str, node: Node, step: Step) -> Steps[str]:
        questions = {f"{name}.{key}": question.as_question() for key, question in node.questions.items()}
        verdict = judge_batch(name, node, (yield from self._ask(node, questions, step)))
        self._answers[name] = verdict.answer
        signals: dict[str, bool] = {}
        target = node.else_branch
        for index, (condition, destination) in enumerate(node.route):
            if self._test(condition, "la ruta", signals):
                step["rule"], target = index, destination
                break
        if target is None:
            return name  # the daemon records a failed step and asks again, instead of taking the error port
        if signals:
            step["signals"] = {signal: signals[signal] for signal in sorted(signals)}
        self._accept(verdict, target, step)
        return target

    def _accept(self, verdict: Verdict, port: str, step: Step) -> None:
        step.update(answer=verdict.answer, confidence=verdict.confidence, port=port)
        self.confidence = verdict.probability

    def _test(self, condition: Condition, subject: str, signals: dict[str, bool]) -> bool:
        """Adds the heuristics that the condition names to `signals`."""
        evaluator, expression = self._evaluator, condition.expression
        for name, heuristic in condition.heuristics.items():
            signals[name] = evaluator.test(heuristic, f"la señal {name}", prefix=f"señal {name}: ")
        if "signals" in expression.variables:
            evaluator.bind("signals", {name: signals[name] for name in condition.heuristics})
        if "answers" in expression.variables:
            evaluator.bind("answers", self._answers)
        return evaluator.test(expression, subject)

    def _ask(self, node: Node, questions: dict[str, Any], step: Step) -> Steps[Any]:
        """The parsed reply of the first member that can be reached."""
        members = self._caller.members(node.backend, node.model)
        for number, member in enumerate(members, 1):
            body = to_json({"model": member.model, "questions": questions, "state": self._state})
            self._budget.spend(len(body) * _WORK_PER_BYTE_EXCHANGED + len(questions) * _WORK_PER_QUESTION)
            is_batch, has_fallback = node.type == "batch", number < len(members)
            request = BackendRequest(member, list(questions), body, is_batch, step["duration_ms"], has_fallback)
            response = yield from self._caller.ask(request)
            outcome = response.outcome
            self._budget.spend(len(outcome.body) * _WORK_PER_BYTE_EXCHANGED)
            step["duration_ms"] += outcome.elapsed_ms
            if outcome.failure is None:
                break
            if len(members) > 1:
                step.setdefault("tried", []).append(member.backend)
        else:
            raise NodeFailure(outcome.failure)
        step["backend"], step["model"] = member
        if not outcome.ok:
            raise NodeFailure(f"HTTP {outcome.status}")
        if response.not_json:
            raise NodeFailure(f"respuesta no JSON: {response.not_json}")
        return response.json

    def _finish(self, name: str) -> None:
        output = self._flow.outputs[name]
        self.data = resolve(output, self._state, self._answers)
        self.outcome, self.has_data = output.outcome, output.data is not None
        self._caller.trace.emit(
            "DECISION_MADE",
            flow=self._label,
            outcome=output.outcome,
            path_len=len(self.path),
            duration_ms=self._caller.elapsed_ms,
        )

    def _loop_through(self, name: str) -> str:
        visited = [step["node"] for step in self.path]
        last_lap = visited[-1 - visited[::-1].index(name) :]
        return " -> ".join([*last_lap, name])
