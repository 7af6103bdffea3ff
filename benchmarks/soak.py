"""Mixed traffic, faults, resets and hang-ups over 32 sandboxes. It fails if a write is lost or anything grows."""

import json
import os
import random
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPException

from websockets.sync.client import connect

from benchmarks.measuring import Client, resident_mib, table
from benchmarks.servers import JSON, Fake
from benchmarks.wide import control_of
from benchmarks.workload import AGENT, KNOWLEDGE

SANDBOXES = 32
PERIODS = 10
ALLOWED_GROWTH = 1.15
FAULTS = ("rate_limited", 503, "connection_reset", "empty_reply", "truncated_body", "malformed_body")


class Worker:
    """One sandbox's client. It knows exactly what the sandbox must hold."""

    def __init__(self, server, seed):
        self.port = server.ports["admin"]
        self.sandbox = control_of(server).new_sandbox()
        self.root = f"/~{self.sandbox.name}"
        self.client = Client(self.port)
        self.chance = random.Random(seed)
        self.names = []
        self.done = Counter()

    def work_until(self, deadline):
        actions = {
            self.write: 40,
            self.chat: 15,
            self.decide: 20,
            self.faulty_write: 10,
            self.hang_up: 8,
            self.listen: 3,
        }
        actions |= {self.check_and_reset: 1, self.reset_under_a_stream: 1}
        while time.monotonic() < deadline:
            [action] = self.chance.choices(list(actions), list(actions.values()))
            action()
            self.done[action.__name__.replace("_", " ")] += 1
        self.check_and_reset()

    def evoai(self, method, path, body=None, key=KNOWLEDGE):
        return self.client.json(method, f"{self.root}/evoai/v1{path}", body, key)

    def write(self):
        self.names.append(f"base {self.chance.random()}")
        base = f"/knowledge-bases/{self.evoai('POST', '/knowledge-bases', {'name': self.names[-1]})['id']}"
        self.evoai("POST", f"{base}/documents/text", {"name": "a", "text": "один два\n\nтри"})
        assert self.evoai("GET", base)["word_count"] == 3

    def chat(self):
        message = self.evoai("POST", "/chat", {"query": "доставка", "user": "anna"}, AGENT)
        path = f"/conversations/{message['conversation_id']}/messages?user=anna"
        assert self.evoai("GET", path, key=AGENT)["items"] == [message]

    def decide(self):
        assert (
            self.client.json("POST", f"{self.root}/jevalan/v1/decide/command-guard", {"state": "rm -rf /"})["outcome"]
            == "deny"
        )

    def faulty_write(self):
        when, name = self.chance.choice(("before", "after")), f"faulty {self.chance.random()}"
        self.sandbox.evoai.fail(self.chance.choice(FAULTS), on="createKnowledgeBase", times=1, when=when)
        try:
            self.evoai("POST", "/knowledge-bases", {"name": name})
        except (RuntimeError, OSError, HTTPException, ValueError):
            self.client.close()
        else:
            raise AssertionError("the fault did not reach the client")
        self.names += [name] if when == "after" else []

    def stalled_stream(self):
        self.sandbox.evoai.fail("stream_stall", on="sendMessage", times=1, after_frames=1)
        client = Client(self.port)
        body = json.dumps({"query": "доставка", "user": "anna", "response_mode": "streaming"})
        client.connection.request("POST", f"{self.root}/evoai/v1/chat", body, AGENT | JSON)
        assert client.connection.getresponse().readline().startswith(b"data: ")
        return closing(client)

    def hang_up(self):
        with self.stalled_stream():
            pass

    def listen(self):
        with connect(f"ws://127.0.0.1:{self.port}{self.root}/jevalan/events", proxy=None, max_queue=None) as socket:
            self.decide()
            while "DECISION_MADE" not in socket.recv(60):
                pass

    def reset_under_a_stream(self):
        with self.stalled_stream():
            self.check_and_reset()

    def check_and_reset(self):
        pages = range(1, (25 + len(self.names)) // 100 + 2)
        stored = [
            base["name"]
            for page in pages
            for base in self.evoai("GET", f"/knowledge-bases?limit=100&page={page}")["items"]
        ]
        assert stored[25:] == self.names
        self.sandbox.verify()
        self.sandbox.reset()
        self.names = []


def run(options):
    rows = []
    with Fake() as server, ThreadPoolExecutor(SANDBOXES) as pool, closing(Client(server.ports["admin"])) as admin:
        workers = [Worker(server, seed) for seed in range(SANDBOXES)]
        for period in range(1, PERIODS + 1):
            deadline = time.monotonic() + options.minutes * 60 / PERIODS
            for finished in [pool.submit(worker.work_until, deadline) for worker in workers]:
                finished.result()
            for worker in workers:
                worker.client.close()
            tasks = admin.json("GET", "/sandboxes")["tasks"]
            descriptors = len(os.listdir(f"/proc/{server.process.pid}/fd"))
            rows.append([period * options.minutes / PERIODS, resident_mib(server.process.pid), tasks, descriptors])
    table(["Minute", "MiB", "Tasks", "Descriptors"], rows)
    table(["Action", "Times"], sum((worker.done for worker in workers), Counter()).most_common())
    for column, name in enumerate(("memory", "tasks", "descriptors"), 1):
        early, late = (statistics.median(row[column] for row in part) for part in (rows[1:4], rows[-3:]))
        if late > early * ALLOWED_GROWTH:
            raise SystemExit(f"{name} grew from {early} to {late}")
