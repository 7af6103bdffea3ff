"""Jevalan's event stream."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from websockets import InvalidStatus
from websockets.sync.client import ClientConnection

from mockserver.conformance.client import Client, Mismatch, expect
from mockserver.conformance.dialect import Unprovokable
from mockserver.conformance.rules import rule
from mockserver.documents.schema import Schema
from mockserver.services.jevalan.configuration.secret import TOKEN_VARIABLE
from mockserver.services.jevalan.conformance.guard import flows_of_rules
from mockserver.services.jevalan.conformance.request_rules import ENVELOPE, draft

Event = dict[str, Any]
_PATIENCE_SECONDS = 20


@contextmanager
def _subscribed(client: Client, key: str | None = TOKEN_VARIABLE, parameter: str = "") -> Iterator[Iterator[Event]]:
    operation = client.operation("streamEvents")
    with client.gate.websocket(operation, key, parameter) as socket:
        client.opened.append(operation.id)
        yield _events(socket, Schema(operation.spec["responses"]["101"]["x-messages"]))


def _events(socket: ClientConnection, schema: Schema) -> Iterator[Event]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            event = json.loads(socket.recv(max(0, deadline - time.monotonic())))
        except TimeoutError:
            raise Mismatch(f"expected another event within {_PATIENCE_SECONDS} s") from None
        for problem in schema.problems(event):
            raise Mismatch(f"an event does not fit the contract: {problem}")
        yield event


def _until_marker(client: Client, events: Iterator[Event]) -> list[Event]:
    """A call's events are queued before its reply, so those of a later call mark the end, with no waiting."""
    marker, before = client.latest, []
    trace_id = client.get("askHub", ENVELOPE)["trace"]["trace_id"]
    client.latest = marker
    while (event := next(events))["trace_id"] != trace_id:
        before.append(event)
    return before


def _expect_trace(events: list[Event], trace_id: str, types: list[str]) -> None:
    trace = [event for event in events if event["trace_id"] == trace_id]
    seen = [event["type"] for event in trace if event["type"] != "NODE_AUDIT"]
    expect(seen == types, f"the events {', '.join(types)}, not {', '.join(seen) or 'none'}")
    for number, event in enumerate(trace, 1):
        expect((event["seq"], event["id"]) == (number, f"{trace_id}-{number}"), "seq and id to count from 1")


@rule("J6", basis="source")
def snapshot(client: Client) -> None:
    """The stream opens with BACKENDS, then each loaded flow, then each capability"""
    expected = [
        ("BACKENDS", None),
        *(("FLOW_LOADED", name) for name in sorted(client.get("listFlows")["flows"])),
        *(("CAPABILITY_LOADED", name) for name in sorted(client.get("listCapabilities")["capabilities"])),
    ]
    with _subscribed(client) as events:
        first = _until_marker(client, events)[: len(expected)]
    seen = [(event["type"], event["payload"].get("capability", event["payload"].get("flow"))) for event in first]
    expect(seen == expected, f"the first events to be {expected}, not {seen}")


@rule("J6")
def decision_events(client: Client) -> None:
    """A decision's events come in order, under the trace id of its reply"""
    flows = flows_of_rules(client.get("listFlows"))
    if not flows:
        raise Unprovokable("every loaded flow asks a model")
    with _subscribed(client) as events:
        answer = client.call("decide", {"flow": flows[0], "state": {"priority": "low", "topic": "billing"}})
        expect(answer.status in (200, 502), "the flow to run")
        steps = ["NODE_START", "NODE_END"] * len(answer.data["path"])
        types = ["REQUEST_RECEIVED", *steps, "DECISION_MADE" if answer.status == 200 else "ERROR"]
        _expect_trace(_until_marker(client, events), answer.data["trace_id"], types)


@rule("J6", basis="source")
def draft_events(client: Client) -> None:
    """A draft run has no REQUEST_RECEIVED"""
    with _subscribed(client) as events:
        trace_id = client.get("runDraft", draft(client))["trace_id"]
        _expect_trace(_until_marker(client, events), trace_id, ["NODE_START", "NODE_END", "DECISION_MADE"])


@rule("J6")
def stream_token(client: Client) -> None:
    """The stream takes the token from the query too, and gives 401 without one"""
    client.bearer(TOKEN_VARIABLE)
    with _subscribed(client, parameter="token") as events:
        expect(next(events)["type"] == "BACKENDS", "BACKENDS first")
    try:
        with _subscribed(client, key=None):
            raise Mismatch("expected 401, but the stream opened without a token")
    except InvalidStatus as refusal:
        expect(refusal.response.status_code == 401, f"401, not {refusal.response.status_code}")
