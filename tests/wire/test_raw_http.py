"""Requests that only a raw socket or an unusual client sends: ordinary ones, and ones that cannot be parsed."""

import gzip
import json
import re
import signal
import socket
from contextlib import ExitStack
from http.client import HTTPResponse

import pytest
from websockets.sync.client import connect as open_websocket

from mockserver import connect
from tests.support import Caller, http, posix_only, raw_socket

AGENT = b"Authorization: Bearer evo_agent_test\r\nContent-Type: application/json\r\n"
HEALTH = b"GET /healthz HTTP/1.1\r\n\r\n"


def exchange(url, *pieces):
    """Everything that the fake sends until it closes the connection."""
    with raw_socket(url) as connection, connection.makefile("rb") as replies:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in pieces:
            connection.sendall(piece)
        return replies.read()


def test_raw_utf8_in_a_url_reads_as_if_it_were_percent_encoded(sandbox):
    conversation = Caller(sandbox.evoai.url, sandbox.evoai.agent_key).chat(user="анна")["conversation_id"].encode()
    request = "GET /v1/conversations?user=анна HTTP/1.1\r\n".encode() + AGENT
    replies = exchange(sandbox.evoai.url, request + b"\r\n" + request + b"Connection: close\r\n\r\n")
    assert replies.count(conversation) == 2
    sandbox.evoai.assert_called("listConversations", query={"user": "анна"}, times=2)


def test_raw_utf8_may_be_split_anywhere_and_leaves_the_body_alone(mockserver, jevalan):
    body = '{"state": "POST /привет"}'.encode()
    head = f"POST /v1/decide/поток HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n".encode()
    jevalan.expect_refusal(404)
    for cut in range(1, 28):
        with raw_socket(jevalan.url) as connection:
            connection.sendall(head[:cut])
            mockserver.problems()  # a turn of the server's loop, in which it reads the first part
            connection.sendall(head[cut:] + body)
            assert connection.recv(100).startswith(b"HTTP/1.1 404")
    assert {(call.path, call.json["state"]) for call in jevalan.calls()} == {
        ("/v1/decide/%D0%BF%D0%BE%D1%82%D0%BE%D0%BA", "POST /привет")
    }


def test_head_works_wherever_a_readiness_probe_sends_it(mockserver):
    urls = [f"{mockserver.control_url}/health", f"{mockserver.jevalan.url}/healthz"]
    assert [(reply.status_code, reply.content) for reply in map(http().head, urls)] == [(200, b"")] * 2


def test_a_compressed_body_is_refused_in_the_name_of_content_encoding(mockserver, evoai, jevalan):
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/json", "Authorization": "Bearer evo_kb_test"}
    options = {"content": gzip.compress(b'{"name": "a", "state": 1}'), "headers": headers}
    for handle, path in [(evoai, "/tags"), (jevalan, "/v1/decide/ticket-triage"), (jevalan, "/v1/hub")]:
        assert http().post(handle.url + path, **options).status_code == 400
        assert "Content-Encoding: gzip" in handle.calls()[-1].reason
        assert "Content-Encoding: gzip" in mockserver.problems()[-1].text
    assert "Content-Encoding: gzip" in http().post(f"{mockserver.control_url}/sandboxes/default/clock", **options).text
    evoai.expect_refusal(400)
    jevalan.expect_refusal(400)


def test_a_stream_to_an_http_1_0_client_ends_by_closing_and_has_no_chunks(sandbox):
    body = b'{"query": "a", "user": "a", "response_mode": "streaming"}'
    request = b"POST /v1/chat HTTP/1.0\r\n%bContent-Length: %d\r\n\r\n%b" % (AGENT, len(body), body)
    head, _, stream = exchange(sandbox.evoai.url, request).partition(b"\r\n\r\n")
    assert b"transfer-encoding" not in head and b"connection: close" in head
    events = [json.loads(frame.removeprefix(b"data: ")) for frame in stream.split(b"\n\n")[:-1]]
    assert len(events) == len(sandbox.evoai.calls()[0].response.frames) > 1


@pytest.mark.parametrize("sent_anyway", [b"", b" " * 2_000_000], ids=["waits", "does not wait"])
def test_an_early_refusal_of_expect_100_continue_ends_the_connection(jevalan, sent_anyway):
    jevalan.expect_refusal(413)
    head = b"POST /v1/decide/ticket-triage HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2000000\r\n\r\n"
    replies = exchange(jevalan.url, head, sent_anyway)
    assert replies.startswith(b"HTTP/1.1 413") and b"connection: close" in replies


def test_a_refusal_after_100_continue_keeps_the_connection(jevalan):
    jevalan.expect_refusal(400)
    body = b"{}"
    head = b"POST /v1/decide/ticket-triage HTTP/1.1\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
    with raw_socket(jevalan.url) as connection:
        connection.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body))
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for request, status in [(body, 400), (HEALTH, 200)]:
            connection.sendall(request)
            with HTTPResponse(connection) as response:
                response.begin()
                assert response.status == status and response.read()


