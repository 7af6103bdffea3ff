"""The server inside a user's process."""

import logging
import os
import subprocess
import sys
import threading

import freezegun
import pytest
import time_machine
from websockets.sync.client import connect

from mockserver import MockServer, MockServerError
from mockserver.evoai.service import EvoAI
from tests.support import ROOT, Caller


def test_two_servers_get_ports_and_seeds_of_their_own():
    with MockServer(seed=1) as first, MockServer(seed=2) as second, MockServer(seed=1) as third:
        ids = [
            Caller(server.evoai.url, "evo_kb_test").post("/tags", name="a")["id"] for server in (first, second, third)
        ]
    assert ids[0] == ids[2] != ids[1]


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts descriptors in /proc")
def test_stopping_ends_the_thread_the_streams_and_the_sockets(mockserver):
    threads, descriptors = set(threading.enumerate()), len(os.listdir("/proc/self/fd"))
    with MockServer() as server:
        server.evoai.fail("stream_stall", on="sendMessage")
        with Caller(server.evoai.url, "evo_agent_test").stream():
            server.stop()
    assert set(threading.enumerate()) <= threads
    assert len(os.listdir("/proc/self/fd")) <= descriptors
    with pytest.raises(MockServerError, match="has stopped"):
        server.reset()


@pytest.mark.parametrize("travel", [freezegun.freeze_time, lambda to: time_machine.travel(to, tick=False)])
def test_it_works_while_the_process_time_is_frozen(travel):
    with travel("2020-01-01T00:00:00Z"), MockServer() as server:
        server.evoai.delay(0.001, on="sendMessage")
        assert Caller(server.evoai.url, "evo_agent_test").chat()["created_at"] == "2020-01-01T00:00:00Z"
        with pytest.raises(AssertionError, match="found 0"):
            server.evoai.wait_for("getAgent", timeout=0.001)


def test_no_request_reaches_the_users_log_handlers(jevalan, caplog):
    caplog.set_level(logging.DEBUG, logger="uvicorn")
    with connect(f"ws{jevalan.url[4:]}/events?token=real", proxy=None) as socket:
        socket.recv()
    assert "/events" not in caplog.text


def test_a_handler_without_an_operation_stops_start_up():
    contract = EvoAI().contract
    with pytest.raises(MockServerError, match="getAgent, spare"):
        contract.require_handlers({*contract.operations, "spare"} - {"getAgent"})


STAYS_HOME = """
import http.client, json, sys
from mockserver import MockServer, MockServerError

secret = sys.argv[1]
with MockServer() as server:
    client = http.client.HTTPConnection(server.jevalan.url[7:])
    client.connect()
    seen = []
    watched = ("socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.exec", "os.posix_spawn", "os.system")
    sys.addaudithook(lambda event, args: (event in watched or event == "open" and secret in str(args[0])) and seen.append(event))

    def post(path, body):
        client.request("POST", path, json.dumps(body))
        return json.load(client.getresponse())

    def refused(action):
        try:
            action()
        except MockServerError:
            return True

    def capability(name, **fields):
        manifest = {"manifest_version": "2", "namespace": "n", "version": "1", "input_schema": {}, "decision_schema": {}}
        provider = {"id": name[2:], "http": {"url": sys.argv[2]}}
        server.jevalan.add_capability(name, manifest | {"provider": provider, "defaults": {"deadline_ms": 9}} | fields)
        return post("/v1/hub", {"protocol_version": "jev-hub/0.1", "request_id": "1", "capability": name, "capability_version": "1", "input": {}})

    for fixtures in ({"root": secret}, {"daemon": secret}, {"daemon": {"flows_dir": secret}}, {"forward": ["ollama"]}):
        assert refused(lambda: server.use_fixtures(jevalan=fixtures))
    server.use_fixtures(jevalan={"daemon": {"hub": {"allow_exec": True}, "backends": {"ollama": {"url": sys.argv[2]}}}})
    assert "answers" in post("/v1/systemone", {"model": "m", "state": "a", "questions": {"q": {"type": "noul", "instructions": "?"}}})
    assert capability("a.http")["provider"]["id"] == "http"
    assert capability("a.exec", provider={"id": "exec", "exec": {"command": ["touch", secret + ".ran"]}})["provider"]["id"] == "exec"
    for schema in ({"$file": secret}, {"$ref": "file://" + secret}, {"$ref": sys.argv[2]}):
        assert refused(lambda: capability("a.ref", input_schema=schema))
    client.close()
print(seen)
"""


def test_by_default_nothing_opens_a_connection_a_process_or_an_outside_file(mockserver, tmp_path):
    # Python's audit hooks do not see native code, so the URL is a server of ours and the file would be accepted.
    secret = tmp_path / "secret.json"
    secret.write_text("{}")
    words = [sys.executable, "-c", STAYS_HOME, secret, mockserver.jevalan.url]
    assert subprocess.check_output(words, text=True, cwd=ROOT) == "[]\n"
    assert (len(mockserver.journal), list(tmp_path.iterdir())) == (0, [secret])
