"""One request's calls to System One backends: live, or through a cassette."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mockserver.services.jevalan.backends.outcome import Outcome
from mockserver.services.jevalan.backends.simulator import Note
from mockserver.services.jevalan.backends.upstreams import Upstreams
from mockserver.services.jevalan.configuration.config import Config, Member
from mockserver.services.jevalan.errors import DeadlineExceeded
from mockserver.services.jevalan.events import Trace
from mockserver.services.jevalan.steps import Steps
from mockserver.services.jevalan.values import NotJson, is_unsigned, member, parse_json, to_json


class BackendRequest(NamedTuple):
    member: Member
    keys: Sequence[str]  # of its questions
    body: bytes
    batch: bool = False
    earlier_ms: int = 0  # spent on the route's members before this one
    has_fallback: bool = False


class Response(NamedTuple):
    outcome: Outcome
    json: Any = None
    not_json: NotJson | None = None


class Caller:
    def __init__(self, config: Config, upstreams: Upstreams, trace: Trace, note: Note, deadline_ms: int | None = None):
        self.trace = trace
        self.note = note
        self.elapsed_ms = 0
        self._config = config
        self._upstreams = upstreams
        self._deadline_ms = deadline_ms

    def members(self, backend: str, model: str) -> Sequence[Member]:
        """Whom to try, in order, for a node that names this backend or route."""
        return self._config.routes.get(backend) or (Member(backend, model),)

    def ask(self, request: BackendRequest) -> Steps[Response]:
        """Raises `DeadlineExceeded`."""
        backend, model = request.member
        self.trace.emit("BACKEND_REQUEST", backend=backend, model=model, questions=len(request.keys))
        response = yield from self._exchange(request)
        outcome, tokens = response.outcome, member(response.json, "usage", "input_tokens")
        ends_the_route = not (outcome.failure and request.has_fallback)
        self.trace.emit(
            "BACKEND_RESPONSE",
            backend=backend,
            ok=outcome.ok,
            status=0 if outcome.failure else outcome.status,
            duration_ms=outcome.elapsed_ms + (request.earlier_ms if ends_the_route else 0),
            input_tokens=tokens if is_unsigned(tokens) else None,
        )
        return response

    def _exchange(self, request: BackendRequest) -> Steps[Response]:
        backend = self._config.backends[request.member.backend]
        left = None if self._deadline_ms is None else max(0, self._deadline_ms - self.elapsed_ms)
        patience_ms = backend.timeout_ms if left is None else min(left, backend.timeout_ms)
        outcome = yield from self._upstreams.call_backend(backend, request.body, patience_ms, self.note)
        self.elapsed_ms += outcome.elapsed_ms
        if outcome.timed_out and patience_ms == left:
            raise DeadlineExceeded
        try:
            return Response(outcome, None if outcome.failure else parse_json(outcome.body))
        except NotJson as error:
            return Response(outcome, not_json=error)


class _CassetteCaller(Caller):
    """A cassette maps each question's key to `{"status", "body"}`."""

    def __init__(self, config: Config, upstreams: Upstreams, trace: Trace, note: Note, cassette: dict[str, Any]):
        super().__init__(config, upstreams, trace, note)
        self.cassette = cassette

    def members(self, backend: str, model: str) -> Sequence[Member]:
        return super().members(backend, model)[:1]


class Replayer(_CassetteCaller):
    def _exchange(self, request: BackendRequest) -> Steps[Response]:
        yield from ()
        if any(key not in self.cassette for key in request.keys):
            return Response(Outcome(failure=f"missing_recording:{request.keys[0]}"))
        first = self.cassette[request.keys[0]]
        status, body = member(first, "status"), member(first, "body")
        if request.batch:
            recorded = [member(self.cassette[key], "body", "answers") for key in request.keys]
            body = {"answers": {key: each[key] for each in recorded if isinstance(each, dict) for key in each}}
        return Response(Outcome(status if is_unsigned(status) else 0, to_json(body)), body)


class Recorder(_CassetteCaller):
    def _exchange(self, request: BackendRequest) -> Steps[Response]:
        response = yield from super()._exchange(request)
        if not (response.outcome.failure or response.not_json):
            for key in request.keys:
                body, answers = response.json, member(response.json, "answers")
                if request.batch and isinstance(answers, dict) and key in answers:
                    body = {"answers": {key: answers[key]}, "model": body.get("model")}
                self.cassette[key] = {"status": response.outcome.status, "body": body}
        return response
