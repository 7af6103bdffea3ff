"""Every kind of use, mixed, over 32 sandboxes. It fails if a write or a mistake is lost, or if anything grows."""

import json
import os
import random
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException
from urllib.parse import urlsplit

from websockets.sync.client import connect

from benchmarks.measuring import Client, resident_mib, table
from benchmarks.servers import JSON, Fake
from benchmarks.wide import control_of
from benchmarks.workload import AGENT, KNOWLEDGE
from mockserver import CheckFailed

SANDBOXES = 32
PERIODS = 10
ALLOWED_GROWTH = 1.15
FAULTS = ("rate_limited", 503, "connection_reset", "empty_reply", "truncated_body", "malformed_body")
HARMLESS = ("unknown_fields", "split_frames", "merged_frames", "comment_lines", "unknown_events")


class Worker:
    """One sandbox's client. It knows exactly what the sandbox must hold."""

    def __init__(self, server, seed):
        self.port = server.ports["admin"]
        self.sandbox = control_of(server).new_sandbox()
        self.root = f"/~{self.sandbox.name}"
        self.client = Client(self.port)
        self.chance = random.Random(seed)
        self.names = []
        self.mistakes = 0
        self.done = Counter()

    def work_until(self, deadline):
        actions = {
            self.write: 30,
            self.chat: 10,
            self.decide: 15,
            self.faulty_write: 8,
            self.hang_up: 6,
            self.listen: 3,
            self.err: 5,
            self.err_on_purpose: 3,
            self.match_a_reply: 4,
            self.read_the_data: 2,
            self.read_a_decision: 3,
            self.vary: 4,
            self.record: 3,
            self.branch_off: 2,
            self.check_and_reset: 1,
            self.reset_under_a_stream: 1,
        }
        while time.monotonic() < deadline:
            [action] = self.chance.choices(list(actions), list(actions.values()))
            action()
            self.done[action.__name__.replace("_", " ")] += 1
        self.check_and_reset()

    def evoai(self, method, path, body=None, key=KNOWLEDGE, **options):
        return self.client.json(method, f"{self.root}/evoai/v1{path}", body, key, **options)

    def control(self, path):
        return self.client.json("GET", f"/sandboxes/{self.sandbox.name}/{path}")

    def novel(self, word):
        """A text that never comes again, so that whatever remembers texts shows as growth."""
        return f"{word}{self.chance.getrandbits(64)}"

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

    def err(self):
        self.evoai("GET", self.novel("/unknown"), expect=[404])
        self.mistakes += 1

    def err_on_purpose(self):
        self.sandbox.evoai.expect_refusal(400, on="createTag")
        self.evoai("POST", "/tags", {self.novel("field"): 1}, expect=[400])

    def match_a_reply(self):
        query, answer = self.novel("query"), self.novel("answer")
        self.sandbox.evoai.reply(answer, contains=query, times=1)
        self.evoai("POST", "/chat", {"query": query, "user": self.novel("user")}, AGENT)
        match = {"json": {"query": re.compile(query)}, "response": {"json": {"answer": answer}}}
        self.sandbox.evoai.assert_called("sendMessage", times=1, **match)
        assert self.control(f"journal/rows?text={query}")["matching"] == 1

    def read_the_data(self):
        assert [base.name for base in self.sandbox.evoai.knowledge_bases()[25:]] == self.names

    def read_a_decision(self):
        word = self.novel("word")
        node = {"type": "rule", "when": f"input == '{word}'", "out": {"true": "same", "false": "other"}}
        outputs = {name: {"outcome": name} for name in ("same", "other")}
        self.sandbox.jevalan.add_flow("compare", {"start": "test", "nodes": {"test": node}, "outputs": outputs})
        self.client.json("POST", f"{self.root}/jevalan/v1/decide/compare", {"state": word})
        assert self.sandbox.jevalan.decisions("compare")[-1].outcome == "same"

    def vary(self):
        body = {"query": self.novel("доставка "), "user": "anna", "response_mode": "streaming"}
        with self.sandbox.evoai.vary(self.chance.choice(HARMLESS), on="sendMessage"):
            assert b"message_end" in self.client.send("POST", f"{self.root}/evoai/v1/chat", body, AGENT)
        assert self.control("trials")["trials"] and self.control("conduct")["varied"]

    def record(self):
        self.sandbox.start_recording()
        self.write()
        self.decide()
        assert len(self.sandbox.stop_recording("soak")["log"]["entries"]) == 4

    def branch_off(self):
        """Another sandbox starts from this one's data, on ports of the server's own."""
        point, path = self.novel("point"), self.novel("/sandboxes/branch")
        self.sandbox.save_starting_point(point)
        options = {"from": {"sandbox": self.sandbox.name, "starting_point": point}, "own_ports": True}
        url = self.client.json("PUT", path, options)["evoai"]["url"]
        with closing(Client(urlsplit(url).port)) as client:
            assert client.json("GET", "/v1/knowledge-bases", None, KNOWLEDGE)["total"] == 25 + len(self.names)
            self.client.send("DELETE", path)
        relayed = self.sandbox.new_sandbox(starting_point=point, own_ports=True)
        with relayed, closing(Client(urlsplit(relayed.jevalan.url).port)) as client:
            client.send("GET", "/healthz")
        self.sandbox.remove_starting_point(point)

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
        problems = self.sandbox.problems()
        assert [each.kind for each in problems] == ["mistake"] * self.mistakes, problems
        self.sandbox.reset()
        with suppress(CheckFailed):
            self.sandbox.verify()
            assert not self.mistakes, "the reset lost the mistakes"
        self.sandbox.reset()  # drops those that have now been reported
        self.names, self.mistakes = [], 0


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
