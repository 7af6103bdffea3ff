"""A simulated System One backend: it checks a request as the real one does, and answers from the script."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache

import orjson

from mockserver.errors import did_you_mean
from mockserver.runtime.advice import PASS_OPTIONAL, control_call, joined
from mockserver.runtime.exchange import Exchange, Status
from mockserver.runtime.report import printable
from mockserver.services.jevalan.backends.outcome import Outcome
from mockserver.services.jevalan.backends.refusals import (
    BYTES_PER_TOKEN,
    OLLAMA,
    BackendRefusal,
    Question,
    SystemOneRequest,
    accept_request,
    error_body,
)
from mockserver.services.jevalan.backends.scripts import AnswerRule, Rules, literal
from mockserver.services.jevalan.flows.judging import concentration
from mockserver.services.jevalan.values import Json, is_number, to_json

_MAX_REMEMBERED = 200
_MAX_FLAGS = 20  # for one call


class Simulator:
    def __init__(self, answers: Sequence[AnswerRule]) -> None:
        self.answers = Rules(answers)
        self._asked: dict[str, None] = {}  # to suggest a name for a misspelt one
        self._left_to_fixtures: dict[str, None] = {}  # the questions that no script answered
        self._misfits: dict[str, None] = {}

    def respond(self, backend: str, kind: str, body: bytes, exchange: Exchange, *, in_time: bool) -> Outcome:
        """Answers a request. An answer that is not `in_time` decides nothing, so it need not be scripted."""
        request = check_request(backend, kind, body, exchange)
        if isinstance(request, BackendRefusal):
            return Outcome(request.status, error_body(kind, request.detail))
        state = _Searchable(request["state"])
        answers, unscripted = {}, {}
        for key, question in request["questions"].items():
            rule = self._rule_for(key, question, backend, state)
            if rule is None:
                unscripted[key] = question
                rule = AnswerRule(question=key, answer=default_answer(question))
            elif why := misfit(question, rule["answer"]):
                _remember(self._misfits, f'the answer {rule["answer"]!r:.80} does not fit "{key[:80]}": {why}')
            if "optional" not in rule:
                _remember(self._left_to_fixtures, key[:200])
            answers[key] = answer_entry(kind, question, rule["answer"], rule.get("confidence"))
        if unscripted and in_time:
            _flag_unscripted(backend, unscripted, exchange)
        usage = {"input_tokens": math.ceil(len(body) / BYTES_PER_TOKEN), "output_tokens": len(answers)}
        return Outcome(200, orjson.dumps({"model": request["model"], "answers": answers, "usage": usage}))

    def _rule_for(self, key: str, question: Question, backend: str, state: "_Searchable") -> AnswerRule | None:
        names = (key, key.rpartition(".")[2])
        for name in names:
            _remember(self._asked, name[:200])
        instructions = _Searchable(question.get("instructions") or "")
        return self.answers.take(
            lambda rule: (
                rule["question"] in names
                and rule.get("backend", backend) == backend
                and state.contains(rule.get("state_contains"))
                and instructions.contains(rule.get("instructions_contain"))
            )
        )

    def problems(self) -> list[str]:
        problems = list(self._misfits)
        for rule in self.answers.unmet():
            shortfall = self.answers.shortfall(rule)
            problems.append(f'the answer scripted for "{rule["question"]}" {shortfall}{self._why_unused(rule)}')
        return problems

    def unknown_questions(self, in_flows: Collection[str]) -> list[str]:
        """Finds the defaults whose question no flow has, where another answer was given in their place."""
        fallbacks = [name for name in self._left_to_fixtures if name in in_flows]
        problems = []
        for name in dict.fromkeys(rule["question"] for rule in self.answers.idle_defaults()):
            hint = did_you_mean(name, (each for each in self._asked if each in in_flows), or_list=False)
            if name not in in_flows and name not in self._asked and (hint or fallbacks):
                hint = hint or f'; "{fallbacks[0]}" got the answer of the fixtures'
                text = f'an answer was scripted for "{name}" in a wider fixture, but no flow has that question{hint}'
                problems.append(joined(text, "\n  if only other tests ask it, ", PASS_OPTIONAL))
        return problems

    def _why_unused(self, rule: AnswerRule) -> str:
        if self.answers.uses(rule):
            return ""
        if rule["question"] in self._asked:
            return "; it was asked, but this rule did not match or another came first"
        return did_you_mean(rule["question"], self._asked) or "; no backend answered any question"


def check_request(backend: str, kind: str, body: bytes, exchange: Exchange) -> SystemOneRequest | BackendRefusal:
    """Gives the parsed request, or blames the client and gives the backend's refusal."""
    try:
        return accept_request(kind, body)
    except BackendRefusal as refusal:
        reason = f"{backend} refused the request: {refusal}"
        exchange.note(reason)
        exchange.blame(reason, Status(refusal.status, "backend_refused"))
        return refusal


def _flag_unscripted(backend: str, questions: dict[str, Question], exchange: Exchange) -> None:
    exchange.note(f"unscripted: {backend} gave its default answer to {', '.join(questions)[:300]}")
    for key, question in list(questions.items())[:_MAX_FLAGS]:
        name, answer = literal(key), literal(default_answer(question))
        body = {"question": key[:200], "answer": default_answer(question)}
        exchange.flag(
            joined(
                f"nobody scripted an answer to {name} ({printable(possible_answers(question))}); add\n    ",
                control_call(f"jevalan.answer({name}, {answer})", "POST", "/jevalan/answers", body),
                '\n  or, under "answers" in the fixtures,\n',
                f"    - {{question: {name}, answer: {answer}}}",
            )
        )


class _Searchable:
    """A state or an instruction, which may be text or a structure."""

    __slots__ = ("_is_structure", "_text")

    def __init__(self, content: Json) -> None:
        self._is_structure = not isinstance(content, str)
        self._text = content if isinstance(content, str) else to_json(content).decode()

    def contains(self, wanted: str | None) -> bool:
        if wanted is None or wanted in self._text:
            return True
        # Inside a structure, quotes and line breaks are escaped.
        return self._is_structure and to_json(wanted)[1:-1].decode() in self._text


def _remember(seen: dict[str, None], text: str) -> None:
    if len(seen) < _MAX_REMEMBERED:
        seen[text] = None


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
