"""`--mockserver-record`: writes the requests of each test, and their replies, as a HAR file."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import orjson
import pytest

from mockserver.documents.document import write_text
from mockserver.errors import MockServerError
from mockserver.har.model import Recording
from mockserver.har.reading import MAX_HAR_BYTES, recording_from
from mockserver.har.writing import har_text

if TYPE_CHECKING:
    from mockserver.pytest_plugin.running import RunningTest

_ATTRIBUTE = "mockserver_recording"


class SuiteRecorder:
    """A test's recording travels on its last report, so an xdist worker that dies loses only the test that it ran."""

    def __init__(self, config: pytest.Config, path: str) -> None:
        self._path: Path = config.invocation_params.dir / path
        self._is_writer = not hasattr(config, "workerinput") and not config.getoption("collectonly")
        self._pending: dict[str, str] = {}  # HAR documents by test, until their reports are made
        self._recordings: dict[str, Recording] = {}
        self._summary = ""
        if self._is_writer:
            self._write([])  # a bad path is better met now, and an earlier run's file must not outlive a crash

    def pytest_mockserver_test_started(self, test: RunningTest) -> None:
        if not _is_rerun(test.item):
            test.sandbox.start_recording(project=test.sandbox.home)

    def pytest_mockserver_test_ended(self, test: RunningTest) -> None:
        if not _is_rerun(test.item):
            document = test.sandbox.stop_recording(test.item.nodeid)
            if document["log"]["entries"]:
                self._pending[test.item.nodeid] = orjson.dumps(document).decode()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "teardown" and not _is_rerun(item):
            setattr(report, _ATTRIBUTE, self._pending.pop(item.nodeid, None))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_writer and (document := vars(report).pop(_ATTRIBUTE, None)):
            self._recordings[report.nodeid] = recording_from(orjson.loads(document))

    def pytest_sessionfinish(self) -> None:
        if self._is_writer:
            size = self._write(recording for _, recording in sorted(self._recordings.items()))
            self._summary = f"mockserver: recorded the requests of {len(self._recordings)} tests in {self._path}"
            if size > MAX_HAR_BYTES:
                self._summary += f"; replay and diff read at most {MAX_HAR_BYTES >> 20} MiB, so record fewer at a time"

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary:
            terminalreporter.write_line(self._summary)

    def _write(self, recordings: Iterable[Recording]) -> int:
        recordings = list(recordings)
        vendors = sorted({service for each in recordings for service in each.vendor_contracts})
        merged = Recording([page for each in recordings for page in each.pages], "fake", vendors)
        try:
            return write_text(self._path, har_text(merged))
        except MockServerError as error:
            raise pytest.UsageError(f"--mockserver-record: {error}") from None


def _is_rerun(item: pytest.Item) -> bool:
    """Whether exploring is running the test again, under failures that the test did not ask for."""
    return bool(getattr(item, "mockserver_rerun", False))
