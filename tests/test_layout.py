"""The shape of the package. `scripts/check` covers the direction of imports between its layers."""

import ast
import re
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


def writes_a_file(call):
    name = ast.unparse(call.func)
    texts = [
        each.value for each in (*call.args, *(word.value for word in call.keywords)) if isinstance(each, ast.Constant)
    ]
    has_writing_mode = any(re.fullmatch(r"[rbt]*[wax+][bt+]*", str(text)) for text in texts)
    is_writer = re.search(r"\.write_(text|bytes)$|^shutil\.(copy|move)|^os\.(replace|rename)$", name)
    return "os.devnull" not in ast.unparse(call) and bool(
        is_writer or (re.search(r"(^|\.)(fd)?open$", name) and has_writing_mode)
    )


def test_only_the_one_writer_writes_files():
    writers = {
        module.relative_to(ROOT).as_posix()
        for module in MODULES
        if re.search(r"open\(|write_|shutil|os\.re", source := module.read_text(encoding="utf-8"))
        if any(isinstance(node, ast.Call) and writes_a_file(node) for node in ast.walk(ast.parse(source)))
    }
    assert writers == {"mockserver/documents/output.py"}, "write through OutputFile"
