"""The `/events` WebSocket. Each event that a test reads is checked against the contract."""

import json
from contextlib import ExitStack

import pytest

from tests.services.jevalan.support import QUESTION, flow, manifest, rule


def types(seen):
    return [kind for kind, _ in seen]


def test_a_new_subscriber_is_told_what_is_loaded(api):
    flows = api.flows()["flows"]
    with api.events() as first, api.events() as second:
        backends, *loaded = greeting = first.take(3 + len(flows))
        assert [event["id"] for event in second.take(len(greeting))] == [event["id"] for event in greeting]
    assert backends["payload"] == {
        "backends": ["ollama", "typesafe"],
        "routes": ["local-first"],
        "remote": ["typesafe"],
    }
    assert backends["id"].endswith("0000-1")
    expected = [f"flow:{name}:1" for name in flows] + ["capability:command.risk:1", "capability:text.language:1"]
    assert [event["trace_id"] for event in loaded] == expected
    assert "instructions" not in json.dumps(loaded)
    assert list(loaded[-2]["payload"].items()) == [
        ("capability", "command.risk"),
        ("version", "1"),
        ("provider", "guard"),
        ("provider_type", "flow"),
        ("flow", "command-guard"),
        ("description", "Whether a shell command may run"),
        ("input_fields", ["command"]),
        ("decision_fields", ["probability", "verdict"]),
    ]


def test_the_envelope_keeps_its_key_order_and_reads_the_clock(api, mockserver):
    mockserver.clock.freeze("2026-11-03T09:15:42Z")
    trace = f"{1793697342 * 10**9:x}0001"
    with api.live_events() as events:
        events.socket.send("ignored")
        api.decide("ticket-triage", {"priority": "high"}, client="inbox")
        assert events.socket.recv(timeout=10) == (
            f'{{"v":2,"id":"{trace}-1","ts":"2026-11-03T09:15:42Z","trace_id":"{trace}","seq":1,"source":"daemon",'
            '"type":"REQUEST_RECEIVED","payload":{"client":"inbox","endpoint":"decide","flow":"ticket-triage"}}'
        )
        assert [event["seq"] for event in events.take(3)] == [2, 3, 4]


