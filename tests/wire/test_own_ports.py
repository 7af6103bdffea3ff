"""URLs of the real shape, in process and through a relay."""

import errno
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urljoin, urlsplit

import httpx2
import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect as open_websocket

from mockserver import MockServerError, connect
from mockserver.wire.listener import Listener
from tests.support import Caller, http, raw_socket


def test_the_urls_have_the_real_shape_and_reach_only_their_sandbox(sandbox):
    with sandbox.new_sandbox() as child:
        for each in (sandbox, child):
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+", each.jevalan.url)
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/v1", each.evoai.url)
        assert http().get(urljoin(child.jevalan.url, "/v1/flows")).status_code == 200
        assert ([call.path for call in child.journal.calls()], sandbox.journal.calls()) == (["/v1/flows"], [])
    with pytest.raises(ConnectionRefusedError):
        raw_socket(child.jevalan.url)


def test_a_reset_a_silent_close_and_a_cut_are_told_apart(sandbox):
    agent = Caller(sandbox.evoai.url, sandbox.evoai.agent_key)
    for error in ("connection_reset", "empty_reply", "truncated_body"):
        sandbox.evoai.fail(error, on="getAgent", times=1)
    with pytest.raises(httpx2.ReadError, match="reset"):
        agent.get("/agent")
    with pytest.raises(httpx2.RemoteProtocolError, match="without sending a response"):
        agent.get("/agent")
    with pytest.raises(httpx2.RemoteProtocolError, match="complete message body"):
        agent.get("/agent")


def test_a_stream_arrives_as_it_is_sent_and_a_hang_up_reaches_the_fake(sandbox):
    sandbox.evoai.fail("stream_stall", on="sendMessage", after_frames=1)
    with Caller(sandbox.evoai.url, sandbox.evoai.agent_key).stream() as events:
        assert next(events)["event"]
    assert "the client hung up" in sandbox.evoai.wait_for("sendMessage", done=True)[0].notes


def test_a_websocket_works_and_can_be_dropped(sandbox):
    sandbox.jevalan.fail("websocket_drop", on="GET /events", after_frames=1)
    with open_websocket(f"ws{sandbox.jevalan.url[4:]}/events", sock=raw_socket(sandbox.jevalan.url)) as events:
        assert "BACKENDS" in events.recv()
        with pytest.raises(ConnectionClosedError):
            events.recv()


def test_a_large_body_passes_whole(sandbox):
    kb, text = Caller(sandbox.evoai.url, sandbox.evoai.kb_key), "word " * 100_000
    base = kb.post("/knowledge-bases", name="Large")["id"]
    kb.post(f"/knowledge-bases/{base}/documents/text", name="a", text=text)
    assert sandbox.evoai.calls()[-1].json["text"] == text


def test_over_http_a_sandbox_asks_for_ports_of_its_own(sidecar):
    path = f"http://localhost:{urlsplit(sidecar.control_url).port}/sandboxes/ported"
    described = http().put(path, json={"own_ports": True}).json()
    url = described["jevalan"]["url"]
    assert re.fullmatch(r"http://localhost:\d+", url)
    assert http().get(path).json() == described
    assert http().get(f"{url}/healthz").text == "ok"
    assert len(http().get(f"{path}/journal").json()["requests"]) == 1
    http().post(f"{path}/faults", json={"service": "jevalan", "error": "connection_refused"})
    with pytest.raises(ConnectionRefusedError):
        raw_socket(url)
    http().post(f"{path}/reset")
    assert http().get(f"{url}/healthz").text == "ok"
    http().delete(path)
    with pytest.raises(ConnectionRefusedError):
        raw_socket(url)


def test_own_ports_of_a_server_with_tls_serve_tls(tls_sidecar):
    with httpx2.Client(verify=tls_sidecar.trusting, trust_env=False) as client:
        described = client.put(f"{tls_sidecar.control_url}/sandboxes/secure", json={"own_ports": True}).json()
        assert described["jevalan"]["url"].startswith("https://")
        assert client.get(f"{described['jevalan']['url']}/healthz").text == "ok"


