"""The examples also pass against a sidecar, and the docs quote them truly."""

import re
import subprocess
import sys

import pytest

from tests.support import ROOT, Sidecar, environment, http

EXAMPLES = ROOT / "examples"


def test_four_workers_share_one_sidecar():
    with Sidecar(env={"MOCKSERVER_CONTROL_TOKEN": "token"}) as sidecar:
        # Loading every plugin of the development environment would cost each worker a second.
        plugins = [word for name in ("xdist", "timeout", "mockserver") for word in ("-p", name)]
        options = ["-n", "4", "-p", "no:cacheprovider", "--mockserver-url", sidecar.control_url]
        env = environment(MOCKSERVER_CONTROL_TOKEN="token", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        result = subprocess.run(
            [sys.executable, "-m", "pytest", *plugins, *options, EXAMPLES],
            cwd=ROOT,
            env=env,
            capture_output=True,
            text=True,
        )
        left = http().get(f"{sidecar.control_url}/sandboxes", headers={"Authorization": "Bearer token"}).json()
        log = sidecar.stop()
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"= \d+ passed in ", result.stdout), "nothing may be skipped"
    assert len(set(re.findall(r"^\S+ (~\S+) ", log, re.MULTILINE))) == 4
    assert [(each["name"], each["requests"]) for each in left["sandboxes"]] == [("default", 0)]


@pytest.mark.parametrize(
    ("page", "language", "files"), [("guide.md", "python", "**/*.py"), ("run.md", "js", "node/*.mjs")]
)
def test_each_block_of_code_is_part_of_an_example(page, language, files):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(rf"^```{language}(\n.*?\n)```$", text, re.MULTILINE | re.DOTALL)
    sources = ["\n" + path.read_text(encoding="utf-8") for path in EXAMPLES.glob(files)]
    assert blocks
    assert [block for block in blocks if not any(block in source for source in sources)] == []
