"""What a vendor's requests say about a record that the model has no place for."""

from collections.abc import Mapping
from typing import Any

from mockserver.services.evoai.state import Extra, State

ABSENT: Any = object()

_FEWEST_TO_SWEEP = 8  # as a power of two


def extras_of(state: State, record_id: Any) -> Mapping[str, Any]:
    extra = state.extras().by_id.get(record_id)
    return extra.fields if extra else {}


def keep(state: State, record_id: str, changes: Mapping[str, Any]) -> None:
    """A change replaces what was kept inside or around the same field. ABSENT removes."""
    old = extras_of(state, record_id)
    fields = {key: value for key, value in old.items() if not any(_overlap(key, other) for other in changes)}
    fields |= {key: value for key, value in changes.items() if value is not ABSENT}
    if fields or old:
        extra = state.set_extra(record_id, fields)
        if not old and extra.order % (1 << max(_FEWEST_TO_SWEEP, len(state.extras().rows).bit_length() - 2)) == 0:
            _sweep(state)


def _overlap(one: str, other: str) -> bool:
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")


def _sweep(state: State) -> None:
    """Drops those of deleted records. It is rare enough to cost each write a constant time."""
    table = state.extras()
    live = {*state.runs}.union(*(each.by_id for each in state.store.tables() if each.key != table.key))
    gone: list[Extra] = [extra for extra in table.rows if extra.id not in live]
    for extra in reversed(gone):
        state.store.remove(table, extra)
