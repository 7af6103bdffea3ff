"""One handler for each operation of `contracts/jevalan.yaml`."""

from collections.abc import Callable
from typing import NoReturn
from urllib.parse import unquote

from mockserver.errors import did_you_mean
from mockserver.openapi.contract import Handlers
from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.backends.caller import BackendRequest, Caller, Recorder, Replayer
from mockserver.services.jevalan.backends.outcome import Steps
from mockserver.services.jevalan.catalog import Catalog, FileName
from mockserver.services.jevalan.config import Member
from mockserver.services.jevalan.errors import Invalid
from mockserver.services.jevalan.flows.decision import Via
from mockserver.services.jevalan.flows.engine import FlowRun
from mockserver.services.jevalan.flows.model import Flow
from mockserver.services.jevalan.flows.path import FlowPath, RunDetail
from mockserver.services.jevalan.flows.validation import parse_flow
from mockserver.services.jevalan.handlers import replies
from mockserver.services.jevalan.handlers.checks import (
    DRAFT,
    HUB_REQUEST,
    VALIDATE,
    DraftBody,
    check_handshake,
    misspelling,
    read_body,
)
from mockserver.services.jevalan.handlers.replies import json_reply, refusal
from mockserver.services.jevalan.hub.calls import PROTOCOL, HubCall, HubRequest
from mockserver.services.jevalan.state import Daemon
from mockserver.services.jevalan.values import Json, NotJson, member, parse_json, to_json
from mockserver.wire.reply import JSON_TYPE, TEXT_TYPE, Reply

operation = Handlers[Callable[[Daemon, Exchange], Reply | Steps[Reply]]]()


@operation("health")
def health(daemon: Daemon, exchange: Exchange) -> Reply:
    return Reply(200, b"ok", TEXT_TYPE)


@operation("passthrough")
@operation("passthroughDefault")
def passthrough(daemon: Daemon, exchange: Exchange) -> Steps[Reply]:
    config = daemon.config
    backend = unquote(exchange.params.get("backend", config.default_backend))
    if backend not in config.backends:
        hint = "; a route serves only flows" if backend in config.routes else did_you_mean(backend, config.backends)
        raise replies.unknown_backend(backend, hint)
    try:
        request = parse_json(exchange.body)
    except NotJson:
        request = None
    model, questions = member(request, "model"), member(request, "questions")
    asked = Member(backend, model if isinstance(model, str) else "?")

    trace = daemon.bus.trace()
    trace.emit("REQUEST_RECEIVED", client=_client(exchange), endpoint="systemone", backend=backend)
    caller = Caller(config, daemon.upstreams, trace, exchange)
    keys = list(questions) if type(questions) is dict else []
    response = yield from caller.ask(BackendRequest(asked, keys, exchange.body))
    outcome = response.outcome
    status = 502 if outcome.failure else outcome.status
    trace.emit("PASSTHROUGH_DONE", backend=backend, model=asked.model, status=status, duration_ms=outcome.elapsed_ms)
    if outcome.failure:
        raise refusal(502, "backend_unreachable", outcome.failure)
    return Reply(status, outcome.body, JSON_TYPE, error="backend_refused" if status in (400, 422) else None)


@operation("decide")
def decide(daemon: Daemon, exchange: Exchange) -> Steps[Reply]:
    name, catalog = unquote(exchange.params["flow"]), daemon.catalog
    flow = catalog.flows.served.get(name) or _refuse_flow(catalog, exchange, name)
    body: Json = read_body(exchange.body)
    if type(body) is not dict or "state" not in body:
        hint = misspelling("state", set(body)) if type(body) is dict else ""
        raise refusal(400, "missing_state", replies.MISSING_STATE, hint or '; send {"state": <the input>}')
    fields: dict[str, Json] = {"flow": name}
    if "client_trace_id" in body:
        fields["client_trace_id"] = echo = body["client_trace_id"]
        if type(echo) is not str or len(echo) > 128:
            raise refusal(400, "bad_client_trace_id", replies.BAD_CLIENT_TRACE_ID)

    trace = daemon.bus.trace()
    fields["trace_id"] = trace.id
    if trace.has_listeners:
        client = body["client"] if type(body.get("client")) is str else "unknown"
        trace.emit("REQUEST_RECEIVED", client=client, endpoint="decide", flow=name)
    caller = Caller(daemon.config, daemon.upstreams, trace, exchange)
    run = FlowRun(flow, name, body["state"], caller)
    yield from run.execute()
    _keep_run(daemon, exchange, run.path, "decide", trace.id)
    return _run_reply(run, fields)


