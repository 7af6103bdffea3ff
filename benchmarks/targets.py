"""The table of targets in docs/performance.md, and the times behind it."""

from benchmarks import exploring, job, start, suite
from benchmarks.measuring import Client, table
from benchmarks.servers import Bare, Fake, Floor, Mountebank


def starts(rounds):
    took = start.measure([Fake, Bare, Floor], 4 * rounds + 1)
    table(["Start", "ms"], [[kind.name, each * 1000] for kind, each in took.items()])
    return [("Start, against bare uvicorn", 1.4, took[Fake] / took[Bare])]


def jobs(rounds):
    kinds, httpx = (Fake, Floor, Mountebank), job.HttpxClient
    took = job.measure([(kind, client) for client in (Client, httpx) for kind in kinds], rounds)
    table(
        ["CI job", "http.client, s", "httpx, s"], [[each.name, took[each, Client], took[each, httpx]] for each in kinds]
    )
    return [
        ("A CI job with `http.client`, against mountebank", 0.45, took[Fake, Client] / took[Mountebank, Client]),
        ("A CI job with httpx, against the floor", 1.2, took[Fake, httpx] / took[Floor, httpx]),
    ]


def pytest_runs(rounds):
    took = suite.measure(list(suite.CONTENDERS), rounds)
    added = {name: each - took[suite.FLOOR] for name, each in took.items()}
    table(["A pytest run uses", "s", "Added, s"], [[name, took[name], added[name]] for name in took])
    by_transport = "Time added to a pytest run by the transport, against respx's fixture"
    return [
        (
            "Time added by the transport, against respx at its leanest",
            0.5,
            added[suite.TRANSPORT] / added[suite.LEAN_RESPX],
        ),
        (by_transport, 0.5, added[suite.TRANSPORT] / added[suite.RESPX]),
        ("The same by sockets, which are the default", 1.0, added[suite.SOCKETS] / added[suite.RESPX]),
    ]


def run(options):
    rows = [*starts(options.rounds), *jobs(options.rounds), *pytest_runs(options.rounds)]
    table(["Work (less is better)", "Target", "Measured"], [*exploring.targets(min(options.rounds, 3)), *rows])
