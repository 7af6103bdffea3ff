"""The README's clients and tests run, and print what it says that they print."""

import re
import subprocess
import sys

import pytest

from mockserver import MockServer
from tests.conformance.support import rewrite, someones_evoai, with_defect
from tests.sidecar.programs import program
from tests.support import ROOT, command, environment

README = (ROOT / "README.md").read_text(encoding="utf-8")
MISTAKE, FINDING, NODE_FINDING, DIFFERENCE = re.findall(r"^```text\n(.*?)^```$", README, re.M | re.S)


@pytest.fixture
def project(tmp_path):
    for source, name in re.findall(r"^```(?:python|js)\n((?:#|//) (\S+)\n.*?)^```$", README, re.M | re.S):
        (tmp_path / name).write_text(source, encoding="utf-8")
    return tmp_path


def run_pytest(project, *arguments):
    variables = environment(
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", NO_PROXY="127.0.0.1", CI="", BUILD_NUMBER=""
    )  # or pytest prints more
    words = [sys.executable, "-m", "pytest", "-p", "mockserver", *arguments]
    return subprocess.run(words, cwd=project, env=variables, capture_output=True, text=True).stdout


def test_a_wrong_client_fails(project):
    client = project / "shop.py"
    client.write_text(client.read_text().replace('{"name": name}', '{"title": name}'))
    output = run_pytest(project)
    assert MISTAKE in output and "1 failed, 1 passed" in output, output


def test_exploring_finds_the_unread_page(project):
    output = run_pytest(project, "--mockserver-explore")
    assert FINDING in output, output


def test_a_node_clients_tests_pass_and_exploring_finds_the_unread_page(project):
    program("node")
    result = command("run", "--explore", "--", "node", "--test", cwd=project)
    assert "no problem in 1 request" in result.stderr, result.stdout + result.stderr
    assert NODE_FINDING in result.stdout and "1 bug, 0 to review" in result.stdout, result.stdout


def test_a_replay_names_the_renamed_field(project):
    assert "= 2 passed" in run_pytest(project, "--mockserver-record", "usage.har")
    with (
        MockServer(seed=7) as real,
        with_defect(someones_evoai(real.evoai), rewrite(rb'"has_more"', b'"more"')) as target,
    ):
        flags = ["--evoai-url", f"{target.root}/v1", "--allow-writes", "--rate", 1000]
        result = command("replay", "usage.har", *flags, cwd=project, env={"EVOAI_KB_KEY": real.evoai.kb_key})
    assert DIFFERENCE in result.stdout, result.stdout + result.stderr
