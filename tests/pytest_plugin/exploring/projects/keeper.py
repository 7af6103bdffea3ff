"""A plugin that writes what became of each test to explorations.json."""

import json
from pathlib import Path

EXPLORATIONS = {}


def pytest_runtest_logreport(report):
    if exploration := getattr(report, "mockserver_exploration", None):
        EXPLORATIONS[report.nodeid.partition("::")[2]] = exploration


def pytest_sessionfinish(session):
    if not hasattr(session.config, "workerinput"):
        Path("explorations.json").write_text(json.dumps(EXPLORATIONS))