def _refuse_flow(catalog: Catalog, exchange: Exchange, name: str) -> NoReturn:
    unknown = replies.unknown_flow(name, catalog.flows.why_absent(name))
    if not catalog.explains_absence(FileName("flows", name)):
        exchange.blame(str(unknown.reply.reason))
    raise unknown


@operation("listFlows")
def list_flows(daemon: Daemon, exchange: Exchange) -> Reply:
    return Reply(200, daemon.catalog.flow_listing, JSON_TYPE)


@operation("validateFlow")
def validate_flow(daemon: Daemon, exchange: Exchange) -> Reply:
    try:
        flow = _draft(daemon, read_body(exchange.body, VALIDATE))
    except Invalid as reason:
        raise refusal(200, "invalid_flow", str(reason), ok=False) from None
    return json_reply({"flow": flow.definition(), "ok": True})


@operation("runDraft")
def run_draft(daemon: Daemon, exchange: Exchange) -> Steps[Reply]:
    body: DraftBody = read_body(exchange.body, DRAFT)
    name, transport = body["flow"], body["transport"]
    try:
        flow = _draft(daemon, body)
    except Invalid as reason:
        raise refusal(422, "invalid_flow", str(reason), flow=name) from None
    if transport not in ("live", "replay", "record"):
        raise replies.unknown_transport(transport)

    trace = daemon.bus.trace()
    context = (daemon.config, daemon.upstreams, trace, exchange)
    fields: dict[str, Json] = {}
    if transport == "live":
        caller = Caller(*context)
    elif transport == "replay":
        caller = Replayer(*context, body.get("cassette") or {})
    else:
        caller = Recorder(*context, {})
        fields["cassette"] = caller.cassette
    run = FlowRun(flow, f"{name} (borrador)", body["input"], caller)
    yield from run.execute()
    _keep_run(daemon, exchange, run.path, "draft", trace.id)
    return _run_reply(run, fields | {"flow": name, "trace_id": trace.id, "confidence": run.confidence})


@operation("askHub")
def ask_hub(daemon: Daemon, exchange: Exchange) -> Steps[Reply]:
    request: HubRequest = read_body(exchange.body, HUB_REQUEST)
    if request["protocol_version"] != PROTOCOL:
        raise refusal(400, "bad_protocol_version", replies.BAD_PROTOCOL_VERSION)
    if not 1 <= len(request["request_id"]) <= 128:
        raise refusal(400, "bad_request_id", replies.BAD_REQUEST_ID)
    call = HubCall(daemon, request, exchange)
    envelope = yield from call.execute(_client(exchange))
    if call.path:
        _keep_run(daemon, exchange, call.path, "hub", call.trace.id)
    if "error" not in envelope:
        return json_reply(envelope)
    code, reason = str(member(envelope, "error", "code")), str(member(envelope, "error", "message"))
    name, catalog = request["capability"], daemon.catalog
    if code == "unknown_capability":
        reason = reason[:300] + catalog.capabilities.why_absent(name)
        if not catalog.explains_absence(FileName("capabilities", name)):
            exchange.blame(reason)
    elif code == "version_mismatch" and not catalog.once_served(name, request["capability_version"]):
        exchange.blame(reason)
    return json_reply(envelope, error=code, reason=reason)


@operation("listCapabilities")
@operation("discoverCapabilities")
def list_capabilities(daemon: Daemon, exchange: Exchange) -> Reply:
    known = daemon.catalog.capabilities
    return json_reply(
        {"capabilities": {name: each.entry for name, each in known.served.items()}, "invalid": known.invalid}
    )


@operation("streamEvents")
def stream_events(daemon: Daemon, exchange: Exchange) -> Reply:
    check_handshake(exchange)
    subscription = daemon.bus.subscribe(daemon.greeting())
    return Reply(101, stream=subscription, on_close=lambda: daemon.bus.unsubscribe(subscription))


def _client(exchange: Exchange) -> str:
    client = exchange.headers.get(b"x-jevalan-client", b"unknown")
    return client.decode() if client.isascii() else "unknown"


def _draft(daemon: Daemon, body: DraftBody) -> Flow:
    return parse_flow(body["flow"], body["yaml"], daemon.config, daemon.catalog.signals)


def _keep_run(daemon: Daemon, exchange: Exchange, path: FlowPath, via: Via, trace_id: str) -> None:
    daemon.runs += 1
    exchange.detail = RunDetail(path, via, trace_id, exchange.number, exchange.body)


def _run_reply(run: FlowRun, fields: dict[str, Json]) -> Reply:
    path = run.path
    fields["path"] = path.steps
    if path.output is None:
        raise refusal(502, "node_failed", str(path.error), **fields)
    fields["outcome"] = path.output.outcome
    if path.output.data is not None:
        fields["data"] = run.data
    return Reply(200, to_json(fields), JSON_TYPE)
