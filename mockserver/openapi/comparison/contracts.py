"""Pairs the operations of two contracts, and compares each pair."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from mockserver.documents.memory import collection_paused
from mockserver.openapi.comparison.operations import Change, OperationComparison, Traffic
from mockserver.openapi.comparison.values import Values
from mockserver.openapi.contract import PATH_PARAMETER
from mockserver.openapi.reading.declarations import Declaration
from mockserver.openapi.reading.operations import Declarations, read_declarations
from mockserver.openapi.rules import Side
from mockserver.openapi.schemas import Node


@collection_paused()
def compare(
    old: Path, new: Path, *, default_base_path: str = "", pairs: Mapping[str, str] | None = None
) -> list[Change]:
    """Every change between two files. `pairs` names the new label of each old operation that has moved."""
    versions = (read_declarations(path, default_base_path) for path in (old, new))
    return Comparison(*versions, pairs=pairs).changes()


class Comparison:
    def __init__(self, old: Declarations, new: Declarations, *, pairs: Mapping[str, str] | None = None) -> None:
        self._old, self._new = old, new
        successors = _successors(old.operations, new.operations, pairs)
        taken = {each.label for each in successors.values()}
        self._added = [each for each in new.operations if each.label not in taken]
        requests, replies = Values(Side.REQUEST), Values(Side.REPLY)
        self._operations = {each.label: OperationComparison(each, requests, replies) for each in old.operations}
        for each in old.operations:
            self._compare(each, successors.get(each.label), self._operations[each.label])

    def changes(self) -> list[Change]:
        changes = [change for each in self._operations.values() for change in each.changes()]
        return changes + [Change(each.label, "", "", "is new", False) for each in self._added]

    def changes_touching(self, label: str, traffic: Traffic) -> list[Change]:
        """Those that concern one call of an old operation."""
        return self._operations[label].changes(traffic)

    def _compare(self, old: Declaration, new: Declaration | None, comparison: OperationComparison) -> None:
        if new is None:
            comparison.note("", "was removed", True)
            return
        if _route(old) != _route(new):
            comparison.note("", f"moved to {new.label}", True)
        if new.problem and not old.problem:
            comparison.note("", f"can no longer be read: {new.problem}", True)
        elif old.is_read and new.is_read:
            if not self._keys_still_open(old, new):
                ways = " or ".join(" and ".join(_with_scopes(*each) for each in way.items()) for way in new.security)
                comparison.note("security", f"needs other credentials: {ways}", True)
            comparison.compare_with(new)

    def _keys_still_open(self, old: Declaration, new: Declaration) -> bool:
        """Whether each old way to authenticate has all that one of the new ways needs."""
        shared = self._old.security_schemes.keys() & self._new.security_schemes.keys()
        had = [_credentials(way, self._old.security_schemes, shared) for way in old.security or [{}]]
        needed = [_credentials(way, self._new.security_schemes, shared) for way in new.security or [{}]]
        return all(any(each <= way for each in needed) for way in had)


def _credentials(way: Node, schemes: Node, shared: set[str]) -> set[tuple[str, ...]]:
    """Two schemes of one kind are different keys, unless the name is in one version only, and so a renaming."""
    credentials: set[tuple[str, ...]] = set()
    for name, scopes in way.items():
        key = (name if name in shared else "", _carrier(schemes.get(name, {})))
        credentials |= {key, *((*key, scope) for scope in scopes)}
    return credentials


def _carrier(scheme: Node) -> str:
    """Where a credential travels. Swagger has no bearer scheme, so files write it as a key in `Authorization`."""
    kind = str(scheme.get("type"))
    if kind == "apiKey":
        carrier = f"{scheme.get('in')} {scheme.get('name')}"
        carrier = carrier.lower() if scheme.get("in") == "header" else carrier
        return "bearer" if carrier == "header authorization" else carrier
    return "bearer" if kind in ("oauth2", "openIdConnect") else str(scheme.get("scheme", kind)).lower()


def _with_scopes(name: str, scopes: list[str]) -> str:
    return f"{name} ({', '.join(scopes)})" if scopes else name


def _route(operation: Declaration) -> str:
    return PATH_PARAMETER.sub("{}", operation.label)


# An operation is the same one if it has the same route. Failing that it has moved, if one of these singles it out.
_MARKS: tuple[Callable[[Declaration], str], ...] = (
    _route,
    lambda each: each.id,
    lambda each: f"{each.method} {PATH_PARAMETER.sub('{}', each.written_path)}",
    lambda each: each.summary,
)


def _successors(
    old: list[Declaration], new: list[Declaration], pairs: Mapping[str, str] | None
) -> dict[str, Declaration]:
    """The new version of each old operation that has one, by its old label."""
    by_label = {each.label: each for each in new}
    successors = {label: by_label[other] for label, other in (pairs or {}).items() if other in by_label}
    for mark in _MARKS if pairs is None else _MARKS[:1]:
        taken = {each.label for each in successors.values()}
        marked: defaultdict[str, tuple[list[Declaration], list[Declaration]]] = defaultdict(lambda: ([], []))
        for each in old:
            if each.label not in successors:
                marked[mark(each)][0].append(each)
        for each in new:
            if each.label not in taken:
                marked[mark(each)][1].append(each)
        successors |= {was[0].label: now[0] for key, (was, now) in marked.items() if key and len(was) == len(now) == 1}
    return successors
