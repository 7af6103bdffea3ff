"""What markers and fixtures of a wider scope have arranged, and the starting points that it adds up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from mockserver.sandbox import Sandbox

PROJECT = "project"  # the starting point that holds only the project's fixtures


@dataclass(frozen=True, eq=False)
class Layer:
    """The change between two starting points."""

    depth: int  # of its scope in pytest's tree, where the session's is the least
    before: str
    after: str


class Layers:
    """Wider scopes lie lower, in whatever order pytest begins and ends them."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._layers: list[Layer] = []
        self._sums: dict[tuple[Layer, ...], str] = {(): PROJECT}
        self._names = (f"pytest-{number}" for number in count(1))
        self._saved: set[str] = set()

    def top(self) -> str:
        return self._sum(self._layers)

    def seen_from(self, depth: int) -> str:
        """The starting point without the layers of narrower scopes."""
        visible = [layer for layer in self._layers if layer.depth <= depth]
        point = self._sum(visible)
        if len(visible) == len(self._layers):
            return point
        return self._combine(point, point, point)  # the same data, but new ids are none of the hidden layers'

    def save(self) -> str:
        name = self._new_name()
        self._sandbox.save_starting_point(name)
        return name

    def add(self, depth: int, before: str) -> Layer:
        """Keeps what has changed in the sandbox since it was at `before`."""
        layer = Layer(depth, before, self.save())
        self._layers = sorted([*self._layers, layer], key=lambda each: each.depth)
        return layer

    def remove(self, layer: Layer) -> None:
        self._layers.remove(layer)
        self._sums = {layers: point for layers, point in self._sums.items() if layer not in layers}

    def remove_unused_points(self) -> None:
        used = {*self._sums.values(), *(point for each in self._layers for point in (each.before, each.after))}
        for name in self._saved - used:
            self._saved.remove(name)
            self._sandbox.remove_starting_point(name)

    def _sum(self, layers: Sequence[Layer]) -> str:
        key = tuple(layers)
        if key not in self._sums:
            below, last = self._sum(layers[:-1]), layers[-1]
            self._sums[key] = last.after if last.before == below else self._combine(below, last.before, last.after)
        return self._sums[key]

    def _combine(self, base: str, before: str, after: str) -> str:
        name = self._new_name()
        self._sandbox.combine_starting_points(name, base=base, before=before, after=after)
        return name

    def _new_name(self) -> str:
        name = next(self._names)
        self._saved.add(name)
        return name
