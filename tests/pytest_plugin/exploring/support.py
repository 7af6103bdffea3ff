"""Explores the projects beside this file in a pytest of their own."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.pytest_plugin.inner import run_pytest
from tests.support import ROOT

PROJECTS = Path(__file__).parent / "projects"
INI = "[pytest]\npythonpath = .\nfilterwarnings = error\nmarkers = anyio\n"
ACCEPT = "--mockserver-explore-accept"
BUG, REVIEW, FALLBACK = "bug", "to review", "fallback"


class Run(NamedTuple):
    status: int
    output: str
    tests: dict

    def verdicts(self, test):
        return {each["verdict"] for each in self.tests[test]["findings"]}


def project(name, folder, ini=""):
    shutil.copytree(PROJECTS / name, folder, dirs_exist_ok=True)
    (folder / "pytest.ini").write_text(INI + ini)
    return folder


def explore(folder, *arguments):
    shutil.copy(PROJECTS / "keeper.py", folder)
    results = folder / "explorations.json"
    results.unlink(missing_ok=True)
    variables = {"PYTHONPATH": f"{folder}:{ROOT}"}
    result = run_pytest(folder, "-p", "keeper", "--mockserver-explore", *arguments, env=variables)
    assert results.exists(), result.stdout
    return Run(result.returncode, result.stdout, json.loads(results.read_text()))


def entries_in(folder):
    return yaml.safe_load((folder / "mockserver-findings.yaml").read_text(encoding="utf-8"))["findings"]


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")
