"""A plugin that writes what became of each test to explorations.json."""

import json
from pathlib import Path

from mockserver.pytest_plugin.exploring.summary import Summary


def described(exploration):
    findings = [
        {"verdict": each.verdict, "cause": each.cause, "variation": each.trial.variation, "lines": each.vary_lines()}
        for each in exploration.findings
        if not each.is_quiet
    ]
    return {"findings": findings, "reruns": exploration.reruns, "gap": exploration.gap and exploration.gap.reason}


def pytest_sessionfinish(session):
    for plugin in session.config.pluginmanager.get_plugins():
        if isinstance(plugin, Summary):
            tests = {each.test.partition("::")[2]: described(each) for each in plugin.explorations}
            Path("explorations.json").write_text(json.dumps(tests))
