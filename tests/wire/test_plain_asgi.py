"""The ports are plain ASGI applications, so any caller can drive them."""

import asyncio

import pytest
from starlette.testclient import TestClient

from mockserver.server import Server
from mockserver.settings import FREE_PORTS, Settings
from mockserver.wire.asgi import ConnectionDropped

AGENT = {"Authorization": "Bearer evo_agent_test"}


@pytest.fixture
def server():
    server = Server(Settings(ports=FREE_PORTS))
    yield server
    asyncio.run(server.serve_until(lambda: asyncio.sleep(0)))  # closes its sockets


def test_evoai_answers_and_streams(server):
    with TestClient(server.app("evoai"), headers=AGENT) as client:
        whole = client.post("/v1/chat", json={"query": "a", "user": "a"})
        streamed = client.post("/v1/chat", json={"query": "a", "user": "a", "response_mode": "streaming"})
        assert client.get("/v1/conversations", params={"user": "a"}).json()["items"][1]["name"] == "a"
    assert whole.json()["answer"].split()[0] in streamed.text
    assert streamed.headers["content-type"].startswith("text/event-stream")


def test_jevalan_answers_and_opens_its_websocket(server):
    with TestClient(server.app("jevalan")) as client:
        assert client.get("/healthz").text == "ok"
        with client.websocket_connect("/events") as events:
            assert events.receive_json()["type"] == "BACKENDS"


def test_the_control_port_arranges_a_fault_that_plain_asgi_raises(server):
    with TestClient(server.app("control"), base_url="http://localhost") as client:
        fault = {"service": "jevalan", "on": "health", "error": "connection_reset", "times": 1}
        assert client.post("/sandboxes/default/faults", json=fault).status_code == 201
        with pytest.raises(ConnectionDropped):
            client.get("/~default/jevalan/healthz")
        assert client.get("/~default/jevalan/healthz").text == "ok"
