"""Decides which of a sandbox's problems count against a test or a fixture."""

import re
from collections.abc import Collection
from contextlib import suppress

from mockserver.client.connection import CheckFailed
from mockserver.client.journal import Request
from mockserver.client.service import IF_IT_NEED_NOT
from mockserver.pytest_plugin.pollers import REQUESTS_READ, Pollers
from mockserver.pytest_plugin.running import RunningTest
from mockserver.runtime.verdict import STRICT_KINDS, Problem, ProblemKind, texts_to_show
from mockserver.sandbox import Sandbox

STRAYS_SHOWN = 5

_REQUEST = re.compile(r"(in the sandbox \S+: )*(a mistake in )?#\d+ ")  # how the text of a wrong request begins
_ASSUME = "an example that assume() rejects leaves unmet what it has arranged, so call assume before you arrange"


class Judge:
    def __init__(self, shared: Sandbox, *, is_sidecar: bool) -> None:
        self.pollers = Pollers()
        self.late: list[str] = []  # wrong requests that came while no test was there to answer for them
        self.excuses_late = False  # a test that is not strict has run since the last reset
        self._shared = shared
        self.is_sidecar = is_sidecar
        self._ready_for: tuple[str, str] | None = None  # the starting point and the test that `pass_on` reset for
        self._seen: set[str] = set()  # the wrong requests that have been judged since the last reset
        self._last_test = "the first test's set-up"
        self._lenient_tests: set[str] = set()

    def start_from(self, point: str, test: str = "") -> None:
        """Resets the shared sandbox, and keeps what was wrong in it and has not been judged."""
        left_threads = self.pollers.tests_that_left_threads()
        polled = self._polled_meanwhile() if left_threads else []
        ready_for, self._ready_for = self._ready_for, None
        dropped = []
        if ready_for != (point, test):
            dropped = self._shared.start_from(point, keep_problems=False, test=test if self.is_sidecar else None)
        if not self.excuses_late and self._lenient_tests.isdisjoint(left_threads):
            wrong = [
                each
                for each in _without(dropped, polled)
                if each.kind in STRICT_KINDS and _request_of(each) not in self._seen
            ]
            self.late += [f"after {self._last_test}: {text}" for text in texts_to_show(wrong)]
        self._seen.clear()
        self.excuses_late = False

    def pass_on(self, test: RunningTest, point: str, next_test: str) -> bool:
        """Gives a test's last verdict and resets for the next in one call.

        Says False, and changes nothing, if there may be a problem, or a thread that could send a request meanwhile.
        """
        if test.sandbox is not self._shared or self.pollers.are_threads_left():
            return False
        if self._out_of_reach(test, has_unmet=False) or not self._shared.start_if_passed(point, test=next_test):
            return False
        self._ready_for = point, next_test
        return True

    def end_test(self, test: RunningTest) -> None:
        self._last_test = test.item.nodeid
        if not test.sandbox.strict or "mistake" in test.ignored:
            self.excuses_late = True
            self._lenient_tests.add(test.item.nodeid)

    def dismiss(self) -> None:
        """Marks the problems as reported, or a crash would outlive the reset and be blamed on the next test."""
        self._counted(self._shared, ())
        with suppress(CheckFailed):
            self._shared.verify()

    def problems_of_test(self, test: RunningTest) -> list[Problem]:
        if test.sandbox is self._shared:
            problems = self.problems_in_shared(test.ignored)
        else:
            problems = self._counted(test.sandbox, test.ignored) + self._problems_beside(test)
        problems = [each for each in problems if each not in test.defaults]
        if any(each.kind in STRICT_KINDS for each in problems) and (tests := self.pollers.tests_that_left_threads()):
            problems.append(_maybe_late(tests))
        if "unmet" not in test.ignored:
            problems += self._out_of_reach(test, has_unmet=any(each.kind == "unmet" for each in problems))
        return _advised_for_hypothesis(problems) if _is_property_test(test) else problems

    def problems_in_shared(self, ignored: Collection[ProblemKind], *, may_stop_pollers: bool = False) -> list[Problem]:
        """Gives the shared sandbox's problems, but for those caused by threads that outlived an earlier test."""
        problems = self._counted(self._shared, ignored)
        if not any(each.kind in STRICT_KINDS for each in problems):
            return problems
        suspects = self.pollers.left_by_earlier_tests(self._accused_by(problems))
        return _without(problems, suspects if may_stop_pollers else self.pollers.polled(self._shared, suspects))

    def _counted(self, sandbox: Sandbox, ignored: Collection[ProblemKind]) -> list[Problem]:
        problems = sandbox.problems()
        if sandbox is self._shared:
            self._seen.update(map(_request_of, problems))
        lenient = () if sandbox.strict else STRICT_KINDS
        return [each for each in problems if each.kind not in (*ignored, *lenient)]

    def _accused_by(self, problems: list[Problem]) -> list[Request]:
        return [each for each in self._shared.journal.latest(REQUESTS_READ) if _are_about(problems, each)]

    def _polled_meanwhile(self) -> list[Request]:
        """The wrong requests that pollers have sent since the last verdict."""
        unseen = [each for each in self._shared.problems() if _request_of(each) not in self._seen]
        if not unseen:
            return []
        accused = self._accused_by(unseen)
        known = self.pollers.left_by_earlier_tests(accused)
        self.pollers.begin()
        return known + self.pollers.polled(self._shared, [each for each in accused if each not in known])

    def _out_of_reach(self, test: RunningTest, *, has_unmet: bool) -> list[Problem]:
        """A test of a failure passes just as well when its client has the wrong URL."""
        usage = self._shared.usage
        # What the test armed itself is unmet by now, unless it was taken back or cannot be counted.
        own = {name for name in usage.armed if has_unmet or getattr(test.sandbox, name).has_closed_port}
        unread = (test.armed | own) - usage.urls_read
        if not unread:
            return []
        text = (
            "a fault or a script was armed for {0}, but nothing in this run has read {0}.url, so no client can have "
            "met it; give the client that URL, or set it with mockserver_env" + IF_IT_NEED_NOT
        )
        return [Problem("unmet", text.format(name)) for name in sorted(unread - set(self._shared.services_reached()))]

    def _problems_beside(self, test: RunningTest) -> list[Problem]:
        """What an isolated test did to the shared sandbox."""
        repeated = f"in the sandbox {test.sandbox.name}: "
        problems = [each for each in self._counted(self._shared, test.ignored) if not each.text.startswith(repeated)]
        # A request with neither an operation nor a mistake is a readiness probe.
        strays = [each for each in self._shared.journal.latest(REQUESTS_READ) if each.operation or each.mistake]
        if not strays:
            return problems
        unused = [name for name in test.sandbox.definitions if not getattr(test.sandbox, name).latest(1)]
        suspects = [each for each in strays if each.service in unused or _are_about(problems, each)]
        polled = self.pollers.polled(self._shared, suspects)
        if own := [each for each in suspects if each.service in unused and each not in polled]:
            return [_missed_sandbox(own), *_without(problems, polled)]
        return _without(problems, polled)


