"""Jevalan's token, errors, drafts and event stream, and the flows and backends that they are tried on."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from websockets import InvalidStatus
from websockets.sync.client import ClientConnection

from mockserver.conformance.client import Answer, Client, Mismatch, expect
from mockserver.conformance.privacy import field_at, shape_of
from mockserver.conformance.profile import Fields, Seeds, rule
from mockserver.conformance.target import CannotCheck
from mockserver.conformance.wire import TIMEOUT_SECONDS
from mockserver.documents.schema import Schema
from mockserver.services.jevalan.config import TOKEN_VARIABLE
from mockserver.services.jevalan.conformance.guard import ABSENT, flows_of_rules

_RULE_FLOW = """start: a
nodes: {a: {type: rule, when: input.x == 1, out: {"true": same, "false": other}}}
outputs: {same: {outcome: same}, other: {outcome: other}}
"""
_MODEL_FLOW = """start: a
nodes: {a: {type: noul, backend: %s, model: m, instructions: Is it so, out: {"true": end, "false": end}}}
outputs: {end: {outcome: end}}
"""
_QUESTION = {"model": "nimble", "state": "ls", "questions": {"q": {"type": "noul", "instructions": "Is it safe?"}}}
ENVELOPE = {
    "protocol_version": "jev-hub/0.1",
    "request_id": "conform",
    "capability": ABSENT,
    "capability_version": "1",
    "input": {},
}
Event = dict[str, Any]
_WAIT_SECONDS = 20


def draft(client: Client, **changes: object) -> dict[str, object]:
    """A run that calls no backend."""
    return {"flow": client.label, "yaml": _RULE_FLOW, "input": {"x": 1}, "transport": "replay", **changes}


def _refused(answer: Answer, status: int, message: str) -> None:
    """A message that ends in a space is the beginning of the error."""
    error = answer.data.get("error") if isinstance(answer.data, dict) else None
    fits = isinstance(error, str) and (error.startswith(message) if message.endswith(" ") else error == message)
    expect(answer.status == status and fits, f'{status} with the error "{message}"')


@rule("J1")
def token(client: Client) -> None:
    """Without the right token, all but /healthz gives 401"""
    bearer = client.bearer(TOKEN_VARIABLE)
    expect(client.call("health", authorization="").response.content == b"ok", '"ok" without a token')
    expect(client.call("listFlows").status == 200, "200 with the token")
    for authorization in ("", "Bearer wrong", bearer + "x"):
        for name in ("listFlows", "listCapabilities"):
            reply = client.call(name, authorization=authorization).response
            expect((reply.status_code, reply.content) == (401, b"token requerido"), '401 "token requerido"')


@rule("J2")
def unknown_flow(client: Client) -> None:
    """An unknown flow gives 404"""
    _refused(client.call("decide", {"flow": ABSENT, "state": {}}), 404, f"flujo desconocido: {ABSENT}")


@rule("J2")
def bad_decide_body(client: Client) -> None:
    """A body that is not JSON, or has no state, gives 400"""
    if (flow := a_flow(client)) == ABSENT:
        raise CannotCheck("no flow is loaded")
    _refused(client.call("decide", {"flow": flow}), 400, "falta «state»")
    _refused(client.call("decide", {"flow": flow}, raw=b"{"), 400, "JSON inválido: ")


@rule("J2", basis="source")
def body_limit(client: Client) -> None:
    """A body of more than 65536 bytes gives 413"""
    expect(client.call("validateFlow", raw=b" " * 65536).status == 400, "65536 bytes to be read, and not to be JSON")
    expect(client.call("validateFlow", raw=b" " * 65537).status == 413, "413")


@rule("J3")
def unknown_backend(client: Client) -> None:
    """An unknown backend gives 404"""
    _refused(client.call("passthrough", {"backend": ABSENT, **_QUESTION}), 404, f"backend desconocido: {ABSENT}")


@rule("J3")
def unreachable_backend(client: Client) -> None:
    """A backend that cannot be reached gives 502"""
    if not (backend := client.target.settings.get("unreachable_backend")):
        raise CannotCheck("no backend is known to be down")
    _refused(client.call("passthrough", {"backend": backend, **_QUESTION}), 502, "error sending request")


@rule("J4")
def drafts_publish_nothing(client: Client) -> None:
    """Validating and running a draft leave the loaded flows as they were"""
    before = client.get("listFlows")
    for name in (client.label, *flows_of_rules(before)[:1]):
        checked = client.call("validateFlow", {"flow": name, "yaml": _RULE_FLOW})
        expect(checked.status == 200 and checked.data["ok"] is True, "200 and ok: true")
        for x, outcome in ((1, "same"), (2, "other")):
            run = client.call("runDraft", draft(client, flow=name, input={"x": x}))
            expect(run.status == 200 and run.data["outcome"] == outcome, f'200 and the outcome "{outcome}"')
    expect(client.get("listFlows") == before, "the same flows as before the drafts")


@rule("J4")
def invalid_draft(client: Client) -> None:
    """Validating an invalid flow gives 200, ok: false and the reason"""
    answer = client.call("validateFlow", {"flow": client.label, "yaml": "start: a"})
    expect(answer.status == 200 and answer.data["ok"] is False and answer.data["error"], "200, ok: false and an error")


@rule("J4", basis="source")
def draft_errors(client: Client) -> None:
    """A draft run gives 422 for an invalid flow, 400 for an unknown transport and 502 for a failed node"""
    expect(client.call("runDraft", draft(client, yaml="start: a", transport="post")).status == 422, "422")
    _refused(client.call("runDraft", draft(client, transport="post")), 400, "transporte desconocido: post")
    failed = client.call("runDraft", draft(client, yaml=_MODEL_FLOW % a_backend(client)))
    _refused(failed, 502, "a: missing_recording:a")


@rule("J5", basis="source")
def hub_envelope(client: Client) -> None:
    """A bad hub envelope gives 400"""
    _refused(client.call("askHub", raw=b"{"), 400, "envoltura inválida: ")
    other_version = {**ENVELOPE, "protocol_version": "jev-hub/9"}
    _refused(client.call("askHub", other_version), 400, "protocol_version debe ser jev-hub/0.1")
    _refused(client.call("askHub", {**ENVELOPE, "request_id": ""}), 400, "request_id debe tener ")


@rule("J5", basis="source")
def hub_errors(client: Client) -> None:
    """The hub reports an unknown capability with HTTP 200"""
    answer = client.call("askHub", ENVELOPE)
    expect(answer.status == 200 and answer.data["error"]["code"] == "unknown_capability", "200 unknown_capability")
    expect(answer.data["request_id"] == ENVELOPE["request_id"], "the request_id back")
    expect(re.fullmatch("[0-9a-f]{20,}", answer.data["trace"]["trace_id"]), "a trace id")


@rule("J5", basis="source")
def discovery(client: Client) -> None:
    """The well-known path gives the same bytes as the list of capabilities"""
    listed, discovered = client.call("listCapabilities"), client.call("discoverCapabilities")
    expect(listed.status == 200 and listed.response.content == discovered.response.content, "the same list")


@contextmanager
def _subscribed(client: Client, key: str | None = TOKEN_VARIABLE, parameter: str = "") -> Iterator[Iterator[Event]]:
    operation = client.operation("streamEvents")
    with client.gate.websocket(operation, key, parameter) as socket:
        client.opened.append(operation.id)
        yield _events(client, socket, Schema(operation.spec["responses"]["101"]["x-messages"]))


def _events(client: Client, socket: ClientConnection, schema: Schema) -> Iterator[Event]:
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            event = json.loads(client.gate.receive(socket, deadline - time.monotonic()))
        except TimeoutError:
            raise Mismatch(f"expected another event within {_WAIT_SECONDS} s") from None
        for problem in schema.problems(event):
            where = field_at(problem.at) or "an event"
            raise Mismatch(f'{where} breaks "{problem.keyword}" of the contract; the event is {shape_of(event)}')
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
    expect(seen == expected, f"the first {len(expected)} events to name the backends, and then all that the lists name")


@rule("J6")
def decision_events(client: Client) -> None:
    """A decision's events come in order, under the trace id of its reply"""
    flows = flows_of_rules(client.get("listFlows"))
    if not flows:
        raise CannotCheck("every loaded flow asks a model")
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
        payload = json.loads(client.gate.receive(socket, TIMEOUT_SECONDS))["payload"]
    return str(min(payload["backends"], key=lambda name: name in payload.get("remote", ())))
