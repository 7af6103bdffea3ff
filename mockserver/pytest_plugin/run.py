"""One pytest process's server or sidecar sandbox, and what happens around each test that uses it."""

import os
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest

from mockserver.client.connection import CheckFailed
from mockserver.client.remote import HttpConnection
from mockserver.errors import MockServerError, did_you_mean
from mockserver.pytest_plugin.running import RunningTest
from mockserver.sandbox import Sandbox, connect
from mockserver.services import DEFINITIONS
from mockserver.settings import FILE_SETTINGS

REQUESTS_SHOWN = 30

_TEST = pytest.StashKey[RunningTest]()
_PASSED = pytest.StashKey[bool]()


class PytestRun:
    def __init__(self, config: pytest.Config) -> None:
        self._root = config.inipath.parent if config.inipath else config.rootpath
        self._files: dict[tuple[str, Path], Mapping[str, Any]] = {}
        files = {name: self._root / file for name in FILE_SETTINGS if (file := config.getini(f"mockserver_{name}"))}
        self._notices: list[str] = []
        with _without_traceback():
            if (url := config.getoption("mockserver_url")) is not None:
                own = {name: files.pop(f"{name}_fixtures", None) for name in DEFINITIONS}
                documents = {name: self._document(name, file) for name, file in own.items() if file}
                token = os.environ.get("MOCKSERVER_CONTROL_TOKEN")
                self._require_same_contract(HttpConnection(url, token), files)
                self.sandbox = connect(url, token=token).new_sandbox()
                config.add_cleanup(self._leave_sidecar)
                self.sandbox.use_fixtures(**documents)
            else:
                self.sandbox = self._start_server(config, files)
            self.sandbox.save_starting_point("project")
        self.sandbox.home, self.sandbox.answers_for_new_sandboxes = (self.sandbox.name, "project"), True
        config.pluginmanager.register(self)

    def sandbox_for(self, item: pytest.Item) -> Iterator[Sandbox]:
        with _without_traceback():
            options = _marker_options(item)
            own = {name: self._document(name, options[name]) for name in DEFINITIONS if options.get(name) is not None}
            sandbox = self.sandbox.new_sandbox() if options.get("isolated") else self.sandbox
            self.sandbox.start_from("project")
            sandbox.strict = options.get("strict", True)
            if own:
                sandbox.use_fixtures(**own)
        test = item.stash[_TEST] = RunningTest(item, sandbox, repr(own))
        item.stash[_PASSED] = False
        item.config.hook.pytest_mockserver_test_started(test=test)
        yield sandbox
        del item.stash[_TEST]
        try:
            item.config.hook.pytest_mockserver_test_ended(test=test)
            if item.stash.get(_PASSED, False):
                _verify(test)  # again, for what the test's other fixtures did on their way out
            else:
                with suppress(CheckFailed, MockServerError):  # or a crash would be blamed on the next test
                    sandbox.verify()
        finally:
            if sandbox is not self.sandbox:
                sandbox.remove()

    def coverage(self) -> list[dict[str, Any]]:
        return self.sandbox.coverage()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        __tracebackhide__ = True
        try:
            result = yield
        finally:
            if _TEST in item.stash:
                item.config.hook.pytest_mockserver_body_ended(test=item.stash[_TEST])
        if _TEST in item.stash:
            _verify(item.stash[_TEST])
            item.stash[_PASSED] = True
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.failed and _TEST in item.stash:
            report.sections.append(("mockserver requests", _requests(item.stash[_TEST].sandbox)))
        return report

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._notices:
            terminalreporter.section("mockserver: the vendor's contract")
            terminalreporter.write_line("\n".join(self._notices))

    def _start_server(self, config: pytest.Config, files: Mapping[str, Path]) -> Sandbox:
        from mockserver.embedded import MockServer

        seed = config.getini("mockserver_seed") or "0"
        if not seed.isdecimal():
            raise MockServerError(f'mockserver_seed is "{seed}"; expected a whole number')
        server = MockServer(seed=int(seed), strict=True, **files)
        config.add_cleanup(server.stop)
        self._notices = server.notices
        return server

    def _require_same_contract(self, sidecar: HttpConnection, files: Mapping[str, Path]) -> None:
        for name, definition in DEFINITIONS.items():
            options = [option for option in definition.files if option in files]
            if not options:
                continue
            own = definition.part("startup", "create")(files, {})
            self._notices += own.notices
            served = sidecar.call("GET", f"/contracts/{name}")["info"]
            if served.get("x-fingerprint") != own.contract.document["info"].get("x-fingerprint"):
                other = "another contract, or other bindings" if "x-fingerprint" in served else "the bundled contract"
                flags = " and ".join(f"--{name}-{option}" for option in definition.options)
                raise MockServerError(
                    f"the project names {files[options[0]]}, but the sidecar serves {definition.title} by {other}; "
                    f"start it with the same {flags}"
                )

    def _leave_sidecar(self) -> None:
        with suppress(MockServerError):  # one that has gone has already failed the tests that needed it
            self.sandbox.remove()

    def _document(self, service: str, source: Any) -> Mapping[str, Any]:
        if isinstance(source, Mapping):
            return source
        if not isinstance(source, str | os.PathLike):
            raise MockServerError(f"the marker's {service} is {source!r:.40}; expected a dict or a file's path")
        key = (service, self._root / source)
        if key not in self._files:
            self._files[key] = Sandbox.self_contained(*key)
        return self._files[key]


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (MockServerError, CheckFailed) as error:
        raise pytest.fail.Exception(f"mockserver: {error}", pytrace=False) from None


def _verify(test: RunningTest) -> None:
    with _without_traceback():
        test.sandbox.verify(ignore=test.ignored)


def _marker_options(item: pytest.Item) -> dict[str, Any]:
    options: dict[str, Any] = {}
    known = (*DEFINITIONS, "isolated", "strict")
    for marker in item.iter_markers("mockserver"):  # the nearest comes first, and wins
        if marker.args:
            raise MockServerError(f"the marker takes only the keywords {', '.join(known)}")
        for name in marker.kwargs.keys() - known:
            raise MockServerError(f'the marker has no option "{name}"{did_you_mean(name, known)}')
        options = {**marker.kwargs, **options}
    return options


def _requests(sandbox: Sandbox) -> str:
    try:
        requests = sandbox.journal.latest(REQUESTS_SHOWN)
    except MockServerError as error:
        return str(error)
    earlier = [f"({requests[0].number - 1} earlier)"] if requests and requests[0].number > 1 else []
    return "\n".join([*earlier, *map(repr, requests)]) or "none were received"
