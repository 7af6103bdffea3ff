"""The image's commands and environment, read from the Dockerfile and run as ordinary processes."""

import json
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sysconfig
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx2
import pytest
import trustme
import yaml
from websockets import ConnectionClosed
from websockets.sync.client import connect as websocket

import mockserver
from mockserver.cli import main
from mockserver.settings import Settings
from tests.support import DEADLINE, ROOT, Caller, Sidecar, environment, http, posix_only

FINAL_STAGE = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
SERVICE = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["mockserver"]
PORTS = sorted(Settings().ports.values())


def instructions(name):
    return re.findall(rf"^{name} (.*)", FINAL_STAGE, re.MULTILINE)


def image_environment(**variables):
    declared = dict(each.split("=", 1) for each in instructions("ENV"))
    return declared | {"PATH": sysconfig.get_path("scripts")} | variables


def container(**variables):
    *program, command = json.loads(*instructions("ENTRYPOINT")) + json.loads(*instructions("CMD"))
    assert command == "serve"
    return Sidecar(program=program, env=image_environment(**variables))


def health_check(server, **variables):
    words = json.loads(instructions("HEALTHCHECK")[0].partition(" CMD ")[2])
    port = str(urlsplit(server.control_url).port)
    env = environment(**image_environment(MOCKSERVER_CONTROL_PORT=port, **variables))
    return subprocess.run(words, env=env, capture_output=True).returncode


def test_the_image_is_not_root_and_exposes_the_default_ports():
    assert int(instructions("USER")[-1].partition(":")[0]) > 0
    assert instructions("EXPOSE") == [" ".join(map(str, PORTS))]


def test_compose_publishes_on_loopback_only():
    assert SERVICE["ports"] == [f"127.0.0.1:{port}:{port}" for port in PORTS]


@posix_only
def test_the_build_context_has_all_that_the_package_is_built_from(tmp_path):
    for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (tmp_path / name).symlink_to(ROOT / name)
    hatchling = shutil.which("hatchling", path=sysconfig.get_path("scripts"))
    result = subprocess.run([hatchling, "build", "--target", "wheel"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_composes_environment_serves_the_mounted_fixtures_under_the_services_name(tmp_path):
    main(["init", str(tmp_path)])
    for name, old, new in (("evoai.yaml", "evo_kb_test", "mounted"), ("jevalan.yaml", "0.97", "0.91")):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(old.encode(), new.encode()))
    mount = SERVICE["volumes"][0].split(":")[-2]
    variables = {
        name: re.sub(r"\$\{.*\}", "token", value.replace(mount, str(tmp_path)))
        for name, value in SERVICE["environment"].items()
    }
    with container(**variables) as server:
        assert health_check(server, **variables) == 0
        url = f"{server.control_url}/sandboxes/job"
        assert http().put(url).status_code == 401
        # A server on loopback alone would refuse this name.
        sandbox = http().put(url, headers={"Host": "mockserver:8082", "Authorization": "Bearer token"}).json()
        decision = http().post(f"{server.jevalan_url}/v1/decide/command-guard", json={"state": "rm -rf /"}).json()
    assert sandbox["evoai"]["url"] == "http://mockserver:8082/~job/evoai/v1"
    assert sandbox["evoai"]["kb_key"] == "mounted"
    assert decision["data"]["probability"] == 0.91
    assert health_check(server, **variables) == 1


def test_tls_on_every_port(tmp_path, monkeypatch):
    authority, trusting = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(trusting)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    variables = {"MOCKSERVER_TLS_CERT": str(tmp_path / "cert.pem"), "MOCKSERVER_TLS_KEY": str(tmp_path / "key.pem")}
    with container(**variables) as server, httpx2.Client(verify=trusting, trust_env=False) as client:
        assert (health_check(server, **variables), health_check(server)) == (0, 1)
        assert server.evoai_url.startswith("https://")
        assert client.get(f"{server.evoai_url}/agent").json()["error"]["code"] == "invalid_api_key"
        assert client.put(f"{server.control_url}/sandboxes/job").json()["evoai"]["url"].startswith("https://")
        with websocket(f"{server.jevalan_url.replace('https', 'wss')}/events", ssl=trusting, proxy=None) as events:
            assert json.loads(events.recv(DEADLINE))["type"] == "BACKENDS"
            assert (events.socket.version(), events.socket.session.has_ticket) == ("TLSv1.3", False)

        with pytest.raises(mockserver.MockServerError, match="CERTIFICATE_VERIFY_FAILED"):
            mockserver.connect(server.control_url).reset()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert mockserver.connect(server.control_url).evoai.count("GET /v1/agent") == 1


@posix_only
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_signal_ends_it_cleanly_without_waiting_for_anything_that_is_open(number):
    with container(MOCKSERVER_QUIET="true") as server, ExitStack() as stack:
        evoai = mockserver.connect(server.control_url).evoai
        evoai.fail("stream_stall", on="POST /v1/chat", after_frames=1)
        evoai.hold(on="GET /v1/agent")
        frames = stack.enter_context(Caller(server.evoai_url, evoai.agent_key).stream())
        assert next(frames)["event"] == "message"
        events = stack.enter_context(websocket(f"{server.jevalan_url.replace('http', 'ws')}/events", proxy=None))
        address = ("127.0.0.1", urlsplit(server.evoai_url).port)
        for start in (b"GET /v1/agent HTTP/1.1\r\nHost: a\r\n\r\n", b"GET /v1/ag", b""):  # held, half sent, idle
            stack.enter_context(socket.create_connection(address)).sendall(start)
        evoai.wait_for("GET /v1/agent", timeout=DEADLINE)

        server.process.send_signal(number)

        assert server.process.wait(DEADLINE) == 0
        assert server.process.stdout.read() == ""
        with pytest.raises(httpx2.TransportError):  # and not an end that could pass for a whole answer
            next(frames)
        with pytest.raises(ConnectionClosed):
            while True:
                events.recv(DEADLINE)
