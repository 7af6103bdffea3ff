"""`--mockserver-coverage`, its threshold and its JSON report."""

import json

import pytest

from tests.pytest_plugin.inner import run_pytest

SOURCE = """
import json, urllib.request, pytest

def decide(jevalan, probability):
    jevalan.answer("destructive", probability)
    urllib.request.urlopen(f"{jevalan.url}/v1/decide/command-guard", b'{"state": "ls"}').close()

@pytest.mark.mockserver(isolated=True)
def test_isolated(jevalan):
    decide(jevalan, 0.99)

def test_new_sandbox(mockserver):
    with mockserver.new_sandbox() as other:
        decide(other.jevalan, 0.01)

def test_a_broken_reply_counts_for_nothing(jevalan):
    jevalan.fail("malformed_body")
    decide(jevalan, 0.5)
"""


def test_branches_are_gathered_from_every_sandbox_and_worker(tmp_path, where):
    (tmp_path / "test_inner.py").write_text(SOURCE)
    workers = ["-p", "xdist", "-n", "2"] if where else []
    options = ["--mockserver-coverage-fail-under=100", "--mockserver-coverage-json=reports/coverage.json"]
    result = run_pytest(tmp_path, *where, *workers, *options)
    report = json.loads((tmp_path / "reports/coverage.json").read_text())
    branches = report["flows"]["jevalan"]["command-guard"]
    never = [name for name, count in branches.items() if not count]
    assert (branches["output deny"], branches["output allow"], branches["output ask"]) == (1, 1, 0)
    assert (report["version"], report["operations"]["jevalan"]["POST /v1/decide/{flow}"]["success"]) == (1, 2)
    assert f"  command-guard: 4 of {len(branches)}\n    never: {', '.join(never)}\n" in result.stdout
    assert report["branch_percent"] == 100 * 4 / len(branches)
    assert "% of the branches were reached; 100% are required" in result.stdout
    assert (result.returncode, "3 passed" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["=50"], 0, "branches of the flows that ran"),
        (["=1", "-k", "broken"], 1, "FAILED: no flow ran"),
        (["=101"], 4, "is 101; expected 0 to 100"),
        (["=0", "--mockserver-coverage-json=."], 4, "it is a folder"),
    ],
)
def test_the_threshold(run_here, arguments, status, text):
    result = run_here(SOURCE, f"--mockserver-coverage-fail-under{arguments[0]}", *arguments[1:])
    assert result.ret == status
    assert text in result.stdout.str() + result.stderr.str()
