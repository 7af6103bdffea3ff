"""The only list of services."""

from importlib import import_module
from typing import TYPE_CHECKING

from mockserver.definition import Definition

if TYPE_CHECKING:
    from mockserver.services.evoai.handle import EvoAI as EvoAI
    from mockserver.services.jevalan.handle import Jevalan as Jevalan

_FOLDERS = [
    "evoai",
    "jevalan",
]

DEFINITIONS: dict[str, Definition] = {
    folder: import_module(f"{__name__}.{folder}.definition").DEFINITION for folder in _FOLDERS
}


class Handles:
    """Tells type checkers and editors which handles a sandbox has. Nothing reads this at run time."""

    evoai: "EvoAI"
    jevalan: "Jevalan"
