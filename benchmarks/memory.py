"""Resident memory while a million pages are read, with no reset."""

from benchmarks.measuring import resident_mib, table
from benchmarks.servers import Fake
from benchmarks.throughput import SERVER_CORE, load
from benchmarks.workload import stubs


def run(options):
    with Fake(core=SERVER_CORE) as server:
        rows = [[0, resident_mib(server.process.pid)]]
        while rows[-1][0] < 1_000_000:
            rows.append([rows[-1][0] + load(server, stubs()["page of 20"], 8)[0], resident_mib(server.process.pid)])
    table(["Reads", "MiB"], rows)
