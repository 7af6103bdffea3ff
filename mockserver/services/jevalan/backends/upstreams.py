"""Everything that the daemon calls out to, in one sandbox: how each one behaves, and what it has received.

A target is a backend's name, or the id of an `http` or `exec` provider.
"""

from collections import Counter, deque
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from mockserver.services.jevalan.backends.outcome import CUT_SHORT, UNREACHABLE, Outcome
from mockserver.services.jevalan.backends.refusals import OLLAMA, TYPESAFE, error_body
from mockserver.services.jevalan.backends.scripts import Rule, Rules
from mockserver.services.jevalan.backends.simulator import Note, Simulator
from mockserver.services.jevalan.configuration.config import Backend
from mockserver.services.jevalan.steps import Steps
from mockserver.services.jevalan.values import to_json

MAX_RECEIVED = 1000
MAX_RECEIVED_BYTES = 2**20
# Keys of the fixtures document.
BEHAVIOUR = ("answers", "replies", "down", "latency_ms", "kinds")


class Forward(NamedTuple):
    """Fixed at start-up, so that a capability added later cannot borrow a provider's id to reach another URL."""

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
    def __init__(self, behaviour: Mapping[str, Any], forwarded: Mapping[str, Forward]) -> None:
        self.simulator = Simulator(behaviour.get("answers", ()))
        self.replies = Rules(behaviour.get("replies", ()))
        self.down = set(behaviour.get("down", ()))
        self.latency_ms: dict[str, int] = dict(behaviour.get("latency_ms", ()))
        self.received = Received()
        self._kinds: Mapping[str, str] = behaviour.get("kinds", {})
        self._forwarded = forwarded

    def kind_of(self, backend: str) -> str:
        return self._kinds.get(backend, OLLAMA if backend == OLLAMA else TYPESAFE)

    def call_backend(self, backend: Backend, body: bytes, patience_ms: int, note: Note) -> Steps[Outcome]:
        name, kind = backend.name, self.kind_of(backend.name)
        if outcome := self._scripted(name, body, note, kind):
            return self._after_latency(name, outcome, patience_ms, note)
        if name in self._forwarded:
            return (yield from self._forward(name, backend.endpoint, body, patience_ms, redirects=True))
        return self._after_latency(name, self.simulator.respond(name, kind, body, note), patience_ms, note)

    def call_provider(self, name: str, url: str | None, body: bytes, patience_ms: int, note: Note) -> Steps[Outcome]:
        """An `exec` provider has no `url`."""
        outcome = self._scripted(name, body, note)
        if outcome is None:
            if name in self._forwarded and url in self._forwarded[name].urls:
                return (yield from self._forward(name, url, body, patience_ms, redirects=False))
            note(f"unscripted: no reply is scripted for the provider {name}, so it is unreachable")
        return self._after_latency(name, outcome or Outcome(failure=UNREACHABLE), patience_ms, note)

    def _scripted(self, target: str, body: bytes, note: Note, kind: str | None = None) -> Outcome | None:
        if target in self.down:
            note(f"{target} is down")
            return Outcome(failure=UNREACHABLE)
        self.received.add(target, body)
        rule = self.replies.take(lambda rule: rule["target"] == target and rule.get("contains", "").encode() in body)
        if rule is None:
            return None
        note(f"{target} gave a scripted reply")
        return _scripted_outcome(rule, kind)

    def _after_latency(self, target: str, outcome: Outcome, patience_ms: int, note: Note) -> Outcome:
        latency = self.latency_ms.get(target, 0)
        if latency >= patience_ms:  # a real call takes a little longer than its whole milliseconds
            note(f"{target} takes {latency} ms, and the daemon waits for {patience_ms} ms")
            return Outcome(failure=UNREACHABLE, elapsed_ms=patience_ms, timed_out=True)
        return outcome._replace(elapsed_ms=latency) if latency else outcome

    def _forward(self, target: str, url: str, body: bytes, patience_ms: int, redirects: bool) -> Steps[Outcome]:
        from mockserver.services.jevalan.backends.forwarding import post

        outcome: Outcome = yield post(url, body, self._forwarded[target].api_key, patience_ms, redirects)
        return outcome

    def problems(self) -> list[str]:
        unused = [
            f'the reply scripted for "{rule["target"]}" was never asked for' for rule in self.replies.never_used()
        ]
        return self.simulator.problems() + unused

    def export(self, targets: Container[str]) -> dict[str, Any]:
        """Without what concerns a provider that has since been removed, which no fixtures may name."""
        return {
            "answers": self.simulator.answers.export(),
            "replies": [rule for rule in self.replies.export() if rule["target"] in targets],
            "down": sorted(target for target in self.down if target in targets),
            "latency_ms": {target: latency for target, latency in self.latency_ms.items() if target in targets},
            "kinds": dict(self._kinds),
        }


def _scripted_outcome(rule: Rule, kind: str | None) -> Outcome:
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
