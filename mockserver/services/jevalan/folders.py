"""The folders of flows, signals and capabilities that a fixtures file names, and the lines of their problems."""

import os
import re
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from mockserver.documents.document import InvalidDocument, UserDocument, read_text
from mockserver.documents.yamltree import top_level_entries
from mockserver.services.jevalan.backends.scripts import literal
from mockserver.services.jevalan.catalog import Changes, FileName, Files
from mockserver.services.jevalan.errors import Invalid, LimitExceeded
from mockserver.services.jevalan.hub.capability import schema_files_named
from mockserver.unpatched import asyncio

MAX_FILE_BYTES = 2**20
POLL_SECONDS = 0.2


class Folders(NamedTuple):
    flows: Path
    signals: Path
    capabilities: Path

    def read(self) -> dict[str, Files]:
        files: dict[str, Files] = {kind: _read_folder(folder) for kind, folder in self._asdict().items()}
        # Few manifests name a file, and the others need not be parsed for this.
        named = schema_files_named(text for text in files["capabilities"].values() if "$file" in str(text))
        return files | {"schemas": {path: _read_schema(self.capabilities, path) for path in named}}

    async def readings(self) -> AsyncIterator[dict[str, Files]]:
        """Reads the files at first, and again whenever they have changed and come to rest."""
        schemas: Iterable[str] = ()
        as_read = earlier = None
        while True:
            current = await asyncio.to_thread(self._stamps, schemas)
            if current == earlier and current != as_read:
                as_read, files = current, self.read()
                schemas = list(files["schemas"])
                yield files
            earlier = current
            await asyncio.sleep(POLL_SECONDS)

    def _stamps(self, schemas: Iterable[str]) -> dict[Path, tuple[int, ...]]:
        """What an edit would change of each file."""
        paths = [path for folder in self for path in folder.glob("*.y*ml")]
        stamps: dict[Path, tuple[int, ...]] = {}
        for path in [*paths, *(self.capabilities / name for name in schemas)]:
            with suppress(OSError, ValueError):  # it is gone, or no file can have its name
                status = path.stat()
                stamps[path] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return stamps


def differences(old: dict[str, Files], new: dict[str, Files]) -> Changes:
    return {kind: _changed_files(old[kind], new[kind]) for kind in new}


def _changed_files(old: Files, new: Files) -> dict[str, str | Invalid | None]:
    # Two exceptions with the same message are not equal, but their reprs are.
    return {name: new.get(name) for name in old.keys() | new.keys() if repr(old.get(name)) != repr(new.get(name))}


def _read_folder(folder: Path) -> Files:
    files = {}
    for path in sorted(folder.glob("*")):
        is_utf8 = os.fsencode(path.name).decode(errors="replace") == path.name
        # A folder is listed as unreadable, as by the daemon. Reading a pipe would never end.
        if path.suffix in (".yaml", ".yml") and is_utf8 and (path.is_file() or path.is_dir()):
            text = _read(path)
            files[path.stem] = text if isinstance(text, str) else Invalid(f"no se puede leer {path.name}: {text}")
    return files


def _read_schema(folder: Path, name: str) -> str | Invalid:
    if "\0" in name or not Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve()):
        return Invalid(LimitExceeded("a schema file must lie inside the capabilities folder"))
    return _read(folder / name)


def _read(path: Path) -> str | Invalid:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            return Invalid(LimitExceeded(f"a file may have {MAX_FILE_BYTES // 2**20} MiB"))
        return content.decode()
    except OSError as error:
        return Invalid(f"{error.strerror} (os error {error.errno})")
    except UnicodeDecodeError:
        return Invalid("stream did not contain valid UTF-8")


def with_advice(file: FileName, problem: str) -> str:
    declaration = f"allow_invalid: {{{file.kind}: [{literal(file.name)}]}}"
    return f"{problem.splitlines()[0]}; if it is invalid on purpose, add to the fixtures: {declaration}"


def locate(problems: Mapping[FileName, str], folders: Folders | None, document: UserDocument) -> list[str]:
    in_files = []
    for file, reason in problems.items():
        message = with_advice(file, f"the daemon would not load this; it says: {reason}")
        if folders and (path := _file_of(file.name, getattr(folders, file.kind), document.data.get(file.kind, ()))):
            in_files.append(f"{path}:{_line_of(reason, path)}: {message}")
        else:
            document.report(file, message)
    try:
        document.raise_problems()
    except InvalidDocument as inline:
        return inline.problems + in_files
    return in_files


def _file_of(name: str, folder: Path, inline: Mapping[str, str]) -> Path | None:
    """Finds the file that was read. Inline text wins over the folder's file, and `.yml` over `.yaml`."""
    if name in inline:
        return None
    file = next(filter(os.path.isfile, (folder / f"{name}.yml", folder / f"{name}.yaml")), None)
    return file.relative_to(Path.cwd()) if file and file.is_relative_to(Path.cwd()) else file


def _line_of(reason: str, file: Path) -> int:
    """Finds the line that the daemon gives for bad YAML, or else that of the first node, output or key named."""
    if position := re.search(r" at line (\d+) column ", reason):
        return int(position[1])
    lines: dict[str, int] = {}
    with suppress(InvalidDocument, yaml.YAMLError):
        for key, value in top_level_entries(read_text(file)):
            lines[key.value] = key.start_mark.line + 1
            if key.value in ("nodes", "outputs") and isinstance(value, yaml.MappingNode):
                lines |= {str(name.value): name.start_mark.line + 1 for name, _ in value.value}
    words = re.findall(r"[\w-]+", reason.partition(": ")[2])
    return next((lines[word] for word in words if word in lines), 1)
