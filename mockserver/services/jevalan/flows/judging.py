"""How the daemon judges a backend's answers, and which port each one takes."""

import math
from typing import Any, NamedTuple

from mockserver.services.jevalan.errors import NodeFailure
from mockserver.services.jevalan.flows.model import LOW_CONFIDENCE, Node
from mockserver.services.jevalan.values import is_number, member, number_text


class Verdict(NamedTuple):
    answer: Any
    confidence: float
    probability: float  # of the answer given; a draft run reports it as its overall confidence


def judge_node(name: str, node: Node, reply: Any) -> tuple[Verdict, str]:
    """The verdict on a noul, choice or score, and the port to take."""
    verdict = _read(node, _entry(reply, name, f"la pregunta {name}"))
    port = _port(node, verdict)
    if verdict.confidence < node.min_confidence and LOW_CONFIDENCE in node.out:
        port = LOW_CONFIDENCE
    return verdict, port


def judge_batch(name: str, batch: Node, reply: Any) -> Verdict:
    verdicts = {}
    for key, question in batch.questions.items():
        entry = _entry(reply, f"{name}.{key}", f"{name}.{key}")
        try:
            verdicts[key] = _read(question, entry)
        except NodeFailure as failure:
            raise NodeFailure(f"{key}: {failure}") from None
    # Not `sum`, which from Python 3.12 on rounds differently from the daemon.
    confidence = probability = 0.0
    for key, verdict in verdicts.items():
        _port(batch.questions[key], verdict)
        confidence += verdict.confidence
        probability += verdict.probability
    answers = {key: verdict.answer for key, verdict in verdicts.items()}
    return Verdict(answers, confidence / len(verdicts), probability / len(verdicts))


def concentration(probabilities: list[float]) -> float:
    """1 for a certain answer and 0 for an even spread: one minus the normalised entropy."""
    entropy = sum(-p * math.log(p) for p in probabilities if p > 0)
    return 1 - entropy / math.log(len(probabilities))


def _entry(reply: Any, key: str, label: str) -> Any:
    answers = member(reply, "answers")
    if not isinstance(answers, dict) or key not in answers:
        raise NodeFailure(f"la respuesta no trae {label}")
    return answers[key]


def _read(node: Node, entry: Any) -> Verdict:
    kind = member(entry, "type")
    if isinstance(kind, str) and kind != node.type:
        raise NodeFailure(f"respuesta de tipo {kind}, se esperaba {node.type}")
    if not isinstance(entry, dict) or node.type not in entry:
        raise NodeFailure(f"falta el campo {node.type}")
    answer, confidence = entry[node.type], entry.get("confidence")
    if not is_number(confidence):
        if node.type != "noul":
            raise NodeFailure("falta confidence")
        if not is_number(answer):
            raise NodeFailure("noul debe ser un número")
        confidence = concentration([answer, 1 - answer])
    probability = None
    if node.type == "noul" and is_number(answer):
        probability = max(answer, 1 - answer)
    elif node.type == "choice" and isinstance(answer, str):
        probability = member(entry, "probabilities", answer)
    return Verdict(answer, float(confidence), float(probability if is_number(probability) else confidence))


def _port(node: Node, verdict: Verdict) -> str:
    answer = verdict.answer
    if not 0 <= verdict.confidence <= 1:
        raise NodeFailure(f"confianza fuera de [0, 1]: {number_text(verdict.confidence)}")
    if node.type == "choice":
        if not isinstance(answer, str):
            raise NodeFailure("choice debe ser un texto")
        if answer not in (node.criteria or ()):
            raise NodeFailure(f"opción desconocida: {answer}")
        return answer
    if node.type == "noul":
        if not (is_number(answer) and 0 <= answer <= 1):
            raise NodeFailure("noul debe ser un número en [0, 1]")
        if not node.ranges:
            return "true" if answer >= node.threshold else "false"
    elif not is_number(answer):
        raise NodeFailure("score debe ser un número")
    top = node.ranges[-1][1]
    for start, end, port in node.ranges:
        if start <= answer < end or answer == end == top:
            return port
    raise NodeFailure(f"score fuera de escala: {number_text(answer)}")
