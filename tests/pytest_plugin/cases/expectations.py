"""A plugin that writes each case's outcome to a file, beside what its `expect` marker asked for."""

import json
from pathlib import Path

import pytest

cases = {}


def pytest_configure(config):
    config.addinivalue_line("markers", "expect(outcome, *texts): how the case ends, and what its report says")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    marker = item.get_closest_marker("expect")
    report.expectation = list(marker.args) if marker else ["passed"]
    setattr(item, f"{report.when}_report", report)  # as many projects do, for their fixtures to read
    return report


def pytest_runtest_logreport(report):
    expected, *texts = report.expectation
    case = cases.setdefault(report.nodeid, {"expected": expected, "texts": texts, "outcome": "", "report": ""})
    if hasattr(report, "wasxfail"):
        outcome = "xpassed" if report.passed else "xfailed"
    elif report.when == "call" or report.skipped:
        outcome = report.outcome
    else:
        outcome = "error" if report.failed else ""
    case["outcome"] = f"{case['outcome']} {outcome}".strip()
    case["report"] += report.longreprtext + "".join(f"\n{title}\n{text}" for title, text in report.sections)


def pytest_sessionfinish(session):
    if not hasattr(session.config, "workeroutput"):
        Path("outcomes.json").write_text(json.dumps(cases))