@pytest.mark.parametrize("path", ["/v1/decide/ticket-triage", "/v1/chat", "/healthz"])
def test_a_services_path_on_the_control_port_names_the_missing_prefix(mockserver, path):
    response = http().post(mockserver.control_url + path, json={})
    assert (response.status_code, response.json()["mockserver_error"]["code"]) == (421, "missing_prefix")
    assert "/~default/jevalan" in response.text and "own_ports" in response.text


def test_without_a_free_port_no_sandbox_is_made(mockserver, monkeypatch):
    def none_left(*_):
        raise OSError("Too many open files")

    monkeypatch.setattr(Listener, "_open", none_left)
    with pytest.raises(MockServerError, match=r"Too many open files; .* without own_ports"):
        mockserver.new_sandbox("wanted")
    mockserver.new_sandbox("wanted", own_ports=False).remove()


def test_behind_a_proxy_that_passes_no_upgrade_the_urls_keep_their_prefix(sidecar):
    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            reply = http().request(self.command, sidecar.control_url + self.path.removeprefix("/fake"), content=body)
            self.wfile.write(b"HTTP/1.0 %d OK\r\n\r\n%b" % (reply.status_code, reply.content))

        do_GET = do_PUT = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            with connect(f"http://127.0.0.1:{proxy.server_port}/fake").new_sandbox("far", own_ports=True) as sandbox:
                assert sandbox.jevalan.url.endswith("/fake/~far/jevalan")
                assert http().get(f"{sandbox.jevalan.url}/healthz").text == "ok"
        finally:
            proxy.shutdown()


@pytest.mark.parametrize("end", ["release", "remove", "reset"])
def test_a_service_refuses_connections_until_the_fault_ends(sandbox, end):
    with raw_socket(sandbox.jevalan.url) as kept_alive:
        kept_alive.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert kept_alive.recv(1000).endswith(b"ok")
        fault = sandbox.jevalan.fail("connection_refused")
        assert kept_alive.recv(1000) == b""
    with pytest.raises(ConnectionRefusedError):
        raw_socket(sandbox.jevalan.url)
    assert Caller(sandbox.evoai.url, sandbox.evoai.agent_key).get("/agent")
    sandbox.reset() if end == "reset" else getattr(fault, end)()
    assert http().get(f"{sandbox.jevalan.url}/healthz").text == "ok"


def test_a_refusing_service_keeps_its_port(jevalan):
    jevalan.fail("connection_refused")
    with socket.socket() as rival, pytest.raises(OSError) as raised:
        rival.bind(("127.0.0.1", urlsplit(jevalan.url).port))
    assert raised.value.errno == errno.EADDRINUSE


def test_a_starting_point_keeps_a_service_refusing(sandbox):
    with sandbox.jevalan.fail("connection_refused"):
        sandbox.save_starting_point("down")
    with sandbox.new_sandbox(starting_point="down") as child, pytest.raises(ConnectionRefusedError):
        raw_socket(child.jevalan.url)


def test_under_a_prefix_a_refusing_service_resets_and_enters_nothing(mockserver):
    with mockserver.new_sandbox(own_ports=False) as sandbox:
        sandbox.jevalan.fail("connection_refused")
        with pytest.raises(httpx2.ReadError):
            http().get(f"{sandbox.jevalan.url}/healthz")
        assert sandbox.journal.calls() == []


@pytest.mark.parametrize("narrowing", [{"on": "health"}, {"times": 1}, {"rate": 0.5}])
def test_refusing_connections_cannot_be_narrowed(jevalan, narrowing):
    with pytest.raises(MockServerError, match=f"takes no {next(iter(narrowing))}; .* use connection_reset"):
        jevalan.fail("connection_refused", **narrowing)
