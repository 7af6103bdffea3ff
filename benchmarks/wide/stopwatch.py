"""Times an operation three ways: by the clock, in CPU time, and by how long the servers' other clients wait."""

import multiprocessing
import resource
import time
from collections import defaultdict
from typing import NamedTuple

from benchmarks.measuring import Client

PAUSE = 0.01  # between a neighbour's requests


class Timing(NamedTuple):
    """In milliseconds."""

    wall: float
    cpu: float  # of this process, of the commands that it ran, and of the servers
    hold_up: float  # the longest wait of a neighbour


def _be_a_neighbour(ports, asked_at, longest):
    clients = [Client(port) for port in ports]
    while True:
        for client in clients:
            asked_at.value = time.monotonic()
            client.send("GET", "/health")
            longest.value = max(longest.value, time.monotonic() - asked_at.value)
            asked_at.value = float("inf")
        time.sleep(PAUSE)


class Stopwatch:
    """The neighbour has a process of its own, so that it never waits for this one."""

    def __init__(self, servers):
        self.timings = defaultdict(list)
        self._servers = servers
        self._asked_at, self._longest = (multiprocessing.RawValue("d", value) for value in (float("inf"), 0))
        ports = [server.ports["admin"] for server in servers]
        arguments = (ports, self._asked_at, self._longest)
        self._neighbour = multiprocessing.get_context("fork").Process(target=_be_a_neighbour, args=arguments)

    def __enter__(self):
        self._neighbour.start()
        return self

    def __exit__(self, *_):
        self._neighbour.terminate()
        self._neighbour.join()

    def timer(self, interface):
        def timed(name, action):
            self._longest.value = 0
            used, began = self._cpu_seconds(), time.monotonic()
            result = action()
            ended = time.monotonic()
            hold_up = min(max(self._longest.value, ended - self._asked_at.value), ended - began)
            taken = (ended - began, self._cpu_seconds() - used, hold_up)
            self.timings[interface, name].append(Timing(*(each * 1000 for each in taken)))
            return result

        return timed

    def _cpu_seconds(self):
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        # Linux numbers a process's CPU clock in this way, and Python has no clock_getcpuclockid.
        servers = sum(time.clock_gettime(~server.process.pid << 3 | 2) for server in self._servers)
        return time.process_time() + commands.ru_utime + commands.ru_stime + servers
