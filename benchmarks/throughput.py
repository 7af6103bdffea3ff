"""The server on one core, and `wrk -t1 -c16` on another."""

import json
import os
import statistics
import subprocess
from collections import defaultdict
from contextlib import ExitStack, closing

from benchmarks import prose
from benchmarks.measuring import Client, table
from benchmarks.servers import JSON, Fake, Floor, WireMock, WireMockWithoutJournal
from benchmarks.workload import streamed_chat, stubs

SECONDS = 3
JVM_WARM_UP_SECONDS = 60
QUESTIONS = 20_000
SERVER_CORE, *_, LOAD_CORE = sorted(os.sched_getaffinity(0))

# Sends the bodies in turn. The requests are built beforehand, so that the load costs the same for any number of them.
SCRIPT = """
local requests, turn = {}, 0
init = function()
  for body in io.lines("%s") do requests[#requests + 1] = wrk.format("%s", nil, nil, body ~= "" and body or nil) end
end
request = function()
  turn = turn %% #requests + 1
  return requests[turn]
end
done = function(summary, latency)
  local failed = summary.errors.status + summary.errors.connect + summary.errors.read + summary.errors.write
  io.write(string.format("\\n[%%d, %%d, %%d, %%d]", summary.requests, summary.duration, latency:percentile(99), failed))
end
"""


def load(server, stub, duration, bodies=()):
    """The number of requests, their rate, and p99 in milliseconds."""
    script, lines = server.folder / "load.lua", server.folder / "bodies"
    lines.write_bytes(b"".join(body + b"\n" for body in bodies or [stub.body or b""]))
    script.write_text(SCRIPT % (lines, stub.method))
    headers = [f"-H{name}: {value}" for name, value in ((JSON if stub.body else {}) | stub.headers).items()]
    url = f"http://127.0.0.1:{server.ports[stub.service]}{stub.target}"
    wrk = ["wrk", "-t1", "-c16", f"-d{duration}s", "--timeout=30s", "-s", script, *headers, url]
    output = subprocess.check_output(["taskset", "--cpu-list", str(LOAD_CORE), *wrk], text=True)
    requests, microseconds, p99, failed = json.loads(output.splitlines()[-1])
    if failed:
        raise RuntimeError(f"{server.name} failed {failed} requests to {stub.target}")
    return requests, requests / microseconds * 1e6, p99 / 1000


class Case:
    def __init__(self, stub, bodies=(), fixtures=None):
        self.stub = stub
        self.bodies = bodies
        self.fixtures = fixtures

    def load(self, server, duration):
        """Starts from an empty journal, or WireMock's would fill its heap."""
        with closing(Client(server.ports["admin"])) as admin:
            if isinstance(server, Fake):
                admin.send("PUT", "/sandboxes/default/fixtures", {"evoai": self.fixtures} if self.fixtures else {})
            elif server.reset:
                admin.send(*server.reset)
        stub = self.stub if isinstance(server, Fake) else self.stub.for_peers()
        with closing(Client(server.ports[stub.service])) as client:  # what is done once is not a warm request's cost
            client.send(stub.method, stub.target, stub.body, stub.headers)
        return load(server, stub, duration, self.bodies)


def cases():
    varied = [json.dumps({"query": question, "user": "anna"}).encode() for question in prose.questions(QUESTIONS)]
    tickets = [
        json.dumps({"state": {"id": f"T-{number}", "priority": f"p{number}", "topic": f"topic {number}"}}).encode()
        for number in range(QUESTIONS)
    ]
    return {
        **{name: Case(stubs()[name]) for name in ("page of 20", "create", "decide", "chat")},
        "decide, every field new": Case(stubs()["decide"], tickets),
        "streamed chat": Case(streamed_chat()),
        "chat over 1,000 documents, varied": Case(stubs()["chat"], varied, prose.knowledge(20_000)),
    }


def run(options):
    kinds = [Fake, Floor, *([WireMock, WireMockWithoutJournal] if options.peers else [])]
    results, all_cases = defaultdict(list), cases()
    with ExitStack() as stack:
        servers = [stack.enter_context(kind(core=SERVER_CORE)) for kind in kinds]
        for server in servers:
            is_java = isinstance(server, WireMock)
            for case in [*all_cases.values()] * (2 if is_java else 1):
                case.load(server, JVM_WARM_UP_SECONDS // (2 * len(all_cases)) if is_java else 1)
        for _ in range(options.rounds):
            for name, case in all_cases.items():
                for server in servers:
                    results[name, type(server)].append(case.load(server, SECONDS)[1:])
    medians = {key: [statistics.median(column) for column in zip(*runs, strict=True)] for key, runs in results.items()}
    rows = [
        [case, kind.name, rate, medians[case, Fake][0] / rate, p99, medians[case, Fake][1] / p99]
        for (case, kind), (rate, p99) in medians.items()
    ]
    table(["Request", "Server", "per second", "ours / theirs", "p99, ms", "ours / theirs"], rows)
