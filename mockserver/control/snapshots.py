"""A whole sandbox as one document."""

from collections.abc import Iterable

import orjson

from mockserver.control.contract import control_contract
from mockserver.definition import Definition
from mockserver.documents.document import MAX_JSON_COMMAS, UserDocument
from mockserver.documents.schema import Schema
from mockserver.errors import MockServerError
from mockserver.runtime.clock import LATEST, LATEST_STORED, exact_time, parse_time
from mockserver.runtime.service import Services
from mockserver.runtime.table import MAX_STORED_BYTES
from mockserver.runtime.world import Baseline, World
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Refusal, own_error

MEMORY_PER_BYTE = 4
# An import takes more than this, because another writer's indents and escapes make the same document longer.
MAX_EXPORTED_BYTES = MAX_STORED_BYTES // MEMORY_PER_BYTE


def schema(definitions: Iterable[Definition]) -> Schema:
    body = control_contract(definitions).operations["importSnapshot"].body
    assert body is not None
    return body


async def export(world: World, services: Services) -> orjson.Fragment:
    """The world as it is at the call. Most of the work is on a thread, so that other sandboxes do not wait for it."""
    # These come first, since they may finish work that is due, and so take ids.
    parts = {name: service.export_later(world.states[name]) for name, service in services.items()}
    head = {
        "version": 1,
        "clock": {"now": exact_time(world.clock.now()), "frozen": world.clock.frozen},
        "ids": {"seed": world.ids.seed, "issued": world.ids.issued},
    }
    encoded = orjson.dumps(head | {name: await asyncio.to_thread(part) for name, part in parts.items()})
    if len(encoded) > MAX_EXPORTED_BYTES or _count_values(encoded) > MAX_JSON_COMMAS:
        limit = f"a snapshot has at most {MAX_EXPORTED_BYTES // 2**20} MiB and {MAX_JSON_COMMAS} values"
        raise Refusal(own_error(507, "storage_full", f"{limit}; delete objects, or save a starting point instead"))
    return orjson.Fragment(encoded)


def _count_values(encoded: bytes) -> int:
    """Counts at least as many values as there are, since each follows a comma or opens a container."""
    return encoded.count(b",") + encoded.count(b"[") + encoded.count(b"{")


def load(document: UserDocument, services: Services) -> Baseline:
    clock, ids = document.data["clock"], document.data["ids"]
    try:
        time = min(parse_time(clock["now"], LATEST_STORED), LATEST)  # a running clock may have passed it
    except MockServerError as error:
        document.report(("clock", "now"), str(error))
    document.raise_problems()
    fixtures = {name: service.load(document.part(name)) for name, service in services.items()}
    return Baseline(fixtures, ids["seed"], ids["issued"], time, clock["frozen"])
