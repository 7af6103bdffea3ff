"""The wheel, used from outside the checkout, and what it declares."""

import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from itertools import chain

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mockserver.documents.yamltree import core_scalar, load, load_bundled
from tests.support import ROOT, Caller, Sidecar, environment

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

USERS_TEST = """
import mockserver as package

def test_from_the_wheel(evoai, jevalan):
    assert "site" in package.__file__
    assert evoai.kb_key == "evo_kb_test"
    jevalan.remove_flow("ticket-triage")
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the wheel's contents, as pip would lay them out."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_all_the_data_and_nothing_else(site):
    def files_in(folder):
        found = (file for file in folder.rglob("*.*") if "__pycache__" not in file.parts)
        return {file.relative_to(folder) for file in found}

    for name in ("contracts", "fixtures"):
        assert files_in(site / "mockserver/bundled" / name) == files_in(ROOT / name)
    assert files_in(site / "mockserver") >= files_in(ROOT / "mockserver")
    assert set(os.listdir(site)) == {"mockserver", f"contract_mockserver-{PROJECT['version']}.dist-info"}


def test_each_contract_is_shipped_parsed_as_the_package_would_parse_it(site):
    sources = list((site / "mockserver/bundled/contracts").glob("*.yaml"))
    assert len(sources) == len(os.listdir(site / "mockserver/bundled/contracts/parsed")) > 0
    for source in sources:
        assert load_bundled(source) == load(source.read_text(encoding="utf-8"), core_scalar), source


def test_the_readme_leads_from_an_empty_folder_to_a_test_an_exploration_and_a_replay(site, tmp_path):
    def run(*words):
        variables = environment(**path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", EVOAI_KB_KEY="evo_kb_test", NO_PROXY="*")
        done = subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, env=variables, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode()

    path, readme = {"PYTHONPATH": str(site)}, (ROOT / "README.md").read_text(encoding="utf-8")
    for text, name in re.findall(r"^```python\n(# (\w+\.py)\n.*?)^```$", readme, re.MULTILINE | re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "test_user.py").write_text(USERS_TEST)

    status, output = run("pytest", "-p", "mockserver", "--mockserver-explore", "--mockserver-record", "usage.har")
    assert (status, "3 passed" in output) == (1, True), output
    assert "BUG: short_pages on GET /v1/knowledge-bases changes the result" in output

    with Sidecar("--quiet", env=path, cwd=tmp_path) as sidecar:
        flags = ("--evoai-url", sidecar.evoai_url, "--allow-writes", "--rate", "1000")
        status, output = run("mockserver", "replay", "usage.har", *flags)
        assert (status, "Tests: 2 passed" in output) == (0, True), output
        assert Caller(sidecar.evoai_url, "evo_kb_test").get("/knowledge-bases")["total"] == 25


def test_what_the_package_imports_is_what_it_declares():
    graph = grimp.build_graph("mockserver", include_external_packages=True, cache_dir=None)
    modules = {name.partition(".")[0] for name in graph.modules} - {"mockserver", *sys.stdlib_module_names}
    modules -= {"pytest", "_pytest", "trio"}  # imported only while they run us
    owners = metadata.packages_distributions()
    extras = [each for name, each in PROJECT["optional-dependencies"].items() if name not in ("dev", "bench")]
    declared = chain(PROJECT["dependencies"], *extras)
    imported = {canonicalize_name(owners[name][0]) for name in modules}
    assert imported == {canonicalize_name(Requirement(each).name) for each in declared}


def test_every_installed_requirement_is_pinned():
    pins = re.findall(r"^([\w.-]+)==", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    installed = {canonicalize_name(each.name): each.requires or () for each in metadata.distributions()}
    extras = PROJECT["optional-dependencies"].values()
    unread = [Requirement(each) for group in (PROJECT["dependencies"], *extras) for each in group]
    needed = {PROJECT["name"]}
    while unread:
        requirement = unread.pop()
        if (name := canonicalize_name(requirement.name)) not in needed:
            needed.add(name)
            for each in map(Requirement, installed.get(name, ())):
                if not each.marker or any(each.marker.evaluate({"extra": one}) for one in ("", *requirement.extras)):
                    unread.append(each)
    assert needed - set(map(canonicalize_name, pins)) == {PROJECT["name"]}
