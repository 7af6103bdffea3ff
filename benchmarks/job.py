"""Start the server, run 300 tests of a reset and ten requests each, stop."""

from functools import partial

import httpx

from benchmarks.measuring import Client, interleaved, seconds, table
from benchmarks.servers import JSON, Fake, contenders
from benchmarks.workload import stubs

TESTS = 300


class HttpxClient:
    def __init__(self, port):
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, verify=False)
        self.close = self.client.close

    def send(self, method, path, body=None, headers=None):
        self.client.request(
            method, path, content=body, headers=(JSON if body else {}) | (headers or {})
        ).raise_for_status()


def job(server, connect):
    with server:
        clients = {name: connect(port) for name, port in server.ports.items()}
        for _ in range(TESTS):
            if server.reset:
                clients["admin"].send(*server.reset)
            for stub in stubs().values():
                clients[stub.service].send(stub.method, stub.target, stub.body, stub.headers)
        for client in clients.values():
            client.close()


def measure(pairs, rounds):
    """The seconds of a job, for each pair of a server and a client."""
    return interleaved({pair: lambda pair=pair: seconds(partial(job, pair[0](), pair[1])) for pair in pairs}, rounds)


def run(options):
    kinds, clients = contenders(options), (HttpxClient, Client)
    took = measure([(kind, client) for client in clients for kind in kinds], options.rounds)
    rows = [
        [
            kind.name,
            *(cell for client in clients for cell in (took[kind, client], took[Fake, client] / took[kind, client])),
        ]
        for kind in kinds
    ]
    table(["Server", "httpx, s", "ours / theirs", "http.client, s", "ours / theirs"], rows)
