"""Runs the files in `cases` in a pytest of their own. Each case passes, unless its `expect` marker says otherwise."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import DEADLINE, environment

CASES = Path(__file__).parent / "cases"
INI = "[pytest]\npython_files = *_cases.py test_*.py\nfilterwarnings = error\n"


def run_pytest(folder, *arguments, env=None):
    words = [sys.executable, "-m", "pytest", "-p", "mockserver", "-p", "no:cacheprovider", *map(str, arguments)]
    variables = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", NO_PROXY="127.0.0.1", **env or {})
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(words, cwd=folder, env=variables, timeout=3 * DEADLINE, **output)


def check_cases(folder, files, *arguments, ini="", env=None):
    for name in ("helpers.py", "expectations.py", *files):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(CASES / name, folder / name)
    (folder / "pytest.ini").write_text(INI + ini)
    result = run_pytest(folder, "-p", "expectations", "--strict-markers", *arguments, env=env)
    assert (folder / "outcomes.json").exists(), result.stdout
    cases = json.loads((folder / "outcomes.json").read_text())
    assert {Path(name.partition("::")[0]) for name in cases} == {Path(name) for name in files if "_cases" in name}
    surprises = [
        f"{name}: expected {case['expected']} with {case['texts']}, got {case['outcome']}\n{case['report']}"
        for name, case in cases.items()
        if case["outcome"] != case["expected"] or not all(text in case["report"] for text in case["texts"])
    ]
    assert not surprises, "\n\n".join(surprises)
    return result
