"""What each run decided and why, the coverage of flows, and the listings of what the daemon holds."""

import httpx2
import pytest

from mockserver import MockServerError, connect
from tests.services.jevalan.support import CHOICE, NOUL, SCORE, YES_NO, Api, batch, flow, rule


def test_decisions_are_the_same_in_process_and_over_http(mockserver, sidecar):
    def decisions(sandbox):
        sandbox.clock.freeze("2026-01-01T00:00:00Z")
        api = Api(sandbox.jevalan.url)
        replies = [api.decide("ticket-triage", {"id": "T-1", "priority": "high"})]
        replies.append(api.hub("command.risk", {"command": "rm -rf /"}))
        api.hub("text.language", {"text": "no flow runs for this"})
        triage, guard = sandbox.jevalan.decisions()
        assert (triage.outcome, triage.data, triage.output) == ("ok", replies[0]["data"], "to_oncall")
        assert (triage.via, triage.trace_id, triage.request) == ("decide", replies[0]["trace_id"], 1)
        assert (guard.via, guard.capability, guard.input) == ("hub", "command.risk", {"command": "rm -rf /"})
        assert (guard.data, guard.reasons) == (replies[1]["decision"], ["destructive: 0.97 ≥ 0.8, true"])
        assert [(step.node, step.port, step.target) for step in guard.path] == [("destructive", "true", "deny")]
        assert (sandbox.jevalan.decisions("command-guard"), sandbox.jevalan.decisions("mail-desk")) == ([guard], [])
        return triage, guard

    with connect(sidecar.control_url).new_sandbox() as remote:
        assert decisions(mockserver) == decisions(remote)


RANGES = SCORE | {"out": {"0..1": "n", "1..2": "y"}}
UNSURE = NOUL | {"out": YES_NO | {"low-confidence": "n"}}
LINKED = batch(route=[{"when": "answers.a.p > 0.5 && !signals.has_link", "to": "y"}])


@pytest.mark.parametrize(
    ("node", "answers", "reason"),
    [
        (rule("input.n\n  == 1"), {}, "a: input.n == 1 holds, true"),
        (rule("signals.has_link"), {}, "a: signals.has_link does not hold (has_link = false), false"),
        (rule("input.m", out=YES_NO | {"error": "n"}), {}, "a: No such key: m, error"),
        (NOUL | {"out": YES_NO}, {"a": 0.2}, "a: 0.2 < 0.5, false"),
        (UNSURE, {"a": 0.6}, "a: 0.6 has confidence 0.03 < 0.5, low-confidence"),
        (CHOICE | {"out": {"cat": "y", "dog": "n"}}, {"a": "dog"}, "a: chose dog with confidence 1.0, dog"),
        (RANGES, {"a": 0.5}, "a: 0 ≤ 0.5 < 1, 0..1"),
        (RANGES, {"a": 2}, "a: 1 ≤ 2 ≤ 2, 1..2"),
        (batch(), {"p": 0.1, "s": 1}, "a: no route entry holds (p = 0.1, s = 1), n"),
        (
            LINKED,
            {"p": 0.9, "s": 1},
            "a: answers.a.p > 0.5 && !signals.has_link holds (p = 0.9, s = 1, has_link = false), y",
        ),
    ],
)
def test_why_a_node_took_its_port(api, jevalan, node, answers, reason):
    for question, answer in answers.items():
        jevalan.answer(question, answer)
    api.draft(flow(node), {"n": 1})
    (decision,) = jevalan.decisions("x")
    assert (decision.via, decision.reasons) == ("draft", [reason])


def test_a_run_that_fails_falls_back_or_runs_out_of_time_is_listed(api, jevalan):
    jevalan.set_latency("ollama", 5000)
    jevalan.expect_refusal(502)
    api.decide("ticket-triage", {"priority": "low"})
    api.decide("mail-desk", "a parcel")
    api.hub("command.risk", {"command": "ls"})
    failed, fell_back, late = jevalan.decisions()
    assert (failed.outcome, failed.error) == (None, "billing: No such key: topic")
    assert [step.target for step in failed.path] == ["billing", None]
    assert fell_back.reasons == ["desk: chose shipping with confidence 0.9 (ollama could not be reached), shipping"]
    assert (late.outcome, late.error) == (None, "destructive: the hub call's deadline passed")


def test_a_run_is_listed_even_if_its_reply_is_lost(api, jevalan):
    jevalan.fail(503, when="after")
    api.post("/v1/decide/command-guard", {"state": "ls"})
    assert [decision.outcome for decision in jevalan.decisions()] == ["allow"]


