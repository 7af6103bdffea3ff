"""Lets xdist's workers wait for each other and plan together, through a folder. xdist gives them no channel."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pytest

from mockserver.documents.output import OutputFile
from mockserver.unpatched import time

_FOLDER = "mockserver_workers"
_SECONDS_BETWEEN_LOOKS = 0.02


class Workers:
    """The controller's side: it keeps one file for each worker that is alive."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._folder: Path | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if self._folder is None:
            folder = self._folder = Path(tempfile.mkdtemp(prefix="mockserver-explore-"))
            self._config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        node.workerinput[_FOLDER] = str(self._folder)
        (self._folder / f"{node.workerinput['workerid']}.alive").touch()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if self._folder is not None:
            (self._folder / f"{node.workerinput['workerid']}.alive").unlink(missing_ok=True)


class Meetings:
    """A worker's side. One on another machine, or a run without workers, meets nobody."""

    def __init__(self, config: pytest.Config) -> None:
        given = getattr(config, "workerinput", {})
        self._name = given.get("workerid")
        self._folder = Path(given[_FOLDER]) if _FOLDER in given else None
        self._number = 0

    def share(self, values: list[Any]) -> list[Any]:
        folder = self._folder
        if folder is None or not folder.is_dir():
            return values
        self._number += 1
        OutputFile(folder / f"{self._name}.{self._number}").write(json.dumps(values))
        while not all(each.with_suffix(f".{self._number}").exists() for each in folder.glob("*.alive")):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return [value for each in folder.glob(f"*.{self._number}") for value in json.loads(each.read_text())]
