"""`mockserver run` in this process, around shell commands that send their requests with curl."""

import json
import sys
from xml.etree import ElementTree

import pytest

from mockserver.cli import main
from tests.support import posix_only

pytestmark = posix_only

PRELUDE = """
call() { curl -s --noproxy '*' -o /dev/null "$@"; }
control() { method=$1 path=$2; shift 2; call -f -X $method "$MOCKSERVER_URL/sandboxes/$path" "$@"; }
right() { call "$MOCKSERVER_URL/~$1/evoai/v1/agent" -H "Authorization: Bearer $EVOAI_AGENT_KEY"; }
wrong() { call "$MOCKSERVER_URL/~$1/evoai/v1/agent" -H "Authorization: Bearer $EVOAI_KB_KEY"; }
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(script, *flags):
        status = main(["run", *flags, "--", "sh", "-ec", PRELUDE + script])
        output = capfd.readouterr()
        return status, output.out, output.err

    return run


def test_the_variables_replace_the_shells_and_lead_to_the_fake(run, monkeypatch):
    for name in ("EVOAI_URL", "EVOAI_AGENT_KEY", "EVOAI_KB_KEY", "JEVALAN_URL", "JEVALAN_TOKEN", "MOCKSERVER_URL"):
        monkeypatch.setenv(name, "real")
    script = """
        call -f "$API/knowledge-bases" -H "Authorization: Bearer $EVOAI_KB_KEY"
        call -f "$EVOAI_URL/agent" -H "Authorization: Bearer $EVOAI_AGENT_KEY"
        call -f "$JEVALAN_URL/v1/flows" -H "Authorization: Bearer $JEVALAN_TOKEN"
        echo "$CONFIG"
    """
    flags = ["--env", "API={evoai.url}", "--env", 'CONFIG={"key": "{evoai.kb_key}"} #{{x}}']
    assert run(script, *flags) == (0, '{"key": "evo_kb_test"} #{x}\n', "mockserver: no problem in 3 requests\n")


def test_a_key_that_the_fixtures_lack_is_empty(run, monkeypatch, tmp_path):
    monkeypatch.setenv("EVOAI_AGENT_KEY", "real")
    (tmp_path / "evoai.yaml").write_text("version: 1\nworkspaces: [{name: mine, knowledge_keys: [my-key]}]")
    assert run('echo "$EVOAI_AGENT_KEY/$EVOAI_KB_KEY"', "--evoai-fixtures", "evoai.yaml")[1] == "/my-key\n"


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("true", 1, "sent no request"),
        ("control PUT a; control GET a/verify", 1, "sent no request"),
        ("wrong default; exit 7", 7, "a mistake in #1"),
        ("kill -KILL $$", 137, "exited with 137"),
        ("wrong default", 1, "1 problem in the sandbox default"),
        ("wrong default; control POST default/reset; right default", 1, "1 problem in the sandbox default"),
        ("wrong default; control POST 'default/reset?keep_problems=true'", 1, "1 problem in the sandbox default"),
        ("control PUT a; wrong a; control DELETE a; control PUT a; right a", 1, "1 problem in the sandbox a"),
        ("""control PUT a; control PUT b -d '{"parent": "a"}'; wrong b""", 1, "in the sandbox b: a mistake"),
        ("""right default; control POST default/faults -d '{"service": "evoai", "error": 503}'""", 1, "never fired"),
        ("wrong default; ! control GET default/verify; wrong default", 1, "1 problem in the sandbox default"),
        ("wrong default; control GET 'default/verify?strict=false'; control POST default/reset", 0, "no problem"),
        ("""control PUT a -d '{"strict": false}'; wrong a; right default""", 0, "in 2 requests to 2 sandboxes"),
    ],
)
def test_the_verdict(run, script, status, message):
    code, _, errors = run(script)
    assert code == status, errors
    assert errors.count(message) == 1


def test_the_files_cover_every_sandbox(run, tmp_path):
    script = """
        control PUT gone; wrong gone; control POST gone/reset; right gone; control DELETE gone
        control PUT idle; control PUT kept; right kept
    """
    status, output, _ = run(script, "--record", "a.har", "--coverage", "c.json", "--junit", "j.xml", "--json", "r.json")
    assert status == 1
    log = json.loads((tmp_path / "a.har").read_text())["log"]
    assert ([page["title"] for page in log["pages"]], len(log["entries"])) == (["gone", "kept"], 3)
    assert "evo_agent_test" not in str(log)
    assert "met:   success, invalid_api_key" in output
    assert json.loads((tmp_path / "c.json").read_text())["operations"]["evoai"]["GET /v1/agent"]["success"] == 2
    cases = ElementTree.parse(tmp_path / "j.xml").findall(".//testcase")
    assert [(case.get("name"), len(case)) for case in cases[1:]] == [("gone", 1), ("kept", 0)]
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["passed"], report["exit_code"]) == (False, 0)
    assert [[problem["kind"] for problem in each["problems"]] for each in report["sandboxes"]] == [["mistake"], []]

    recording = (tmp_path / "a.har").read_bytes()
    assert run("true", "--record", "a.har", "--junit", "j.xml", "--json", "r.json")[0] == 1
    assert (tmp_path / "a.har").read_bytes() == recording
    assert "sent no request" in ElementTree.parse(tmp_path / "j.xml").find(".//failure").text


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        *(([flag, "package.json"], "exists and is not") for flag in ("--record", "--coverage", "--junit", "--json")),
        (["--json", "a", "--junit", "./a"], "would overwrite"),
        (["--env", "API"], "expected NAME=value"),
        (["--env", "API={evoai.ulr}"], 'did you mean "evoai.url"'),
        (["--snapshot", "missing.json"], "cannot be read"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(run, tmp_path, flags, cause):
    (tmp_path / "package.json").write_text('{"version": "1.0.0"}')
    status, output, errors = run("echo ran", *flags)
    assert (status, output) == (2, "")
    assert cause in errors


@pytest.mark.parametrize(
    ("words", "status"), [([], 2), (["--coverage", "npm", "test"], 2), (["--", "no-such-program"], 127), (["/"], 126)]
)
def test_a_command_that_cannot_run(words, status, capfd):
    assert main(["run", *words]) == status
    assert capfd.readouterr().err.count("\n") == 1


def test_our_plugin_uses_the_same_server_and_keeps_its_own_verdict(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "test_it.py").write_text("""
import contextlib, pytest, urllib.request

MARKS = [pytest.mark.mockserver(strict=False, isolated=each) for each in (False, True, False)]

@pytest.mark.parametrize("_", [pytest.param(0, marks=each) for each in MARKS])
def test_it_may_err(evoai, _):
    with contextlib.suppress(OSError):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(evoai.url + "/agent")
""")
    status, output, errors = run(f"{sys.executable} -m pytest -p mockserver -q")
    assert (status, errors) == (0, "mockserver: no problem in 3 requests to 2 sandboxes\n"), output
