"""A simulated System One backend: it checks a request as the real one does, and answers from the script."""

import math
from collections.abc import Sequence

import orjson

from mockserver.errors import did_you_mean
from mockserver.runtime.report import printable
from mockserver.services.jevalan.backends.answers import answer_entry, default_answer, misfit, possible_answers
from mockserver.services.jevalan.backends.outcome import Outcome
from mockserver.services.jevalan.backends.refusals import (
    BYTES_PER_TOKEN,
    BackendRefusal,
    Question,
    SystemOneRequest,
    accept_request,
    error_body,
)
from mockserver.services.jevalan.backends.remarks import Remarks
from mockserver.services.jevalan.backends.scripts import AnswerRule, Rules, literal
from mockserver.services.jevalan.values import Json, to_json

_MAX_REMEMBERED = 200
_MAX_FLAGS = 20  # for one call


class Simulator:
    def __init__(self, answers: Sequence[AnswerRule]) -> None:
        self.answers = Rules(answers)
        self._asked: dict[str, None] = {}  # to suggest a name for a misspelt one
        self._misfits: dict[str, None] = {}

    def respond(self, backend: str, kind: str, body: bytes, remarks: Remarks, *, in_time: bool) -> Outcome:
        """Answers a request. An answer that is not `in_time` decides nothing, so it need not be scripted."""
        request = check_request(backend, kind, body, remarks)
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
            answers[key] = answer_entry(kind, question, rule["answer"], rule.get("confidence"))
        if unscripted and in_time:
            _flag_unscripted(backend, unscripted, remarks)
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

    def _why_unused(self, rule: AnswerRule) -> str:
        if self.answers.uses(rule):
            return ""
        if rule["question"] in self._asked:
            return "; it was asked, but this rule did not match or another came first"
        return did_you_mean(rule["question"], self._asked) or "; no backend answered any question"


def check_request(backend: str, kind: str, body: bytes, remarks: Remarks) -> SystemOneRequest | BackendRefusal:
    """Gives the parsed request, or blames the client and gives the backend's refusal."""
    try:
        return accept_request(kind, body)
    except BackendRefusal as refusal:
        reason = f"{backend} refused the request: {refusal}"
        remarks.note(reason)
        remarks.blame(reason, (refusal.status, "backend_refused"))
        return refusal


def _flag_unscripted(backend: str, questions: dict[str, Question], remarks: Remarks) -> None:
    remarks.note(f"unscripted: {backend} gave its default answer to {', '.join(questions)[:300]}")
    for key, question in list(questions.items())[:_MAX_FLAGS]:
        name, answer = literal(key), literal(default_answer(question))
        remarks.flag(
            f"nobody scripted an answer to {name} ({printable(possible_answers(question))}); add\n"
            f"    jevalan.answer({name}, {answer})\n"
            f'  or, under "answers" in the fixtures,\n'
            f"    - {{question: {name}, answer: {answer}}}"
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
