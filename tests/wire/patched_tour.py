"""Uses every part of the fake that waits, keeps time or opens a socket, while a test's usual patches are active.

As a process it also makes the first import of the package under those patches, or under gevent's.
"""

import sys

if sys.argv[1:2] == ["gevent"]:
    from gevent import monkey

    monkey.patch_all()

import json
import socket
from contextlib import ExitStack
from unittest.mock import patch

import httpx

TARGETS = [
    *("time.time", "time.time_ns", "time.monotonic", "time.sleep", "time.gmtime", "time.strftime"),
    *("datetime.datetime", "datetime.date"),
    *("asyncio.sleep", "asyncio.wait_for", "asyncio.wait", "asyncio.create_task", "asyncio.to_thread"),
    *("asyncio.timeout", "asyncio.get_event_loop", "asyncio.get_running_loop"),
    *("random.random", "random.Random", "random.uniform", "uuid.uuid4", "os.urandom", "secrets.token_hex"),
    *("socket.socket.connect", "socket.socket.bind", "socket.socket", "socket.create_connection", "socket.getaddrinfo"),
    *("http.client.HTTPConnection", "threading.Thread"),
]
PlainSocket, connect_plainly = socket.socket, socket.socket.connect


def ask(url, path, body):
    """A client that calls nothing which is patched."""
    host, port = url.split("/")[2].split(":")
    content = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nAuthorization: Bearer evo_agent_test\r\nContent-Type: application/json\r\n"
    with PlainSocket() as connection, connection.makefile("rb") as replies:
        connect_plainly(connection, (host, int(port)))
        connection.sendall(b"%bContent-Length: %d\r\n\r\n%b" % (head.encode(), len(content), content))
        return replies.readline()


def tour(home):
    with home.new_sandbox(own_ports=True) as sandbox:
        evoai, chat = sandbox.evoai, {"query": "Привет", "user": "anna"}
        sandbox.restore(sandbox.snapshot())
        sandbox.use_fixtures(jevalan={"daemon": {}})
        sandbox.use_fixtures()
        sandbox.clock.advance(1)
        assert sandbox.clock.now().year > 2020
        assert b"200" in ask(sandbox.jevalan.url, "/v1/decide/ticket-triage", {"state": {"priority": "high"}})
        with evoai.delay(0.001, rate=0.999), evoai.fail("stream_split"):
            assert b"200" in ask(evoai.url, "/v1/chat", chat | {"response_mode": "streaming"})
            evoai.wait_for("sendMessage", done=True)
        with evoai.fail("connection_reset"), ExitStack() as stack:
            stack.push(lambda kind, *_: kind is ConnectionResetError)
            raise AssertionError(ask(evoai.url, "/v1/chat", chat))
        evoai.fail("connection_refused").release()
        assert b"200" in ask(evoai.url, "/v1/chat", chat)


def tour_under_patches(sidecar_url):
    """Gives the patches that the fake called."""
    with ExitStack() as stack:
        mocks = {target: stack.enter_context(patch(target)) for target in TARGETS}
        from mockserver import MockServer, connect

        with MockServer() as server:
            tour(server)
            server.jevalan.delay(0.001)
            request = httpx.Request("GET", f"{server.jevalan.url}/healthz")
            assert server.transport(httpx).handle_request(request).read() == b"ok"
        tour(connect(sidecar_url))
    return [target for target, mock in mocks.items() if mock.mock_calls]


def tour_under_gevent(sidecar_url):
    import gevent

    from mockserver import MockServer, connect

    with MockServer() as server:
        for home in (server, connect(sidecar_url)):
            tour(home)
            with home.new_sandbox(own_ports=True) as sandbox:
                client = httpx.Client(transport=sandbox.transport(httpx))
                with sandbox.jevalan.hold():
                    request = gevent.spawn(client.get, f"{sandbox.jevalan.url}/healthz")
                    sandbox.jevalan.wait_for("health")  # the greenlet starts only if this wait lets it
                assert request.get().text == "ok"
    return []


if __name__ == "__main__":
    print({"gevent": tour_under_gevent, "patches": tour_under_patches}[sys.argv[1]](sys.argv[2]))
