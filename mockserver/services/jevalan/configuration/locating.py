"""Finds the file and the line of what the daemon would not load."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from mockserver.documents.document import InvalidDocument, UserDocument, read_text
from mockserver.documents.yamltree import top_level_entries
from mockserver.services.jevalan.backends.scripts import literal
from mockserver.services.jevalan.catalog import FileName
from mockserver.services.jevalan.configuration.folders import Folders


def with_advice(file: FileName, complaint: str) -> str:
    declaration = f"allow_invalid: {{{file.kind}: [{literal(file.name)}]}}"
    return f"{complaint.splitlines()[0]}; if it is invalid on purpose, add to the fixtures: {declaration}"


def locate(complaints: Mapping[FileName, str], folders: Folders | None, document: UserDocument) -> list[str]:
    problems = []
    for file, reason in complaints.items():
        message = with_advice(file, f"the daemon would not load this; it says: {reason}")
        if folders and (path := _file_of(file.name, getattr(folders, file.kind), document.data.get(file.kind, ()))):
            problems.append(f"{path}:{_line_of(reason, path)}: {message}")
        else:
            document.report(file, message)
    try:
        document.raise_problems()
    except InvalidDocument as inline:
        return inline.problems + problems
    return problems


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
