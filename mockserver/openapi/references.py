"""Replaces each `$ref` by what it names, so that nothing else has to follow one."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mockserver.bundled import CONTRACTS
from mockserver.documents.schema import Location
from mockserver.documents.yamltree import load_bundled
from mockserver.errors import MockServerError

MAX_INLINED_VALUES = 2_000_000
MAX_INLINED_DEPTH = 200

_CONTAINERS = (dict, list)


class TooLarge(MockServerError):
    """The contract may still fit with its recursive schemas unrolled less."""


def bundled_contract(name: str | Path) -> dict[str, Any]:
    """A file of `contracts/` by its name, or any other by its path. Its references may name its neighbours."""
    path = name if isinstance(name, Path) else CONTRACTS / name
    document: dict[str, Any] = inline(load_bundled(path), lambda other: load_bundled(path.parent / other))
    return document


def inline(document: Any, open_file: Callable[[str], Any] | None = None) -> Any:
    return References(document, open_file).inline(document)


class References:
    """Follows the references of one document. Without `open_file`, nothing outside it is read."""

    def __init__(self, document: Any, open_file: Callable[[str], Any] | None = None) -> None:
        self._files = {"": document}
        self._open_file = open_file

    def find(self, reference: str, current: str = "") -> Any:
        """What a reference in the file `current` names."""
        file, _, pointer = reference.partition("#")
        if self._open_file is None and not reference.startswith("#"):
            advice = "nothing outside it is read, so bundle the contract into one file"
            raise MockServerError(f'"{reference[:200]}" leads outside the file; {advice}')
        if self._open_file and file and file not in self._files:
            self._files[file] = self._open_file(file)
        node = self._files[file or current]
        first, *steps = unquote(pointer).split("/")
        try:
            for step in steps:
                node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError):
            node = None
        if first or node is None:
            raise MockServerError(f'"{reference[:200]}" names nothing in the file')
        return node

    @cached_property
    def recursive(self) -> set[str]:
        """The references that are left after peeling off, again and again, whatever has no way in or no way out."""
        left = {reference for _, reference in references_in(self._files[""])}
        graph = {reference: {inner for _, inner in references_in(self.find(reference))} for reference in left}
        for _ in range(100):  # a longer chain is too deep to inline anyway
            reached = {target for name in left for target in graph[name]}
            kept = {name for name in left & reached if not graph[name].isdisjoint(left)}
            if kept == left:
                break
            left = kept
        return left

    def inline(self, part: Any, repeats: int = 0) -> Any:
        """A copy without references. Its parts are shared between the places that named them: copy to change one.

        A recursive reference becomes `{}` where it closes the loop, or after it has been followed `repeats` times.
        """
        recursive = self.recursive if repeats else ()
        targets: dict[tuple[str, str, int], tuple[Any, int]] = {}  # each with the number of values in it
        values = 0

        def walk(node: Any, file: str, depth: int, repeated: int) -> Any:
            nonlocal values
            values += len(node)
            if values > MAX_INLINED_VALUES or depth > MAX_INLINED_DEPTH:
                raise TooLarge(f"$ref expands past {MAX_INLINED_VALUES} values or {MAX_INLINED_DEPTH} levels")
            copy, is_mapping = node.copy(), isinstance(node, dict)
            for key, value in node.items() if is_mapping else enumerate(node):
                if isinstance(value, _CONTAINERS):
                    copy[key] = walk(value, file, depth + 1, repeated)
            if not (is_mapping and isinstance(copy.get("$ref"), str)):
                return copy
            repeated += copy["$ref"] in recursive
            if repeated > repeats:
                return {}
            target = follow(copy.pop("$ref"), file, depth + 1, repeated)
            return {**target, **copy} if copy and isinstance(target, dict) else target

        def follow(reference: str, current: str, depth: int, repeated: int) -> Any:
            nonlocal values
            file, _, pointer = reference.partition("#")
            key = (file or current, pointer, repeated)
            if key in targets:
                values += targets[key][1]
            else:
                targets[key], before = ({}, 1), values
                target = self.find(reference, current)
                target = walk(target, file or current, depth, repeated) if isinstance(target, _CONTAINERS) else target
                targets[key] = (target, values - before)
            return targets[key][0]

        return walk(part, "", 0, 0)


def references_in(node: Any, at: Location = ()) -> Iterator[tuple[Location, str]]:
    if isinstance(node, _CONTAINERS):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            if key == "$ref" and isinstance(value, str):
                yield (*at, key), value
            elif isinstance(value, _CONTAINERS):
                yield from references_in(value, (*at, key))
