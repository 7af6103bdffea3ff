"""`--mockserver-explore` on an application of realistic size, against a plain run of its tests."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import interleaved, seconds, table

APPLICATION = Path(__file__).with_name("supportdesk")
EXPLORE = "--mockserver-explore"


def run_pytest(folder, *arguments):
    words = [sys.executable, "-m", "pytest", "-p", "mockserver", "-p", "django", "-p", "no:cacheprovider", *arguments]
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    finished = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(finished.stdout + finished.stderr)
    return finished.stdout


def reruns_by_test(folder):
    lines = re.findall(r"^(\S+::.+): (\d+) reruns?$", run_pytest(folder, EXPLORE, "-v"), re.M)
    return {test: int(count) for test, count in lines}


def measure(copies, rounds):
    """Gives the seconds of a plain run and of exploring, and each test's reruns. A copy's call sites are all known."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(APPLICATION, folder, dirs_exist_ok=True)
        for module in sorted(Path(folder, "tests").glob("test_*.py")):
            for number in range(1, copies):
                shutil.copy(module, module.with_stem(f"{module.stem}_{number}"))
        reruns = reruns_by_test(folder)
        runs = {"plain": partial(run_pytest, folder), "exploring": partial(run_pytest, folder, EXPLORE)}
        took = interleaved({name: partial(seconds, run) for name, run in runs.items()}, rounds) if rounds else {}
    return took.get("plain"), took.get("exploring"), reruns


def targets(rounds):
    plain, exploring, reruns = measure(1, rounds)
    table(
        ["The Django application", "s"],
        [["A plain run", plain], [f"Exploring, in {sum(reruns.values())} reruns", exploring]],
    )
    known = [count for test, count in measure(2, 0)[2].items() if "_1.py::" in test]
    return [
        ("Exploring a 41-test Django application, whole process against a plain run", 2.5, exploring / plain),
        (
            "Reruns for a test whose call sites are all known",
            "one, and one or two for each operation",
            f"{sum(known) / len(known):.1f} on average",
        ),
    ]


def run(options):
    rows = []
    for copies, rounds in ((1, options.rounds), (10, 1)):
        plain, exploring, reruns = measure(copies, rounds)
        rows.append([41 * copies, sum(reruns.values()), plain, exploring, exploring / plain])
    table(["Tests", "Reruns", "A plain run, s", "Exploring, s", "Times"], rows)
