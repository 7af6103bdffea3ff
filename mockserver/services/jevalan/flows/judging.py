"""How the daemon judges a backend's answers, and which port each one takes."""

import math
from typing import NamedTuple

from mockserver.services.jevalan.errors import NodeFailure
from mockserver.services.jevalan.flows.model import LOW_CONFIDENCE, Node
from mockserver.services.jevalan.values import Json, is_number, member, number_text


class Judgement(NamedTuple):
    answer: Json
    confidence: float
    probability: float  # of the answer given; a draft run reports it as its overall confidence


def judge_node(name: str, node: Node, reply: Json) -> tuple[Judgement, str]:
    """Judges the answer to a noul, choice or score, and gives the port to take."""
    judgement = _read(node, _entry(reply, name, f"la pregunta {name}"))
    port = _port(node, judgement)
    if judgement.confidence < node.min_confidence and LOW_CONFIDENCE in node.out:
        port = LOW_CONFIDENCE
    return judgement, port


def judge_batch(name: str, batch: Node, reply: Json) -> Judgement:
    judgements = {}
    for key, question in batch.questions.items():
        entry = _entry(reply, f"{name}.{key}", f"{name}.{key}")
        try:
            judgements[key] = _read(question, entry)
        except NodeFailure as failure:
            raise NodeFailure(f"{key}: {failure}") from None
    # Not `sum`, which from Python 3.12 on rounds differently from the daemon.
    confidence = probability = 0.0
    for key, judgement in judgements.items():
        _port(batch.questions[key], judgement)
        confidence += judgement.confidence
        probability += judgement.probability
    answers = {key: judgement.answer for key, judgement in judgements.items()}
    return Judgement(answers, confidence / len(judgements), probability / len(judgements))


def concentration(probabilities: list[float]) -> float:
    """Gives one minus the normalised entropy, which is 1 for a certain answer and 0 for an even spread."""
    entropy = sum(-p * math.log(p) for p in probabilities if p > 0)
    return 1 - entropy / math.log(len(probabilities))


def _entry(reply: Json, key: str, label: str) -> Json:
    answers = member(reply, "answers")
    if not isinstance(answers, dict) or key not in answers:
        raise NodeFailure(f"la respuesta no trae {label}")
    return answers[key]


def _read(node: Node, entry: Json) -> Judgement:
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
    probability: Json = None
    if node.type == "noul" and is_number(answer):
        probability = max(answer, 1 - answer)
    elif node.type == "choice" and isinstance(answer, str):
        probability = member(entry, "probabilities", answer)
    return Judgement(answer, float(confidence), float(probability if is_number(probability) else confidence))


def _port(node: Node, judgement: Judgement) -> str:
    answer = judgement.answer
    if not 0 <= judgement.confidence <= 1:
        raise NodeFailure(f"confianza fuera de [0, 1]: {number_text(judgement.confidence)}")
    if node.type == "choice":
        return _choice_port(node, answer)
    if node.type == "noul":
        return _noul_port(node, answer)
    if not is_number(answer):
        raise NodeFailure("score debe ser un número")
    return _range_port(node, answer)


def _choice_port(node: Node, answer: Json) -> str:
    if not isinstance(answer, str):
        raise NodeFailure("choice debe ser un texto")
    if answer not in (node.criteria or ()):
        raise NodeFailure(f"opción desconocida: {answer}")
    return answer


def _noul_port(node: Node, answer: Json) -> str:
    if not (is_number(answer) and 0 <= answer <= 1):
        raise NodeFailure("noul debe ser un número en [0, 1]")
    if node.ranges:
        return _range_port(node, answer)
    return "true" if answer >= node.threshold else "false"


def _range_port(node: Node, answer: float) -> str:
    top = node.ranges[-1].end
    for start, end, port in node.ranges:
        if start <= answer < end or answer == end == top:
            return port
    raise NodeFailure(f"score fuera de escala: {number_text(answer)}")
