"""One request's calls to System One backends: live, or through a cassette."""

from collections.abc import Sequence
from typing import NamedTuple

from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.backends.outcome import Outcome, Steps
from mockserver.services.jevalan.backends.upstreams import Upstreams
from mockserver.services.jevalan.config import Config, Member
from mockserver.services.jevalan.errors import DeadlineExceeded
from mockserver.services.jevalan.events import Trace
from mockserver.services.jevalan.values import Json, NotJson, is_unsigned, member, parse_json, to_json


class BackendRequest(NamedTuple):
    member: Member
    keys: Sequence[str]  # of its questions
    body: bytes
    batch: bool = False
    earlier_ms: int = 0  # spent on the route's members before this one
    has_fallback: bool = False


class BackendResponse(NamedTuple):
    outcome: Outcome
    json: Json = None
    not_json: NotJson | None = None


class Caller:
    def __init__(
        self, config: Config, upstreams: Upstreams, trace: Trace, exchange: Exchange, deadline_ms: int | None = None
    ) -> None:
        self.trace = trace
        self.exchange = exchange
        self.elapsed_ms = 0
        self._config = config
        self._upstreams = upstreams
        self._deadline_ms = deadline_ms

    def members(self, backend: str, model: str) -> Sequence[Member]:
        """Says whom to try, in order, for a node that names this backend or route."""
        return self._config.routes.get(backend) or (Member(backend, model),)

    def ask(self, request: BackendRequest) -> Steps[BackendResponse]:
        """Calls one backend, and raises `DeadlineExceeded` if a hub call runs out of time meanwhile."""
        backend, model = request.member
        self.trace.emit("BACKEND_REQUEST", backend=backend, model=model, questions=len(request.keys))
        response = yield from self._call(request)
        if self.trace.has_listeners:
            self._announce(request, response)
        return response

    def _announce(self, request: BackendRequest, response: BackendResponse) -> None:
        outcome, tokens = response.outcome, member(response.json, "usage", "input_tokens")
        ends_the_route = not (outcome.failure and request.has_fallback)
        self.trace.emit(
            "BACKEND_RESPONSE",
            backend=request.member.backend,
            ok=outcome.ok,
            status=0 if outcome.failure else outcome.status,
            duration_ms=outcome.elapsed_ms + (request.earlier_ms if ends_the_route else 0),
            input_tokens=tokens if is_unsigned(tokens) else None,
        )

    def _call(self, request: BackendRequest) -> Steps[BackendResponse]:
        backend = self._config.backends[request.member.backend]
        left = None if self._deadline_ms is None else max(0, self._deadline_ms - self.elapsed_ms)
        patience_ms = backend.timeout_ms if left is None else min(left, backend.timeout_ms)
        outcome = yield from self._upstreams.call_backend(backend, request.body, patience_ms, self.exchange)
        self.elapsed_ms += outcome.elapsed_ms
        if outcome.timed_out and patience_ms == left:
            raise DeadlineExceeded
        try:
            return BackendResponse(outcome, None if outcome.failure else parse_json(outcome.body))
        except NotJson as error:
            return BackendResponse(outcome, not_json=error)


class _CassetteCaller(Caller):
    """A caller with a cassette, which maps each question's key to a `status` and a `body`."""

    def __init__(
        self, config: Config, upstreams: Upstreams, trace: Trace, exchange: Exchange, cassette: dict[str, Json]
    ) -> None:
        super().__init__(config, upstreams, trace, exchange)
        self.cassette = cassette

    def members(self, backend: str, model: str) -> Sequence[Member]:
        return super().members(backend, model)[:1]


class Replayer(_CassetteCaller):
    def _call(self, request: BackendRequest) -> Steps[BackendResponse]:
        yield from ()  # it is a generator like the method that it replaces, though it never waits
        if any(key not in self.cassette for key in request.keys):
            return BackendResponse(Outcome(failure=f"missing_recording:{request.keys[0]}"))
        first = self.cassette[request.keys[0]]
        status, body = member(first, "status"), member(first, "body")
        if request.batch:
            body = {"answers": self._merged_answers(request.keys)}
        return BackendResponse(Outcome(status if is_unsigned(status) else 0, to_json(body)), body)

    def _merged_answers(self, keys: Sequence[str]) -> dict[str, Json]:
        merged: dict[str, Json] = {}
        for key in keys:
            answers = member(self.cassette[key], "body", "answers")
            if isinstance(answers, dict):
                merged |= answers
        return merged


class Recorder(_CassetteCaller):
    def _call(self, request: BackendRequest) -> Steps[BackendResponse]:
        response = yield from super()._call(request)
        if not (response.outcome.failure or response.not_json):
            for key in request.keys:
                body, answers = response.json, member(response.json, "answers")
                if request.batch and isinstance(answers, dict) and key in answers:
                    body = {"answers": {key: answers[key]}, "model": member(body, "model")}
                self.cassette[key] = {"status": response.outcome.status, "body": body}
        return response
