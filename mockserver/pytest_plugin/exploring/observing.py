"""What is seen of one run of a test's body: its calls to the control API, its pauses, and its conduct."""

from types import FrameType
from typing import Any

import pytest

from mockserver.client.connection import CheckFailed, Connection, record, without_none
from mockserver.exploring.observation import ENDLESS_REPEATS, Observation, RaisedError
from mockserver.pytest_plugin.exploring.errors import raised_error
from mockserver.pytest_plugin.exploring.frames import owner_of
from mockserver.pytest_plugin.running import RunningTest
from mockserver.runtime.variations.conduct import DataChange, OperationUse
from mockserver.runtime.variations.trials import Trial
from mockserver.services import DEFINITIONS

SLEEPS_SKIPPED = 1000  # past this it is a loop that waits for something, and real time serves it better
LONGEST_WAIT_FOR_REQUESTS = 1

_SLEEPS_BETWEEN_LOOKS = 25
_RESETS = ("POST /reset", "PUT /fixtures", "PUT /snapshot")
_FAULTS = ("POST /faults", "POST /variations", "POST /disconnect")
_SHORTEST_LATE_PAUSE = 60  # so that a hundred tries outlast a client's deadline of an hour
_LONGEST_ADVANCE = 365 * 86400


def _reports_coverage(config: pytest.Config) -> bool:
    values = (config.getoption(f"mockserver_coverage{suffix}") for suffix in ("", "_json", "_fail_under"))
    return any(value is not None and value is not False for value in values)


