"""Keeps what markers, imports and fixtures of a wider scope arrange, for as long as their scope lasts."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import pytest

from mockserver.errors import MockServerError
from mockserver.pytest_plugin.environment import Environment
from mockserver.pytest_plugin.failures import failure, without_traceback
from mockserver.pytest_plugin.layers import PROJECT, Layer, Layers
from mockserver.pytest_plugin.markers import Node, fixtures_of, switches_of
from mockserver.pytest_plugin.project import Project
from mockserver.pytest_plugin.running import RunningTest
from mockserver.pytest_plugin.verdict import Judge, summary
from mockserver.runtime.verdict import Problem


@dataclass
class _WideFixture:
    before: str  # the starting point that its set-up began at
    interrupted: RunningTest | None  # the test that asked for it midway
    is_nested: bool  # a test or another fixture was under way, so the sandbox could not be reset for it
    earlier_requests: int = 0
    earlier_problems: list[Problem] = field(default_factory=list)
    layer: Layer | None = None
    problem: str | None = None  # what was wrong in its set-up
    is_teardown_judged: bool = False
    armed: frozenset[str] = frozenset()  # the services that it armed a fault or a script for
    has_transport: bool = False


class Scopes:
    def __init__(
        self, project: Project, environment: Environment, judge: Judge, running_test: Callable[[], RunningTest | None]
    ) -> None:
        self._running_test = running_test
        self._project = project
        self._environment = environment
        self._judge = judge
        self._shared = project.sandbox
        self._layers = Layers(project.sandbox)
        self._fixtures: dict[pytest.FixtureRequest, _WideFixture] = {}
        self._setting_up: set[pytest.FixtureRequest] = set()
        self._marked: set[Node] = set()
        self._problem_to_imports: str | None = None

    def end_imports(self) -> None:
        """What the application did as it was imported counts as the first session fixture."""
        with suppress(MockServerError):  # each test will meet the same error as it starts
            if not self._shared.journal.latest(1):
                return
            if problems := self._judge.problems_in_shared(["unmet"]):
                self._problem_to_imports = f"while the tests were imported: {summary(problems)}"
            self._judge.dismiss()
            self._layers.add(0, PROJECT)

    def prepare_for_test(self, item: pytest.Item) -> str:
        """Puts the shared sandbox at the test's starting point, and names that point."""
        if self._problem_to_imports:
            raise MockServerError(self._problem_to_imports)
        for request, fixture in self._fixtures.items():
            if fixture.problem and request.fixturename in getattr(item, "fixturenames", ()):
                raise MockServerError(fixture.problem)
        self._apply_markers(item)
        return self._go_to(self._layers.top(), item)

    def next_point(self) -> str:
        """The starting point of the next test, unless a marker or a wider fixture comes or goes before it."""
        return self._layers.top()

    def hand_over(self, test: RunningTest) -> None:
        """Counts as the test's own what the wider fixtures that it uses have done with the handles."""
        used = getattr(test.item, "fixturenames", ())
        for request, fixture in self._fixtures.items():
            if request.fixturename not in used:
                continue
            self._shared.usage.has_transport |= fixture.has_transport
            # An autouse fixture also reaches tests that have nothing to do with the service.
            is_named = fixture.armed and request.fixturename in _parameters_of(test.item)
            test.armed |= fixture.armed if is_named else fixture.armed.intersection(used)

    def begin_set_up(self, request: pytest.FixtureRequest) -> None:
        test = self._running_test()
        with suppress(MockServerError):  # the test will meet the same error as it starts
            if test is None and not self._setting_up:
                self._apply_markers(request.node)
                point = self._go_to(self._layers.seen_from(_depth(request.node)), request.node)
                self._judge.pollers.begin()
                fixture = _WideFixture(point, None, is_nested=False)
            else:
                requests = sum(each.number for each in self._shared.journal.latest(1))
                fixture = _WideFixture(self._layers.save(), test, True, requests, self._shared.problems())
            self._fixtures[request] = fixture
            self._setting_up.add(request)

    def end_set_up(self, request: pytest.FixtureRequest, has_succeeded: bool) -> None:
        if request not in self._setting_up:
            return
        self._setting_up.remove(request)
        fixture, usage = self._fixtures[request], self._shared.usage
        fixture.armed, fixture.has_transport = frozenset(usage.armed), usage.has_transport
        with without_traceback(request.session):
            if has_succeeded:
                fixture.layer = self._layers.add(_depth(request.node), fixture.before)
            if fixture.interrupted:
                self._hide_from_test(fixture, fixture.interrupted)
                self._bring_to_isolated_test(request, fixture.layer, fixture.interrupted)
            elif not fixture.is_nested:
                problems = self._judge.problems_in_shared(["unmet"])
                self._judge.dismiss()
                if problems and has_succeeded:
                    fixture.problem = f'in the fixture "{request.fixturename}": {summary(problems)}'
                    raise failure(fixture.problem)

    def begin_teardown(self, request: pytest.FixtureRequest) -> None:
        fixture = self._fixtures.get(request)
        if fixture and fixture.layer and self._running_test() is None and not self._setting_up:
            with without_traceback(request.session):
                self._go_to(self._layers.seen_from(fixture.layer.depth), request.node)
            self._judge.pollers.begin()
            fixture.is_teardown_judged = True

    def end_teardown(self, request: pytest.FixtureRequest) -> None:
        fixture = self._fixtures.pop(request, None)
        if fixture is None or fixture.layer is None:
            return
        with without_traceback(request.session):
            self._remove(fixture.layer)
            if fixture.is_teardown_judged and (problems := self._judge.problems_in_shared([], may_stop_pollers=True)):
                self._judge.dismiss()
                raise failure(f'in the teardown of the fixture "{request.fixturename}": {summary(problems)}')

    def _hide_from_test(self, fixture: _WideFixture, test: RunningTest) -> None:
        """The test keeps the fixture's data and answers for its mistakes, but not for its requests or its defaults."""
        new = [each for each in self._shared.problems() if each not in fixture.earlier_problems]
        test.defaults |= {each for each in new if each.kind == "unmet"}
        self._shared.journal.forget(after=fixture.earlier_requests)

    def _bring_to_isolated_test(self, request: pytest.FixtureRequest, layer: Layer | None, test: RunningTest) -> None:
        if layer is None or test.sandbox is self._shared or self._setting_up:  # an outer fixture's layer includes it
            return
        try:
            test.sandbox.apply_change(self._shared, before=layer.before, after=layer.after)
        except MockServerError as error:
            raise MockServerError(
                f'the fixture "{request.fixturename}" came too late for this isolated test: {error}; '
                "name the fixture as an argument of the test"
            ) from None

    def _apply_markers(self, innermost: Node) -> None:
        for node in innermost.listchain():
            assert isinstance(node, Node)
            if node not in self._marked and (sources := fixtures_of(node)):
                documents = {name: self._project.document(name, source) for name, source in sources.items()}
                before = self._layers.seen_from(_depth(node))
                self._judge.start_from(before)
                self._shared.use_fixtures(**documents)
                node.addfinalizer(partial(self._end_marker, node, self._layers.add(_depth(node), before)))
                self._marked.add(node)

    def _end_marker(self, node: Node, layer: Layer) -> None:
        self._marked.remove(node)
        with without_traceback(node.session):
            self._remove(layer)

    def _remove(self, layer: Layer) -> None:
        self._layers.remove(layer)
        if not self._setting_up:  # a set-up that is under way still needs the point that it began at
            self._layers.remove_unused_points()

    def _go_to(self, point: str, node: Node) -> str:
        self._shared.strict = switches_of(node).strict
        self._judge.start_from(point, node.nodeid)
        self._shared.usage.armed.clear()
        self._shared.usage.has_transport = False
        self._environment.point_at(self._shared, point)
        return point


def _parameters_of(item: pytest.Item) -> list[str]:
    return list(inspect.signature(item.function).parameters) if isinstance(item, pytest.Function) else []


def _depth(node: Node) -> int:
    return len(node.listchain())
