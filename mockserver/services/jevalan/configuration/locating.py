"""Finds the file and the line of what the daemon would not load."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from mockserver.documents.document import InvalidDocument, UserDocument, read_text
from mockserver.documents.yamltree import top_level_entries
from mockserver.services.jevalan.configuration.folders import Folders


def locate(complaints: Mapping[tuple[str, str], str], folders: Folders | None, document: UserDocument) -> list[str]:
    problems = []
    for (key, name), reason in complaints.items():
        message = f"the daemon would not load this; it says: {reason.splitlines()[0]}"
        if folders and (file := _file_of(name, getattr(folders, key), document.data.get(key, ()))):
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
        for key, value in top_level_entries(read_text(file)):
            lines[key.value] = key.start_mark.line + 1
            if key.value in ("nodes", "outputs") and isinstance(value, yaml.MappingNode):
                lines |= {str(name.value): name.start_mark.line + 1 for name, _ in value.value}
    return next((lines[word] for word in re.findall(r"[\w-]+", reason.partition(": ")[2]) if word in lines), 1)
