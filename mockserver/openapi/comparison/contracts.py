"""Pairs the operations of two contracts, and compares each pair."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from mockserver.openapi.comparison.changes import Change, changes_under
from mockserver.openapi.comparison.operations import OperationComparison, Traffic
from mockserver.openapi.comparison.values import Values, differences_touching
from mockserver.openapi.contract import PATH_PARAMETER
from mockserver.openapi.reading.declarations import Declaration
from mockserver.openapi.reading.operations import Declarations
from mockserver.openapi.rules import Side
from mockserver.openapi.schemas import Node


class Comparison:
    def __init__(self, old: Declarations, new: Declarations) -> None:
        self._old, self._new = old, new
        self._operations: dict[str, OperationComparison] = {}
        requests, replies = Values(Side.REQUEST), Values(Side.REPLY)
        added = self._compare_all(old.operations, new.operations, requests, replies)
        # A client receives a callback's request, and sends its reply.
        added += self._compare_all(old.callbacks, new.callbacks, replies, requests)
        self._notes = _joined(note.change for each in self._operations.values() for note in each.notes)
        self._in_schemas = changes_under([root for each in self._operations.values() for root, _ in each.roots])
        problems = dict.fromkeys([*old.unreadable, *new.unreadable])
        self.unreadable = [Change((), "", "", f"could not be read: {problem}", None) for problem in problems]
        order = {label: index for index, label in enumerate(self._operations)}
        changes = dict.fromkeys([*self._notes.values(), *self._in_schemas.values()])
        self.changes = [*self.unreadable, *sorted(changes, key=lambda each: order[each.operations[0]]), *added]

    def changes_touching(self, label: str, traffic: Traffic) -> set[Change]:
        """Those that concern one call of an old operation."""
        operation = self._operations[label]
        changes = {self._notes[note.change] for note in operation.notes if note.touches(traffic)}
        for root, values_in in operation.roots:
            for value in values_in(traffic):
                changes.update(self._in_schemas[each] for each in differences_touching(root.pair, value))
        return changes

    def _compare_all(
        self, old: list[Declaration], new: list[Declaration], requests: Values, replies: Values
    ) -> list[Change]:
        """Compares each old operation with its successor, and gives a change for each that is new."""
        successors = _successors(old, new)
        for each in old:
            self._operations[each.label] = comparison = OperationComparison(each, requests, replies)
            self._compare(each, successors.get(each.label), comparison)
        taken = {each.label for each in successors.values()}
        return [Change((each.label,), "", "", "is new", False) for each in new if each.label not in taken]

    def _compare(self, old: Declaration, new: Declaration | None, comparison: OperationComparison) -> None:
        if new is None:
            comparison.note("", "was removed", True)
            return
        if _route(old) not in [_route(replace(new, path=path)) for path in (new.path, *new.other_paths)]:
            comparison.note("", f"moved to {new.label}", True)
        elif old.written_path == new.written_path and (lost := sorted(_base_paths(old) - _base_paths(new))):
            comparison.note("servers", f"none has the base path {', '.join(lost)} any more", None)
        if problem := new.problem or old.problem:
            comparison.note("", f"could not be read: {problem}", None)
        if old.is_read and new.is_read and (old.problem or not new.problem):
            self._compare_security(old, new, comparison)
            comparison.compare_with(new)

    def _compare_security(self, old: Declaration, new: Declaration, comparison: OperationComparison) -> None:
        if not self._keys_still_open(old, new):
            ways = " or ".join(" and ".join(_with_scopes(*each) for each in way.items()) for way in new.security)
            comparison.note("security", f"needs other credentials: {ways}", True)
        for name in dict.fromkeys(name for way in old.security for name in way):
            was, now = (_token_urls(each.security_schemes.get(name, {})) for each in (self._old, self._new))
            if now and (lost := sorted(was - now)):
                comparison.note("security", f"no longer gives tokens at {', '.join(lost)}", None, place=name)

    def _keys_still_open(self, old: Declaration, new: Declaration) -> bool:
        """Whether each old way to authenticate has all that one of the new ways needs."""
        shared = self._old.security_schemes.keys() & self._new.security_schemes.keys()
        had = [_credentials(way, self._old.security_schemes, shared) for way in old.security or [{}]]
        needed = [_credentials(way, self._new.security_schemes, shared) for way in new.security or [{}]]
        return all(any(each <= way for each in needed) for way in had)


def _joined(changes: Iterable[Change]) -> dict[Change, Change]:
    """Makes one change of those that are alike in the same part of several operations."""
    groups: defaultdict[Change, list[Change]] = defaultdict(list)
    for change in changes:
        groups[change._replace(operations=()) if change.part else change].append(change)
    joined: dict[Change, Change] = {}
    for shared, group in groups.items():
        operations = dict.fromkeys(each.operations[0] for each in group)
        joined |= dict.fromkeys(group, shared._replace(operations=tuple(operations)))
    return joined


def _token_urls(scheme: Node) -> set[str]:
    flows = scheme["flows"].values() if isinstance(scheme.get("flows"), dict) else ()
    owners = [each for each in (scheme, *flows) if isinstance(each, dict)]
    return {str(url) for owner in owners for key, url in owner.items() if key.endswith("Url")}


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


def _base_paths(operation: Declaration) -> set[str]:
    paths = {operation.path, *operation.other_paths}
    depth = operation.written_path.count("/")
    return {path.rsplit("/", depth)[0] or "/" for path in paths}


def _route(operation: Declaration) -> str:
    return PATH_PARAMETER.sub("{}", operation.label)


# An operation is the same one if it has the same route. Failing that it has moved, if one of these singles it out.
_MARKS: tuple[Callable[[Declaration], str], ...] = (
    _route,
    lambda each: each.id,
    lambda each: f"{each.method} {PATH_PARAMETER.sub('{}', each.written_path)}",
    lambda each: each.summary,
)


def _successors(old: list[Declaration], new: list[Declaration]) -> dict[str, Declaration]:
    """The new version of each old operation that has one, by its old label."""
    successors: dict[str, Declaration] = {}
    for mark in _MARKS:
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
