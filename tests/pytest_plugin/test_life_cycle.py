"""Resets, starting points and verdicts around tests and fixtures."""

from tests.pytest_plugin.inner import check_cases, run_pytest

ANY_ORDER = ["verdict_cases.py", "accident_cases.py", "scope_cases.py"]
ORDERED = [f"ordered/{name}.py" for name in ("__init__", "conftest", "a_late_cases", "b_next_cases")]


def test_the_cases_in_order(tmp_path, where):
    files = [*ORDERED, *ANY_ORDER, "poller_cases.py"]
    check_cases(tmp_path, files, "-p", "anyio", "ordered", *ANY_ORDER, "poller_cases.py", *where)


def test_the_cases_shuffled_among_workers(tmp_path):
    check_cases(tmp_path, ANY_ORDER, "-p", "anyio", "-p", "xdist", "-n", "2", "-p", "randomly", "--randomly-seed=1")


def test_a_test_costs_two_calls_to_a_sidecar(tmp_path, sidecar):
    source = """
import pytest
from mockserver.client.sandbox import SandboxHandle

calls, original = [], SandboxHandle._api
SandboxHandle._api = lambda *arguments, **options: calls.append(arguments[2]) or original(*arguments, **options)

def test_one(evoai): calls.clear()
def test_two(evoai): assert len(calls) == 2, calls
"""
    (tmp_path / "test_inner.py").write_text(source)
    result = run_pytest(tmp_path, "--mockserver-url", sidecar.control_url)
    assert result.returncode == 0, result.stdout


def test_a_thread_of_the_fake_is_not_taken_for_one_that_a_test_left(run_here):
    source = """
from tests.support import http

def test_dashboard(mockserver): http().get(mockserver.control_url).raise_for_status()
def test_mistake(evoai): http().get(f"{evoai.url}/nowhere")
"""
    result = run_here(source)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.no_fnmatch_line("*left running*")
