import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

from mockserver import connect
from tests.support import Caller, Sidecar, command, environment, http, posix_only


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_printed_curl_line_works_and_each_request_gets_a_line():
    with Sidecar(env={"JEVALAN_TOKEN": "real-token"}) as sidecar:
        curl = shlex.split(re.search("Try: (.*)", sidecar.banner)[1])
        assert json.loads(subprocess.check_output([*curl, "-s", "--noproxy", "*"]))["total"] == 25
        Caller(connect(sidecar.control_url).new_sandbox("job").evoai.url, "evo_kb_test").request("GET", "/agent")
        http().get(f"{sidecar.jevalan_url}/v1/flows?token=real-token")
        output = sidecar.stop()
    listed, refused, unauthorized = (line.split(" ", 1)[1] for line in output.splitlines())
    assert listed == "evoai   GET /v1/knowledge-bases?limit=2 -> 200"
    assert refused.startswith("~job evoai   GET /v1/agent -> 401 invalid_api_key: this route needs an agent key")
    assert unauthorized.startswith("jevalan GET /v1/flows?token=*** -> 401")
    assert "evo_agent_test" in sidecar.banner
    assert "real-token" not in sidecar.banner + output
    assert sidecar.process.returncode == 0


def test_with_json_the_only_output_is_one_line_with_what_a_client_needs():
    words, pipe = [sys.executable, "-m", "mockserver", "serve", "--json"], subprocess.PIPE
    with subprocess.Popen(words, stdout=pipe, stderr=pipe, env=environment(JEVALAN_TOKEN="real-token")) as process:
        try:
            ready = json.loads(process.stdout.readline())
            assert Caller(ready["evoai"]["url"], ready["evoai"]["kb_key"]).get("/knowledge-bases")["total"] == 25
            assert Caller(ready["jevalan"]["url"], ready["jevalan"]["token"]).get("/v1/flows")
            assert len(connect(ready["control_url"]).journal.calls()) == 2
        finally:
            process.terminate()
        output, log = process.communicate()
    assert "real-token" not in str(ready)
    assert (output, log.count(b"-> 200")) == (b"", 2)


@pytest.mark.parametrize("variable", ["JEVALAN_TOKEN", "MY_TOKEN"])
def test_a_token_from_the_environment_is_required_through_snapshots_and_never_given_out(tmp_path, variable):
    (tmp_path / "jevalan.yaml").write_text(f"version: 1\ndaemon: {{server: {{token_env: {variable}}}}}")
    with Sidecar("--jevalan-fixtures", tmp_path / "jevalan.yaml", env={variable: "real-token"}) as sidecar:
        sandbox = connect(sidecar.control_url)
        stand_in = sandbox.jevalan.token

        def statuses():
            callers = (Caller(sandbox.jevalan.url, token) for token in ("real-token", stand_in, "wrong"))
            return [caller.request("GET", "/v1/flows").status_code for caller in callers]

        assert statuses() == [200, 200, 401]
        created = http().put(f"{sidecar.control_url}/sandboxes/job").text
        assert stand_in in created
        assert "real-token" not in created + str([sandbox.snapshot(), *map(vars, sandbox.journal)])
        sandbox.restore(sandbox.snapshot())
        assert statuses() == [200, 200, 401]
        sandbox.jevalan.require_token(None)
        sandbox.restore(sandbox.snapshot())
        assert statuses() == [200, 200, 200]


def test_a_flow_that_the_daemon_would_not_load_is_named_at_start_up(tmp_path):
    (tmp_path / "jevalan.yaml").write_text('version: 1\nflows: {broken: "start: a"}')
    with Sidecar("--jevalan-fixtures", tmp_path / "jevalan.yaml") as sidecar:
        assert "flow broken: YAML inválido" in sidecar.banner


@posix_only
def test_output_that_nobody_reads_does_not_stop_the_server():
    with Sidecar() as sidecar, closing(HTTPConnection(sidecar.jevalan_url[7:], timeout=30)) as connection:
        for _ in range(1000):  # several times what a pipe holds
            connection.request("GET", "/healthz?" + "x" * 250)
            assert connection.getresponse().read() == b"ok"
        sidecar.process.terminate()
        assert sidecar.process.wait(30) == 0


def test_a_busy_port_gets_one_line_and_exit_2():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = command("serve", "--control-port", port)
    assert result.returncode == 2
    assert re.fullmatch(
        rf"mockserver: cannot listen on 127.0.0.1:{port}: .+; change .*--control-port.*\n", result.stderr
    )


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (
            ["--evoai-fixtures", "bad.yaml"],
            {},
            'bad.yaml:2: unknown key "workspace"; did you mean "workspaces"? (and 1 more',
        ),
        ([], {"MOCKSERVER_JEVALAN_FIXTURES": "none.yaml"}, "none.yaml: cannot be read: "),
        ([], {"MOCKSERVER_SEED": "x"}, 'MOCKSERVER_SEED is "x"; expected a whole number'),
        (["--evoai-port", "70000"], {}, "cannot listen on 127.0.0.1:70000"),
        (["--snapshot", "bad.yaml", "--seed", "1"], {}, "a snapshot holds both services and the seed"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(tmp_path, arguments, variables, cause):
    (tmp_path / "bad.yaml").write_text("version: 1\nworkspace: []\nother: 1\n")
    result = command("serve", *arguments, env=variables, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert result.stderr.startswith(f"mockserver: {cause}")
