"""What `--mockserver-record` and `--mockserver-coverage-json` do to a file that exists."""

import json

import pytest

from tests.pytest_plugin.inner import run_pytest

SOURCE = """
import urllib.request

runs = []

def test_asks(jevalan):
    runs.append(1)
    urllib.request.urlopen(f"{jevalan.url}/v1/flows").close()
    if len(runs) > 1:
        raise KeyboardInterrupt

def test_silent(jevalan):
    pass
"""
OLD = {"usage.har": '{"log": {"entries": []}}', "coverage.json": '{"version": 1, "operations": {}, "flows": {}}'}
BOTH = ["--mockserver-record=usage.har", "--mockserver-coverage-json=coverage.json"]


@pytest.fixture
def contents(pytester):
    for name, text in OLD.items():
        (pytester.path / name).write_text(text)
    return lambda: {name: (pytester.path / name).read_text() for name in OLD}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--mockserver-record", "test_inner.py"],
        ["--mockserver-coverage-json", "test_inner.py"],
        ["--mockserver-record", "conftest.py"],
        ["--mockserver-record", "coverage.json"],
        ["--mockserver-coverage-json", "usage.har"],
    ],
)
def test_a_file_of_another_format_is_refused_before_any_test_runs(run_here, pytester, contents, arguments):
    (pytester.path / "conftest.py").write_text("")
    result = run_here(SOURCE, *arguments)
    assert (result.ret, "collected" in result.stdout.str()) == (pytest.ExitCode.USAGE_ERROR, False)
    result.stderr.fnmatch_lines([f"ERROR: {arguments[0]}: cannot write *{arguments[1]}: it exists and is not a *"])
    assert ((pytester.path / "test_inner.py").read_text(), contents()) == (SOURCE.strip(), OLD)


@pytest.mark.parametrize("arguments", [["test_mistyped.py"], ["-k", "silent"], ["-k", "none"], ["--collect-only"]])
def test_a_run_that_recorded_nothing_keeps_the_old_files(run_here, contents, arguments):
    run_here(SOURCE, *BOTH, *arguments)
    assert contents() == OLD


def test_they_are_kept_under_xdist_too(pytester, contents):
    pytester.makepyfile(test_inner=SOURCE)
    result = run_pytest(pytester.path, *BOTH, "-p", "xdist", "-n", "1", "-k", "silent")
    assert (result.returncode, result.stdout.count("was not written"), contents()) == (0, 2, OLD)


def test_ctrl_c_during_a_rerun_ends_without_a_traceback(pytester, contents):
    pytester.makepyfile(test_inner=SOURCE)
    result = run_pytest(pytester.path, *BOTH, "--mockserver-explore")
    assert (result.returncode, "Traceback" in result.stdout) == (pytest.ExitCode.INTERRUPTED, False)
    assert json.loads(contents()["coverage.json"])["operations"]["jevalan"]["GET /v1/flows"]["success"] == 1
