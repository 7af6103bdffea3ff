"""A schema as a plain tree to look at, with no reference in it and its `allOf` merged.

Binding, samples and the served contract read these views. They end at some depth, and nothing is validated by them.
"""

from collections.abc import Callable
from typing import NamedTuple

from mockserver.documents.schema import types_of
from mockserver.openapi.rules import ANYTHING, CONDITIONS, Merged, Rules, SchemaRule, Side, integer_range, merge
from mockserver.openapi.schemas import ALTERNATIVES, Node, allowing_null

MAX_VIEW_DEPTH = 16
MAX_REPEATS = 4  # of a recursive schema inside itself
MAX_VIEW_SCHEMAS = 100_000  # in all the views of one contract

_VIEW_SIZES = (5000, 1000, 200, 40)  # the first with which all views fit is used


class _Level(NamedTuple):
    merged: Merged
    own: Node  # the view before what is inside it is added
    alone: Node  # the view where it goes no deeper
    is_leaf: bool


class Views:
    def __init__(self, roots: list[SchemaRule], *, strict: bool) -> None:
        """`roots` are all the rules that will be viewed. The more there is to show, the less deep each view goes."""
        self._strict = strict
        self._levels: dict[tuple[Rules, Side, bool], _Level] = {}
        self._sizes: dict[tuple[SchemaRule, int], int] = {}
        for self._most in _VIEW_SIZES:
            if sum(self._size(rule, self._depth(rule)) for rule in roots) <= MAX_VIEW_SCHEMAS:
                break

    def view(self, rule: SchemaRule, side: Side) -> Node:
        """A new tree, which shares no part with another view."""
        view = self._tree((rule,), side, self._depth(rule), (), closes=self._strict and side is Side.REQUEST)
        is_open = view.get("additionalProperties") is True and not view.keys() & set(ALTERNATIVES)
        if self._strict and side is Side.REQUEST and view.get("properties") and is_open:
            view["additionalProperties"] = False
        return view

    def _depth(self, rule: SchemaRule) -> int:
        depth = 1
        while depth < MAX_VIEW_DEPTH and self._size(rule, depth) < self._size(rule, depth + 1) <= self._most:
            depth += 1
        return depth if self._size(rule, depth + 1) > self._most else MAX_VIEW_DEPTH

    def _size(self, rule: SchemaRule, depth: int) -> int:
        if not depth or rule.is_leaf:
            return 1
        if (rule, depth) not in self._sizes:
            self._sizes[rule, depth] = 1  # for a rule that includes itself
            beside = {*rule.all_of, *(each for branches in rule.alternatives.values() for each in branches)}
            inside = sum(self._size(each, depth if each in beside else depth - 1) for each in rule.children())
            self._sizes[rule, depth] = 1 + inside
        return self._sizes[rule, depth]

    def _tree(self, rules: Rules, side: Side, depth: int, above: tuple[Rules, ...], *, closes: bool) -> Node:
        if (level := self._levels.get((rules, side, closes))) is None:
            level = self._levels[rules, side, closes] = _level(rules, side, closes)
        if level.is_leaf or depth == 0 or above.count(rules) >= MAX_REPEATS:
            return dict(level.alone)
        merged, view, above = level.merged, dict(level.own), (*above, rules)
        self._add_contents(view, merged, lambda inner: self._tree(inner, side, depth - 1, above, closes=closes))
        self._add_conditions(view, merged, lambda rule: self._tree((rule,), side, depth, above, closes=False))
        forks = [
            (key, [self._tree((each,), side, depth, above, closes=closes) for each in branches])
            for key, branches in merged.forks
        ]
        _add_forks(view, forks)
        if closes and (merged.has_fields or "properties" in view):
            view.setdefault("additionalProperties", _has_free_branch(view, merged))
        return _with_null(view, merged)

    def _add_contents(self, view: Node, merged: Merged, tree: Callable[[Rules], Node]) -> None:
        if merged.has_fields:
            view["properties"] = {name: tree(each) for name, each in merged.properties.items()}
            view["properties"] |= {name: {} for name in view["required"] if name not in merged.properties}
        if merged.pattern_properties:
            view["patternProperties"] = {pattern: tree(each) for pattern, each in merged.pattern_properties.items()}
        if merged.others:
            is_switch = merged.is_closed or set(merged.others) == {ANYTHING}
            view["additionalProperties"] = not merged.is_closed if is_switch else tree(merged.others)
        if merged.items:
            view["items"] = tree(merged.items)
        if merged.prefix_items:
            view["prefixItems"] = [tree(each) for each in merged.prefix_items]

    def _add_conditions(self, view: Node, merged: Merged, tree: Callable[[SchemaRule], Node]) -> None:
        for member in merged.conditional:
            conditions: Node = {key: tree(member.singles[key]) for key in CONDITIONS if key in member.singles}
            if member.dependent_schemas:
                conditions["dependentSchemas"] = {name: tree(each) for name, each in member.dependent_schemas.items()}
            optional = [conditions.get("then", {}), conditions.get("else", {})]
            for part in (*optional, *conditions.get("dependentSchemas", {}).values()):
                for name in part.get("properties", ()):
                    view.setdefault("properties", {}).setdefault(name, {})
            if view.keys() & conditions.keys():
                view["allOf"] = [*view.get("allOf", ()), conditions]
            else:
                view |= conditions


def _level(rules: Rules, side: Side, closes: bool) -> _Level:
    merged = merge(rules, side)
    own = (integer_range(merged.own) if closes else {}) | merged.own | ({"allOf": merged.also} if merged.also else {})
    return _Level(merged, own, _with_null(own, merged), all(rule.is_leaf for rule in rules))


def _with_null(view: Node, merged: Merged) -> Node:
    return allowing_null(view) if merged.nullable and view.keys() & {"type", "enum", *ALTERNATIVES} else view


def _add_forks(view: Node, forks: list[tuple[str, list[Node]]]) -> None:
    """Each branch stays, and its fields and types are also listed above it, to be bound."""
    own: Node = view.get("properties", {})
    fields = [_united_fields(branches) for _, branches in forks]
    for (key, branches), united in zip(forks, fields, strict=True):
        beside = [*own, *(name for other in fields if other is not united for name in other)]
        for branch in branches:
            if "properties" in branch:
                branch["properties"] = {name: {} for name in beside} | branch["properties"]
        if united:
            view["properties"] = united | view.get("properties", {})
        if "type" not in view and all("type" in branch for branch in branches):
            view["type"] = [*dict.fromkeys(each for branch in branches for each in types_of(branch))]
        if key in view:
            view["allOf"] = [*view.get("allOf", ()), {key: branches}]
        else:
            view[key] = branches


def _united_fields(branches: list[Node]) -> Node:
    united: Node = {}
    for branch in branches:
        for name, part in branch.get("properties", {}).items():
            united.setdefault(name, part)
            other = united[name]
            if other is not part and other != part:
                united[name] = {"type": part["type"]} if "type" in part and other.get("type") == part["type"] else {}
                if "enum" in part and "enum" in other:
                    united[name]["enum"] = other["enum"] + [each for each in part["enum"] if each not in other["enum"]]
    return united


def _has_free_branch(view: Node, merged: Merged) -> bool:
    """Whether one of the alternatives is an object with any fields."""
    branches = [
        each for key in ALTERNATIVES for each in view.get(key, ()) if "object" in (types_of(each) or ["object"])
    ]
    is_open = (each.get("additionalProperties", not merged.has_fields) is not False for each in branches)
    return any(is_open)
