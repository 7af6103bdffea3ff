"""Runs a test again with fresh function fixtures and a deadline, and logs no report of it."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, Literal

import pytest

from mockserver.client.connection import Connection
from mockserver.exploring.observation import Observation, RaisedError
from mockserver.pytest_plugin.exploring.alarm import Alarm
from mockserver.pytest_plugin.exploring.errors import raised_error
from mockserver.pytest_plugin.exploring.observing import Observer
from mockserver.pytest_plugin.exploring.sleeps import Sleeps
from mockserver.pytest_plugin.running import RunningTest

TIMES_THE_USUAL = 5  # a rerun may take so many times the test's own time, beside the fixed allowance

Phase = Literal["setup", "call", "teardown"]


class Reruns:
    """A pytest plugin that gives each moment of a run to the current observer."""

    def __init__(self, sleeps: Sleeps, seconds: float) -> None:
        self.observer: Observer | None = None
        self.last_teardown: pytest.CallInfo[None] | None = None
        self.alarm = Alarm()
        self._sleeps = sleeps
        self._seconds = seconds

    def deadline_for(self, usual_seconds: float) -> float:
        return self._seconds + TIMES_THE_USUAL * usual_seconds

    def run(self, item: pytest.Function, observer: Observer, *, deadline: float, next_node: Any) -> Observation:
        """Tears down whatever `next_node` does not need."""
        self.observer = observer
        seen, hooks = observer.seen, item.ihook
        try:
            with _as_new(item):
                self.alarm.set(deadline, observer.stop)
                set_up = _phase(item, "setup", partial(hooks.pytest_runtest_setup, item=item))
                failure = set_up.excinfo or _phase(item, "call", partial(hooks.pytest_runtest_call, item=item)).excinfo
                if "tmp_path" in item._request.fixturenames:  # its teardown needs some report
                    hooks.pytest_runtest_makereport(item=item, call=pytest.CallInfo.from_call(lambda: None, "setup"))
                # Wider fixtures may take their time, as they would have without exploring.
                self.alarm.set(deadline if next_node is item.parent else 0, observer.stop)
                tear_down = partial(hooks.pytest_runtest_teardown, item=item, nextitem=next_node)
                self.last_teardown = _phase(item, "teardown", tear_down)
        finally:
            self.alarm.cancel()
            self.observer = None
        if failure and seen.escape is None:
            escape = raised_error(failure.value, item)
            if set_up.excinfo or str(failure.value).startswith("mockserver: "):
                seen.trouble = escape.summary
            else:  # unittest keeps a failure for the report, and does not raise it
                seen.escape = escape
        return seen

    def take_hidden_error(self, escape: RaisedError) -> None:
        if self.observer is not None:
            self.observer.take_hidden_error(escape)

    def pytest_mockserver_test_started(self, test: RunningTest) -> None:
        if self.observer is not None:
            self.observer.start_test(test)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        observer = self.observer
        if observer is None:
            return (yield)
        observer.enter_body()
        clocks = self._sleeps.clocks_ahead(lambda: observer.seconds_ahead) if observer.failure_lasts else nullcontext()
        try:
            with _relayed(observer), self._sleeps.skipped_if(observer.skips_sleep), clocks:
                return (yield)
        except BaseException as error:
            observer.take_error(error, item)
            raise
        finally:
            if observer.is_rerun:
                self.alarm.cancel()
            observer.leave_body()


def _phase(item: pytest.Item, when: Phase, hook: Callable[[], None]) -> pytest.CallInfo[None]:
    call = pytest.CallInfo.from_call(hook, when, reraise=(pytest.exit.Exception, KeyboardInterrupt))
    if kept := getattr(item, "_excinfo", None):  # by unittest
        call.excinfo = kept[0]
        kept.clear()
    return call


@contextmanager
def _as_new(item: pytest.Function) -> Iterator[None]:
    """pytest has no public way to run an item twice; this is what pytest-rerunfailures does too."""
    sections, properties = len(item._report_sections), len(item.user_properties)
    if item.cls is not None:
        vars(item).pop("_instance", None)
        vars(item).pop("_obj", None)
    item._initrequest()
    item.mockserver_rerun = True  # type: ignore[attr-defined]
    try:
        yield
    finally:
        item.mockserver_rerun = False  # type: ignore[attr-defined]
        del item._report_sections[sections:], item.user_properties[properties:]


@contextmanager
def _relayed(observer: Observer) -> Iterator[None]:
    send = Connection.call

    def call(connection: Connection, method: str, path: str, body: Any = None, *, waits: float = 0) -> Any:
        __tracebackhide__ = True
        return observer.relay(send, connection, method, path, body, waits)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Connection, "call", call)
        yield
