"""Jevalan's token, errors and drafts."""

import re

from mockserver.conformance.client import Answer, Client, expect
from mockserver.conformance.dialect import Unprovokable
from mockserver.conformance.rules import rule
from mockserver.services.jevalan.configuration.secret import TOKEN_VARIABLE
from mockserver.services.jevalan.conformance.guard import ABSENT, flows_of_rules
from mockserver.services.jevalan.conformance.seeds import a_backend, a_flow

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
        raise Unprovokable("no flow is loaded")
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
        raise Unprovokable("no backend is known to be down")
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
