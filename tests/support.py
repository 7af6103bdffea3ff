"""Clients and processes that tests of several folders use."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest

ROOT = Path(__file__).parent.parent
NOBODY = "00000000-0000-4000-8000-000000000000"
FREE_PORTS = {f"MOCKSERVER_{name}_PORT": "0" for name in ("EVOAI", "JEVALAN", "CONTROL")}
DEADLINE = 30  # only so that a hang fails; no test depends on it

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell, signals or files")


@cache
def http():
    """Shared, because a client is slow to build. It keeps no connection, so tests cannot meet through one."""
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx2.Client(trust_env=False, timeout=DEADLINE, limits=limits)


class Caller:
    """EvoAI with one key. `get`, `post`, `put` and `patch` expect success, and give the JSON."""

    def __init__(self, url, key):
        self.url = url
        self.headers = {"Authorization": f"Bearer {key}"}

    def request(self, method, path, headers=None, **options):
        return http().request(method, self.url + path, headers=self.headers | (headers or {}), **options)

    def ok(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def refusal(self, method, path, **options):
        """The status, the code and the names in `details`."""
        response = self.request(method, path, **options)
        error = response.json()["error"]
        return response.status_code, error["code"], *sorted(error.get("details", ()))

    def get(self, path, **params):
        return self.ok("GET", path, params=params)

    def delete(self, path, **params):
        return self.ok("DELETE", path, params=params)

    def post(self, path, **fields):
        return self.ok("POST", path, json=fields)

    def put(self, path, **fields):
        return self.ok("PUT", path, json=fields or None)

    def patch(self, path, **fields):
        return self.ok("PATCH", path, json=fields)

    def chat(self, query="Привет", user="anna", **fields):
        return self.post("/chat", query=query, user=user, **fields)

    def stream(self, query="Привет", user="anna", **fields):
        return self.events("/chat", query=query, user=user, response_mode="streaming", **fields)

    @contextmanager
    def events(self, path, **body):
        """The reply's events, as they come."""
        with http().stream("POST", self.url + path, json=body, headers=self.headers) as response:
            assert response.status_code == 200, response.read()
            assert response.headers["content-type"].startswith("text/event-stream")
            yield (json.loads(line.removeprefix("data: ")) for line in response.iter_lines() if line)


def raw_socket(url):
    parts = urlsplit(url)
    return socket.create_connection((parts.hostname, parts.port), timeout=DEADLINE)


def environment(**variables):
    own = {name: value for name, value in os.environ.items() if not name.startswith(("MOCKSERVER_", "JEVALAN_"))}
    return own | FREE_PORTS | variables


def command(*arguments, env=None, **options):
    """Runs `mockserver` to its end."""
    words = [sys.executable, "-m", "mockserver", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, env=environment(**env or {}), timeout=180, **options)


class Sidecar:
    """`mockserver serve` as a process, on free ports. It serves by the time that it has printed its banner."""

    def __init__(self, *arguments, env=None, program=(sys.executable, "-m", "mockserver"), **options):
        self.process = subprocess.Popen(
            [*program, "serve", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=environment(**env or {}),
            **options,
        )
        self.banner = ""
        while "Try:" not in self.banner:
            line = self.process.stdout.readline()
            assert line, self.banner + self.stop()
            self.banner += line
        self.process.stdout.readline()
        urls = dict(re.findall(r"^(EvoAI|Jevalan|Control) +(\S+)", self.banner, re.MULTILINE))
        self.evoai_url, self.jevalan_url, self.control_url = urls["EvoAI"], urls["Jevalan"], urls["Control"]

    def stop(self):
        """Sends SIGTERM, and gives the rest of its output."""
        self.process.terminate()
        with self.process:
            return "" if self.process.stdout.closed else self.process.stdout.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
