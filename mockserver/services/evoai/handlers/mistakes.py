"""Finds the mistakes that a reply does not show: an id of the wrong kind, and what a fault or a switch hides."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.table import Storage, Store, Table, TableKey
from mockserver.services.evoai.limits import Usage
from mockserver.services.evoai.state import RunningChat, State
from mockserver.wire.reply import Reply


def kind_of_parameter(name: str) -> str | None:
    """The contract names an id after its kind: `knowledge_base_id` holds the id of a knowledge base."""
    return name.removesuffix("_id").replace("_", " ") if name.endswith("_id") else None


def wrong_kind(state: State, kind: str | None, record_id: str) -> str | None:
    """Says so if the id names an object of another kind."""
    named = state.kind_of(record_id.lower())
    if kind and named and named != kind:
        return f"{record_id} is the id of {_one(named)}, where the id of {_one(kind)} belongs"
    return None


def _one(kind: str) -> str:
    return f"an {kind}" if kind == "agent" else f"a {kind}"


def blame_wrong_kinds(state: State, exchange: Exchange, ids: Mapping[str, str]) -> None:
    for name, record_id in ids.items():
        if reason := wrong_kind(state, kind_of_parameter(name), record_id):
            exchange.blame(reason)


def dry_run(
    answer: Callable[[State, Exchange], Reply], state: State, exchange: Exchange, *, heeds_switches: bool
) -> Reply | None:
    """Runs the request up to its first change. Every check comes before that, so all of them are made."""
    stand_in = copy.copy(exchange)
    try:
        reply = answer(_ReadOnlyState(state, heeds_switches), stand_in)
    except _Accepted:
        return None
    finally:
        exchange.mistake, exchange.form = stand_in.mistake, stand_in.form
    return reply if reply.error else None


class _Accepted(Exception):
    """A dry run has come to its first change."""


def _accept(*arguments: object, **keywords: object) -> NoReturn:
    raise _Accepted


class _UnchangingStore(Store):
    def __init__(self, store: Store) -> None:
        super().__init__(None, Storage())
        self._store = store

    def table(self, key: TableKey) -> Table[Any]:
        return self._store.table(key)

    def tables(self) -> Iterable[Table[Any]]:
        return self._store.tables()

    def home_of(self, record_id: str) -> TableKey | None:
        return self._store.home_of(record_id)

    put = remove = mark_gone = clear = _accept


class _UnstoppableChat:
    def __init__(self, run: RunningChat) -> None:
        self.agent = run.agent
        self.message = run.message

    def close(self) -> None:
        raise _Accepted


class _ReadOnlyState(State):
    """A state that can be read, and that ends the request at any attempt to change it."""

    def __init__(self, state: State, heeds_switches: bool) -> None:
        vars(self).update(vars(state))
        self.heeds_switches = heeds_switches
        self.store = _UnchangingStore(state.store)
        self.runs = {message_id: _UnstoppableChat(run) for message_id, run in state.runs.items()}
        self.scripts = list(state.scripts)

    def usage(self, workspace_id: str) -> Usage:
        return copy.deepcopy(super().usage(workspace_id))

    new_id = next_order = count_use = _accept
