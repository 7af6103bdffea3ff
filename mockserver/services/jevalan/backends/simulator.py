"""A simulated System One backend: it checks a request as the real one does, and answers from the script."""

from collections.abc import Callable, Sequence
from typing import Any

import orjson

from mockserver.errors import did_you_mean
from mockserver.services.jevalan.backends.answers import answer_entry, default_answer, misfit
from mockserver.services.jevalan.backends.outcome import Outcome
from mockserver.services.jevalan.backends.refusals import BYTES_PER_TOKEN, Refused, accept_request, error_body
from mockserver.services.jevalan.backends.scripts import Rule, Rules
from mockserver.services.jevalan.values import to_json

Note = Callable[[str], None]
_MAX_REMEMBERED = 200


class Simulator:
    def __init__(self, answers: Sequence[Rule]) -> None:
        self.answers = Rules(answers)
        self._asked: dict[str, None] = {}  # to suggest a name for a misspelt one
        self._misfits: dict[str, None] = {}

    def respond(self, backend: str, kind: str, body: bytes, note: Note) -> Outcome:
        try:
            request = accept_request(kind, body)
        except Refused as refusal:
            note(f"{backend} refused the request: {refusal}")
            return Outcome(refusal.status, error_body(kind, refusal.detail))
        state = request["state"]
        state_text = state if isinstance(state, str) else to_json(state).decode()
        answers, unscripted = {}, []
        for key, question in request["questions"].items():
            rule = self._rule_for(key, backend, state, state_text)
            if rule is None:
                unscripted.append(key)
                rule = {"answer": default_answer(question)}
            elif why := misfit(question, rule["answer"]):
                _remember(self._misfits, f'the answer {rule["answer"]!r:.80} does not fit "{key[:80]}": {why}')
            answers[key] = answer_entry(kind, question, rule["answer"], rule.get("confidence"))
        if unscripted:
            note(f"unscripted: {backend} gave its default answer to {', '.join(unscripted)[:300]}")
        usage = {"input_tokens": -(-len(body) // BYTES_PER_TOKEN), "output_tokens": len(answers)}
        return Outcome(200, orjson.dumps({"model": request["model"], "answers": answers, "usage": usage}))

    def _rule_for(self, key: str, backend: str, state: Any, state_text: str) -> Rule | None:
        names = (key, key.rpartition(".")[2])
        for name in names:
            _remember(self._asked, name[:200])
        return self.answers.take(
            lambda rule: (
                rule["question"] in names
                and rule.get("backend", backend) == backend
                and _contains(state, state_text, rule.get("state_contains", ""))
            )
        )

    def problems(self) -> list[str]:
        problems = list(self._misfits)
        for rule in self.answers.never_used():
            question = rule["question"]
            hint = "; it was asked, but this rule did not match or another came first"
            if question not in self._asked:
                hint = did_you_mean(question, self._asked) or "; no backend answered any question"
            problems.append(f'the answer scripted for "{question}" was never asked for{hint}')
        return problems


def _contains(state: Any, state_text: str, wanted: str) -> bool:
    """Inside a structured state, quotes and line breaks are escaped, so the text is looked for both ways."""
    return wanted in state_text or (not isinstance(state, str) and to_json(wanted)[1:-1].decode() in state_text)


def _remember(seen: dict[str, None], text: str) -> None:
    if len(seen) < _MAX_REMEMBERED:
        seen[text] = None
