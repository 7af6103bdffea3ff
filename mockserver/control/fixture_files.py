"""Turns a fixtures file into a document that names no other file."""

from pathlib import Path
from typing import Any

from mockserver.runtime.journal import Journal
from mockserver.runtime.storage import Storage
from mockserver.runtime.world import Baseline, World
from mockserver.services.evoai.service import EvoAIService
from mockserver.services.jevalan.service import JevalanService


def export_file(name: str, path: Path) -> dict[str, Any]:
    fixtures = (EvoAIService() if name == "evoai" else JevalanService()).load_file(path)
    # At the start of time nothing is due, so indexing that the file leaves unfinished stays so.
    world = World(Baseline({name: fixtures}, seed=0, time=0, frozen=True), Storage(), Journal())
    document: dict[str, Any] = world.states[name].export()
    return document