UNPARSED = {
    "a space in the URL": (b"GET /v1/flows?a=b c HTTP/1.1\r\n\r\n", "GET /v1/flows", "cannot be parsed"),
    "a method in lower case": (b"get /v1/flows HTTP/1.1\r\n\r\n", "get /v1/flows", "Invalid method"),
    "a header with no colon": (b"GET /v1/flows HTTP/1.1\r\nAccept\r\n\r\n", "GET /v1/flows", "header"),
    "a bad chunk": (b"POST /v1/hub HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n", "POST /v1/hub", "chunk"),
    "TLS": (b"\x16\x03\x01\x02\x00", "? ?", "starts with http://"),
    "a proxy's request": (b"CONNECT localhost:1 HTTP/1.1\r\n\r\n", "CONNECT", "asks for a proxy"),
    "no HTTP at all": (b'{"state": 1}\n', "? ?", "cannot be parsed"),
}


@pytest.mark.parametrize("case", UNPARSED)
def test_http_that_cannot_be_parsed_is_entered_as_a_mistake(sandbox, case):
    request, line, cause = UNPARSED[case]
    assert exchange(sandbox.jevalan.url, request).startswith(b"HTTP/1.1 400")
    (call,), (problem,) = sandbox.journal.calls(), sandbox.problems()
    assert (call.status, call.done, problem.kind) == (400, True, "mistake")
    assert f"{call.method} {call.path}".startswith(line)
    assert cause in call.reason and cause in problem.text
    sandbox.jevalan.expect_refusal(400)


def test_under_a_prefix_it_goes_to_the_sandbox_that_it_names(mockserver):
    with mockserver.new_sandbox("named", own_ports=False) as sandbox:
        for line in (b"GET /~named/jevalan/a b", b"GET /~named/jevalan/\x01", b"GET /health \x01"):
            assert exchange(mockserver.control_url, line + b" HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 400")
        sandbox.jevalan.assert_called(status=400, times=2)


def test_a_head_that_is_never_finished_is_a_mistake(jevalan):
    with raw_socket(jevalan.url) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: a\r\n")
    assert "blank line" in jevalan.wait_for("health", status=400)[0].mistake


@pytest.mark.parametrize("probe", [b"", b"\r\n"])
def test_a_probe_of_the_port_is_no_request(sandbox, probe):
    with raw_socket(sandbox.jevalan.url) as connection:
        connection.sendall(probe)
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(100) == b""
    assert sandbox.journal.calls() == []


def test_closing_a_websocket_or_a_kept_connection_is_no_mistake(sandbox):
    url = sandbox.jevalan.url
    with open_websocket(f"ws{url[4:]}/events", sock=raw_socket(url), close_timeout=0.1) as events:
        events.recv()
    with raw_socket(sandbox.jevalan.url) as connection, connection.makefile("rb") as replies:
        connection.sendall(HEALTH)
        sandbox.jevalan.wait_for("health", done=True)
        connection.shutdown(socket.SHUT_WR)
        replies.read()
    assert [call.status for call in sandbox.journal.calls()] == [101, 200]


def test_requests_before_one_that_cannot_be_parsed_are_answered_first(jevalan):
    jevalan.expect_refusal(400)
    jevalan.delay(0.001, times=1)
    replies = exchange(jevalan.url, HEALTH * 2 + b"GET /a b HTTP/1.1\r\n\r\n")
    assert re.findall(rb"HTTP/1.1 (\d+)", replies) == [b"200", b"200", b"400"]


@posix_only
def test_a_reset_that_comes_right_behind_a_held_request_cuts_it(sidecar):
    with connect(sidecar.control_url).new_sandbox() as sandbox, ExitStack() as stack:
        held, control = (stack.enter_context(raw_socket(sidecar.control_url)) for _ in range(2))
        for connection in (held, control):
            connection.sendall(b"GET /health HTTP/1.1\r\n\r\n")
            assert connection.recv(1000).endswith(b"}")
        sandbox.jevalan.hold(optional=True)
        sidecar.process.send_signal(signal.SIGSTOP)  # so that it reads both at once
        try:
            held.sendall(f"GET /~{sandbox.name}/jevalan/healthz HTTP/1.1\r\n\r\n".encode())
            control.sendall(f"POST /sandboxes/{sandbox.name}/reset HTTP/1.1\r\n\r\n".encode())
        finally:
            sidecar.process.send_signal(signal.SIGCONT)
        assert control.recv(1000).startswith(b"HTTP/1.1 2")
        assert held.recv(1000)[:12] in (b"", b"HTTP/1.1 200")  # it is answered if the reset was read first