def test_an_unknown_flow_raises(jevalan):
    with pytest.raises(MockServerError, match='did you mean "command-guard"'):
        jevalan.decisions("comand-guard")


def test_a_partial_list_is_never_silent(api, jevalan, monkeypatch):
    monkeypatch.setattr("mockserver.runtime.journal.MAX_ENTRIES", 2)
    api.get("/healthz")
    api.decide("command-guard", "first")
    api.decide("command-guard", "second")
    assert len(jevalan.decisions()) == 2
    api.get("/healthz")
    with pytest.raises(AssertionError, match="has lost the first 1 decisions"):
        jevalan.decisions()
    assert [decision.input for decision in jevalan.decisions(partial=True)] == ["second"]


def test_the_journal_holds_the_flow_as_it_ran(api, jevalan):
    api.decide("post-moderation", {"text": "hi"})
    jevalan.add_flow("post-moderation", flow(rule("true")))
    detail = jevalan.calls()[0].detail
    assert detail["summary"].startswith("post-moderation gave publish (screen: no route entry holds")
    (node,) = detail["graph"]["nodes"]
    assert (node["name"], node["type"], node["label"]) == ("screen", "batch", "rudeness, spam")
    assert {port["name"]: port["target"] for port in node["ports"]} == {
        "remove": "remove",
        "hold": "hold",
        "publish": "publish",
        "error": "hold",
    }
    assert [output["name"] for output in detail["graph"]["outputs"]] == ["hold", "publish", "remove"]


def test_coverage_counts_every_port_and_output_of_each_flow_that_ran(mockserver):
    with mockserver.new_sandbox() as sandbox:
        api = Api(sandbox.jevalan.url)
        api.decide("command-guard", "ls")
        api.hub("command.risk", {"command": "rm -rf /"})
        api.draft(flow(rule("true")))
        api.hub("command.risk", {"command": "ls"}, constraints={"deadline_ms": 0})
        (subject,) = sandbox.branch_coverage()
    assert subject["subject"] == "command-guard"
    assert subject["branches"] == {
        "port destructive.error": 0,
        "port destructive.false": 1,
        "port destructive.low-confidence": 0,
        "port destructive.true": 1,
        "output abstain": 0,
        "output allow": 1,
        "output ask": 0,
        "output deny": 1,
    }


def test_listings(api, mockserver, jevalan):
    def listed(what, field, **query):
        url = f"{mockserver.control_url}/sandboxes/{mockserver.name}/jevalan/{what}"
        page = httpx2.get(url, params=query, trust_env=False).json()
        return [item[field] for item in page["items"]], page["total"]

    jevalan.add_flow("broken", "[", allow_invalid=True)
    jevalan.reply("ollama", status=503)
    jevalan.take_down("typesafe", optional=True)
    api.decide("command-guard", "ls")
    assert listed("flows", "name", offset=1, limit=2) == (["command-guard", "mail-desk"], 6)
    assert listed("flows", "invalid", limit=1)[0][0].startswith("YAML inválido")
    assert listed("signals", "name") == (["has_link", "spam"], 2)
    assert listed("capabilities", "provider") == (["guard", "detector"], 2)
    assert listed("targets", "down") == ([False, False, True], 3)
    assert listed("answers", "question", limit=1) == (["destructive"], 7)
    assert listed("replies", "used") == ([1, 0, 0], 3)
    assert listed("decisions", "outcome") == (["abstain"], 1)
    assert listed("decisions", "outcome", offset=5) == ([], 1)


def test_coverage_counts_an_error_port_only_where_it_was_taken(mockserver):
    with mockserver.new_sandbox() as sandbox:
        jevalan, api = sandbox.jevalan, Api(sandbox.jevalan.url)
        jevalan.add_flow("x", flow(batch(out={"error": "n"}, **{"else": None})))
        jevalan.answer("s", 0)
        jevalan.answer("p", 0.1, times=1)  # no route entry holds, so the daemon asks again
        jevalan.answer("p", 0.9, times=1)
        assert [step["port"] for step in api.decide("x", "text")["path"]] == ["error", "y"]
        assert sandbox.branch_coverage()[0]["branches"]["port a.error"] == 0
        jevalan.take_down("ollama")
        api.decide("x", "text")
        assert sandbox.branch_coverage()[0]["branches"]["port a.error"] == 1
