"""`mockserver check`."""

import argparse
import json
import os
import re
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
from mockserver.services.evoai.service import EvoAIService
from mockserver.services.jevalan.service import JevalanService
from mockserver.services.jevalan.state import Setup

_KINDS = {"evoai": "EvoAI fixtures", "jevalan": "Jevalan fixtures", "snapshot": "a snapshot"}

Services = Mapping[str, Service[Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="a service's fixtures, or a snapshot")
    parser.add_argument(
        "--as", dest="kind", choices=_KINDS, help="what the files are (default: told from each one's name or keys)"
    )


def run(arguments: argparse.Namespace) -> int:
    for path in arguments.files:
        if not os.path.isfile(path):
            raise MockServerError(f"{path} is not a file; name fixtures files such as evoai.yaml, or snapshots")
    services: Services = {"evoai": EvoAIService(), "jevalan": JevalanService()}
    schemas = {name: service.fixtures_schema for name, service in services.items()} | {"snapshot": snapshots.schema()}
    status = 0
    for path in arguments.files:
        kind = arguments.kind or _kind_of(path, schemas)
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


def _kind_of(path: Path, schemas: Mapping[str, Schema]) -> str:
    if path.stem in schemas:
        return path.stem
    keys = _top_level_keys(path)[:MAX_PROBLEMS]

    def likeness(kind: str) -> tuple[int, bool]:
        # Near misses count, so that a misspelt key is corrected and not taken for another kind's.
        known = schemas[kind].properties
        return sum(bool(get_close_matches(key[:80], known, cutoff=0.8)) for key in keys), kind in path.name

    if "nodes" in keys or "manifest_version" in keys:
        raise MockServerError(f"{path} is a flow or a capability; check the jevalan.yaml that names its folder")
    return max(schemas, key=likeness)


def _top_level_keys(path: Path) -> list[str]:
    """Empty for a file that cannot be parsed: reading it as any kind says why."""
    with suppress(InvalidDocument, ValueError, RecursionError, yaml.YAMLError):
        text = read_text(path)
        data = json.loads(text) if path.suffix.lower() == ".json" else {key.value: 0 for key, _ in _entries(text)}
        return list(data) if isinstance(data, dict) else []
    return []


def _problems(document: UserDocument, kind: str, services: Services) -> list[str]:
    """Raises `InvalidDocument` for what would stop the server, and gives what would only be listed as invalid."""
    if kind == "snapshot":
        fixtures, document = snapshots.load(document, services).fixtures["jevalan"], document.part("jevalan")
    else:
        fixtures = services[kind].load(document)
    if not isinstance(fixtures, Setup):
        return []
    problems = []
    for (key, name), reason in fixtures.catalog.complaints().items():
        message = f"the daemon would not load this; it says: {reason.splitlines()[0]}"
        if fixtures.folders and (file := _file_of(name, getattr(fixtures.folders, key), document.data.get(key, ()))):
            problems.append(f"{file}:{_line_of(reason, file)}: {message}")
        else:
            document.report((key, name), message)
    try:
        document.raise_problems()
    except InvalidDocument as inline:
        return inline.problems + problems
    return problems


def _file_of(name: str, folder: Path, inline: Mapping[str, str]) -> Path | None:
    """Inline text wins over the folder's file, and `.yml` over `.yaml`."""
    files = [] if name in inline else [folder / f"{name}{suffix}" for suffix in (".yml", ".yaml")]
    file = next(filter(os.path.isfile, files), None)
    return file.relative_to(Path.cwd()) if file and file.is_relative_to(Path.cwd()) else file


def _line_of(reason: str, file: Path) -> int:
    """The daemon gives a line only for bad YAML. Otherwise take the first node, output or key that it names."""
    if position := re.search(r" at line (\d+) column ", reason):
        return int(position[1])
    lines: dict[str, int] = {}
    with suppress(InvalidDocument, yaml.YAMLError):
        for key, value in _entries(read_text(file)):
            lines[key.value] = key.start_mark.line + 1
            if key.value in ("nodes", "outputs") and isinstance(value, yaml.MappingNode):
                lines |= {str(name.value): name.start_mark.line + 1 for name, _ in value.value}
    return next((lines[word] for word in re.findall(r"[\w-]+", reason.partition(": ")[2]) if word in lines), 1)


def _entries(text: str) -> list[tuple[yaml.ScalarNode, yaml.Node]]:
    root = yamltree.compose(text)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return [(key, value) for key, value in pairs if isinstance(key, yaml.ScalarNode)]
