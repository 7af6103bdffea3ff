"""Process start to a 200 from both services: a page of knowledge bases, and the flows, which loads CEL."""

import time
from functools import partial

from benchmarks.measuring import interleaved, table
from benchmarks.servers import Fake, contenders


def start(kind):
    server = kind()
    began = time.perf_counter()
    with server:
        return time.perf_counter() - began


def measure(kinds, rounds):
    return interleaved({kind: partial(start, kind) for kind in kinds}, rounds)


def run(options):
    took = measure(contenders(options), 2 * options.rounds + 1)
    table(
        ["Server", "ms", "ours / theirs"], [[kind.name, each * 1000, took[Fake] / each] for kind, each in took.items()]
    )