class Observer:
    """Follows one run of a test. With a trial, it arms the variation after as many resets as the test makes."""

    def __init__(
        self,
        first: Observation | None = None,
        trial: Trial | None = None,
        *,
        in_real_time: bool = True,
        needs_conduct: bool = True,
    ) -> None:
        """`first` is how the test's own run went, and None for that run itself."""
        self.seen = Observation()
        self.is_rerun = first is not None
        self.failure_lasts = trial is not None and trial.lasts
        self.seconds_ahead = 0.0  # of the client's clocks, while a failure lasts
        self._in_real_time = in_real_time
        self._needs_conduct = needs_conduct
        self._trial = trial
        self._resets = first.resets if first else 0
        self._usually_sent = max((use.sent for use in first.uses), default=0) if first else 0
        self._test: RunningTest | None = None
        self._is_in_body = False
        self._after = 0  # the number of the last request before the body
        self._armed: int | None = None  # the variation's number

    def start_test(self, test: RunningTest) -> None:
        self._test = test
        if self.is_rerun:
            test.ignored |= {"unmet", "mistake", "unanswered"}
            if _reports_coverage(test.item.config):
                self._control("POST", "/coverage/pause")
        if self._is_in_body:
            self._begin()

    def enter_body(self) -> None:
        self._is_in_body = True
        if self._test is not None:
            self._begin()

    def take_error(self, error: BaseException, item: pytest.Item) -> None:
        """Reads it at once, while its frames are as they were."""
        if self.is_rerun:
            self.seen.escape = raised_error(error, item)

    def take_hidden_error(self, escape: RaisedError) -> None:
        if self._is_in_body:
            self.seen.hidden_errors.append(escape)

    def leave_body(self) -> None:
        self._is_in_body = False
        if self._test is None or not self._needs_conduct:
            return
        self._read_conduct()
        self.seen.is_strict = self._test.sandbox.strict
        if not self.is_rerun and self.seen.uses:
            trials = self._control("GET", f"/trials?after={self._after}")["trials"]
            self.seen.trials = [record(Trial, each) for each in trials]
        # Or it would strike a fixture's teardown, or keep a thread of the client's retrying.
        if self._armed is not None and (self.failure_lasts or not self.seen.was_varied):
            self._control("DELETE", f"/faults/{self._armed}")

    def skips_sleep(self, caller: FrameType, seconds: float) -> bool:
        if self._test is None or not self.is_rerun or owner_of(caller, self._test.item) == "test":
            return False
        self.seen.sleeps += 1
        if self._in_real_time or self.seen.sleeps > SLEEPS_SKIPPED:
            return False
        seconds = min(float(seconds), _LONGEST_ADVANCE)
        self._test.sandbox.clock.advance(seconds)
        is_late = self.seen.sleeps > _SLEEPS_BETWEEN_LOOKS
        self.seconds_ahead += max(seconds, _SHORTEST_LATE_PAUSE) if is_late else seconds
        if self.seen.sleeps % _SLEEPS_BETWEEN_LOOKS == 0:
            self._read_conduct()
            if any(map(self._is_hopeless, self.seen.uses)):
                self.stop()
        return True

    def _is_hopeless(self, use: OperationUse) -> bool:
        if self.failure_lasts and use.sent >= self._usually_sent + ENDLESS_REPEATS:
            return True
        return max(use.refused, use.polled_in_vain) >= self._usually_sent + _SLEEPS_BETWEEN_LOOKS // 2

    def stop(self) -> None:
        self.seen.is_overdue = True
        pytest.fail("mockserver: the rerun was stopped", pytrace=False)

    def relay(self, send: Any, connection: Connection, method: str, path: str, body: Any, waits: float) -> Any:
        """Passes on a control call that the test has made. `send` is `Connection.call`."""
        __tracebackhide__ = True
        _, _, sandbox, action = [*path.partition("?")[0].split("/", 3), "", ""][:4]
        request = f"{method} /{action}"
        self.seen.has_faults |= request in _FAULTS or (isinstance(body, dict) and body.get("down") is True)
        self.seen.read_journal |= request == "POST /journal/search"
        self.seen.read_data |= method == "GET" and action.partition("/")[0] in ("snapshot", *DEFINITIONS)
        if self._trial is not None and request == "POST /journal/assert":
            return self._forgive(send, connection, path, body)
        try:
            result = send(connection, method, path, body, waits=waits)
        except CheckFailed:
            if self._trial is None or request != "GET /verify":
                raise
            return None
        if request in _RESETS and self._test is not None and sandbox == self._test.sandbox.name:
            self.seen.resets += 1
            self.start_test(self._test)
        return result

    def _forgive(self, send: Any, connection: Connection, path: str, assertion: dict[str, Any]) -> Any:
        """A variation changes how many calls are made, so an assertion on the journal lets the test go on."""
        if waits := min(assertion.get("timeout_seconds", 0), LONGEST_WAIT_FOR_REQUESTS):
            assertion = assertion | {"timeout_seconds": waits}
        try:
            page = send(connection, "POST", path, assertion, waits=waits)
        except CheckFailed:
            if waits:
                self.seen.is_void = True
                raise
            self.seen.read_journal = True
            return send(connection, "POST", path.removesuffix("assert") + "search", {"match": assertion["match"]})
        self.seen.read_journal |= "times" not in assertion and page["total"] > 1
        return page

    def _begin(self) -> None:
        assert self._test is not None
        if self._trial is not None and self.seen.resets == self._resets:
            trial = self._trial
            fields = without_none(service=trial.service, variation=trial.variation, on=trial.on, skip=trial.skip)
            armed = self._control("POST", "/variations", fields | {"optional": True})
            self._after, self._armed = armed["after"], armed["id"]
        elif self._needs_conduct:
            self._after = self._control("GET", "/journal?limit=0")["total"]

    def _read_conduct(self) -> None:
        conduct = self._control("GET", f"/conduct?after={self._after}")
        self.seen.uses = [record(OperationUse, each) for each in conduct["uses"]]
        self.seen.changes = [record(DataChange, each) for each in conduct["changes"]]
        self.seen.was_varied = conduct["varied"] > 0
        self.seen.has_faults |= conduct["has_faults"]

    def _control(self, method: str, path: str, body: Any = None) -> Any:
        assert self._test is not None
        return self._test.sandbox._api(method, path, body)
