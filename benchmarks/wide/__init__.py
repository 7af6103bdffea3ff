"""Every operation through each interface, ranked by how its cost grows, with how long it holds up the others."""

import statistics
from contextlib import ExitStack, closing

from benchmarks import large
from benchmarks.measuring import Client, interleaved, seconds, table
from benchmarks.servers import Fake
from benchmarks.wide import command_cases, control_cases, feature_cases, service_cases
from benchmarks.wide.feature_cases import afresh
from benchmarks.wide.stopwatch import Stopwatch
from benchmarks.workload import AGENT, KNOWLEDGE
from mockserver import MockServer, connect
from mockserver.bundled import CONTRACTS

SCALES = {"small": 0.04, "usual": 1, "ten times": 10}
PAGE_READS = 300


def control_of(server):
    return connect(f"http://127.0.0.1:{server.ports['admin']}")


class FakeWithoutKnowledge(Fake):
    probes = ("flows",)


def everything():
    with ExitStack() as stack:
        server, embedded = stack.enter_context(Fake()), stack.enter_context(MockServer())
        # Our own contract passes for a vendor's, so the same cases go through the whole translation.
        vendor = stack.enter_context(Fake("--evoai-contract", CONTRACTS / "evoai.yaml"))
        contract = server.write("speakers.json", large.contract_with_speakers())
        speakers = stack.enter_context(FakeWithoutKnowledge("--evoai-contract", contract))
        stopwatch, sandbox = stack.enter_context(Stopwatch([server, vendor, speakers])), control_of(server)
        for scale in SCALES.values():
            for case in service_cases.CASES:
                case(server, afresh(sandbox), stopwatch.timer("socket"), scale)
            for case in service_cases.EVOAI_CASES:
                case(vendor, afresh(control_of(vendor)), stopwatch.timer("vendor contract"), scale)
            service_cases.speakers(speakers, control_of(speakers), stopwatch.timer("vendor contract"), scale)
            for case in (*control_cases.CASES, *feature_cases.CASES):
                case(afresh(sandbox), stopwatch.timer("sidecar handle"), scale)
                case(afresh(embedded), stopwatch.timer("handle"), scale)
            for case in command_cases.CASES:
                afresh(sandbox)
                case(server, stopwatch.timer("command"), scale)
        afresh(embedded)
        if missed := [row["label"] for row in sandbox.coverage() if not row["successes"]]:
            raise RuntimeError(f"no case reaches {', '.join(missed)}")
    print_ranking(stopwatch)


def print_ranking(stopwatch):
    """The last three columns are about the largest size."""
    rows = [
        [*key, small.wall, usual.wall, tenfold.wall, tenfold.cpu, tenfold.hold_up, tenfold.cpu / usual.cpu]
        for key, (small, usual, tenfold) in stopwatch.timings.items()
    ]
    header = ["Interface", "Operation", *(f"{name}, ms" for name in SCALES), "CPU, ms", "others wait, ms", "CPU grew"]
    table(header, sorted(rows, key=lambda row: -row[-1]))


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
    everything()  # once, whatever the rounds: it takes minutes
