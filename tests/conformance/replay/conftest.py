import json
from typing import NamedTuple

import pytest

from mockserver.cli import main
from mockserver.embedded import MockServer
from tests.conformance.replay.support import KEYS, OTHER_ACCOUNT, record
from tests.conformance.support import PROFILES


class Outcome(NamedTuple):
    status: int
    output: str
    report: dict

    def tests(self, status):
        """The reason for each test with this result, by the test's own name."""
        results = [each for each in self.report["results"] if each["kind"] == "test" and each["status"] == status]
        return {each["name"].rpartition("::")[2]: each["unchecked"] for each in results}

    def differences(self, *, additions=False):
        found = [each for each in self.report["differences"] if each["is_addition"] == additions]
        return {(each["field"], each["recorded"], each["replayed"]) for each in found}


@pytest.fixture(scope="session")
def usage(tmp_path_factory):
    """The recording of examples/ and of suite.py."""
    return record(tmp_path_factory.mktemp("replay") / "usage.har", "examples", "tests/conformance/replay/suite.py")


@pytest.fixture(scope="session")
def _other_server(tmp_path_factory):
    fixtures = tmp_path_factory.mktemp("account") / "evoai.json"
    fixtures.write_text(json.dumps(OTHER_ACCOUNT))
    server = MockServer(evoai_fixtures=fixtures, seed=99, strict=False)
    yield server
    server.stop()


@pytest.fixture
def other(_other_server):
    """A second fake in the role of the real services, with other data, keys and seed."""
    _other_server.start_from(keep_problems=False)
    _other_server.jevalan.require_token(KEYS["JEVALAN_TOKEN"])
    yield _other_server
    assert "crash" not in [each.kind for each in _other_server.problems()]


@pytest.fixture
def replay(monkeypatch, capsys, tmp_path):
    """Runs the command in this process."""
    for profile in PROFILES.values():
        for name in profile.special_keys:
            monkeypatch.delenv(name, raising=False)

    def run(*words, **variables):
        for name, value in (KEYS | variables).items():
            monkeypatch.setenv(name, value)
        report = tmp_path / "report.json"
        report.unlink(missing_ok=True)
        status = main(["replay", "--rate", "10000", "--json", str(report), *map(str, words)])
        text = report.read_text() if report.exists() else ""
        return Outcome(status, "".join(capsys.readouterr()), json.loads(text or "{}"))

    return run
