"""The server on one core, and `wrk -t1 -c16` on another."""

import json
import os
import statistics
import subprocess
from collections import defaultdict
from contextlib import ExitStack, closing

from benchmarks.measuring import Client, table
from benchmarks.servers import JSON, Bare, Fake, WireMock
from benchmarks.workload import stubs

CASES = ("page of 20", "create", "chat", "decide")
SECONDS = 3
JVM_WARM_UP_SECONDS = 60
SERVER_CORE, *_, LOAD_CORE = sorted(os.sched_getaffinity(0))

REPORT = """
done = function(summary, latency)
  local failed = summary.errors.status + summary.errors.connect + summary.errors.read + summary.errors.write
  io.write(string.format("\\n[%d, %d, %d, %d]", summary.requests, summary.duration, latency:percentile(99), failed))
end
"""


def load(server, stub, duration):
    """The number of requests, their rate, and p99 in milliseconds."""
    script = server.folder / "load.lua"
    body = f"wrk.body = [[{stub.body.decode()}]]" if stub.body else ""
    script.write_text(f'wrk.method = "{stub.method}"\n{body}{REPORT}', encoding="utf-8")
    headers = [f"-H{name}: {value}" for name, value in ((JSON if stub.body else {}) | stub.headers).items()]
    url = f"http://127.0.0.1:{server.ports[stub.service]}{stub.target}"
    wrk = ["wrk", "-t1", "-c16", f"-d{duration}s", "--timeout=30s", "-s", script, *headers, url]
    output = subprocess.check_output(["taskset", "--cpu-list", str(LOAD_CORE), *wrk], text=True)
    requests, microseconds, p99, failed = json.loads(output.splitlines()[-1])
    if failed:
        raise RuntimeError(f"{server.name} failed {failed} requests to {stub.target}")
    return requests, requests / microseconds * 1e6, p99 / 1000


def fresh_load(server, stub, duration):
    """From an empty journal, or WireMock's would fill its heap."""
    if server.reset:
        with closing(Client(server.ports["admin"])) as client:
            client.send(*server.reset)
    return load(server, stub, duration)


def run(options):
    kinds = [Fake, Bare, *([WireMock] if options.peers else [])]
    results = defaultdict(list)
    with ExitStack() as stack:
        servers = [stack.enter_context(kind(core=SERVER_CORE)) for kind in kinds]
        for server in servers:
            for case in CASES * 3:
                fresh_load(server, stubs()[case], JVM_WARM_UP_SECONDS // 12 if isinstance(server, WireMock) else 1)
        for _ in range(options.rounds):
            for case in CASES:
                for server in servers:
                    results[case, type(server)].append(fresh_load(server, stubs()[case], SECONDS)[1:])
    medians = {key: [statistics.median(column) for column in zip(*runs, strict=True)] for key, runs in results.items()}
    rows = [
        [case, kind.name, rate, medians[case, Fake][0] / rate, p99, medians[case, Fake][1] / p99]
        for (case, kind), (rate, p99) in medians.items()
    ]
    table(["Request", "Server", "per second", "ours / theirs", "p99, ms", "ours / theirs"], rows)
