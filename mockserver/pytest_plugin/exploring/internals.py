"""All that exploring needs of pytest's private names. pytest has no public way to run a test twice."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, Literal

import pytest
from _pytest.assertion import util as assertion
from _pytest.junitxml import xml_key

Phase = Literal["setup", "call", "teardown"]


@contextmanager
def as_new(item: pytest.Function) -> Iterator[None]:
    """Lets an item run again, as pytest-rerunfailures does, and drops what that adds to its reports."""
    sections, properties = len(item._report_sections), len(item.user_properties)
    if item.cls is not None:
        vars(item).pop("_instance", None)
        vars(item).pop("_obj", None)
    item._initrequest()
    try:
        yield
    finally:
        del item._report_sections[sections:], item.user_properties[properties:]
    item._request, item.funcargs = False, None  # type: ignore[assignment]  # as pytest frees them


def run_phase(item: pytest.Function, when: Phase) -> BaseException | None:
    """Logs no report, and gives what was raised. The teardown leaves the wider fixtures."""
    if when == "teardown" and "tmp_path" in item._request.fixturenames:  # its teardown needs some report
        item.ihook.pytest_runtest_makereport(item=item, call=pytest.CallInfo.from_call(lambda: None, "setup"))
    arguments = {"nextitem": item.parent} if when == "teardown" else {}
    error = _error_of(partial(getattr(item.ihook, f"pytest_runtest_{when}"), item=item, **arguments), when)
    return take_unittest_error(item) or error


def tear_down_outside(kept: pytest.Item | pytest.Collector | None, last: pytest.Item) -> None:
    """Tears down the fixtures of every scope that `kept` is not in. Their errors are the ordinary run's to report."""
    capture = last.config.pluginmanager.get_plugin("capturemanager")
    with capture.item_capture("teardown", last) if capture else nullcontext():
        _error_of(partial(last.session._setupstate.teardown_exact, kept), "teardown")  # type: ignore[arg-type]


def _error_of(call: Callable[[], object], when: Phase) -> BaseException | None:
    raised = pytest.CallInfo.from_call(call, when, reraise=(pytest.exit.Exception, KeyboardInterrupt)).excinfo
    return raised.value if raised else None


def take_unittest_error(item: pytest.Item) -> BaseException | None:
    """unittest keeps a failure for the report, and does not raise it."""
    kept: list[pytest.ExceptionInfo[BaseException]] = vars(item).pop("_excinfo", None) or []
    return kept[0].value if kept else None


def exception_in(info: pytest.ExceptionInfo[BaseException]) -> BaseException | None:
    """`pytest.raises` gives one that stays empty if nothing is raised."""
    return info.value if info._excinfo else None


def argument_names(item: pytest.Function) -> list[str]:
    return list(item._fixtureinfo.argnames)


def follow_comparisons(patch: pytest.MonkeyPatch, note: Callable[[str, Any, Any], None]) -> None:
    """`note` is given the operator and the two sides of each `assert` that fails. The public hook needs a report."""
    patch.setattr(assertion, "_reprcompare", note)


def add_to_last_line(terminal: Any, word: str, reports: list[pytest.TestReport]) -> None:
    terminal._add_stats(word, reports)


def add_to_junit(config: pytest.Config, report: pytest.TestReport) -> None:
    """Other plugins are not told, or they would take a finding for a test, which `--last-failed` cannot run."""
    if junit := config.stash.get(xml_key, None):
        junit.pytest_runtest_logreport(report)
        junit.finalize(report)