def test_a_batch(api, jevalan):
    jevalan.set_latency("ollama", 7)
    with api.live_events() as events:
        api.decide("post-moderation", {}, client=5)
        seen = events.until("DECISION_MADE")
    where = {"flow": "post-moderation", "node": "screen"}
    tokens = -(-len(jevalan.received("ollama")[0]) // 4)
    assert seen == [
        ("REQUEST_RECEIVED", {"client": "unknown", "endpoint": "decide", "flow": "post-moderation"}),
        ("NODE_START", where | {"type": "batch", "backend": "ollama", "model": "nimble"}),
        ("BACKEND_REQUEST", {"backend": "ollama", "model": "nimble", "questions": 2}),
        (
            "BACKEND_RESPONSE",
            {"backend": "ollama", "ok": True, "status": 200, "duration_ms": 7, "input_tokens": tokens},
        ),
        ("NODE_END", where | {"answer": {"rudeness": 0, "spam": 0}, "confidence": 1.0, "port": "publish"}),
        ("NODE_AUDIT", where | {"signals": {"has_link": False}}),
        ("DECISION_MADE", {"flow": "post-moderation", "outcome": "publish", "path_len": 1, "duration_ms": 7}),
    ]


def test_a_route_that_fails(api, jevalan):
    jevalan.take_down("ollama")
    jevalan.reply("typesafe", status=529)
    with api.live_events() as events:
        api.decide("mail-desk", "x")
        seen = events.until("ERROR")
    assert [payload["status"] for kind, payload in seen if kind == "BACKEND_RESPONSE"] == [0, 529]
    assert seen[-2:] == [
        ("NODE_END", {"flow": "mail-desk", "node": "desk", "answer": None, "confidence": 0.0, "port": "error"}),
        ("ERROR", {"stage": "backend", "message": "desk: HTTP 529"}),
    ]


def test_a_draft_has_no_request_event_and_a_rule_error_hides_the_input(api):
    with api.live_events() as events:
        api.draft(flow(rule("input")), "secret")
        seen = events.until("ERROR")
    assert (types(seen), seen[0][1]["flow"]) == (["NODE_START", "NODE_END", "ERROR"], "x (borrador)")
    assert seen[-1][1] == {"stage": "rule", "message": "la regla a no pudo evaluarse"}


def test_the_passthrough(api, jevalan):
    jevalan.expect_refusal(404)
    jevalan.expect_refusal("backend_refused")
    jevalan.take_down("ollama")
    with api.live_events() as events:
        api.post("/nope/v1/systemone", QUESTION)
        api.post("/v1/systemone", content=b"?", headers={"X-Jevalan-Client": "agent"})
        assert events.until("PASSTHROUGH_DONE") == [
            ("REQUEST_RECEIVED", {"client": "agent", "endpoint": "systemone", "backend": "ollama"}),
            ("BACKEND_REQUEST", {"backend": "ollama", "model": "?", "questions": 0}),
            ("BACKEND_RESPONSE", {"backend": "ollama", "ok": False, "status": 0, "duration_ms": 0}),
            ("PASSTHROUGH_DONE", {"backend": "ollama", "model": "?", "status": 502, "duration_ms": 0}),
        ]


def test_the_hub(api, jevalan):
    jevalan.expect_refusal("unknown_capability")
    with api.live_events() as events:
        api.hub("Not a name", None)
        assert events.until("HUB_RESPONSE") == [
            ("HUB_REQUEST", {"capability": "?", "capability_version": "1", "provider": "-", "client": "unknown"}),
            (
                "HUB_RESPONSE",
                {"capability": "?", "provider": "-", "status": "error", "code": "unknown_capability", "elapsed_ms": 0},
            ),
        ]
        api.hub("text.language", {"text": ""})
        assert events.until("HUB_RESPONSE")[1:3] == [
            ("BACKEND_REQUEST", {"backend": "detector", "model": "-", "questions": 1}),
            ("BACKEND_RESPONSE", {"backend": "detector", "ok": True, "status": 200, "duration_ms": 0}),
        ]
        api.hub("command.risk", {"command": "ls"}, constraints={"deadline_ms": 0})
        assert types(events.until("HUB_RESPONSE")) == ["HUB_REQUEST", "NODE_START", "BACKEND_REQUEST", "HUB_RESPONSE"]


def test_changes_to_files(api, jevalan):
    text = flow(rule("true"))
    with api.live_events() as events:
        jevalan.add_flow("x", text)
        jevalan.add_flow("x", text + " # the same definition")
        jevalan.add_capability("a.b", manifest({"flow": "x"}))
        for _ in range(2):
            jevalan.add_flow("x", "", allow_invalid=True)
        assert all("x" in listed for listed in api.flows().values())
        jevalan.remove_flow("x")
        assert api.capabilities()["invalid"] == {"a.b": "proveedor inválido: flujo desconocido: x"}
        jevalan.add_flow("x", text)
        assert [(event["type"], event["trace_id"]) for event in events.take(8)] == [
            ("FLOW_LOADED", "flow:x:1"),
            ("CAPABILITY_LOADED", "capability:a.b:1"),
            ("FLOW_INVALID", "flow:x:invalid:1"),
            ("FLOW_REMOVED", "flow:x:removed:2"),
            ("CAPABILITY_INVALID", "capability:a.b:invalid:2"),
            ("CAPABILITY_REMOVED", "capability:a.b:removed:1"),
            ("FLOW_LOADED", "flow:x:2"),
            ("CAPABILITY_LOADED", "capability:a.b:2"),
        ]


def test_deleting_a_file_that_was_never_valid_is_announced(api, jevalan):
    with api.live_events() as events:
        jevalan.add_flow("x", "", allow_invalid=True)
        jevalan.remove_flow("x")
        assert [event["trace_id"] for event in events.take(2)] == ["flow:x:invalid:1", "flow:x:removed:2"]


@pytest.mark.parametrize(("latency", "durations"), [(7, [5000, 5007]), (60_000, [5000, 10_000])])
def test_a_routes_last_response_counts_the_time_of_every_member(api, jevalan, latency, durations):
    jevalan.set_latency("ollama", 60_000)
    jevalan.set_latency("typesafe", latency)
    with api.live_events() as events:
        api.decide("mail-desk", "a parcel")
        seen = events.until("NODE_END")
    assert [payload["duration_ms"] for kind, payload in seen if kind == "BACKEND_RESPONSE"] == durations


def test_a_subscriber_that_falls_behind_is_told_and_resumes(api, jevalan):
    nodes = {f"n{index}": rule("true", out={"true": f"n{index + 1}", "false": "y"}) for index in range(600)}
    jevalan.add_flow("long", flow(start="n0", nodes=nodes, outputs={name: {"outcome": "ok"} for name in ("y", "n600")}))
    with api.live_events() as events:
        api.decide("long", 1)
        lagged, *rest = events.take(1025)
    assert (lagged["type"], lagged["seq"], lagged["payload"]) == ("LAGGED", 1, {"dropped": 1202 - 1024})
    assert [event["seq"] for event in rest] == list(range(179, 1203))


def test_every_subscriber_gets_every_event(api):
    with ExitStack() as stack:
        subscribers = [stack.enter_context(api.live_events()) for _ in range(10)]
        trace = api.decide("ticket-triage", {"priority": "high"})["trace_id"]
        for subscriber in subscribers:
            assert [event["id"] for event in subscriber.take(4)] == [f"{trace}-{seq}" for seq in (1, 2, 3, 4)]
