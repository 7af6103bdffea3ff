import json
import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from mockserver.cli import main
from mockserver.services.jevalan.service import JevalanService
from tests.conformance.support import PROFILES, dialect
from tests.support import command, environment

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose


@pytest.fixture
def conform(monkeypatch, capsys):
    """Runs the command in this process, and gives its status and all that it printed."""
    for profile in PROFILES.values():
        for name in (*profile.key_of_scheme.values(), *profile.special_keys):
            monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HYPOTHESIS_STORAGE_DIRECTORY", "")
    import mockserver.conformance.run  # noqa: F401

    def run(*words, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        status = main(["conform", "--rate", "10000", *map(str, words)])
        return status, "".join(capsys.readouterr())

    return run


def test_the_default_run_passes_both_whole_contracts_and_leaves_only_its_reports(tmp_path):
    done = command("conform", "--seed", 1, "--json", "report.json", "--junit", "report.xml", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.json", "report.xml"]
    report = json.loads((tmp_path / "report.json").read_text())
    for service in ("evoai", "jevalan"):
        reached = [each["name"] for each in report["results"] if each["service"] == service and each["successes"]]
        assert reached == list(dialect(service).contract.operations)
        assert set(report["phases"][service]) == {"examples", "coverage", "fuzzing", "stateful"}
    assert {each["status"] for each in report["results"]} == {"passed"}
    assert len(ElementTree.parse(tmp_path / "report.xml").findall(".//testcase")) == len(report["results"])
    assert "evoai: generated requests, stateful phase" in done.stderr
    assert "except not_a_server_error: A node fails with 502" in done.stdout


def test_a_wrong_key_fails_the_run_and_is_not_shown(conform, evoai):
    status, output = conform("--evoai-url", evoai.url, "--only", "listTags", EVOAI_KB_KEY="evo_kb_mistyped")
    assert status == 1
    assert "not checked: valid requests got 401" in output
    assert "no operation succeeded" in output
    assert "mistyped" not in output


def test_a_crash_of_the_runs_own_fake_fails_it_even_where_no_check_notices(conform, monkeypatch):
    respond = JevalanService.respond

    def crash_on_the_first_look(service, state, exchange):
        return 1 / 0 if exchange.path == "/v1/flows" else respond(service, state, exchange)

    assert conform("--only", "J1-token")[0] == 0
    monkeypatch.setattr(JevalanService, "respond", crash_on_the_first_look)
    status, output = conform("--only", "health")
    assert (status, "ZeroDivisionError" in output) == (1, True)


def test_a_server_that_does_not_answer_fails_the_run(conform):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        status, output = conform("--jevalan-url", f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert status == 1
    assert "no whole reply came" in output


def test_the_token_comes_from_the_environment(conform, jevalan):
    jevalan.require_token("s3cret")
    status, output = conform("--jevalan-url", jevalan.url, "--only", "J1", "--only", "J6", JEVALAN_TOKEN="s3cret")
    assert (status, "Rules: 5 passed." in output) == (0, True), output


@pytest.mark.parametrize(
    ("words", "variables", "problem"),
    [
        (["--evoai-url", "http://127.0.0.1:1"], {}, "must end in /v1"),
        (["--evoai-url", "http://127.0.0.1:1/v1"], {}, "set EVOAI_AGENT_KEY, EVOAI_KB_KEY or both"),
        (["--evoai-url", "http://127.0.0.1:1/v1"], {"EVOAI_KB_KEY": "a\nb"}, "EVOAI_KB_KEY holds a character"),
        (["--evoai-url", ""], {}, "must look like"),
        (["--jevalan-url", "http://me:secret@127.0.0.1:1"], {}, "no credentials"),
        (["--allow-chat"], {}, "needs --allow-writes"),
        (["--evoai-bindings", "b.yaml"], {}, "--evoai-bindings needs --evoai-contract"),
        (["--evoai-contract", "c.yaml", "--jevalan-url", "http://127.0.0.1:1"], {}, "--evoai-contract would go unused"),
        (["--rate", "0"], {}, "--rate must be"),
        (["--examples", "0"], {}, "--examples must be"),
        (["--seed", "-1"], {}, "--seed must lie"),
        (["--json", "."], {}, "cannot write"),
        (["--jevalan-url", "http://127.0.0.1:1", "--only", "listFlow"], {}, 'did you mean "listFlows"'),
    ],
)
def test_bad_usage_is_explained(conform, words, variables, problem):
    status, output = conform(*words, **variables)
    assert status == 2
    assert problem in output


def test_the_user_whose_conversations_are_read_can_be_named(conform, evoai):
    words = ["--evoai-url", evoai.url, "--only", "E10-default-limit"]
    assert conform(*words, EVOAI_AGENT_KEY=evoai.agent_key)[0] == 0
    assert "no more than 20 conversations" in conform(*words, "--evoai-user", "nobody")[1]


def test_the_help_needs_no_extra():
    hide = "import sys; sys.modules.update(requests=None, schemathesis=None, urllib3=None)"
    code = f"{hide}; from mockserver.cli import main; main(['conform', '--help'])"
    shown = subprocess.check_output([sys.executable, "-c", code], env=environment(), text=True)
    assert "--evoai-user ID" in shown


def test_a_missing_extra_is_explained(conform, monkeypatch):
    monkeypatch.setitem(sys.modules, "schemathesis", None)
    status, output = conform()
    assert status == 2
    assert "[conformance]" in output
