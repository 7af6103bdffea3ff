"""Timing, a keep-alive client, and tables."""

import json
import re
import statistics
import time
from http.client import HTTPConnection
from pathlib import Path


class Client:
    """One keep-alive connection. A reply that is not the expected one stops the run."""

    def __init__(self, port):
        self.connection = HTTPConnection("127.0.0.1", port, timeout=600)

    def send(self, method, path, body=None, headers=None, expect=range(200, 300)):
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body, ensure_ascii=False).encode()
        content_type = {"Content-Type": "application/json"} if body else {}
        self.connection.request(method, path, body, content_type | (headers or {}))
        response = self.connection.getresponse()
        content = response.read()
        if response.status not in expect:
            raise RuntimeError(f"{method} {path} gave {response.status}: {content[:300]!r}")
        return content

    def json(self, *request, **options):
        return json.loads(self.send(*request, **options) or "null")

    def close(self):
        self.connection.close()


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def interleaved(measurements, rounds):
    """Each measurement's median, over rounds in which all take their turn."""
    results = {name: [] for name in measurements}
    for _ in range(rounds):
        for name, measure in measurements.items():
            results[name].append(measure())
    return {name: statistics.median(values) for name, values in results.items()}


def resident_mib(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(_cell, row)) + " |")
    print(flush=True)


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
