"""What a pytest process pays: for a request, for each test, and for the plugin when no test uses it."""

import json
import logging
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from pytest_httpserver import HTTPServer

from benchmarks.job import HttpxClient
from benchmarks.measuring import Client, interleaved, seconds, table
from benchmarks.workload import stubs
from mockserver import MockServer

REQUESTS = 300
TESTS = 2000

# Prints the seconds that the tests took, and those spent in importing the plugin and in its hooks.
TIMED_PYTEST = """
import sys, time, pytest
began = time.perf_counter()
import mockserver.pytest_plugin as plugin
own = [time.perf_counter() - began]

def timed(hook):
    def wrapper(argument):
        began = time.perf_counter()
        hook(argument)
        own.append(time.perf_counter() - began)
    return wrapper

class Stopwatch:
    ends = []
    pytest_addoption = staticmethod(lambda parser, hook=timed(plugin.pytest_addoption): hook(parser))
    pytest_configure = staticmethod(lambda config, hook=timed(plugin.pytest_configure): hook(config))
    def pytest_runtest_logfinish(self):
        self.ends.append(time.perf_counter())

del plugin.pytest_addoption, plugin.pytest_configure
assert pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]], [plugin, Stopwatch()]) == 0
print((Stopwatch.ends[-1] - Stopwatch.ends[0]) / (len(Stopwatch.ends) - 1), sum(own))
"""


def one_request(port, connect):
    stub = stubs()["page of 20"]
    with closing(connect(port)) as client:
        each = (seconds(lambda: client.send("GET", stub.target, None, stub.headers)) for _ in range(REQUESTS))
        return statistics.median(each) * 1000


def requests(rounds):
    stub, clients = stubs()["page of 20"], {"httpx": HttpxClient, "http.client": Client}
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with MockServer() as fake, HTTPServer("127.0.0.1") as peer:
        peer.expect_request(stub.path).respond_with_data(stub.reply, content_type="application/json")
        ports = (urlsplit(fake.evoai.url).port, peer.port)
        pairs = [(port, client) for client in clients.values() for port in ports]
        took = interleaved({pair: lambda pair=pair: one_request(*pair) for pair in pairs}, rounds)
    rows = [[name, *(took[port, client] for port in ports)] for name, client in clients.items()]
    table(
        ["One request", "ours, ms", "pytest-httpserver, ms", "ours / theirs"], [[*row, row[1] / row[2]] for row in rows]
    )


def timed_pytest(folder, *arguments):
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    output = subprocess.check_output(
        [sys.executable, "-c", TIMED_PYTEST, *arguments], cwd=folder, env=variables, text=True
    )
    return [float(number) * 1000 for number in output.splitlines()[-1].split()]


def tests(rounds):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, fixture in (("test_plain.py", ""), ("test_fake.py", ", evoai")):
            source = f"import pytest\n@pytest.mark.parametrize('n', range({TESTS}))\ndef test(n{fixture}): pass\n"
            (folder / file).write_text(source)
        bases = [{"name": f"Base {number}"} for number in range(10_000)]
        (folder / "big.json").write_text(
            json.dumps({"version": 1, "workspaces": [{"name": "w", "knowledge_bases": bases}]})
        )
        runs = {
            "plain": lambda: timed_pytest(folder, "test_plain.py")[0],
            "bundled": lambda: timed_pytest(folder, "test_fake.py")[0],
            "big": lambda: timed_pytest(folder, "test_fake.py", "-o", "mockserver_evoai_fixtures=big.json")[0],
            "unused": lambda: timed_pytest(folder, "test_plain.py")[1],
        }
        took = interleaved(runs, rounds)
    rows = [
        ["Set-up and teardown of a test, bundled fixtures", took["bundled"] - took["plain"]],
        ["The same with 10,000 seeded objects", took["big"] - took["plain"]],
        ["The plugin in a run that uses none of its fixtures", took["unused"]],
    ]
    table(["Added by the fake", "ms"], rows)


def run(options):
    requests(options.rounds)
    tests(options.rounds)
