"""The shape of the package. `scripts/check` covers the direction of imports between its layers."""

from collections import Counter
from graphlib import TopologicalSorter

import grimp
import pytest

from mockserver.services import DEFINITIONS
from tests.support import ROOT

MODULES = list((ROOT / "mockserver").rglob("*.py"))


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("mockserver", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_no_modules_import_each_other_in_a_circle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(MODULES)  # a circle raises, with its members


@pytest.mark.parametrize("service", DEFINITIONS)
def test_only_the_list_imports_a_service(imports, service):
    folder = f"mockserver.services.{service}"
    importers = {module for module, imported in imports.items() if any(each.startswith(folder) for each in imported)}
    assert {module for module in importers if not module.startswith(folder)} == {"mockserver.services"}


def test_no_folder_is_crowded():
    sizes = Counter(module.parent for module in MODULES if module.stem != "__init__")
    assert {folder: size for folder, size in sizes.items() if size > 15} == {}
