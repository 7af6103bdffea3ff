"""Ordered collections of immutable records, copied on their first write."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any, Generic, Protocol, TypeVar

from mockserver.core.storage import Storage

_TOMBSTONE_BYTES = 200
_ORDER = attrgetter("order")


class Record(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def order(self) -> int:
        """A sequence number, fixed at creation."""

    @property
    def weight(self) -> int:
        """Roughly the bytes of memory that it takes."""


R = TypeVar("R", bound=Record)
T = TypeVar("T")


class Table(Generic[R]):
    """To be read only: writes go through `Store`."""

    __slots__ = ("_derived", "by_id", "gone", "rows", "weight")

    def __init__(self, source: "Table[R] | None" = None) -> None:
        self.rows: list[R] = source.rows.copy() if source else []  # oldest first
        self.by_id: dict[str, R] = source.by_id.copy() if source else {}
        self.gone: dict[str, int] = source.gone.copy() if source else {}  # where removed records stood, for cursors
        self.weight: int = source.weight if source else 0
        self._derived: Any = None

    def position(self, order: int) -> int:
        return bisect_left(self.rows, order, key=_ORDER)

    def derived(self, build: Callable[[list[R]], T]) -> T:
        """`build(rows)`, kept until the next write. A table has one such use."""
        if self._derived is None:
            self._derived = build(self.rows)
        result: T = self._derived
        return result


_EMPTY: Table[Any] = Table()


class Store:
    """Tables by key. It reads through to the tables that it was started from, and never changes them."""

    def __init__(self, shared: dict[Hashable, Table[Any]], storage: Storage) -> None:
        self.own: dict[Hashable, Table[Any]] = {}
        self._shared = shared
        self._storage = storage

    def table(self, key: Hashable) -> Table[Any]:
        return self.own.get(key) or self._shared.get(key) or _EMPTY

    def put(self, key: Hashable, record: Record) -> None:
        """Adds the newest record, or replaces the one with the same id and order."""
        table = self._writable(key)
        if old := table.by_id.get(record.id):
            table.rows[table.position(old.order)] = record
        else:
            table.rows.append(record)
        table.by_id[record.id] = record
        self._weigh(table, record.weight - (old.weight if old else 0))

    def remove(self, key: Hashable, record: Record) -> None:
        table = self._writable(key)
        del table.rows[table.position(record.order)]
        self._weigh(table, -table.by_id.pop(record.id).weight)

    def mark_gone(self, key: Hashable, record_id: str, order: int) -> None:
        table = self._writable(key)
        table.gone[record_id] = order
        self._weigh(table, _TOMBSTONE_BYTES)

    def drop(self, key: Hashable) -> None:
        if table := self.own.pop(key, None):
            self._storage.add(-table.weight)
        if key in self._shared:
            self.own[key] = Table()

    def _writable(self, key: Hashable) -> Table[Any]:
        table = self.own.get(key)
        if table is None:
            table = self.own[key] = Table(self._shared.get(key))
            self._storage.add(table.weight)
        table._derived = None
        return table

    def _weigh(self, table: Table[Any], change: int) -> None:
        table.weight += change
        self._storage.add(change)
