"""`mockserver check`: tells what kind of file a user has named, and finds its problems."""

import argparse
import json
import os
import sys
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import orjson
import yaml

from mockserver.cli.flags import add_settings, read_settings
from mockserver.control import snapshots
from mockserver.documents import yamltree
from mockserver.documents.document import MAX_PROBLEMS, InvalidDocument, UserDocument, read_text
from mockserver.documents.schema import Schema
from mockserver.errors import MockServerError
from mockserver.runtime.report import printable
from mockserver.server import create_services
from mockserver.services import DEFINITIONS

# Fixtures may use the names of a vendor's contract.
CONTRACT_SETTINGS = [f"{name}_{option}" for name, each in DEFINITIONS.items() for option in each.options]
SNAPSHOT, BUNDLE = "snapshot", "bundle"
KINDS = {name: f"{each.title} fixtures" for name, each in DEFINITIONS.items()} | {
    SNAPSHOT: "a snapshot",
    BUNDLE: "a bundle",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="fixtures, a bundle or a snapshot")
    parser.add_argument(
        "--as", dest="kind", choices=KINDS, help="what the files are (default: told from each one's name or keys)"
    )
    add_settings(parser, CONTRACT_SETTINGS)


def run(arguments: argparse.Namespace) -> int:
    require_files(arguments.files)
    inspector = Inspector(arguments)
    return max(_check(inspector, path, arguments.kind) for path in arguments.files)


def _check(inspector: "Inspector", path: Path, kind: str | None) -> int:
    """Prints one file's problems, and gives its exit code."""
    try:
        kind = kind or inspector.kind_of(path)
    except MockServerError as foreign:
        print(f"mockserver: {printable(str(foreign))}", file=sys.stderr)
        return 2
    problems = inspector.problems(path, kind)
    reading = f"read as {KINDS[kind]}" if kind else "whose kind mockserver does not know"
    for line in (*problems, f"{path}, {reading}: {_verdict(len(problems))}"):
        print(printable(line))
    return 1 if problems else 0


def _verdict(count: int) -> str:
    if count == MAX_PROBLEMS:
        return f"{count} problems or more"
    return {0: "ok", 1: "1 problem"}.get(count, f"{count} problems")


class Inspector:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.services = create_services(read_settings(arguments, CONTRACT_SETTINGS).files, {})
        self._schemas = {name: service.fixtures_schema for name, service in self.services.items()}
        parts = {name: schema.definition for name, schema in self._schemas.items()}
        self._schemas[SNAPSHOT] = snapshots.schema(DEFINITIONS.values())
        self._schemas[BUNDLE] = Schema({"type": "object", "additionalProperties": False, "properties": parts})

    def kind_of(self, path: Path) -> str | None:
        """Tells the kind from the file's name or keys, and raises `MockServerError` for a file that is not ours.

        It gives None for a file that has no keys to tell by, such as one that cannot be parsed.
        """
        if path.stem in self._schemas:
            return path.stem
        keys = _top_level_keys(path)[:MAX_PROBLEMS]
        if not keys:
            return None
        if self.services.keys() >= set(keys):
            return BUNDLE
        for service in self.services.values():
            if advice := service.other_file(keys):
                raise MockServerError(f"{path} {advice}")
        kind = max(self._schemas, key=lambda kind: (self._familiar(keys, kind), kind in path.name))
        if 2 * self._familiar(keys, kind) <= len(keys):
            raise MockServerError(
                f"{path}: mockserver does not know this kind of file. Its keys ({', '.join(keys)[:200]}) are not "
                "those of fixtures or of a snapshot; to read it as one all the same, say which with --as"
            )
        return kind

    def problems(self, path: Path, kind: str | None) -> list[str]:
        """Gives what would stop the server, or else what a service would only list as invalid."""
        kind = kind or next(iter(self.services))  # reading a file without keys as any kind says what is wrong
        try:
            service = self.services.get(kind)
            document = UserDocument.read(path, self._schemas[kind], service.adapt if service else None)
            if service:
                return service.load(document).locate_warnings(document)
            if kind == SNAPSHOT:
                loaded = snapshots.load(document, self.services).fixtures
            else:
                self._check_as_sent(document, path)
                loaded = {name: self.services[name].load(document.part(name)) for name in document.data}
        except InvalidDocument as invalid:
            return invalid.problems
        return [warning for name, part in loaded.items() for warning in part.locate_warnings(document.part(name))]

    def _check_as_sent(self, bundle: UserDocument, path: Path) -> None:
        """A bundle is uploaded as it is, so the server makes none of the allowances that it makes for a file."""
        try:
            for problem in self._schemas[BUNDLE].problems(orjson.loads(path.read_bytes())):
                bundle.report(problem.at, problem.message)
        except orjson.JSONDecodeError as error:
            bundle.report((), f"a bundle is sent as it is, so it must be plain JSON: {error.msg}")
        bundle.raise_problems()

    def _familiar(self, keys: list[str], kind: str) -> int:
        """Counts the keys that a kind has. Near misses count, so that a misspelt key gets its correction."""
        known = self._schemas[kind].properties
        return sum(bool(get_close_matches(key[:80], known, cutoff=0.8)) for key in keys)


def require_files(paths: list[Path]) -> None:
    for path in paths:
        if not os.path.isfile(path):
            raise MockServerError(f"{path} is not a file; name a service's fixtures file")


def _top_level_keys(path: Path) -> list[str]:
    with suppress(InvalidDocument, ValueError, RecursionError, yaml.YAMLError):
        text = read_text(path)
        if path.suffix.lower() != ".json":
            return [key.value for key, _ in yamltree.top_level_entries(text)]
        if isinstance(data := json.loads(text), dict):
            return list(data)
    return []
