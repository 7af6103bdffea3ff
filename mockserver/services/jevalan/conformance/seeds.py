"""The daemon's own flows and backends, for rules and generated requests."""

import json

from mockserver.conformance.client import Client
from mockserver.conformance.kit import Fields, Seeds
from mockserver.conformance.wire import TIMEOUT_SECONDS
from mockserver.services.jevalan.configuration.secret import TOKEN_VARIABLE
from mockserver.services.jevalan.conformance.guard import ABSENT, flows_of_rules


class JevalanSeeds(Seeds):
    def obtain(self, name: str) -> Fields:
        return {name: a_flow(self.client) if name == "flow" else a_backend(self.client)}


def a_flow(client: Client) -> str:
    """Picks a flow, and prefers one that asks no model."""
    listing = client.get("listFlows")
    return str(next(iter([*flows_of_rules(listing), *listing["flows"]]), ABSENT))


def a_backend(client: Client) -> str:
    """Picks a backend, and prefers a local one."""
    with client.gate.websocket(client.operation("streamEvents"), TOKEN_VARIABLE) as socket:
        payload = json.loads(socket.recv(TIMEOUT_SECONDS))["payload"]
    return str(min(payload["backends"], key=lambda name: name in payload.get("remote", ())))
