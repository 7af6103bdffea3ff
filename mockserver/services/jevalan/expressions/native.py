"""The CEL extension module, loaded without its package, whose `__init__` imports a command line (150 ms).

Import this module on first use, not at start-up.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["cel"]


def _load_extension() -> ModuleType:
    package = find_spec("cel")
    spec = package and PathFinder.find_spec("cel.cel", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("mockserver needs the package common-expression-language")
    # It panics if initialised twice, so it goes under its own name, where a later `import cel` finds it.
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from cel import cel
else:
    cel = sys.modules.get("cel.cel") or _load_extension()
