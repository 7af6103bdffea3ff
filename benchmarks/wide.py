"""Every operation through each interface, ranked. One request's time is also how long it can hold up the others."""

import statistics
import time
from collections import defaultdict
from contextlib import closing

from benchmarks import control_cases, large, service_cases
from benchmarks.measuring import Client, interleaved, seconds, table
from benchmarks.servers import Fake
from benchmarks.workload import AGENT, KNOWLEDGE
from mockserver import MockServer, connect
from mockserver.bundled import CONTRACTS

SCALES = {"small": 0.01, "usual": 1, "ten times": 10}
PAGE_READS = 300


def control_of(server):
    return connect(f"http://127.0.0.1:{server.ports['admin']}")


def everything(rounds):
    took = defaultdict(lambda: defaultdict(list))

    def stopwatch(interface, scale):
        def timed(name, action):
            began = time.perf_counter()
            result = action()
            took[interface, name][scale].append((time.perf_counter() - began) * 1000)
            return result

        return timed

    # Our own contract passes for a vendor's, so the same cases go through the whole translation.
    with Fake() as server, Fake("--evoai-contract", CONTRACTS / "evoai.yaml") as vendor, MockServer() as embedded:
        sandbox = control_of(server)
        for scale in [*SCALES.values()] * rounds:
            for case in service_cases.CASES:
                case(server, sandbox, stopwatch("socket", scale), scale)
            for case in service_cases.EVOAI_CASES:
                case(vendor, control_of(vendor), stopwatch("vendor contract", scale), scale)
            for case in control_cases.CASES:
                case(sandbox, stopwatch("sidecar handle", scale), scale)
                case(embedded, stopwatch("handle", scale), scale)
            control_cases.commands(server, stopwatch("command", scale), scale)
        if missed := [row["label"] for row in sandbox.coverage() if not row["successes"]]:
            raise RuntimeError(f"no case reaches {', '.join(missed)}")
    rows = [[*key, *(statistics.median(runs[scale]) for scale in SCALES.values())] for key, runs in took.items()]
    rows = [[*row, row[-1] / row[-2]] for row in sorted(rows, key=lambda row: -row[-1])]
    table(["Interface", "Operation", *(f"{name}, ms" for name in SCALES), "growth"], rows)


def pages(rounds):
    with Fake() as server, closing(Client(server.ports["admin"])) as client:

        def reader(sandbox, target, key):
            def read():
                return client.send("GET", f"/~{sandbox.name}/evoai/v1/{target}", None, key)

            return lambda: statistics.median(seconds(read) for _ in range(PAGE_READS)) * 1000

        readers = {}
        for count in (100, 100_000):
            by_number, by_cursor = (control_of(server).new_sandbox() for _ in range(2))
            by_number.use_fixtures(evoai=large.many_bases(count))
            by_cursor.use_fixtures(evoai=large.many_conversations(count))
            cursor = by_cursor.snapshot()["evoai"]["workspaces"][0]["agents"][0]["conversations"][20]["id"]
            readers |= {
                ("by number", count, "first"): reader(by_number, "knowledge-bases", KNOWLEDGE),
                ("by number", count, "last"): reader(by_number, f"knowledge-bases?page={count // 20}", KNOWLEDGE),
                ("by cursor", count, "first"): reader(by_cursor, "conversations?user=anna", AGENT),
                ("by cursor", count, "last"): reader(by_cursor, f"conversations?user=anna&cursor={cursor}", AGENT),
            }
        took = interleaved(readers, rounds)
    rows = [[*key, each, each / took[key[0], 100, "first"]] for key, each in sorted(took.items())]
    table(["Paged", "Items", "Page", "ms", "/ the first page of 100"], rows)


def run(options):
    pages(options.rounds)
    everything(min(options.rounds, 3))
