"""Everything that the daemon calls out to, in one sandbox: how each one behaves, and what it has received.

A target is a backend's name, or the id of an `http` or `exec` provider.
"""

from collections import Counter, deque
from collections.abc import Container, Mapping, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from mockserver.runtime.advice import control_call, joined
from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.backends.outcome import CUT_SHORT, UNREACHABLE, Outcome, Steps
from mockserver.services.jevalan.backends.refusals import OLLAMA, REFUSING_STATUSES, TYPESAFE, error_body
from mockserver.services.jevalan.backends.scripts import AnswerRule, ReplyRule, Rules, literal
from mockserver.services.jevalan.backends.simulator import Simulator, check_request
from mockserver.services.jevalan.backends.targets import Conditions
from mockserver.services.jevalan.config import Backend
from mockserver.services.jevalan.values import to_json

MAX_RECEIVED = 1000
MAX_RECEIVED_BYTES = 2**20


class Behaviour(NamedTuple):
    """The behaviour of the targets before a test arranges anything. The fields are keys of the fixtures document."""

    answers: Sequence[AnswerRule]
    replies: Sequence[ReplyRule]
    down: Sequence[str]
    latency_ms: Mapping[str, int]
    kinds: Mapping[str, str]

    def limited_to(self, targets: Container[str]) -> "Behaviour":
        """Leaves out what concerns a provider that has since been removed, which no fixtures may name."""
        return self._replace(
            replies=[rule for rule in self.replies if rule["target"] in targets],
            down=[target for target in self.down if target in targets],
            latency_ms={target: latency for target, latency in self.latency_ms.items() if target in targets},
        )


class Forward(NamedTuple):
    """The URLs at which a target is really called.

    They are fixed at start-up, so that a capability added later cannot borrow a provider's id to reach another URL.
    """

    urls: frozenset[str]
    api_key: str | None = None


class Received:
    """The latest request bodies, and how many earlier ones each target has lost."""

    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()
        self._bodies: deque[tuple[str, bytes]] = deque()
        self._bytes = 0

    def add(self, target: str, body: bytes) -> None:
        self._bodies.append((target, body))
        self._bytes += len(body)
        while len(self._bodies) > MAX_RECEIVED or self._bytes > MAX_RECEIVED_BYTES:
            oldest, body = self._bodies.popleft()
            self._bytes -= len(body)
            self.dropped[oldest] += 1

    def by(self, target: str) -> list[bytes]:
        return [body for receiver, body in self._bodies if receiver == target]


