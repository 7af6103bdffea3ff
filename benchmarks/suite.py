"""A whole pytest process: 300 tests of ten httpx requests each, start-up included."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import interleaved, seconds, table
from benchmarks.workload import stubs

TESTS = """
import json, httpx, pytest

STUBS = json.load(open("stubs.json"))
URLS = {"evoai": "http://127.0.0.1:40001", "jevalan": "http://127.0.0.1:40002"}  # httpx parses names faster
JSON = {"Content-Type": "application/json"}

@pytest.mark.parametrize("number", range(300))
def test_ten_requests(client_and_urls, number):
    client, urls = client_and_urls
    for stub in STUBS:
        url, headers = urls[stub["service"]] + stub["target"], JSON | stub["headers"]
        reply = client.request(stub["method"], url, content=stub["body"], headers=headers)
        assert reply.status_code == stub["status"]
        assert reply.status_code == 204 or reply.json()
"""
CANNED = """
REPLIES = {(stub["method"], stub["target"].encode()): (stub["status"], stub["reply"].encode()) for stub in STUBS}

def canned(request):
    status, body = REPLIES[request.method, request.url.raw_path]
    return httpx.Response(status, content=body, headers=JSON)

@pytest.fixture
def client_and_urls():
    return httpx.Client(transport=httpx.MockTransport(canned)), URLS
"""
RESPX_ROUTES = """
import respx

def add_routes(router):
    for stub in STUBS:
        route = router.route(method=stub["method"], url=URLS[stub["service"]] + stub["target"])
        route.respond(stub["status"], content=stub["reply"], headers=JSON)
    return router
"""
RESPX_FIXTURE = """
CLIENT = httpx.Client(verify=False, trust_env=False)

@pytest.fixture
def client_and_urls(respx_mock):
    add_routes(respx_mock)
    return CLIENT, URLS
"""
RESPX_SHARED = """
ROUTER = add_routes(respx.Router())

@pytest.fixture
def client_and_urls():
    ROUTER.reset()
    return httpx.Client(transport=httpx.MockTransport(ROUTER.handler)), URLS
"""
OUR_URLS = """
def urls_of(sandbox):
    return {"evoai": sandbox.evoai.url.removesuffix("/v1"), "jevalan": sandbox.jevalan.url}
"""
OUR_TRANSPORT = """
@pytest.fixture
def client_and_urls(mockserver):
    return httpx.Client(transport=mockserver.transport(httpx)), urls_of(mockserver)
"""
OUR_SOCKETS = """
CLIENT = httpx.Client(verify=False, trust_env=False)

@pytest.fixture
def client_and_urls(mockserver):
    return CLIENT, urls_of(mockserver)
"""
# The least that any server on a socket can cost: a thread that answers each request with its canned bytes.
CANNED_SOCKETS = r"""
import re, socket, threading

CLIENT, LISTENER = httpx.Client(verify=False, trust_env=False), socket.create_server(("127.0.0.1", 0))
HEAD = "HTTP/1.1 {status} OK\r\ncontent-type: application/json\r\ncontent-length: {size}\r\n\r\n{reply}"
REPLIES = {
    f"{stub['method']} {stub['target']}".encode(): HEAD.format(size=len(stub["reply"].encode()), **stub).encode()
    for stub in STUBS
}

def answer():
    connection, _ = LISTENER.accept()
    while received := connection.recv(65536):
        if size := re.search(rb"Content-Length: (\d+)", received):
            while len(received.partition(b"\r\n\r\n")[2]) < int(size[1]):
                received += connection.recv(65536)
        connection.sendall(REPLIES[received.partition(b" HTTP/")[0]])

threading.Thread(target=answer, daemon=True).start()

@pytest.fixture
def client_and_urls():
    return CLIENT, dict.fromkeys(URLS, f"http://127.0.0.1:{LISTENER.getsockname()[1]}")
"""
FLOOR_BY_SOCKETS = "Canned bytes, by sockets"
FLOOR, RESPX, LEAN_RESPX = "A canned MockTransport", "respx, by its fixture", "respx, one router as a transport"
TRANSPORT, SOCKETS = "mockserver, by its transport", "mockserver, by sockets"
# Each run loads only its own plugin.
CONTENDERS = {
    FLOOR: (CANNED, []),
    RESPX: (RESPX_ROUTES + RESPX_FIXTURE, ["-p", "respx"]),
    LEAN_RESPX: (RESPX_ROUTES + RESPX_SHARED, []),
    FLOOR_BY_SOCKETS: (CANNED_SOCKETS, []),
    TRANSPORT: (OUR_URLS + OUR_TRANSPORT, ["-p", "mockserver"]),
    SOCKETS: (OUR_URLS + OUR_SOCKETS, ["-p", "mockserver"]),
}


def run_pytest(folder, file, plugins):
    words = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *plugins, file]
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True)
    if "300 passed" not in result.stdout:
        raise RuntimeError(result.stdout[-3000:] + result.stderr)


def measure(contenders, rounds):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "stubs.json").write_text(
            json.dumps([each._asdict() for each in stubs().values()], default=bytes.decode)
        )
        runs = {}
        for number, contender in enumerate(contenders):
            source, plugins = CONTENDERS[contender]
            (folder / f"test_{number}.py").write_text(TESTS + source)
            runs[contender] = partial(seconds, partial(run_pytest, folder, f"test_{number}.py", plugins))
        return interleaved(runs, rounds)


def run(options):
    took = measure(CONTENDERS, 2 * options.rounds + 1)
    added = {contender: each - took[FLOOR] for contender, each in took.items()}
    rows = [[name, took[name], each, each / added[LEAN_RESPX], each / added[RESPX]] for name, each in added.items()]
    table(["Tests use", "s", "Above the floor, s", "/ respx as a transport", "/ respx's fixture"], rows)
