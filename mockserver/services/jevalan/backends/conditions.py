"""Which backends and providers are down or slow, and whether a call has met what a test arranged."""

from collections.abc import Iterable, Mapping

_MAX_MISSED = 100


class TargetConditions:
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
