"""Turns a fixtures file into a document that names no other file."""

from pathlib import Path
from typing import Any

from mockserver.core.journal import Journal
from mockserver.core.storage import Storage
from mockserver.core.world import Baseline, World
from mockserver.evoai.service import EvoAI
from mockserver.jevalan.service import Jevalan


def export_file(name: str, path: Path) -> dict[str, Any]:
    fixtures = (EvoAI() if name == "evoai" else Jevalan()).load_file(path)
    # At the start of time nothing is due, so indexing that the file leaves unfinished stays so.
    world = World(Baseline({name: fixtures}, seed=0, time=0, frozen=True), Storage(), Journal())
    document: dict[str, Any] = world.states[name].export()
    return document
