"""One chat through a keep-alive connection, as the knowledge grows. No question is asked twice."""

import statistics
from contextlib import closing
from functools import partial

from benchmarks import prose
from benchmarks.measuring import Client, interleaved, seconds, table
from benchmarks.servers import Fake
from benchmarks.wide import control_of
from benchmarks.workload import AGENT

CHATS = 300


def with_empty_bases(fixtures, count):
    fixtures["workspaces"][0]["knowledge_bases"] += [{"name": f"Empty {number}"} for number in range(count)]
    return fixtures


class Asker:
    def __init__(self, server, client, fixtures, rounds):
        self.sandbox = control_of(server).new_sandbox()
        self.sandbox.use_fixtures(evoai=fixtures)
        self.client = client
        self.path = f"/~{self.sandbox.name}/evoai/v1/chat"
        self.questions = iter(prose.questions(4 * CHATS * (rounds + 1)))

    def ask(self, **fields):
        return self.client.send("POST", self.path, {"query": next(self.questions), "user": "anna", **fields}, AGENT)

    def mean(self, **fields):
        return statistics.mean(seconds(partial(self.ask, **fields)) for _ in range(CHATS)) * 1000

    def first(self):
        return seconds(self.ask) * 1000

    def new_conversations(self):
        return self.mean()

    def one_conversation(self):
        opening = self.client.json("POST", self.path, {"query": "Hello", "user": "anna"}, AGENT)
        return self.mean(conversation_id=opening["conversation_id"])

    def streamed(self):
        return self.mean(response_mode="streaming")

    def reset_and_chat(self):
        return statistics.median(seconds(lambda: (self.sandbox.reset(), self.ask())) for _ in range(30)) * 1000


def run(options):
    sizes = {
        "20 chunks": prose.knowledge(20),
        "20,000 chunks": prose.knowledge(20_000),
        "20 chunks and 25,000 empty bases": with_empty_bases(prose.knowledge(20), 25_000),
    }
    ways = ("new_conversations", "one_conversation", "streamed", "reset_and_chat")
    with Fake() as server, closing(Client(server.ports["admin"])) as client:
        askers = {size: Asker(server, client, fixtures, options.rounds) for size, fixtures in sizes.items()}
        took = {("first", size): asker.first() for size, asker in askers.items()}
        measurements = {(way, size): getattr(asker, way) for way in ways for size, asker in askers.items()}
        took |= interleaved(measurements, options.rounds)
    rows = [[way.replace("_", " "), size, each, each / took[way, "20 chunks"]] for (way, size), each in took.items()]
    table(["Chat", "Knowledge", "ms", "/ 20 chunks"], rows)
