"""`mockserver init`."""

import argparse
import json
import os
import shlex
from contextlib import ExitStack
from pathlib import Path

from mockserver.documents.output import OutputFile
from mockserver.documents.yamltree import load_bundled
from mockserver.errors import MockServerError
from mockserver.runtime.report import printable
from mockserver.services import DEFINITIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it is missing; no file in it is overwritten")


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    files = {folder / name: content for name, content in _starter_files().items()}
    if taken := next(filter(os.path.lexists, files), None):
        raise MockServerError(f"{taken} exists, so nothing was written; choose another folder")
    _write_all_or_none(files)
    paths = {service: shlex.quote(str(folder / f"{service}.yaml")) for service in DEFINITIONS}
    flags = " ".join(f"--{service}-fixtures {path}" for service, path in paths.items())
    print(printable(f"Wrote {len(files)} files to {folder}. Edit them, and then:"))
    print(printable(f"  mockserver check {' '.join(paths.values())}"))
    print(printable(f"  mockserver serve {flags}"))
    for service, definition in DEFINITIONS.items():
        if (contract := folder / "contracts" / f"{service}.yaml") in files:
            flag = f"--{service}-contract {shlex.quote(str(contract))}"
            print(
                printable(f"Where the real {definition.title} differs, edit the copy of our contract, and add {flag}")
            )
    return 0


def _write_all_or_none(files: dict[Path, bytes]) -> None:
    """A part of the files would only make the next attempt refuse the folder."""
    outputs = [OutputFile(path) for path in files]
    with ExitStack() as undo:
        for output in outputs:
            output.write(files[output.path])
            undo.callback(output.path.unlink)
        undo.pop_all()


def _starter_files() -> dict[str, bytes]:
    files = {}
    for service, definition in DEFINITIONS.items():
        for path in [definition.fixtures / f"{service}.yaml", *sorted((definition.fixtures / service).rglob("*.*"))]:
            files[path.relative_to(definition.fixtures).as_posix()] = path.read_bytes()
        name = f"schemas/{service}-fixtures.json"
        schema = load_bundled(definition.contracts / f"{service}-fixtures.yaml")
        files[name] = (json.dumps(schema, indent=2, ensure_ascii=False) + "\n").encode()
        files[f"{service}.yaml"] = f"# yaml-language-server: $schema={name}\n".encode() + files[f"{service}.yaml"]
        if "contract" in definition.options:
            files[f"contracts/{service}.yaml"] = (definition.contracts / f"{service}.yaml").read_bytes()
    return files