class Upstreams:
    def __init__(self, behaviour: Behaviour, forwarded: Mapping[str, Forward]) -> None:
        self.simulator = Simulator(behaviour.answers)
        self.replies = Rules(behaviour.replies)
        self.conditions = Conditions(behaviour.down, behaviour.latency_ms)
        self.received = Received()
        self.forwarded = forwarded
        self._kinds = behaviour.kinds

    def kind_of(self, backend: str) -> str:
        return self._kinds.get(backend, OLLAMA if backend == OLLAMA else TYPESAFE)

    def call_backend(self, backend: Backend, body: bytes, patience_ms: int, exchange: Exchange) -> Steps[Outcome]:
        name, kind = backend.name, self.kind_of(backend.name)
        outcome = self._scripted(name, body, exchange, kind)
        if outcome is None and name in self.forwarded:
            return (yield from self._forward(name, backend.endpoint, body, patience_ms, redirects=True))
        if outcome is None:
            outcome = self.simulator.respond(name, kind, body, exchange, in_time=self._is_in_time(name, patience_ms))
        elif name not in self.forwarded and outcome.status not in REFUSING_STATUSES:
            check_request(name, kind, body, exchange)  # an outage or a scripted success does not make it a right one
        return self._after_latency(name, outcome, patience_ms, exchange)

    def call_provider(
        self, name: str, url: str | None, body: bytes, patience_ms: int, exchange: Exchange
    ) -> Steps[Outcome]:
        """Calls an `http` provider or, without a `url`, an `exec` one."""
        outcome = self._scripted(name, body, exchange)
        if outcome is None and name in self.forwarded and url in self.forwarded[name].urls:
            return (yield from self._forward(name, url, body, patience_ms, redirects=False))
        if outcome is None and self._is_in_time(name, patience_ms):
            _flag_unscripted(name, exchange)
        return self._after_latency(name, outcome or Outcome(failure=UNREACHABLE), patience_ms, exchange)

    def _scripted(self, target: str, body: bytes, exchange: Exchange, kind: str | None = None) -> Outcome | None:
        if self.conditions.meet_outage(target):
            exchange.note(f"{target} is down")
            return Outcome(failure=UNREACHABLE)
        self.received.add(target, body)
        rule = self.replies.take(lambda rule: rule["target"] == target and rule.get("contains", "").encode() in body)
        if rule is None:
            return None
        exchange.note(f"{target} gave a scripted reply")
        return _scripted_outcome(rule, kind)

    def _is_in_time(self, target: str, patience_ms: int) -> bool:
        # A real call takes a little longer than its whole milliseconds.
        return self.conditions.latency_ms.get(target, 0) < patience_ms

    def _after_latency(self, target: str, outcome: Outcome, patience_ms: int, exchange: Exchange) -> Outcome:
        latency = self.conditions.meet_latency(target)
        if not self._is_in_time(target, patience_ms):
            exchange.note(f"{target} takes {latency} ms, and the daemon waits for {patience_ms} ms")
            return Outcome(failure=UNREACHABLE, elapsed_ms=patience_ms, timed_out=True)
        return outcome._replace(elapsed_ms=latency) if latency else outcome

    def _forward(self, target: str, url: str, body: bytes, patience_ms: int, redirects: bool) -> Steps[Outcome]:
        from mockserver.services.jevalan.backends.forwarding import post

        return (yield partial(post, url, body, self.forwarded[target].api_key, patience_ms, redirects))

    def problems(self) -> list[str]:
        replies = self.replies
        unused = [f'the reply scripted for "{rule["target"]}" {replies.shortfall(rule)}' for rule in replies.unmet()]
        return self.simulator.problems() + unused + self.conditions.problems()

    def behaviour(self) -> Behaviour:
        """Gives what is arranged now, as defaults for another sandbox to start from."""
        return Behaviour(
            self.simulator.answers.remaining(),
            self.replies.remaining(),
            sorted(self.conditions.down),
            dict(self.conditions.latency_ms),
            dict(self._kinds),
        )


def _flag_unscripted(provider: str, exchange: Exchange) -> None:
    name = literal(provider)
    exchange.note(f"unscripted: no reply is scripted for the provider {provider}, so it is unreachable")
    exchange.flag(
        joined(
            f"nobody scripted a reply of the provider {name}; add, with its decision as the body,\n    ",
            control_call(f"jevalan.reply({name}, {{}})", "POST", "/jevalan/replies", {"target": provider, "body": {}}),
            "\n  or, if it is meant to be unreachable,\n    ",
            control_call(
                f"jevalan.take_down({name})", "PATCH", f"/jevalan/targets/{quote(provider, safe='')}", {"down": True}
            ),
        )
    )


def _scripted_outcome(rule: ReplyRule, kind: str | None) -> Outcome:
    """Builds the outcome of a reply rule. `kind` is the backend's kind, or None for a provider."""
    status = rule.get("status", 200)
    body = to_json(rule["body"]) if "body" in rule else rule.get("text", "").encode()
    if kind and status >= 400 and "body" not in rule and "text" not in rule:
        body = error_body(kind, f"scripted failure with status {status}")
    return Outcome(
        status,
        body if status not in (204, 304) else b"",
        failure=CUT_SHORT if rule.get("cut") else None,
        exit_code=rule.get("exit_code", 0),
        stderr=rule.get("stderr", ""),
    )
