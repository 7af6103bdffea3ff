"""The backends and providers that fixtures and tests can name, and which of them are down or slow."""

from collections.abc import Iterable, Iterator, Mapping

from mockserver.errors import MockServerError, did_you_mean
from mockserver.services.jevalan.backends.scripts import AnswerRule, ReplyRule
from mockserver.services.jevalan.config import Config

_MEANINGLESS = {"backend": ("exit_code", "stderr"), "http": ("exit_code", "stderr"), "exec": ("status", "cut")}
_MAX_MISSED = 100


class Targets:
    """The backends and providers of one daemon. Each check raises `MockServerError`."""

    def __init__(self, config: Config, specialists: Mapping[str, str]) -> None:
        self._config = config
        self._kinds = {**specialists, **dict.fromkeys(config.backends, "backend")}

    def __contains__(self, target: object) -> bool:
        return target in self._kinds

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._kinds))

    def kind_of(self, target: str) -> str:
        """Gives `backend`, `http` or `exec`."""
        if target in self._kinds:
            return self._kinds[target]
        self._refuse_route(target)
        raise MockServerError(f'"{target}" is not a backend, or an http or exec provider{did_you_mean(target, self)}')

    def check_backend(self, name: str) -> None:
        self._refuse_route(name)
        if name not in self._config.backends:
            raise MockServerError(f'"{name}" is not a backend{did_you_mean(name, self._config.backends)}')

    def check_answer(self, rule: AnswerRule) -> None:
        if "backend" in rule:
            self.check_backend(rule["backend"])

    def check_reply(self, rule: ReplyRule) -> None:
        kind = self.kind_of(rule["target"])
        if "body" in rule and "text" in rule:
            raise MockServerError("a reply has a body or a text, not both")
        for key in _MEANINGLESS[kind]:
            if key in rule:
                what = "a backend" if kind == "backend" else f"an {kind} provider"
                raise MockServerError(f'"{rule["target"]}" is {what}, whose reply has no {key}')

    def _refuse_route(self, name: str) -> None:
        if members := self._config.routes.get(name):
            raise MockServerError(f'"{name}" is a route; name a member: {", ".join(each.backend for each in members)}')


class Conditions:
    def __init__(self, down: Iterable[str], latency_ms: Mapping[str, int]) -> None:
        self.down = set(down)
        self.latency_ms = dict(latency_ms)
        # What to say of each arrangement that no call has met yet, by target.
        self._awaited_outages: dict[str, str] = {}
        self._awaited_latencies: dict[str, str] = {}
        self._missed: list[str] = []  # those that ended before any call met them

    def take_down(self, target: str, *, optional: bool) -> None:
        self.down.add(target)
        if not optional:
            self._awaited_outages[target] = f'"{target}" was taken down, and nothing called it while it was down'

    def bring_up(self, target: str) -> None:
        self.down.discard(target)
        self._miss(self._awaited_outages.pop(target, None))

    def set_latency(self, target: str, milliseconds: int, *, optional: bool) -> None:
        if milliseconds != self.latency_ms.get(target, 0):
            self._miss(self._awaited_latencies.pop(target, None))
        self.latency_ms[target] = milliseconds
        if milliseconds and not optional:
            self._awaited_latencies[target] = f'"{target}" was given a latency of {milliseconds} ms, which no call met'

    def meet_outage(self, target: str) -> bool:
        """Says whether the target is down, for a call that is being made."""
        self._awaited_outages.pop(target, None)
        return target in self.down

    def meet_latency(self, target: str) -> int:
        """Gives the target's latency, for a call that is being made."""
        self._awaited_latencies.pop(target, None)
        return self.latency_ms.get(target, 0)

    def problems(self) -> list[str]:
        return [*self._missed, *self._awaited_outages.values(), *self._awaited_latencies.values()]

    def _miss(self, problem: str | None) -> None:
        if problem and len(self._missed) < _MAX_MISSED:
            self._missed.append(problem)
