"""The manual's examples run, and its links lead somewhere. The guide's come from `examples/`, and are tested there."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, Sidecar, command, environment, posix_only

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their examples are run by test_readme.py or test_examples.py, or need Docker or the vendor's file.
TESTED_ELSEWHERE = ("README.md", "guide.md", "ci.md", "vendor-contract.md", "conformance.md")


def blocks(language, holding=""):
    found = [
        pytest.param(block, id=f"{page.name}-{number}")
        for page in PAGES
        if page.name not in TESTED_ELSEWHERE
        for number, block in enumerate(re.findall(rf"^```{language}\n(.*?)^```$", text_of(page), re.M | re.S))
        if holding in block
    ]
    assert found
    return found


def text_of(page):
    return page.read_text(encoding="utf-8")


def test_the_python_examples_pass(tmp_path):
    examples = [each.values[0] for each in blocks("python")]
    for number, block in enumerate(examples):
        (tmp_path / f"test_{number}.py").write_text(block, encoding="utf-8")
    variables = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", NO_PROXY="127.0.0.1")
    words = [sys.executable, "-m", "pytest", "-p", "mockserver", "--strict-markers"]
    result = subprocess.run(words, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert f"= {''.join(examples).count('def test_')} passed in " in result.stdout


@posix_only
@pytest.mark.parametrize("block", blocks("sh", holding="curl "))
def test_a_shell_example_succeeds(block, tmp_path):
    with Sidecar("--quiet") as sidecar:
        for port, url in {8080: sidecar.jevalan_url, 8081: sidecar.evoai_url, 8082: sidecar.control_url}.items():
            block = block.replace(f"http://127.0.0.1:{port}/", url.removesuffix("/v1") + "/")
        variables = environment(NO_PROXY="127.0.0.1")
        variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
        output = subprocess.check_output(["sh", "-ec", block], cwd=tmp_path, env=variables, text=True)
    assert output
    assert not output.startswith(('{"error"', '{"mockserver_error"'))


@pytest.mark.parametrize("block", blocks("yaml"))
def test_a_fixtures_example_loads(block, tmp_path):
    name = block.split()[1]
    (tmp_path / name).write_text(block, encoding="utf-8")
    (tmp_path / "config.yaml").write_text("default_backend: ollama")
    result = command("check", name, cwd=tmp_path)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", text_of(page)):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(file), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], target


def test_the_architecture_names_what_the_package_has():
    page, package = text_of(ROOT / "docs/architecture.md"), ROOT / "mockserver"
    listed = re.findall(r"^  (\w+(?:/|\.py))\s", page, re.M)
    present = [each.name for each in package.glob("[a-z]*.py")]
    present += [f"{each.parent.name}/" for each in package.glob("*/__init__.py")]
    assert sorted(listed) == sorted(present)

    paths = re.findall(r"`([\w*]+/[\w*/]*(?:\.py)?)`", page)
    assert [each for each in paths if not any(package.rglob(each)) and not any(ROOT.glob(each))] == []
