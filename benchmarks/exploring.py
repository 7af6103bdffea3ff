"""What `--mockserver-explore` adds to the time of the reruns themselves."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import table

PROJECTS = Path(__file__).parent.parent / "tests/pytest_plugin/exploring/projects"
SUITES = {
    "four correct clients": ("correct",),
    "the quickest of them (urllib)": ("correct", "-k", "Urllib"),
    "planted bugs, without the two endless loops": ("planted", "-k", "not NeverTurns and not ForCompletion"),
}

# A rerun's own time is that of the test with its `vary` line written in: the set-up, the call and the teardown.
# All else after the first run is exploring's: reading the conduct and the exception, the verdict, and the deadline.
STOPWATCH = """
import json, os, time, pytest
seconds, reruns = {"all": 0, "own": 0}, [0]
ended = [0]

def own(item):
    began = time.perf_counter()
    try:
        return (yield)
    finally:
        if getattr(item, "mockserver_rerun", False):
            seconds["own"] += time.perf_counter() - began
        else:
            ended[0] = time.perf_counter()

@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_setup(item):
    reruns[0] += getattr(item, "mockserver_rerun", False)
    return (yield from own(item))

@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_teardown(item):
    return (yield from own(item))

@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item):
    return (yield from own(item))

def pytest_runtest_logfinish():
    seconds["all"] += time.perf_counter() - ended[0]

def pytest_configure():
    from mockserver.pytest_plugin.exploring import observing, reruns as rerunning

    def not_own(function):
        def timed(*arguments):
            began = time.perf_counter()
            try:
                return function(*arguments)
            finally:
                if arguments[0].is_rerun:
                    seconds["own"] -= time.perf_counter() - began
        return timed

    for name in ("start_test", "leave_body", "take_error"):
        setattr(observing.Observer, name, not_own(getattr(observing.Observer, name)))

def pytest_unconfigure():
    with open(os.environ["STOPWATCH"], "w") as file:
        json.dump({**seconds, "reruns": reruns[0]}, file)
"""


def measure(project, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        Path(folder, "stopwatch.py").write_text(STOPWATCH)
        Path(folder, "pytest.ini").write_text("[pytest]\n")
        paths = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": paths, "STOPWATCH": str(result)}
        plugins = ["-p", "mockserver", "-p", "stopwatch", "-p", "no:cacheprovider"]
        options = ["-c", f"{folder}/pytest.ini", "--noconftest", "--mockserver-explore", *arguments]
        words = [sys.executable, "-m", "pytest", *plugins, *options, PROJECTS / project]
        finished = subprocess.run(words, env=variables, capture_output=True, text=True)
        if " explored in " not in finished.stdout or " failed" in finished.stdout.splitlines()[-1]:
            raise RuntimeError(finished.stdout + finished.stderr)
        return json.loads(result.read_text())


def run(options):
    rows = []
    for name, arguments in SUITES.items():
        results = [measure(*arguments) for _ in range(options.rounds)]
        own = statistics.median(each["own"] / each["reruns"] for each in results)
        added = statistics.median((each["all"] - each["own"]) / each["reruns"] for each in results)
        rows.append((name, results[0]["reruns"], own * 1000, added * 1000, f"{added / own:.0%}"))
    table(("Suite", "Reruns", "A rerun's own time, ms", "Added by exploring, ms", "Share"), rows)
