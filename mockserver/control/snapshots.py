"""A whole sandbox as one document."""

from collections.abc import Iterable, Mapping
from typing import Any

from mockserver.control.contract import control_contract
from mockserver.definition import Definition
from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Schema
from mockserver.errors import MockServerError
from mockserver.runtime.clock import exact_time, parse_time
from mockserver.runtime.service import Service
from mockserver.runtime.world import Baseline, World
from mockserver.unpatched import asyncio


def schema(definitions: Iterable[Definition]) -> Schema:
    body = control_contract(definitions).operations["importSnapshot"].body
    assert body is not None
    return body


async def export(world: World, services: Mapping[str, Service[Any]]) -> dict[str, Any]:
    """The world as it is at the call. Most of the work is on a thread, so that other sandboxes do not wait for it."""
    # These come first, since they may finish work that is due, and so take ids.
    parts = {name: service.export_later(world.states[name]) for name, service in services.items()}
    head = {
        "version": 1,
        "clock": {"now": exact_time(world.clock.now()), "frozen": world.clock.frozen},
        "ids": {"seed": world.ids.seed, "issued": world.ids.issued},
    }
    return head | {name: await asyncio.to_thread(part) for name, part in parts.items()}


def load(document: UserDocument, services: Mapping[str, Service[Any]]) -> Baseline:
    clock, ids = document.data["clock"], document.data["ids"]
    try:
        time = parse_time(clock["now"])
    except MockServerError as error:
        document.report(("clock", "now"), str(error))
    document.raise_problems()
    fixtures = {name: service.load(document.part(name)) for name, service in services.items()}
    return Baseline(fixtures, ids["seed"], ids["issued"], time, clock["frozen"])
