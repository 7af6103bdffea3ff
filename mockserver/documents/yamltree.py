"""YAML as a tree of nodes, which keep their lines and raw text, with a budget on what a document may expand to."""

import zlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import orjson
import yaml
from yaml.error import MarkedYAMLError
from yamlcore import CoreLoader

MAX_DEPTH = 128
MAX_NODES = 2_000_000
MAX_ALIASED_NODES = 100_000
MAX_ALIASED_CHARACTERS = 16 * 1024 * 1024

_SCALAR_READER = CoreLoader("")


def compose(text: str) -> yaml.Node | None:
    """The document's root, or None if it is empty. Raises `yaml.YAMLError`.

    A plain walk of the result is safe: it has no cycle, and its depth and expanded size are bounded.
    """
    deque(_events(text, MAX_NODES), maxlen=0)
    node: yaml.Node | None = yaml.compose(text, Loader=yaml.CBaseLoader)
    return node


def load(text: str, plain: Callable[[str], object], *, merges: bool = False, max_nodes: int = MAX_NODES) -> Any:
    """The document as dicts, lists and scalars, in one pass and within the budget. Raises `yaml.YAMLError`.

    Keys are text, `plain` reads each unquoted scalar, and an alias shares what it names.
    """
    anchors: dict[str, object] = {}
    documents: list[object] = []
    holder: Any = documents
    key: str | None = None  # in a mapping, the one that waits for its value
    parents: list[object] = []
    for event in _events(text, max_nodes):
        if isinstance(event, yaml.CollectionEndEvent):
            if merges and isinstance(holder, dict) and "<<" in holder:
                _merge_into(holder)
            holder = parents.pop()
            continue
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            anchors[event.anchor] = event if isinstance(event, yaml.ScalarEvent) else _empty(event)
        source = anchors[event.anchor] if event.anchor else event
        if key is None and isinstance(holder, dict):
            key = _key(source, holder, event)
            continue
        if isinstance(source, yaml.ScalarEvent):
            value = source.value if source.style else plain(source.value)
        else:
            value = source if event.anchor else _empty(event)
        if key is None:
            holder.append(value)
        else:
            holder[key], key = value, None
        if len(documents) > 1:
            raise _problem("a second document starts here; keep one", event)
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append(holder)
            holder = value
    return documents[0] if documents else None


def _empty(start: yaml.Event) -> object:
    return {} if isinstance(start, yaml.MappingStartEvent) else []


def _key(source: object, mapping: dict[str, object], at: yaml.Event) -> str:
    if not isinstance(source, yaml.ScalarEvent):
        raise _problem("a key must be text", at)
    if source.value in mapping:
        raise _problem(f'duplicate key "{source.value}"; keep one', at)
    return source.value


def _merge_into(mapping: dict[str, object]) -> None:
    """Applies YAML 1.1's `<<`, which contracts written by hand still use."""
    merged = mapping.pop("<<")
    for other in merged if isinstance(merged, list) else [merged]:
        if isinstance(other, dict):
            mapping |= {key: value for key, value in other.items() if key not in mapping}


def _events(text: str, max_nodes: int) -> Iterator[Any]:
    """The events of the document's nodes, for as long as it stays within the budget."""
    # Done on events, because libyaml's composer recurses in C and would crash on deep input.
    anchors: dict[str, tuple[int, int, int]] = {}  # nodes, characters and height of what each one names
    parents: list[tuple[str | None, int, int, int]] = []
    nodes = characters = deepest = aliased_nodes = aliased_characters = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            nodes += 1
            characters += len(event.value)
            if event.anchor:
                anchors[event.anchor] = (1, len(event.value), 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            parents.append((event.anchor, nodes, characters, deepest))
            nodes += 1
            deepest = len(parents)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, nodes_before, characters_before, deepest_before = parents.pop()
            if anchor:
                anchors[anchor] = (nodes - nodes_before, characters - characters_before, deepest - len(parents))
            deepest = max(deepest, deepest_before)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _problem(f"the alias *{event.anchor} names no finished anchor", event)
            size, length, height = anchors[event.anchor]
            nodes, aliased_nodes = nodes + size, aliased_nodes + size
            characters, aliased_characters = characters + length, aliased_characters + length
            deepest = max(deepest, len(parents) + height)
            if aliased_nodes > MAX_ALIASED_NODES or aliased_characters > MAX_ALIASED_CHARACTERS:
                raise _problem(f"aliases expand to more than {MAX_ALIASED_NODES} values or 16 Mi characters", event)
        else:
            continue
        if nodes > max_nodes:
            advice = "; write a file this large as JSON" if max_nodes == MAX_NODES else ""
            raise _problem(f"more than {max_nodes} keys and values{advice}", event)
        if deepest > MAX_DEPTH:
            raise _problem(f"nested more than {MAX_DEPTH} levels deep", event)
        yield event


def _problem(text: str, at: yaml.Event) -> MarkedYAMLError:
    return MarkedYAMLError(problem=text, problem_mark=at.start_mark)  # type: ignore[arg-type]


def core_scalar(text: str) -> object:
    """An unquoted scalar by YAML 1.2's rules, in which `no`, `on` and dates are text."""
    for tag, pattern in CoreLoader.yaml_implicit_resolvers.get(text[:1], ()):
        if pattern.match(text):
            return CoreLoader.yaml_constructors[tag](_SCALAR_READER, yaml.ScalarNode(tag, text))
    return text


@cache
def load_bundled(path: Path) -> Any:
    """One of the package's own files. The result is shared."""
    content = path.read_bytes()
    parsed = path.parent / "parsed" / f"{path.stem}.{zlib.crc32(content):x}.json"  # hatch_build.py writes these
    return orjson.loads(parsed.read_bytes()) if parsed.exists() else load(content.decode(), cache(core_scalar))


def top_level_entries(text: str) -> list[tuple[yaml.ScalarNode, yaml.Node]]:
    root = compose(text)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return [(key, value) for key, value in pairs if isinstance(key, yaml.ScalarNode)]
