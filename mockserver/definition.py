"""What shared code knows of a service before any of it is imported."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mockserver.bundled import CONTRACTS, FIXTURES

Part = Literal["startup", "control", "handle", "conformance.profile", "conformance.recording"]


class Command(NamedTuple):
    summary: str
    example: str  # what follows the command's name


class Definition(NamedTuple):
    """pytest reads the definitions in every run, so they import nothing. `part` loads the rest when it is needed."""

    name: str  # of its folder, its fixture and its flags
    title: str  # as people write it; also the name of its handle's class
    port: int
    summary: str  # what `pytest --fixtures` says
    base_path: str = ""  # what clients' base URLs end in, unless one of its files says otherwise
    options: Mapping[str, str] = {}  # the files that it can be given beside its fixtures, each with its help
    commands: Mapping[str, Command] = {}  # by their modules, dotted from its folder
    contracts: Path = CONTRACTS  # the folder of NAME.yaml, NAME-fixtures.yaml and control-NAME.yaml
    fixtures: Path = FIXTURES  # the folder of its bundled NAME.yaml

    @property
    def files(self) -> dict[str, str]:
        """The help for each of its file settings, by full name, such as `evoai_fixtures`."""
        options = {"fixtures": f"{self.title}'s fixtures, instead of the bundled ones", **self.options}
        return {f"{self.name}_{option}": summary for option, summary in options.items()}

    def part(self, module: Part, name: str) -> Any:
        """Imports one name from a module of the service's folder."""
        return getattr(import_module(f"mockserver.services.{self.name}.{module}"), name)
