import subprocess

import pytest

from tests.sidecar.programs import program
from tests.support import ROOT, environment

CLIENT = ROOT / "examples" / "node_client.mjs"


@pytest.fixture
def node(sidecar):
    path = program("node")
    return lambda script: subprocess.run(
        [path, script, sidecar.control_url], capture_output=True, text=True, env=environment()
    )


def test_it_passes(node):
    result = node(CLIENT)
    assert (result.returncode, result.stdout) == (0, "ok\n"), result.stderr


def test_it_fails_when_a_fault_never_fires(node, tmp_path):
    verify = 'await control("GET", "/verify");'
    spare = 'await control("POST", "/faults", { service: "evoai", on: "getAgent", error: 503, times: 1 });'
    script = tmp_path / CLIENT.name
    script.write_text(CLIENT.read_text(encoding="utf-8").replace(verify, spare + verify), encoding="utf-8")
    result = node(script)
    assert result.returncode == 1
    assert "getAgent never fired" in result.stderr
