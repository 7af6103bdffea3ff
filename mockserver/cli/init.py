"""`mockserver init`."""

import argparse
import json
import os
import shlex
from pathlib import Path

from mockserver.bundled import CONTRACTS, FIXTURES
from mockserver.documents.yamltree import load_bundled
from mockserver.errors import MockServerError
from mockserver.runtime.report import printable

_SERVICES = ("evoai", "jevalan")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it is missing; no file in it is overwritten")


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    files = {folder / name: content for name, content in _starter_files().items()}
    if taken := next(filter(os.path.lexists, files), None):
        raise MockServerError(f"{taken} exists, so nothing was written; choose another folder")
    try:
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            with path.open("xb") as file:
                file.write(content)
    except OSError as error:
        raise MockServerError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    evoai, jevalan = (shlex.quote(str(folder / f"{service}.yaml")) for service in _SERVICES)
    print(printable(f"Wrote {len(files)} files to {folder}. Edit them, and then:"))
    print(printable(f"  mockserver check {evoai} {jevalan}"))
    print(printable(f"  mockserver serve --evoai-fixtures {evoai} --jevalan-fixtures {jevalan}"))
    return 0


def _starter_files() -> dict[str, bytes]:
    files = {path.relative_to(FIXTURES).as_posix(): path.read_bytes() for path in sorted(FIXTURES.rglob("*.*"))}
    for service in _SERVICES:
        name, schema = f"schemas/{service}-fixtures.json", load_bundled(CONTRACTS / f"{service}-fixtures.yaml")
        files[name] = (json.dumps(schema, indent=2, ensure_ascii=False) + "\n").encode()
        files[f"{service}.yaml"] = f"# yaml-language-server: $schema={name}\n".encode() + files[f"{service}.yaml"]
    return files
