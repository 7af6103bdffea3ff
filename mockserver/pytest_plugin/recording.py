"""`--mockserver-record`: writes the requests of each test, and their replies, as a HAR file."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING

import orjson
import pytest

from mockserver.documents.output import OutputFile
from mockserver.errors import MockServerError
from mockserver.har.model import Recording
from mockserver.har.reading import recording_from
from mockserver.har.writing import HAR_FORMAT, save_recordings

if TYPE_CHECKING:
    from mockserver.pytest_plugin.running import RunningTest

_ATTRIBUTE = "mockserver_recording"


class SuiteRecorder:
    """A test's recording travels on its last report, so an xdist worker that dies loses only the test that it ran."""

    def __init__(self, config: pytest.Config, path: str) -> None:
        try:
            self._file = OutputFile(config.invocation_params.dir / path, HAR_FORMAT)
        except MockServerError as error:
            raise pytest.UsageError(f"--mockserver-record: {error}") from None
        self._is_writer = not hasattr(config, "workerinput") and not config.getoption("collectonly")
        self._recorded_test: RunningTest | None = None
        self._pending: dict[str, str] = {}  # HAR documents by test, until their reports are made
        self._recordings: dict[str, Recording] = {}
        self._summary = ""

    def pytest_mockserver_test_started(self, test: RunningTest) -> None:
        if not _is_rerun(test.item):
            test.sandbox.start_recording(project=test.sandbox.home)
            self._recorded_test = test

    def pytest_mockserver_test_ended(self, test: RunningTest) -> None:
        if test is self._recorded_test:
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

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._is_writer:
            return
        try:
            recordings = [recording for _, recording in sorted(self._recordings.items())]
            self._summary = save_recordings(self._file, recordings, "tests")
        except MockServerError as error:
            self._summary = str(error)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary:
            terminalreporter.write_line(f"mockserver: {self._summary}")


def _is_rerun(item: pytest.Item) -> bool:
    """Whether exploring is running the test again, under failures that the test did not ask for."""
    return bool(getattr(item, "mockserver_rerun", False))
