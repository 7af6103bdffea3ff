"""`forward` really calls a backend or provider, and nothing else does."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mockserver import MockServer, MockServerError
from tests.services.jevalan.support import NOUL, QUESTION, YES_NO, Api, flow, manifest

ANSWER = b'{"z": 1, "answers": {"a": {"noul": 0.9}}}\n'
STATUSES = {b"redirect": 307, b"refuse": 400}


class Upstream(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.append((self.path, {name.lower(): value for name, value in self.headers.items()}, body))
        if b"hang" in body:
            self.server.released.wait(30)
            return
        self.send_response(next((status for word, status in STATUSES.items() if word in body), 202))
        self.send_header("location", self.path)
        self.send_header("content-length", str(len(ANSWER) + (b"cut" in body)))
        self.end_headers()
        self.wfile.write(ANSWER)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def upstream():
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        server.requests, server.released = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture(scope="module")
def server(upstream, tmp_path_factory):
    backends = {
        "ollama": {"url": f"{upstream.url}/base/", "path": "/ask", "api_key_env": "UPSTREAM_KEY", "timeout_ms": 60_000},
        "hasty": {"url": upstream.url, "timeout_ms": 20},
        "simulated": {"url": upstream.url},
    }
    fixtures = {
        "version": 1,
        "daemon": {"backends": backends},
        "flows": {"x": flow(NOUL | {"out": YES_NO})},
        "capabilities": {
            "by.flow": manifest({"flow": "x"}),
            "by.http": manifest({"http": {"url": f"{upstream.url}/sort"}}, defaults={"deadline_ms": 60_000}),
        },
        "forward": ["ollama", "hasty", "helper"],
    }
    path = tmp_path_factory.mktemp("forwarding") / "jevalan.json"
    path.write_text(json.dumps(fixtures))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UPSTREAM_KEY", "k-1")
        with MockServer(jevalan_fixtures=path) as started:
            yield started


@pytest.fixture
def api(server, upstream):
    server.reset()
    upstream.requests.clear()
    return Api(server.jevalan.url)


def test_bytes_pass_unchanged_with_only_the_daemons_headers(api, upstream):
    response = api.post("/v1/systemone?x=1", content=b"\xff any", headers={"Authorization": "mine", "X-Mine": "1"})
    assert (response.status_code, response.content, "location" in response.headers) == (202, ANSWER, False)
    headers = {"content-type": "application/json", "accept": "*/*", "authorization": "Bearer k-1"}
    headers |= {"host": upstream.url.removeprefix("http://"), "content-length": "5"}
    assert upstream.requests == [("/base/ask", headers, b"\xff any")]


def test_a_flow_waits_for_its_backend(api):
    assert api.decide("x", "text")["outcome"] == "yes"


@pytest.mark.parametrize(
    ("backend", "body", "error"),
    [
        ("hasty", b"hang", "error sending request"),
        ("ollama", b"cut", "error decoding response body"),
        ("ollama", b"redirect", "error following redirect"),
    ],
)
def test_transport_failures(api, backend, body, error):
    response = api.post(f"/{backend}/v1/systemone", content=body)
    assert (response.status_code, response.json()) == (502, {"error": error})


def test_the_hub(api):
    assert api.hub("by.http", {})["decision"] == json.loads(ANSWER)
    assert api.hub("by.http", "redirect")["error"]["message"] == "el especialista respondió HTTP 307"
    for capability in ("by.http", "by.flow"):
        assert api.hub(capability, "hang", constraints={"deadline_ms": 20})["error"]["code"] == "deadline_exceeded"


def test_nothing_else_reaches_out(api, server, upstream, tmp_path):
    jevalan, marker = server.jevalan, tmp_path / "started"
    jevalan.answer("q", 1)
    assert api.post("/simulated/v1/systemone", QUESTION).status_code == 200
    jevalan.add_capability("other.url", manifest({"http": {"url": f"{upstream.url}/other"}}))
    assert api.hub("other.url", {})["error"]["code"] == "provider_failed"
    jevalan.add_capability("remote.ref", manifest(input_schema={"$ref": f"{upstream.url}/s"}), allow_invalid=True)
    assert "Retrieval is disabled" in api.capabilities()["invalid"]["remote.ref"]

    snapshot = server.snapshot()
    assert "k-1" not in json.dumps(snapshot)
    snapshot["jevalan"]["daemon"]["hub"]["allow_exec"] = True
    server.restore(snapshot)
    assert api.post("/ollama/v1/systemone", QUESTION).status_code == 200
    jevalan.add_capability("by.exec", manifest({"id": "toucher", "exec": {"command": ["touch", str(marker)]}}))
    assert api.hub("by.exec", {})["error"]["code"] == "provider_failed"
    assert (upstream.requests, marker.exists()) == ([], False)
    with pytest.raises(AssertionError) as failed:
        server.verify()
    assert ["nobody scripted a reply" in problem for problem in failed.value.problems] == [True, True]
    server.reset()


def test_a_forwarded_refusal_is_no_mistake_and_a_fault_forwards_nothing(api, server, upstream):
    server.jevalan.fail(503, times=1)
    assert [api.post("/v1/systemone", content=b"refuse").status_code for _ in range(2)] == [503, 400]
    assert (len(upstream.requests), server.problems()) == (1, [])


def test_combined_starting_points_still_forward(server, upstream):
    with server.new_sandbox() as sandbox:
        for name in ("one", "two"):
            sandbox.start_from()
            sandbox.jevalan.answer(name, 1)
            sandbox.save_starting_point(name)
        sandbox.combine_starting_points("both", base="one", before="start-up", after="two")
        sandbox.start_from("both")
        assert Api(sandbox.jevalan.url).post("/v1/systemone", QUESTION).content == ANSWER


def test_without_its_extra_forwarding_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx2", None)
    (tmp_path / "jevalan.yaml").write_text("version: 1\nforward: [ollama]")
    with pytest.raises(MockServerError, match=r"jevalan.yaml:2: .*pip install 'contract-mockserver\[forward]'"):
        MockServer(jevalan_fixtures=tmp_path / "jevalan.yaml")
