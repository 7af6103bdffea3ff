"""A service is one folder and one line of the list."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT, environment

USERS_TEST = """
import urllib.error, urllib.request

import pytest

from mockserver import Tally
from mockserver.cli import main


def add(counter):
    with urllib.request.urlopen(f"{counter.url}/add", b"") as reply:
        return reply.read()


def test_the_fixture_faults_journal_and_snapshot(counter, mockserver):
    assert isinstance(counter, Tally)
    counter.fail(503, on="add", times=1)
    with pytest.raises(urllib.error.HTTPError, match="503"):
        add(counter)
    assert add(counter) == b'{"value":11}'
    assert [call.status for call in counter.calls("POST /add")] == [503, 200]
    snapshot = mockserver.snapshot()
    counter.set(0)
    assert add(counter) == b'{"value":1}'
    mockserver.restore(snapshot)
    assert add(counter) == b'{"value":12}'


def test_conform(capsys):
    assert main(["conform", "--only", "C1", "--only", "add", "--examples", "1"]) == 0
    assert "C1-grows" in capsys.readouterr().out
"""


def test_it_gets_its_fixture_faults_journal_snapshot_and_conform(tmp_path):
    for folder in ("mockserver", "contracts", "fixtures"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    services = tmp_path / "mockserver/services"
    shutil.copytree(Path(__file__).with_name("counter"), services / "counter")
    listing = services / "__init__.py"
    listing.write_text(listing.read_text().replace('    "jevalan",\n', '    "jevalan",\n    "counter",\n'))
    (tmp_path / "test_counter.py").write_text(USERS_TEST)
    variables = environment(PYTHONPATH=str(tmp_path), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", NO_PROXY="127.0.0.1")
    words = [sys.executable, "-m", "pytest", "-p", "mockserver", "test_counter.py"]
    result = subprocess.run(words, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert "= 2 passed" in result.stdout, result.stdout
