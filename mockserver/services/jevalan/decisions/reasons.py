"""Words why a node took its port."""

from collections.abc import Mapping
from typing import cast

from mockserver.services.jevalan.flows.course import Step
from mockserver.services.jevalan.flows.model import LOW_CONFIDENCE, Condition, Node
from mockserver.services.jevalan.values import Json, to_json

_MAX_EXPRESSION_LENGTH = 200


def reason_for(step: Step, node: Node, failure: str | None) -> str:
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
