"""A simulated model's answer to one question, with probabilities that agree with it."""

from functools import lru_cache

from mockserver.services.jevalan.backends.refusals import OLLAMA, Question
from mockserver.services.jevalan.flows.judging import concentration
from mockserver.services.jevalan.values import Json, is_number


def default_answer(question: Question) -> str | float:
    """Gives "no" for a noul, the first option of a choice, and the lowest level of a score."""
    return str(next(iter(question["criteria"]))) if question["type"] == "choice" else 0.0


def possible_answers(question: Question) -> str:
    if question["type"] == "choice":
        return f"its options are {', '.join(map(str, question['criteria']))[:300]}"
    return f"a {question['type']} takes a number from 0 to {_top(question)}"


def misfit(question: Question, answer: str | float) -> str | None:
    """Says why no real model could give this answer to this question, if that is so."""
    if question["type"] == "choice":
        fits = isinstance(answer, str) and answer in question["criteria"]
    else:
        fits = is_number(answer) and 0 <= answer <= _top(question)
    return None if fits else possible_answers(question)


def _top(question: Question) -> int:
    return len(question["criteria"]) - 1 if question["type"] == "score" else 1


def answer_entry(kind: str, question: Question, answer: str | float, confidence: float | None) -> dict[str, Json]:
    """Builds one entry of a reply's `answers`. Each `kind` of backend has its own formula for confidence."""
    entry: dict[str, Json] = {"type": question["type"], question["type"]: answer}
    if question["type"] == "noul" or misfit(question, answer):
        return entry if confidence is None else entry | {"confidence": confidence}
    criteria = question["criteria"]
    if question["type"] == "choice":
        confidence = 1.0 if confidence is None else confidence
        chosen, other = _choice_probabilities(kind, len(criteria), confidence)
        probabilities = {label: chosen if label == answer else other for label in criteria}
        return entry | {"confidence": confidence, "probabilities": probabilities}
    # The weight lies on the two levels around the score, which is then their mean.
    weights = [round(max(0.0, 1 - abs(float(answer) - level)), 12) for level in range(len(criteria))]
    return entry | {
        "confidence": _score_confidence(kind, weights) if confidence is None else confidence,
        "legend": {str(level): meaning for level, meaning in enumerate(criteria)},
        "probabilities": {str(level): weight for level, weight in enumerate(weights)},
    }


@lru_cache(maxsize=256)
def _choice_probabilities(kind: str, options: int, confidence: float) -> tuple[float, float]:
    """Finds the probability of the chosen option, and of each other one, for which the formula gives `confidence`."""
    if confidence == 1 or options == 1:
        return 1.0, 0.0
    low, high = 1 / options, 1.0
    chosen = low + confidence * (1 - low)
    if kind == OLLAMA:
        for _ in range(24):  # entropy has no inverse in closed form
            chosen = (low + high) / 2
            if concentration([chosen] + [(1 - chosen) / (options - 1)] * (options - 1)) < confidence:
                low = chosen
            else:
                high = chosen
    return round(chosen, 6), round((1 - chosen) / (options - 1), 6)


def _score_confidence(kind: str, weights: list[float]) -> float:
    levels = len(weights)
    if levels == 1:
        return 1.0
    if kind == OLLAMA:
        return round(concentration(weights), 4) + 0.0  # adding zero turns -0.0 into 0.0
    likeliest = weights.index(max(weights))
    spread = sum(weight * abs(level - likeliest) for level, weight in enumerate(weights))
    even_spread = sum(abs(level - (levels - 1) / 2) for level in range(levels)) / levels
    return round(max(0.0, 1 - spread / even_spread), 4)
