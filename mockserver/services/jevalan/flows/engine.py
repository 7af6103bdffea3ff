"""Runs a flow, for a decision, a draft or the hub alike."""

from collections.abc import Mapping

from mockserver.services.jevalan.backends.caller import BackendRequest, Caller
from mockserver.services.jevalan.backends.outcome import Steps
from mockserver.services.jevalan.errors import DeadlineExceeded, ExpressionFailure, LimitExceeded, NodeFailure
from mockserver.services.jevalan.expressions.evaluator import Budget, Evaluator
from mockserver.services.jevalan.flows.judging import Judgement, judge_batch, judge_node
from mockserver.services.jevalan.flows.model import ERROR, Condition, Flow, Node
from mockserver.services.jevalan.flows.path import ASKS_AGAIN, FlowPath, Step
from mockserver.services.jevalan.values import Json, to_json

MAX_VISITS = 32
_WORK_PER_BYTE_EXCHANGED = 50
_WORK_PER_QUESTION = 50_000


class FlowRun:
    """One run of a flow. Once `execute()` has ended, its path has an `output` or else an `error`."""

    data: Json = None
    confidence: float | None = None

    def __init__(self, flow: Flow, label: str, state: Json, caller: Caller) -> None:
        self.path = FlowPath(flow)
        self._flow = flow
        self._label = label  # the flow's name in events
        self._state = state
        self._caller = caller
        self._trace = caller.trace
        self._visits: dict[str, int] = {}
        self._budget = Budget()
        self._evaluator = Evaluator(self._budget, {"input": flow.visible_part(state)})

    def execute(self) -> Steps[None]:
        """Runs the flow, and raises `DeadlineExceeded` if a hub call runs out of time meanwhile."""
        name, nodes = self._flow.start, self._flow.nodes
        try:
            while node := nodes.get(name):
                step = self._enter(name, node)
                try:
                    if node.when:
                        target = self._rule(node, node.when, step)
                    elif node.type == "batch":
                        target = yield from self._batch(name, node, step)
                    else:
                        target = yield from self._question(name, node, step)
                except (NodeFailure, LimitExceeded) as failure:
                    self._leave(step)
                    name = self._take_error_port(name, node, failure)
                else:
                    self._leave(step)
                    name = target
            self._finish(name)
        except (NodeFailure, LimitExceeded) as failure:
            self._fail(name, failure)
        except DeadlineExceeded:
            self.path.note_failure("the hub call's deadline passed")
            self.path.error = f"{name}: the hub call's deadline passed"
            raise

    def _enter(self, name: str, node: Node) -> Step:
        """Adds the node's step to the path. It stands as a failed one until the node has chosen a port."""
        visits = self._visits[name] = self._visits.get(name, 0) + 1
        if visits > MAX_VISITS:
            raise LimitExceeded(f"endless loop: {self._loop_through(name)}, which the daemon would never leave")
        if self._trace.has_listeners:
            self._trace.emit(
                "NODE_START", flow=self._label, node=name, type=node.type, backend=node.backend, model=node.model
            )
        step: Step = {
            "answer": None,
            "backend": node.backend,
            "confidence": 1.0 if node.when else None,
            "duration_ms": 0,
            "model": node.model,
            "node": name,
            "port": ERROR,
        }
        self.path.steps.append(step)
        return step

    def _leave(self, step: Step) -> None:
        name, answer = step["node"], step["answer"]
        self.path.answers[name] = answer
        if not self._trace.has_listeners:
            return
        emit, confidence = self._trace.emit, step["confidence"] or 0.0
        emit("NODE_END", flow=self._label, node=name, answer=answer, confidence=confidence, port=step["port"])
        if "signals" in step or "rule" in step:
            emit("NODE_AUDIT", flow=self._label, node=name, signals=step.get("signals"), rule=step.get("rule"))

    def _take_error_port(self, name: str, node: Node, failure: NodeFailure | LimitExceeded) -> str:
        """Gives the target of the node's error port, or raises the failure again if no port absorbs it."""
        self.path.note_failure(str(failure))
        if isinstance(failure, ExpressionFailure) and failure.missing_input:
            self._judge_missing(name, failure.missing_input, has_error_port=ERROR in node.out)
        if ERROR not in node.out or isinstance(failure, LimitExceeded):
            raise failure
        self._caller.exchange.note(f"{name[:80]} took its error port: {str(failure)[:200]}")
        return node.out[ERROR]

    def _judge_missing(self, name: str, key: str, *, has_error_port: bool) -> None:
        """An error port may be how a flow lets a key be left out, but not how it takes a misspelt one."""
        from mockserver.services.jevalan.flows.missing_keys import key_meant_for  # keeps difflib out of start-up

        read = {each for expression in self._flow.expressions for each in expression.input_keys}
        meant = key_meant_for(key, self._state, read)
        if meant or not has_error_port:
            cure = f'it has "{meant[:80]}"; did you mean "{key}"?' if meant else "add it"
            ending = "took its error port" if has_error_port else "failed the run"
            reason = f'the node {name[:80]} {ending}, because the input has no key "{key}"; {cure}'
            self._caller.exchange.blame(reason, fields=((key, meant) if meant else (key,),))

    def _rule(self, node: Node, when: Condition, step: Step) -> str:
        signals: dict[str, bool] = {}
        step["answer"] = answer = self._test(when, "la regla", signals)
        step["port"] = port = "true" if answer else "false"
        if signals:
            step["signals"] = signals
        return node.out[port]

    def _question(self, name: str, node: Node, step: Step) -> Steps[str]:
        reply = yield from self._ask(node, {name: node.as_question()}, step)
        judgement, port = judge_node(name, node, reply)
        self._accept(judgement, port, step)
        return node.out[port]

    def _batch(self, name: str, node: Node, step: Step) -> Steps[str]:
        questions = {f"{name}.{key}": question.as_question() for key, question in node.questions.items()}
        reply = yield from self._ask(node, questions, step)
        judgement = judge_batch(name, node, reply)
        self.path.answers[name] = judgement.answer
        signals: dict[str, bool] = {}
        target = node.else_branch
        for index, (condition, destination) in enumerate(node.route):
            if self._test(condition, "la ruta", signals):
                step["rule"], target = index, destination
                break
        if target is None:  # the daemon records a failed step, and does not take the error port
            self.path.note_failure(ASKS_AGAIN)
            return name
        if signals:
            step["signals"] = {signal: signals[signal] for signal in sorted(signals)}
        self._accept(judgement, target, step)
        return target

    def _accept(self, judgement: Judgement, port: str, step: Step) -> None:
        step["answer"], step["confidence"], step["port"] = judgement.answer, judgement.confidence, port
        self.confidence = judgement.probability

    def _test(self, condition: Condition, subject: str, signals: dict[str, bool]) -> bool:
        """Says whether the condition holds, and adds the heuristics that it names to `signals`."""
        evaluator, expression = self._evaluator, condition.expression
        for name, heuristic in condition.heuristics.items():
            signals[name] = evaluator.test(heuristic, f"la señal {name}", prefix=f"señal {name}: ")
        if "signals" in expression.variables:
            evaluator.bind("signals", {name: signals[name] for name in condition.heuristics})
        if "answers" in expression.variables:
            evaluator.bind("answers", self.path.answers)
        return evaluator.test(expression, subject)

    def _ask(self, node: Node, questions: Mapping[str, Json], step: Step) -> Steps[Json]:
        """Gives the parsed reply of the first backend that can be reached."""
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
        output, path = self._flow.outputs[name], self.path
        self.data = output.fill(self._state, path.answers)
        path.output = output
        if self._trace.has_listeners:
            self._trace.emit(
                "DECISION_MADE",
                flow=self._label,
                outcome=output.outcome,
                path_len=len(path.steps),
                duration_ms=self._caller.elapsed_ms,
            )

    def _fail(self, name: str, failure: NodeFailure | LimitExceeded) -> None:
        self.path.error = f"{name}: {failure}"
        if isinstance(failure, ExpressionFailure):  # its message may quote the input, which events do not carry
            self._trace.emit("ERROR", stage="rule", message=f"la regla {name} no pudo evaluarse")
        else:
            self._trace.emit("ERROR", stage="backend", message=self.path.error)

    def _loop_through(self, name: str) -> str:
        latest_first = [step["node"] for step in reversed(self.path.steps)]
        last_lap = reversed(latest_first[: latest_first.index(name) + 1])
        return " -> ".join([*last_lap, name])
