"""Decides which of a sandbox's problems count against a test or a fixture."""

from collections.abc import Collection
from contextlib import suppress

from mockserver.client.connection import CheckFailed
from mockserver.client.journal import Request
from mockserver.pytest_plugin.pollers import REQUESTS_READ, Pollers
from mockserver.pytest_plugin.running import RunningTest
from mockserver.runtime.verdict import STRICT_KINDS, Problem, ProblemKind, texts_to_show
from mockserver.sandbox import Sandbox

STRAYS_SHOWN = 5


class Judge:
    def __init__(self, shared: Sandbox) -> None:
        self.pollers = Pollers()
        self._shared = shared

    def problems_of_test(self, test: RunningTest) -> list[Problem]:
        if test.sandbox is self._shared:
            problems = self.problems_in_shared(test.ignored)
        else:
            problems = _counted(test.sandbox, test.ignored) + self._problems_beside(test)
        problems = [each for each in problems if each not in test.defaults]
        if any(each.kind in STRICT_KINDS for each in problems) and (tests := self.pollers.tests_that_left_threads()):
            problems.append(_maybe_late(tests))
        return problems

    def problems_in_shared(self, ignored: Collection[ProblemKind], *, may_stop_pollers: bool = False) -> list[Problem]:
        """Gives the shared sandbox's problems, but for those caused by threads that outlived an earlier test."""
        problems = _counted(self._shared, ignored)
        if not any(each.kind in STRICT_KINDS for each in problems):
            return problems
        accused = [each for each in self._shared.journal.latest(REQUESTS_READ) if _are_about(problems, each)]
        suspects = self.pollers.left_by_earlier_tests(accused)
        return _without(problems, suspects if may_stop_pollers else self.pollers.polled(self._shared, suspects))

    def _problems_beside(self, test: RunningTest) -> list[Problem]:
        """What an isolated test did to the shared sandbox."""
        repeated = f"in the sandbox {test.sandbox.name}: "
        problems = [each for each in _counted(self._shared, test.ignored) if not each.text.startswith(repeated)]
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


def dismiss_problems(sandbox: Sandbox) -> None:
    """Marks the problems as reported, or a crash would outlive the reset and be blamed on the next test."""
    with suppress(CheckFailed):
        sandbox.verify()


def summary(problems: list[Problem]) -> str:
    return "\n".join(texts_to_show(problems))


def _counted(sandbox: Sandbox, ignored: Collection[ProblemKind]) -> list[Problem]:
    lenient = () if sandbox.strict else STRICT_KINDS
    return [each for each in sandbox.problems() if each.kind not in (*ignored, *lenient)]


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
