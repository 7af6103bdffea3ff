"""YAML as a tree of nodes, which keep their lines and raw text, with a budget on what a document may expand to."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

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
    _check_budget(text)
    node: yaml.Node | None = yaml.compose(text, Loader=yaml.CBaseLoader)
    return node


def _check_budget(text: str) -> None:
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
        if nodes > MAX_NODES:
            raise _problem(f"more than {MAX_NODES} keys and values; write a file this large as JSON", event)
        if deepest > MAX_DEPTH:
            raise _problem(f"nested more than {MAX_DEPTH} levels deep", event)


def _problem(text: str, at: yaml.Event | yaml.Node) -> MarkedYAMLError:
    return MarkedYAMLError(problem=text, problem_mark=at.start_mark)  # type: ignore[arg-type]


def to_data(node: yaml.Node, plain: Callable[[str], Any]) -> Any:
    """The tree as dicts, lists and scalars. Keys are text; `plain` reads each unquoted scalar."""
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else plain(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [to_data(item, plain) for item in node.value]
    data = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _problem("a key must be text", key)
        if key.value in data:
            raise _problem(f'duplicate key "{key.value}"; keep one', key)
        data[key.value] = to_data(value, plain)
    return data


def core_scalar(text: str) -> Any:
    """An unquoted scalar by YAML 1.2's rules, in which `no`, `on` and dates are text."""
    for tag, pattern in CoreLoader.yaml_implicit_resolvers.get(text[:1], ()):
        if pattern.match(text):
            return CoreLoader.yaml_constructors[tag](_SCALAR_READER, yaml.ScalarNode(tag, text))
    return text


@cache
def load_bundled(path: Path) -> Any:
    """One of the package's own files, which need no budget. The result is shared."""
    root = yaml.compose(path.read_bytes(), Loader=yaml.CBaseLoader)
    return root and to_data(root, cache(core_scalar))


def top_level_entries(text: str) -> list[tuple[yaml.ScalarNode, yaml.Node]]:
    root = compose(text)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return [(key, value) for key, value in pairs if isinstance(key, yaml.ScalarNode)]
