import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from mockserver.cli import main
from tests.support import environment


def health(url, *flags):
    return main(["health", "--control-port", str(urlsplit(url).port), *flags])


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:  # bound, so that nobody else has it, and not listening
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def test_ready(mockserver, capsys):
    assert health(mockserver.control_url) == 0
    assert health(mockserver.control_url, "--quiet", "--host", "0.0.0.0") == 0
    assert capsys.readouterr().out == f"ready: {mockserver.control_url}\n"


def test_nothing_listens(closed_url, capsys):
    assert health(closed_url) == 1
    assert capsys.readouterr().err == f"not ready: {closed_url}: nothing is listening\n"


def test_another_server_on_the_port_does_not_count(evoai, capsys):
    evoai.expect_refusal(404)
    assert health(evoai.url) == 1
    assert "answered 404" in capsys.readouterr().err


def test_tls_settings_against_a_plain_server(mockserver, capsys):
    assert health(mockserver.control_url, "--tls-cert", "cert.pem") == 1
    assert "--tls-cert" in capsys.readouterr().err


def test_a_server_that_never_answers(monkeypatch, capsys):
    monkeypatch.setattr("mockserver.cli.health.TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert health(f"//127.0.0.1:{silent.getsockname()[1]}") == 1
    assert "timed out" in capsys.readouterr().err


@pytest.mark.parametrize("port", ["0", "70000"])
def test_a_port_that_names_no_server_is_bad_usage(port, capsys):
    assert main(["health", "--control-port", port]) == 2
    assert f"cannot ask port {port}" in capsys.readouterr().err


def test_it_reads_variables_ignores_proxies_and_loads_no_dependency(mockserver, closed_url):
    proxies = dict.fromkeys(("http_proxy", "HTTP_PROXY", "all_proxy"), closed_url) | {"no_proxy": "", "NO_PROXY": ""}
    env = environment(MOCKSERVER_CONTROL_PORT=str(urlsplit(mockserver.control_url).port), **proxies)
    words = [sys.executable, "-X", "importtime", "-m", "mockserver", "health"]
    result = subprocess.run(words, env=env, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, f"ready: {mockserver.control_url}\n")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "http.client" in imported
    assert not imported & {"asyncio", "yaml", "orjson", "uvicorn", "httpx2", "jsonschema_rs"}
