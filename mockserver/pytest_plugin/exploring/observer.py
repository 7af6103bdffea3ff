"""Follows one run of a test's body: its calls to the control API, its pauses, its errors and its requests."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from types import FrameType
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pytest

from mockserver.client.connection import CheckFailed, Connection
from mockserver.client.service import Fault
from mockserver.errors import MockServerError
from mockserver.exploring.observation import Comparison, Observation, arm, read_trials
from mockserver.exploring.tracebacks import is_library
from mockserver.exploring.values import masked, plain, status_of
from mockserver.exploring.wire_rules import ENDLESS_REPEATS
from mockserver.pytest_plugin.exploring import internals
from mockserver.pytest_plugin.exploring.applications import (
    ApplicationWatch,
    port_of,
    reported_exit_code,
    reported_status,
)
from mockserver.pytest_plugin.exploring.errors import FailedComparison, raised_error, variables_of
from mockserver.pytest_plugin.exploring.frames import owner_of
from mockserver.pytest_plugin.exploring.timeouts import TimeoutProbe
from mockserver.pytest_plugin.exploring.timing import Clocks, deadline
from mockserver.pytest_plugin.exploring.tracing import Senders, client_calls_noted
from mockserver.pytest_plugin.running import RunningTest
from mockserver.runtime.variations.activity import uses_of
from mockserver.runtime.variations.trials import Trial
from mockserver.services import DEFINITIONS

PAUSES_SKIPPED = 1000  # past this it is a loop that waits for something, and real time serves it better
ENDLESS_POLLS = 750  # a client may well count to 600
LONGEST_WAIT_FOR_REQUESTS = 1

_PAUSES_BETWEEN_LOOKS = 25
_RESETS = ("POST /reset", "PUT /fixtures", "PUT /snapshot")
_FAULTS = ("POST /faults", "POST /variations", "POST /disconnect")
_SHORTEST_LATE_PAUSE = 60  # so that a hundred tries outlast a client's deadline of an hour
_LONGEST_ADVANCE = 365 * 86400

_send = Connection.call


class Observer:
    """What the ordinary run and a rerun have in common."""

    is_rerun = False

    def __init__(self, item: pytest.Item, clocks: Clocks) -> None:
        self.item = item
        self.seen = Observation()
        self.resets = 0  # by the body
        self.seconds_paused = 0.0  # by the client, in the ordinary run
        self._clocks = clocks
        self._test: RunningTest | None = None
        self._is_in_body = False
        self._after = 0  # the number of the last request before the body
        self._own_ports: set[object] = set()

    def start_test(self, test: RunningTest) -> None:
        self._test = test
        urls = [test.sandbox.control_url, *test.sandbox._urls.values()]
        self._own_ports.update(filter(None, (urlsplit(url).port for url in urls)))
        if self._is_in_body:
            self._begin()

    @contextmanager
    def around_body(self) -> Iterator[None]:
        __tracebackhide__ = True
        self._is_in_body = True
        if self._test is not None:
            self._begin()
        try:
            with ExitStack() as undo:
                ApplicationWatch(self.item, self.seen, self._last_request, self._own_ports).install(
                    undo, is_rerun=self.is_rerun
                )
                self._install(undo, undo.enter_context(pytest.MonkeyPatch.context()))
                yield
        finally:
            self._is_in_body, self._clocks.on_pause = False, None
            if self._test is not None:
                with suppress(MockServerError):  # the verdict says that the server has gone
                    self.seen.is_strict = self._test.sandbox.strict
                    self._end()

    def _install(self, undo: ExitStack, patch: pytest.MonkeyPatch) -> None:
        def call(connection: Connection, method: str, path: str, body: Any = None, *, waits: float = 0) -> Any:
            __tracebackhide__ = True
            return self._relay(connection, method, path, body, waits)

        patch.setattr(Connection, "call", call)
        self._clocks.on_pause = self._on_pause

    def _on_pause(self, caller: FrameType, seconds: float, is_awaited: bool) -> bool:
        if self._test is None or owner_of(caller, self.item) == "test":
            return False
        self.seen.pauses += 1
        return is_awaited and self._skips(min(float(seconds), _LONGEST_ADVANCE))

    def _relay(self, connection: Connection, method: str, path: str, body: Any, waits: float) -> Any:
        """Passes on a control call that the test has made."""
        __tracebackhide__ = True
        _, _, sandbox, action = [*path.partition("?")[0].split("/", 3), "", ""][:4]
        request = f"{method} /{action}"
        self.seen.has_faults |= request in _FAULTS or (isinstance(body, dict) and body.get("down") is True)
        self.seen.read_journal |= request == "POST /journal/search"
        self.seen.read_data |= method == "GET" and action.partition("/")[0] in ("snapshot", *DEFINITIONS)
        result = self._pass_on(request, connection, path, body, waits)
        if request in _RESETS and self._test is not None and sandbox == self._test.sandbox.name:
            self.resets += 1
            self.start_test(self._test)
        return result

    def _pass_on(self, request: str, connection: Connection, path: str, body: Any, waits: float) -> Any:
        __tracebackhide__ = True
        return _send(connection, request.partition(" ")[0], path, body, waits=waits)

    def _skips(self, seconds: float) -> bool:
        self.seconds_paused += seconds
        return False

    def _begin(self) -> None:
        self._after = self._last_request()

    def _end(self) -> None:
        self.seen.add_activity(self._api, self._after)

    def _last_request(self) -> int:
        with suppress(MockServerError):  # an application may log at any moment, even while the fake is being called
            if self._test is not None:
                return int(self._api("GET", "/journal?limit=0")["total"])
        return 0

    def _api(self, method: str, path: str, body: object = None, *, waits: float = 0) -> Any:
        assert self._test is not None
        sandbox = self._test.sandbox
        return _send(sandbox._client, method, sandbox._path + path, body, waits=waits)


class FirstRun(Observer):
    """Learns what a test calls for, and changes nothing in its run."""

    def __init__(self, item: pytest.Item, clocks: Clocks) -> None:
        super().__init__(item, clocks)
        self.trials: Sequence[Trial] = ()
        self.senders = Senders(item)
        self.strays: set[str] = set()  # requests of listeners that its fixtures have started
        self.has_other_requests = False  # those of its function fixtures
        self.digest = sha256()  # of what its body scripts, and of the replies

    def end_test(self) -> None:
        self.has_other_requests = not self.seen.calls and self._last_request() > 0

    def _install(self, undo: ExitStack, patch: pytest.MonkeyPatch) -> None:
        super()._install(undo, patch)
        self.senders.install(patch)

    def _pass_on(self, request: str, connection: Connection, path: str, body: Any, waits: float) -> Any:
        __tracebackhide__ = True
        if request.partition("/")[2].partition("/")[0] in DEFINITIONS:
            self.digest.update(masked(f"{request} {body}").encode(errors="replace"))
        return super()._pass_on(request, connection, path, body, waits)

    def _end(self) -> None:
        super()._end()
        if self.seen.calls:
            trials, replies = read_trials(self._api, self._after)
            trials = [each for each in trials if not (each.delays and each.request in self.senders.with_timeout)]
            subscriptions = {each.request for each in trials if each.is_subscription}
            self.strays = set(filter(self.senders.is_stray, subscriptions))
            self.trials = [each for each in trials if each.on is None or each.request not in self.strays]
            self.digest.update(replies.encode())


class Times(NamedTuple):
    deadline: float  # in seconds
    real_pauses: float  # the client's pauses are skipped once they have come to so many seconds


class LaterRun(Observer):
    """Arms the variations after as many resets as the test makes."""

    is_rerun = True

    def __init__(self, first: FirstRun, clocks: Clocks, trials: Sequence[Trial], times: Times, *, traced: bool) -> None:
        super().__init__(first.item, clocks)
        self._first = first
        self._trials = trials
        self._is_traced = traced
        self._seconds_allowed, self._real_seconds = times
        self._failure_lasts = any(trial.lasts for trial in trials)
        is_polling = any(trial.family == "polling" for trial in trials)
        self._endless_after = ENDLESS_POLLS if is_polling else ENDLESS_REPEATS
        self._armed: list[int] = []
        self._probing = ExitStack()
        self._compared: FailedComparison | None = None
        self._skipped = 0

    def start_test(self, test: RunningTest) -> None:
        test.ignored |= {"unmet", "mistake", "unanswered"}
        super().start_test(test)
        options = (test.item.config.getoption(f"mockserver_coverage{end}") for end in ("", "_json", "_fail_under"))
        if any(value is not None and value is not False for value in options):
            self._api("POST", "/coverage/pause")

    def take_error(self, error: BaseException) -> None:
        """Reads it at once, while its frames are as they were."""
        sys.setprofile(None)
        self.seen.error = raised_error(error, self.item, self._compared)
        if exit_code := reported_exit_code(self.seen.error):
            self.seen.hidden_errors.append(exit_code)
        entry = error.__traceback__
        while entry is not None and self.seen.error.kind == "check":  # a view that the test calls itself has no client
            if owner_of(entry.tb_frame, self.item) == "test":
                statuses = map(status_of, variables_of(entry.tb_frame, self.item))
                self.seen.hidden_errors += filter(None, map(reported_status, statuses))
            entry = entry.tb_next

    def stop(self) -> None:
        self.seen.is_overdue = True
        pytest.fail("mockserver: the rerun was stopped", pytrace=False)

    def _install(self, undo: ExitStack, patch: pytest.MonkeyPatch) -> None:
        super()._install(undo, patch)
        undo.enter_context(deadline(self._seconds_allowed, self.stop))
        internals.follow_comparisons(patch, self._note_comparison)
        if self._is_traced:
            undo.enter_context(client_calls_noted(self.item, self.seen.client_calls, self._last_request))

    def _note_comparison(self, relation: str, left: object, right: object) -> None:
        self._compared = FailedComparison(sys._getframe(2), Comparison(plain(left), relation, plain(right)))

    def _skips(self, seconds: float) -> bool:
        self._real_seconds -= seconds
        if self._real_seconds >= 0 or self._skipped >= PAUSES_SKIPPED:
            return False
        self._skipped += 1
        self._api("POST", "/clock", {"advance_seconds": seconds})
        if self._failure_lasts:  # so that a client that gives up by the clock does so at once
            is_late = self._skipped > _PAUSES_BETWEEN_LOOKS
            self._clocks.advance(max(seconds, _SHORTEST_LATE_PAUSE) if is_late else seconds)
        if self._skipped % _PAUSES_BETWEEN_LOOKS == 0 and self._is_hopeless():
            self.stop()
        return True

    def _is_hopeless(self) -> bool:
        so_far = Observation()
        so_far.add_activity(self._api, self._after)
        usual = max((use.sent for use in uses_of(self._first.seen.calls)), default=0)
        return any(
            (self._failure_lasts and use.sent >= usual + self._endless_after)
            or max(use.refused, use.polled_in_vain) >= usual + _PAUSES_BETWEEN_LOOKS // 2
            for use in uses_of(so_far.calls)
        )

    def _pass_on(self, request: str, connection: Connection, path: str, body: Any, waits: float) -> Any:
        __tracebackhide__ = True
        if self._trials and request == "POST /journal/assert":
            return self._forgive(connection, path, body)
        try:
            return super()._pass_on(request, connection, path, body, waits)
        except CheckFailed:
            if not self._trials or request != "GET /verify":
                raise
            return None

    def _forgive(self, connection: Connection, path: str, assertion: dict[str, Any]) -> Any:
        """A variation changes how many calls are made, so an assertion on the journal lets the test go on."""
        if waits := min(assertion.get("timeout_seconds", 0), LONGEST_WAIT_FOR_REQUESTS):
            assertion = assertion | {"timeout_seconds": waits}
        try:
            page = _send(connection, "POST", path, assertion, waits=waits)
        except CheckFailed:
            if waits:
                self.seen.is_void = True
                raise
            self.seen.read_journal = True
            return _send(connection, "POST", path.removesuffix("assert") + "search", {"match": assertion["match"]})
        self.seen.read_journal |= "times" not in assertion and page["total"] > 1
        return page

    def _begin(self) -> None:
        super()._begin()
        for earlier in (self.seen.client_calls, self.seen.logs, self.seen.hidden_errors):  # a reset numbers anew
            earlier.clear()
        if self.resets == self._first.resets:
            self._armed = [arm(self._api, trial) for trial in self._trials]
            if self._trials and self._trials[-1].delays:
                self._probing.enter_context(self._timeout_noted())

    @contextmanager
    def _timeout_noted(self) -> Iterator[None]:
        assert self._test is not None
        probe = TimeoutProbe(self._test.sandbox._urls[self._trials[-1].service], Fault(self._api, self._armed[-1]))
        with probe.watching():
            yield
        self.seen.has_timeout = probe.has_timeout

    def _end(self) -> None:
        self._probing.close()
        for call in self.seen.client_calls:
            call.is_raw = is_library(type(call.returned).__module__) and port_of(call.returned) in self._own_ports
        super()._end()
        # Or it would strike a fixture's teardown, or keep a thread of the client's retrying.
        for number, trial in zip(self._armed, self._trials, strict=False):
            if not trial.harmless and (trial.lasts or trial.delays or not self.seen.met([trial])):
                self._api("DELETE", f"/faults/{number}")
