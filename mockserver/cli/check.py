"""`mockserver check`."""

import argparse
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from mockserver.control import snapshots
from mockserver.documents import yamltree
from mockserver.documents.document import MAX_PROBLEMS, InvalidDocument, UserDocument, read_text
from mockserver.documents.schema import Schema
from mockserver.errors import MockServerError
from mockserver.runtime.report import printable
from mockserver.runtime.service import Service
from mockserver.server import create_services
from mockserver.services import DEFINITIONS

_KINDS = {name: f"{each.title} fixtures" for name, each in DEFINITIONS.items()} | {"snapshot": "a snapshot"}

Services = Mapping[str, Service[Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="a service's fixtures, or a snapshot")
    parser.add_argument(
        "--as", dest="kind", choices=_KINDS, help="what the files are (default: told from each one's name or keys)"
    )


def run(arguments: argparse.Namespace) -> int:
    for path in arguments.files:
        if not os.path.isfile(path):
            raise MockServerError(f"{path} is not a file; name a service's fixtures files, or snapshots")
    services = create_services({}, {})
    schemas = {name: service.fixtures_schema for name, service in services.items()}
    schemas["snapshot"] = snapshots.schema(DEFINITIONS.values())
    status = 0
    for path in arguments.files:
        kind = arguments.kind or _kind_of(path, schemas, services)
        try:
            problems = _problems(UserDocument.read(path, schemas[kind]), kind, services)
        except InvalidDocument as invalid:
            problems = invalid.problems
        for line in (*problems, f"{path}, read as {_KINDS[kind]}: {_verdict(len(problems))}"):
            print(printable(line))
        status |= bool(problems)
    return status


def _verdict(count: int) -> str:
    if count == MAX_PROBLEMS:
        return f"{count} problems or more"
    return {0: "ok", 1: "1 problem"}.get(count, f"{count} problems")


def _kind_of(path: Path, schemas: Mapping[str, Schema], services: Services) -> str:
    if path.stem in schemas:
        return path.stem
    keys = _top_level_keys(path)[:MAX_PROBLEMS]

    def likeness(kind: str) -> tuple[int, bool]:
        # Near misses count, so that a misspelt key is corrected and not taken for another kind's.
        known = schemas[kind].properties
        return sum(bool(get_close_matches(key[:80], known, cutoff=0.8)) for key in keys), kind in path.name

    for service in services.values():
        if advice := service.other_file(keys):
            raise MockServerError(f"{path} {advice}")
    return max(schemas, key=likeness)


def _top_level_keys(path: Path) -> list[str]:
    """Empty for a file that cannot be parsed: reading it as any kind says why."""
    with suppress(InvalidDocument, ValueError, RecursionError, yaml.YAMLError):
        text = read_text(path)
        data = (
            json.loads(text)
            if path.suffix.lower() == ".json"
            else {key.value: 0 for key, _ in yamltree.top_level_entries(text)}
        )
        return list(data) if isinstance(data, dict) else []
    return []


def _problems(document: UserDocument, kind: str, services: Services) -> list[str]:
    """Raises `InvalidDocument` for what would stop the server, and gives what would only be listed as invalid."""
    if kind != "snapshot":
        return services[kind].load(document).locate_warnings(document)
    loaded = snapshots.load(document, services).fixtures
    return [warning for name, fixtures in loaded.items() for warning in fixtures.locate_warnings(document.part(name))]