def summary(problems: list[Problem]) -> str:
    return "\n".join(texts_to_show(problems))


def _request_of(problem: Problem) -> str:
    """The part of its text that stays the same when the request is repeated."""
    match = _REQUEST.match(problem.text)
    return match[0] if match else problem.text


def _is_property_test(test: RunningTest) -> bool:
    return hasattr(getattr(test.item, "function", None), "hypothesis")


def _advised_for_hypothesis(problems: list[Problem]) -> list[Problem]:
    """`optional=True` would also let the examples that ran skip what they arrange."""
    if not any(each.kind == "unmet" for each in problems):
        return problems
    return [
        *(each._replace(text=each.text.removesuffix(IF_IT_NEED_NOT)) for each in problems),
        Problem("unmet", _ASSUME),
    ]


def _are_about(problems: Collection[Problem], request: Request) -> bool:
    openings = (f"a mistake in #{request.number} ", f"#{request.number} ")
    return any(each.kind in STRICT_KINDS and each.text.startswith(openings) for each in problems)


def _without(problems: list[Problem], requests: Collection[Request]) -> list[Problem]:
    return [each for each in problems if not any(_are_about([each], request) for request in requests)]


def _maybe_late(tests: list[str]) -> Problem:
    names = " or ".join(tests[-STRAYS_SHOWN:])
    return Problem(
        "mistake",
        f"if this test made no such request, it came from a thread left running by {names}; "
        "join that thread there, or mark that test with isolated=True",
    )


def _missed_sandbox(requests: list[Request]) -> Problem:
    lines = [
        f"this isolated test's sandbox got no request for {requests[0].service}, but the shared one did, "
        "so a client has kept the shared URL",
        *(f"  {each!r}" for each in requests[:STRAYS_SHOWN]),
        "build the client from this test's own URL, or remove isolated=True",
    ]
    return Problem("mistake", "\n".join(lines))
