"""`mockserver run --explore`, on clients that know only their variables."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from mockserver.cli import main
from tests.runner.test_run import PRELUDE
from tests.sidecar.programs import program
from tests.support import posix_only

pytestmark = posix_only

CREATE = """
create() { call -f "${2:-$EVOAI_URL}/knowledge-bases" -H "Authorization: Bearer $EVOAI_KB_KEY" \\
    -H "Content-Type: application/json" -d "{\\"name\\": \\"$1\\"}"; }
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("node"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_script(script, *flags):
    Path("script.sh").write_text(PRELUDE + CREATE + script)
    return main(["run", *flags, "--", "sh", "-e", "script.sh"])


def headings(output):
    return re.findall(r"^(?:BUG|TO REVIEW).*", output, re.MULTILINE)


def test_a_node_clients_bugs_are_found_and_each_printed_line_fails_until_it_is_mended(monkeypatch, capfd):
    words = ["--", program("node"), "client.test.mjs"]
    monkeypatch.setenv("FLAWS", "mistake")
    assert main(["run", "--explore", *words]) == 1
    assert "a mistake in #6 evoai   DELETE" in capfd.readouterr().err

    monkeypatch.setenv("FLAWS", "first-page repeat")
    words.insert(2, "--test-name-pattern=finds")
    assert main(["run", "--explore", "--jobs", "2", *words]) == 1
    output = capfd.readouterr().out
    assert headings(output) == [
        "BUG: a duplicate knowledge base is left after a failure",
        "BUG: short_pages on GET /v1/knowledge-bases changes the result",
    ]
    lines = [shlex.split(line) for line in re.findall(r"^ +mockserver (run .*)", output, re.MULTILINE)]
    assert [main(line) for line in lines] == [1, 1]
    monkeypatch.delenv("FLAWS")
    assert main(lines[1]) == 0


def test_a_variation_is_armed_in_each_sandbox_and_a_finding_can_be_accepted(project, capfd):
    script = "control PUT a; control POST a/reset; url=$MOCKSERVER_URL/~a/evoai/v1; create x $url || create x $url"
    assert run_script(script, "--explore", "--json", "report.json", "--junit", "report.xml") == 1
    output, errors = capfd.readouterr()
    duplicate = "a duplicate knowledge base is left after a failure"
    assert [each for each in headings(output) if each.startswith("BUG")] == [f"BUG: {duplicate}"]
    assert "The requests may belong to separate tests" in output
    assert re.search(r"exploring \[#{30}\] (\d+)/\1\n", errors)
    assert json.loads((project / "report.json").read_text())["findings"][0]["cause"] == duplicate
    assert duplicate in (project / "report.xml").read_text()

    assert run_script(script, "--explore-accept") == 0
    assert duplicate in (project / "mockserver-findings.yaml").read_text()


def test_a_later_tests_create_is_no_bug_and_an_entry_covers_only_the_tests_that_failed(project, capfd):
    script = """
        create x || { echo "not ok 1 - creates"; create x; exit 1; }
        call -f "$EVOAI_URL/agent" -H "Authorization: Bearer $EVOAI_AGENT_KEY" -D headers
        if grep -qi "connection: close" headers; then echo "not ok 2 - $NAME"; exit 1; fi
    """
    assert run_script(script, "--explore-accept", "--env", "NAME=keeps alive") == 0
    output = capfd.readouterr().out
    assert "TO REVIEW (accepted): a duplicate knowledge base" in output
    assert "exit code 1; failed tests: keeps alive" in (project / "mockserver-findings.yaml").read_text()


def test_an_id_that_an_earlier_test_never_got_is_no_bug(capfd):
    script = """
        id=undefined; create x && id=00000000-0000-4000-8000-000000000000
        call -f -X DELETE "$EVOAI_URL/knowledge-bases/$id" -H "Authorization: Bearer $EVOAI_KB_KEY"
    """
    assert run_script(script, "--explore") == 0
    assert "TO REVIEW: a wrong request" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("again", "reason"), [("exit 3", "fails when it is rerun unchanged"), ("exit 0", "keep a cache")]
)
def test_a_command_that_cannot_be_explored_fails(again, reason, capfd):
    assert run_script(f"[ ! -e ran ] || {again}; touch ran; right default", "--explore") == 1
    assert reason in capfd.readouterr().out


def test_a_signal_ends_exploring_and_nothing_is_accepted(project):
    script = "[ ! -e ran ] || { kill -TERM $PPID; sleep 600; }; touch ran; right default"
    assert run_script(script, "--explore-accept") == 143
    assert not list(project.glob("*.yaml"))


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--vary", "evoai.short_pages"], 1, 'the variation "short_pages" never happened'),
        (["--vary", "evoai.short_page"], 2, 'did you mean "short_pages"'),
        (["--vary", "evoai.lost_reply,on=getAgnt"], 2, "getAgent"),
        (["--vary", "lost_reply"], 2, "expected SERVICE.NAME"),
        (["--vary", "evoai.lost_reply", "--explore"], 2, "leave out --explore"),
        (["--explore", "--jobs", "0"], 2, "--jobs must"),
        (["--explore", "--findings", "client.mjs"], 2, "client.mjs"),
    ],
)
def test_flags_that_cannot_do_what_they_say(flags, status, message, capfd):
    assert run_script("right default", *flags) == status
    assert message in capfd.readouterr().err
