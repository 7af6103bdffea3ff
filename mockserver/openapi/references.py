"""Replaces each `$ref` in our own contracts by what it names, so that nothing else has to follow one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mockserver.bundled import CONTRACTS
from mockserver.documents.yamltree import load_bundled
from mockserver.errors import MockServerError

_CONTAINERS = (dict, list)


def bundled_contract(name: str | Path) -> dict[str, Any]:
    """A file of `contracts/` by its name, or any other by its path. Its references may name its neighbours."""
    path = name if isinstance(name, Path) else CONTRACTS / name
    document: dict[str, Any] = inline(load_bundled(path), lambda other: load_bundled(path.parent / other))
    return document


def inline(document: Any, open_file: Callable[[str], Any]) -> Any:
    """A copy without references. Its parts are shared between the places that named them: copy to change one.

    A recursive reference becomes `{}` where it closes the loop.
    """
    targets: dict[tuple[str, str], Any] = {}

    def walk(node: Any, file: str) -> Any:
        copy, is_mapping = node.copy(), isinstance(node, dict)
        for key, value in node.items() if is_mapping else enumerate(node):
            if isinstance(value, _CONTAINERS):
                copy[key] = walk(value, file)
        if not (is_mapping and isinstance(copy.get("$ref"), str)):
            return copy
        target = follow(copy.pop("$ref"), file)
        return {**target, **copy} if copy and isinstance(target, dict) else target

    def follow(reference: str, current: str) -> Any:
        name, _, pointer = reference.partition("#")
        key = file, _ = name or current, pointer
        if key not in targets:
            targets[key] = {}
            if (target := follow_pointer(open_file(file) if file else document, pointer)) is None:
                raise MockServerError(f'"{reference}" names nothing in the file')
            targets[key] = walk(target, file) if isinstance(target, _CONTAINERS) else target
        return targets[key]

    return walk(document, "")


def follow_pointer(node: Any, pointer: str) -> Any:
    """What the part of a reference after its `#` names, or None."""
    try:
        for step in unquote(pointer).split("/")[1:]:
            node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return node
