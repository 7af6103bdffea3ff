"""Replaces each `$ref` by what it names, so that nothing else has to follow one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mockserver.bundled import CONTRACTS
from mockserver.documents.yamltree import load_bundled
from mockserver.errors import MockServerError

MAX_INLINED_VALUES = 2_000_000
MAX_INLINED_DEPTH = 200

_CONTAINERS = (dict, list)


def bundled_contract(name: str | Path) -> dict[str, Any]:
    """A file of `contracts/` by its name, or any other by its path. Its references may name its neighbours."""
    path = name if isinstance(name, Path) else CONTRACTS / name
    document: dict[str, Any] = inline(load_bundled(path), lambda other: load_bundled(path.parent / other))
    return document


def inline(document: Any, open_file: Callable[[str], Any] | None = None) -> Any:
    """A copy without references. A recursive one becomes `{}` where it closes the loop.

    Parts are shared between the places that named them: copy before changing one.
    """
    return _Inliner(document, open_file).walk(document, "", 0)


class _Inliner:
    def __init__(self, document: Any, open_file: Callable[[str], Any] | None) -> None:
        self._files = {"": document}
        self._open_file = open_file
        self._targets: dict[tuple[str, str], tuple[Any, int]] = {}
        self._values = 0

    def walk(self, node: Any, file: str, depth: int) -> Any:
        if not isinstance(node, _CONTAINERS):
            return node
        self._values += len(node)
        if self._values > MAX_INLINED_VALUES or depth > MAX_INLINED_DEPTH:
            raise MockServerError(f"$ref expands past {MAX_INLINED_VALUES} values or {MAX_INLINED_DEPTH} levels")
        if isinstance(node, list):
            return [self.walk(item, file, depth + 1) for item in node]
        copy = node.copy()
        for key, value in node.items():
            if isinstance(value, _CONTAINERS):
                copy[key] = self.walk(value, file, depth + 1)
        if not isinstance(copy.get("$ref"), str):
            return copy
        target = self._follow(copy.pop("$ref"), file, depth + 1)
        return {**target, **copy} if copy and isinstance(target, dict) else target

    def _follow(self, reference: str, current: str, depth: int) -> Any:
        file, _, pointer = reference.partition("#")
        key = (file or current, pointer)
        if key in self._targets:
            self._values += self._targets[key][1]
        else:
            self._targets[key] = ({}, 1)
            before = self._values
            target = self.walk(self._find(*key, reference), key[0], depth)
            self._targets[key] = (target, self._values - before)
        return self._targets[key][0]

    def _find(self, file: str, pointer: str, reference: str) -> Any:
        if file not in self._files:
            if self._open_file is None:
                raise MockServerError(f'$ref "{reference}" leads outside the file; bundle the contract into one file')
            self._files[file] = self._open_file(file)
        if (node := at_pointer(self._files[file], pointer)) is None:
            raise MockServerError(f'$ref "{reference}" names nothing in the file')
        return node


def at_pointer(document: Any, pointer: str) -> Any:
    """What the part of a reference after `#` names, or None."""
    first, *steps = unquote(pointer).split("/")
    node: Any = None if first else document
    try:
        for step in steps:
            node = node[int(step)] if isinstance(node, list) else node[step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return node
