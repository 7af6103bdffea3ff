"""Lays the change between two starting points over a third."""

from typing import TypeGuard, TypeVar

import orjson

from mockserver.documents.document import UserDocument
from mockserver.errors import MockServerError
from mockserver.runtime.clock import Clock
from mockserver.runtime.sandbox import HostedSandbox, StartingPoint
from mockserver.runtime.service import Services, SomeService
from mockserver.runtime.world import Baseline, Fixtures, ServiceState

_ABSENT = object()

Key = TypeVar("Key")


def combine(base: Baseline, before: StartingPoint, after: StartingPoint, services: Services) -> Baseline:
    """Gives `base` with whatever changed from `before` to `after`. Where they disagree, the change wins."""
    old, new = before.baseline, after.baseline
    ended = {fault.number for fault in old.faults} - {fault.number for fault in new.faults}
    known = {fault.number for fault in (*old.faults, *base.faults)}
    clock = base if (old.time, old.clock_shift) == (new.time, new.clock_shift) else new
    return Baseline(
        {name: _combine_fixtures(service, base, before, after) for name, service in services.items()},
        seed=base.seed if old.seed == new.seed else new.seed,
        ids_issued=max(base.ids_issued, new.ids_issued),
        time=clock.time,
        frozen=clock.frozen,
        clock_shift=clock.clock_shift,
        faults=(
            *(fault for fault in base.faults if fault.number not in ended),
            *(fault for fault in new.faults if fault.number not in known),
        ),
        expected_refusals=(*base.expected_refusals, *new.expected_refusals[len(old.expected_refusals) :]),
    )


def catch_up(sandbox: HostedSandbox, before: StartingPoint, after: StartingPoint) -> None:
    """Lays the change over a sandbox that is in use. Its journal and its problems stay."""
    world, now = sandbox.world, sandbox.as_baseline()
    both = combine(now._replace(faults=()), before, after, sandbox.owner.services)
    changed = {name: fixtures for name, fixtures in both.fixtures.items() if fixtures is not now.fixtures[name]}
    for name in changed:
        if world.states[name].problems() or any(each.service == name for each in world.in_flight.values()):
            raise MockServerError(f"{name} has a request in flight or an unused script, which the change would lose")
    world.states.update({name: fixtures.start(world) for name, fixtures in changed.items()})
    world.ids.issued = both.ids_issued
    if (both.time, both.clock_shift) != (now.time, now.clock_shift):
        world.clock.set(both.time or Clock(both.clock_shift).now(), frozen=both.frozen)
    for fault in both.faults:
        world.faults.arm(fault.as_default())
    world.verdict.expected += both.expected_refusals[len(now.expected_refusals) :]


def _combine_fixtures(
    service: SomeService, base: Baseline, before: StartingPoint, after: StartingPoint
) -> Fixtures[ServiceState]:
    name = service.name
    kept, old, new = base.fixtures[name], before.baseline.fixtures[name], after.baseline.fixtures[name]
    if old is new:
        return kept
    was_replaced = after.origins[name] not in (old, before.origins[name])
    if old is kept or was_replaced:
        return new
    old_data, new_data = service.export_fixtures(old), service.export_fixtures(new)
    if old_data == new_data:
        return kept
    merged = service.load(UserDocument(_merge(service.export_fixtures(kept), old_data, new_data), None, name))
    merged.take_unexported(kept)
    return merged


def _merge(kept: object, old: object, new: object) -> object:
    """Makes a three-way merge of JSON values, any of which may be absent."""
    if old == new:
        return kept
    if kept == old:
        return new
    present = [value for value in (kept, old, new) if value is not _ABSENT]
    # An export leaves out a list or a mapping that is empty.
    if all(isinstance(value, list) for value in present):
        return _merge_lists(*(value if isinstance(value, list) else [] for value in (kept, old, new)))
    if all(isinstance(value, dict) and not _is_record(value) for value in present):
        return _merge_mappings(*(value if isinstance(value, dict) else {} for value in (kept, old, new)))
    if kept is _ABSENT:  # a record that is not there cannot be changed
        return _ABSENT if isinstance(old, dict) else new
    if isinstance(kept, dict) and isinstance(new, dict):
        return _merge_mappings(kept, old if isinstance(old, dict) else {}, new)
    return new


def _merge_mappings(kept: dict[Key, object], old: dict[Key, object], new: dict[Key, object]) -> dict[Key, object]:
    merged = {key: _merge(*(each.get(key, _ABSENT) for each in (kept, old, new))) for key in kept | new}
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _merge_lists(kept: list[object], old: list[object], new: list[object]) -> list[object]:
    """Records are told apart by their ids, and anything else by its whole value."""
    kept_items, old_items, new_items = ({_identity(item): item for item in each} for each in (kept, old, new))
    removed = old_items.keys() - new_items.keys()
    merged = _merge_mappings(kept_items, old_items, new_items)
    # New scripts go in front, since the first that matches is the one that answers. New records go last.
    scripts = [key for key, item in new_items.items() if _is_script(item) and key not in old_items]
    return [merged[key] for key in dict.fromkeys([*scripts, *merged]) if key not in removed]


def _is_record(item: object) -> TypeGuard[dict[str, object]]:
    return isinstance(item, dict) and "id" in item


def _is_script(item: object) -> bool:
    return isinstance(item, dict) and not _is_record(item)


def _identity(item: object) -> bytes:
    return orjson.dumps(item["id"] if _is_record(item) else item, option=orjson.OPT_SORT_KEYS)
