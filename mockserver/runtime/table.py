"""Ordered collections of immutable records, copied on their first write, and the cap on what they may hold."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable
from operator import attrgetter
from typing import Any, Generic, Protocol, TypeVar

import orjson

from mockserver.wire.reply import Refusal, own_error

MAX_STORED_BYTES = 1024 * 1024 * 1024  # in all sandboxes of a process
MAX_REMEMBERED_REMOVALS = 5000
_TOMBSTONE_BYTES = 200
_ORDER = attrgetter("order")
_NAME = attrgetter("name")

TableKey = tuple[str, ...]


class Storage:
    """Counts bytes for one owner, and towards the total of its parent."""

    def __init__(self, parent: "Storage | None" = None) -> None:
        self.used = 0
        self._parent = parent

    def add(self, size: int) -> None:
        """Counts `size` more bytes, or fewer if it is negative."""
        self.used += size
        if self._parent is not None:
            self._parent.used += size

    def has_room(self, size: int) -> bool:
        return (self._parent or self).used + size <= MAX_STORED_BYTES

    def require_room(self, size: int) -> None:
        if not self.has_room(size):
            advice = "delete objects, or reset or remove sandboxes"
            raise Refusal(own_error(507, "storage_full", f"the fake holds at most {MAX_STORED_BYTES} bytes; {advice}"))

    def release(self) -> None:
        self.add(-self.used)
        self._parent = None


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


class Table(Generic[R]):
    """Records in their order. A table is only read directly, and is written through a `Store`."""

    __slots__ = ("_encoded", "_ids_by_name", "by_id", "gone", "key", "rows", "weight")

    def __init__(self, key: TableKey) -> None:
        self.key = key
        self.rows: list[R] = []  # oldest first
        self.by_id: dict[str, R] = {}
        self.gone: dict[str, int] = {}  # where removed records stood, for cursors
        self.weight = 0
        self._encoded: dict[str, orjson.Fragment] = {}
        self._ids_by_name: dict[str, tuple[str, ...]] | None = None  # made when it is first needed

    def position(self, order: int) -> int:
        return bisect_left(self.rows, order, key=_ORDER)

    def named(self, name: str) -> list[R]:
        """The rows with this name, in a table whose records have names."""
        if self._ids_by_name is None:
            found: defaultdict[str, list[str]] = defaultdict(list)
            for row in self.rows:
                found[_NAME(row)].append(row.id)
            self._ids_by_name = {shared: tuple(ids) for shared, ids in found.items()}
        return [self.by_id[record_id] for record_id in self._ids_by_name.get(name, ())]

    def _rename(self, old: R | None, new: R | None) -> None:
        names = self._ids_by_name
        if names is None or (old and new and _NAME(old) == _NAME(new)):
            return
        if old and (others := tuple(each for each in names.pop(_NAME(old)) if each != old.id)):
            names[_NAME(old)] = others
        if new:
            names[_NAME(new)] = (*names.get(_NAME(new), ()), new.id)

    def encoded(self, records: Iterable[R], view: Callable[[R], object]) -> list[orjson.Fragment]:
        """Gives rows as JSON. Each is encoded once, so a table has one `view`, which reads only the record."""
        known = self._encoded
        return [known.get(record.id) or self._encode(record, view) for record in records]

    def _encode(self, record: R, view: Callable[[R], object]) -> orjson.Fragment:
        # The copy gives back orjson's spare buffer, which is several times a record's size.
        fragment = self._encoded[record.id] = orjson.Fragment(bytes(memoryview(orjson.dumps(view(record)))))
        return fragment

    def copy(self) -> "Table[R]":
        copy: Table[R] = Table(self.key)
        copy.rows, copy.by_id, copy.gone = self.rows.copy(), self.by_id.copy(), self.gone.copy()
        copy.weight, copy._encoded = self.weight, self._encoded.copy()
        if self._ids_by_name is not None:
            copy._ids_by_name = self._ids_by_name.copy()
        return copy


class Store:
    """Tables by key. It reads through to the tables that it was started from, and never changes them.

    A write names its table by passing what `table` gave, even if that was read before other writes.
    """

    def __init__(self, origin: "Store | None", storage: Storage, annotations: Collection[str] = ()) -> None:
        """`origin` has no origin of its own. `annotations` names the tables whose records bear other records' ids."""
        self.own: dict[TableKey, Table[Any]] = {}
        self._homes: dict[str, TableKey] = {}
        self._retired: deque[str] = deque()  # the ids of removed records, oldest first
        self._shared: dict[TableKey, Table[Any]] = origin.own if origin else {}
        self._shared_homes: dict[str, TableKey] = origin._homes if origin else {}
        self._storage = storage
        self._annotations = annotations

    def table(self, key: TableKey) -> Table[Any]:
        return self.own.get(key) or self._shared.get(key) or Table(key)

    def tables(self) -> Iterable[Table[Any]]:
        return (self._shared | self.own).values()

    def written_tables(self) -> tuple[list[Table[Any]], list[Table[Any]]]:
        """The tables that have been written to: as they are in the origin, and as they are now."""
        return [self._shared[key] for key in self.own if key in self._shared], list(self.own.values())

    def home_of(self, record_id: str) -> TableKey | None:
        """The key of the table that holds the record, or lately held it."""
        return self._homes.get(record_id) or self._shared_homes.get(record_id)

    def holds(self, record_id: str) -> bool:
        home = self.home_of(record_id)
        return home is not None and record_id in self.table(home).by_id

    def copy(self) -> "Store":
        """Makes a store that later writes to this one do not reach, to be read or to be the origin of others."""
        copy = Store(None, Storage(), self._annotations)
        copy.own = self._shared | {key: table.copy() for key, table in self.own.items()}
        copy._homes = self._shared_homes | self._homes
        return copy

    def put(self, table: Table[R], record: R) -> R:
        """Adds a record, or replaces the one with the same id and order."""
        table = self.own.get(table.key) or self._writable(table.key)
        change = record.weight
        if old := table.by_id.get(record.id):
            table.rows[table.position(old.order)] = record
            table._encoded.pop(record.id, None)
            change -= old.weight
        elif table.rows and table.rows[-1].order > record.order:  # overtaken while it was being made
            table.rows.insert(table.position(record.order), record)
        else:
            table.rows.append(record)
        table.by_id[record.id] = record
        if table._ids_by_name is not None:
            table._rename(old, record)
        if old is None and table.key[0] not in self._annotations:
            self._homes[record.id] = table.key
        self._weigh(table, change)
        return record

    def remove(self, table: Table[R], record: R) -> None:
        table = self._writable(table.key)
        del table.rows[table.position(record.order)]
        table._encoded.pop(record.id, None)
        old = table.by_id.pop(record.id)
        table._rename(old, None)
        if table.key[0] not in self._annotations:
            self._retire(record.id)
        self._weigh(table, -old.weight)

    def mark_gone(self, table: Table[R], record_id: str, order: int) -> None:
        table = self._writable(table.key)
        table.gone[record_id] = order
        self._weigh(table, _TOMBSTONE_BYTES)

    def clear(self, table: Table[R]) -> None:
        if own := self.own.pop(table.key, None):
            self._storage.add(-own.weight)
            for record_id in own.by_id:
                self._retire(record_id)
        if table.key in self._shared:
            self.own[table.key] = Table(table.key)

    def _retire(self, record_id: str) -> None:
        """A removed record's kind is remembered for a long while, but not at the cost of endless growth."""
        self._retired.append(record_id)
        if len(self._retired) > MAX_REMEMBERED_REMOVALS:
            self._homes.pop(self._retired.popleft(), None)

    def _writable(self, key: TableKey) -> Table[Any]:
        table = self.own.get(key)
        if table is None:
            shared = self._shared.get(key)
            table = self.own[key] = shared.copy() if shared else Table(key)
            self._storage.add(table.weight)
        return table

    def _weigh(self, table: Table[R], change: int) -> None:
        table.weight += change
        self._storage.add(change)
