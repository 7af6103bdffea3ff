"""Hostile bytes on every port: no 5xx, no traceback, no partial write."""

import contextlib
import http.client
import socket

import pytest

from mockserver import connect
from tests import support
from tests.support import Caller, Sidecar, raw_socket

TARGETS = {
    "evoai": ("evoai_url", "/v1/knowledge-bases"),
    "jevalan": ("jevalan_url", "/v1/decide/ticket-triage"),
    "control": ("control_url", "/sandboxes/default/evoai/knowledge-bases"),
    "sandbox": ("control_url", "/~default/evoai/v1/knowledge-bases"),
}
HEADERS = b"Host: localhost\r\nAuthorization: Bearer evo_kb_test\r\nContent-Type: application/json\r\n"
GOOD = b'{"name": "A"}'


@pytest.fixture(scope="module")
def server():
    """With a cap on its memory. When it stops, nothing may have been written, and nothing may have crashed."""
    resource = pytest.importorskip("resource")
    with Sidecar() as sidecar:
        if hasattr(resource, "prlimit"):
            resource.prlimit(sidecar.process.pid, resource.RLIMIT_DATA, (2**30, 2**30))
        yield sidecar
        assert Caller(sidecar.evoai_url, "evo_kb_test").get("/knowledge-bases")["total"] == 25
        connect(sidecar.control_url).verify(ignore=["mistake"])
        output = sidecar.stop()
    assert "Traceback" not in output
    assert "ASGI" not in output
    assert all(line.isprintable() for line in output.split("\n"))


@pytest.fixture(params=TARGETS)
def target(request, server):
    url, path = TARGETS[request.param]
    with raw_socket(getattr(server, url)) as connection:
        yield connection, path.encode()


def post(path, body, length=None, more=b""):
    length = b"%d" % len(body) if length is None else length
    return b"POST %b HTTP/1.1\r\n%b%bContent-Length: %b\r\n\r\n%b" % (path, HEADERS, more, length, body)


def status_of(connection, request):
    with contextlib.suppress(ConnectionError):  # it may be refused before it is all sent
        connection.sendall(request)
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        response.read()
        return response.status


BODIES = {
    "invalid UTF-8": b'{"name": "\xc3\x28", "state": "\xff"}',
    "a lone surrogate": b'{"name": "\\udc00", "state": "\\udc00"}',
    "a huge number": b'{"name": 1e400, "state": 1e400}',
    "a long number": b'{"name": ' + b"9" * 50_000 + b"}",
    "deep": b"[" * 30_000 + b"]" * 30_000,
    "deep within the parser's reach": b'{"name": %b, "state": %b}' % ((b"[" * 900 + b"]" * 900,) * 2),
    "terminal escapes": b'{"\\u001b[2J\\n\\u202e": 1}',
    "NUL": b"\0",
}


@pytest.mark.parametrize("body", BODIES)
def test_a_bad_body_is_refused(target, body):
    connection, path = target
    assert status_of(connection, post(path, BODIES[body])) == 400


@pytest.mark.parametrize(
    "suffix", [b"%", b"%zz", b"/%ff%fe", b"%00", b"%2F..%2F", b"/%1b[31m", b"/\xff", b"//", b"?%ff=%"]
)
def test_odd_percent_encoding_is_refused(target, suffix):
    connection, path = target
    assert status_of(connection, post(path + suffix, b"{}")) in (400, 404, 421)


@pytest.mark.parametrize("length", [b"5", b"-1", b"abc", b"9" * 30, b"99999999999"])
def test_a_lying_content_length_is_refused_without_waiting(target, length):
    connection, path = target
    assert status_of(connection, post(path, GOOD, length)) in (400, 413)


def test_an_endless_chunked_body_is_refused_at_the_limit(target):
    connection, path = target
    head = b"POST %b HTTP/1.1\r\n%bTransfer-Encoding: chunked\r\n\r\n" % (path, HEADERS)
    assert status_of(connection, head + (b"100000\r\n" + b" " * 2**20 + b"\r\n") * 65) in (400, 413)


def test_an_abandoned_upload_writes_nothing(target):
    connection, path = target
    connection.sendall(post(path, GOOD, b"1000"))
    connection.shutdown(socket.SHUT_WR)
    assert connection.recv(100) == b""


def test_endless_headers_are_cut_off(target):
    connection, path = target
    with pytest.raises(ConnectionError):
        connection.sendall(b"GET %b HTTP/1.1\r\n" % path)
        for _ in range(100):
            connection.sendall(b"X: " + b"x" * 2**20 + b"\r\n")


@pytest.mark.parametrize(
    "request_bytes", [b"\x16\x03\x01\x02\x00", b"CONNECT localhost:1 HTTP/1.1\r\n\r\n", b"OPTIONS * HTTP/1.1\r\n\r\n"]
)
def test_what_is_not_a_request_for_a_path_is_refused(target, request_bytes):
    assert status_of(target[0], request_bytes) in (400, 404)


def test_an_offer_of_http2_keeps_the_body_and_the_connection(evoai, kb):
    offer = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
    with raw_socket(evoai.url) as connection:
        assert [status_of(connection, post(b"/v1/tags", GOOD, more=offer)) for _ in range(2)] == [201, 201]


def test_thousands_of_pipelined_offers_are_all_answered(server):
    request = b"GET /health HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n"
    with raw_socket(server.control_url) as connection, connection.makefile("rb") as replies:
        connection.sendall(request * 2000 + b"GET /health HTTP/1.0\r\n\r\n")
        assert replies.read().count(b"200 OK") == 2001


def test_a_held_request_with_another_behind_it_ends_with_its_connection(evoai):
    evoai.hold(on="createTag")
    with raw_socket(evoai.url) as connection:
        connection.sendall(post(b"/v1/tags", GOOD) * 2)
        evoai.wait_for("createTag")
    evoai.wait_for("createTag", done=True)


@pytest.mark.parametrize(
    ("count", "message"), [(5_000_001, "more than 64 MiB or 5000000 values"), (4_000_000, "workspaces[0]: 0 is not")]
)
def test_millions_of_wrong_values_are_refused_within_the_memory_cap(server, count, message):
    body = b'{"evoai": {"version": 1, "workspaces": [%b0]}}' % (b"0," * count)
    response = support.http().put(f"{server.control_url}/sandboxes/default/fixtures", content=body)
    assert (response.status_code, message in response.text) == (400, True)


def test_a_websocket_that_never_reads_stalls_nobody(mockserver, jevalan):
    handshake = b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
    with raw_socket(jevalan.url) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.sendall(
            b"GET /events HTTP/1.1\r\nHost: x\r\n%bSec-WebSocket-Key: %b==\r\n\r\n" % (handshake, b"A" * 22)
        )
        jevalan.wait_for("GET /events", status=101)
        body = {"state": {"priority": "high"}, "client": "x" * 60_000}
        for _ in range(150):
            assert support.http().post(f"{jevalan.url}/v1/decide/ticket-triage", json=body).status_code == 200
        assert jevalan.disconnect() == 1
        jevalan.wait_for("GET /events", done=True)
