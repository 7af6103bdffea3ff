"""A thin client of the daemon, and builders of flows and capabilities."""

import json
from contextlib import contextmanager
from functools import cache

import httpx2
import jsonschema_rs
from websockets.sync.client import connect

from mockserver.openapi.references import bundled_contract

OUTPUTS = {"y": {"outcome": "yes"}, "n": {"outcome": "no"}}
YES_NO = {"true": "y", "false": "n"}
NOUL = {"type": "noul", "instructions": "Is it?"}
CHOICE = {"type": "choice", "instructions": "Which?", "criteria": {"cat": "Purrs", "dog": None}}
SCORE = {"type": "score", "instructions": "How much?", "criteria": ["low", "mid", "high"]}
QUESTION = {"model": "nimble", "state": "ls -la", "questions": {"q": NOUL}}


def flow(node=None, **top):
    """The text of a flow whose start is the node `a`."""
    defaults = {"backend": "ollama", "model": "m"}
    return json.dumps({"defaults": defaults, "start": "a", "nodes": {"a": node}, "outputs": OUTPUTS} | top)


def rule(when, **fields):
    return {"type": "rule", "when": when, "out": YES_NO} | fields


def batch(**fields):
    route = [{"when": "answers.a.p > 0.5", "to": "y"}]
    return {"type": "batch", "questions": {"p": NOUL, "s": SCORE}, "route": route, "else": "n"} | fields


def manifest(provider=None, **top):
    fields = {
        "manifest_version": "2",
        "namespace": "org.test",
        "version": "1",
        "input_schema": {},
        "decision_schema": {},
        "provider": {"id": "helper"} | ({"http": {"url": "http://127.0.0.1:1/"}} if provider is None else provider),
        "defaults": {"deadline_ms": 1000},
    }
    return json.dumps(fields | top)


def envelope(capability, value, **fields):
    request = {"protocol_version": "jev-hub/0.1", "request_id": "r-1", "capability_version": "1"}
    return request | {"capability": capability, "input": value} | fields


@cache
def contract():
    return bundled_contract("jevalan.yaml")


@cache
def validator(*path):
    schema = contract()
    for step in path:
        schema = schema[step]
    return jsonschema_rs.validator_for(schema)


@cache
def shared_client():
    return httpx2.Client(trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0))


class Api:
    """The helpers that return JSON check it against the contract first."""

    def __init__(self, url):
        self.url = url

    def request(self, method, path, **options):
        return shared_client().request(method, self.url + path, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, json=body, **options)

    def decide(self, name, state, **fields):
        return self._checked("/v1/decide/{flow}", self.post(f"/v1/decide/{name}", {"state": state} | fields))

    def validate(self, text, name="x"):
        return self._checked("/v1/flows/validate", self.post("/v1/flows/validate", {"flow": name, "yaml": text}))

    def draft(self, text, value="text", transport="live", **fields):
        body = {"flow": "x", "yaml": text, "input": value, "transport": transport} | fields
        return self._checked("/v1/flows/draft/run", self.post("/v1/flows/draft/run", body))

    def hub(self, capability, value, **fields):
        return self._checked("/v1/hub", self.post("/v1/hub", envelope(capability, value, **fields)))

    def flows(self):
        return self._checked("/v1/flows", self.get("/v1/flows"))

    def capabilities(self):
        return self._checked("/v1/hub/capabilities", self.get("/v1/hub/capabilities"))

    @contextmanager
    def events(self, query="", **options):
        with connect(f"ws{self.url[4:]}/events{query}", proxy=None, **options) as socket:
            yield Events(socket)

    @contextmanager
    def live_events(self):
        """Past what every subscriber is told on connecting."""
        loaded = len(self.flows()["flows"]) + len(self.capabilities()["capabilities"])
        with self.events() as events:
            events.take(1 + loaded)
            yield events

    def _checked(self, path, response):
        reply = ("paths", path, response.request.method.lower(), "responses", str(response.status_code))
        validator(*reply, "content", "application/json", "schema").validate(response.json())
        return response.json()


class Events:
    def __init__(self, socket):
        self.socket = socket

    def next(self):
        event = json.loads(self.socket.recv(timeout=10))
        validator("components", "schemas", "Event").validate(event)
        return event

    def take(self, count):
        return [self.next() for _ in range(count)]

    def until(self, kind):
        """Each event's type and payload, up to the first of this type."""
        seen = []
        while not seen or seen[-1][0] != kind:
            event = self.next()
            seen.append((event["type"], event["payload"]))
        return seen
