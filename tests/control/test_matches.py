"""Wildcards, replies in the journal, and matches that could never be met."""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import httpx2
import pytest
from websockets.sync.client import connect

from mockserver import CheckFailed, MockServerError, Request
from mockserver.client.connection import record
from tests.support import http

CREATE = "POST /v1/knowledge-bases"


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ({"json": {"user": ANY}}, {"json": {"inputs": ANY}}),
        ({"json": {"query": re.compile("^привет", re.I)}}, {"json": {"query": re.compile("^привет")}}),
        ({"headers": {"Authorization": re.compile("agent")}}, {"headers": {"Idempotency-Key": ANY}}),
        ({"status": "2xx"}, {"status": "4xx"}),
        ({"status": ANY}, {"error": ANY}),
        ({"response": {"json": {"answer": re.compile("forty")}}}, {"response": {"json": {"answer": "forty"}}}),
        ({"response": {"headers": {"Content-Type": "application/json"}}}, {"response": {"damage": "cut"}}),
        ({"response": {"body": re.compile("forty"), "damage": None}}, {"response": {"status": 429}}),
    ],
)
def test_a_match_may_have_wildcards_and_name_the_reply(evoai, agent, right, wrong):
    evoai.reply("forty-two")
    agent.chat()
    evoai.assert_called("sendMessage", times=1, **right)
    evoai.assert_not_called("sendMessage", **wrong)


@pytest.mark.parametrize(
    ("on", "match", "message"),
    [
        ("sendMessage", {"json": {"user": 42}}, "expected a value of type string"),
        (None, {"json": {"user": 42}}, "expected a value of type string"),
        ("sendMessage", {"json": {"response_mode": "sse"}}, 'has no value "sse"'),
        ("sendMessage", {"json": {"response_mode": re.compile("sse")}}, "has no value"),
        ("sendMessage", {"json": {"conversation_id": "abc"}}, "expected a UUID"),
        ("sendMessage", {"json": {"user": math.inf}}, "not JSON"),
        (CREATE, {"json": {"retrieval": {"score_threshold": math.nan}}}, "not JSON"),
        (CREATE, {"status": 200}, "has no status 200; it answers 201, "),
        (None, {"status": 422}, "has no status 422"),
        (CREATE, {"status": "3xx"}, "has no status"),
        (CREATE, {"headers": {"Authorisation": ANY}}, 'did you mean "authorization"'),
        (CREATE, {"headers": {"X-Trace_Id": "1"}}, 'did you mean "x-trace-id"'),
        (CREATE, {"headers": {"Authorization": "evo_kb_test"}}, "has no scheme"),
        (CREATE, {"response": {"json": {"nmae": "A"}}}, 'did you mean "name"'),
        (CREATE, {"headers": {"Authorization": "Token evo_kb_test"}}, "has no scheme"),
        (CREATE, {"status": 201, "response": {"status": 400}}, "contradict"),
        (CREATE, {"status": 201, "response": {"json": {"error": ANY}}}, 'has no field "error"'),
        (CREATE, {"response": {"frames": [{}]}}, "has no frames"),
        (CREATE, {"response": {"stauts": 201}}, 'did you mean "status"'),
        (CREATE, {"response": {"body": '"name":"A"'}}, "compared whole"),
        (CREATE, {"error": "credits_exhausted"}, "for POST /v1/knowledge-bases"),
        (CREATE, {"error": "rate_limited", "status": 201}, "never comes with the status 201"),
        (CREATE, {"status": "201"}, '"201" does not match'),
        ("GET /v1/nowhere", {"status": 404}, "unknown operation"),
        ("sendMessage", {"response": {"frames": [{"event": "mesage"}]}}, 'did you mean "message"'),
        ("sendMessage", {"response": {"frames": [{"anser": ANY}]}}, 'did you mean "answer"'),
        ("listKnowledgeBases", {"query": {"limit": "many"}}, "expected a value of type integer"),
    ],
)
def test_a_match_that_no_request_could_meet_raises(evoai, agent, kb, on, match, message):
    agent.chat(user="42", response_mode="blocking")
    kb.request("POST", "/knowledge-bases", json={"name": "A"}, headers={"X-Trace-Id": "1"})
    for check in (evoai.assert_not_called, evoai.count, evoai.calls):
        with pytest.raises(MockServerError, match=message):
            check(on, **match)


@pytest.mark.parametrize(
    ("on", "match", "right", "misspelt"),
    [
        ("decide", lambda name: {"response": {"json": {"outcome": name}}}, "allow", "alow"),
        ("decide", lambda name: {"response": {"json": {"flow": name}}}, "mail-desk", "mail-dsk"),
        ("askHub", lambda name: {"headers": {name: ANY}}, "x-jevalan-client", "x-jevalan-clent"),
        ("askHub", lambda name: {"response": {"json": {"decision": {"verdict": name}}}}, "allow", "alow"),
        ("streamEvents", lambda name: {"response": {"frames": [{"type": name}]}}, "DECISION_MADE", "DECISION_MAD"),
    ],
)
def test_a_misspelt_decision_or_event_raises(jevalan, on, match, right, misspelt):
    jevalan.assert_not_called(on, **match(right))
    with pytest.raises(MockServerError, match=f'did you mean "{right}"'):
        jevalan.assert_not_called(on, **match(misspelt))


@pytest.mark.parametrize("path", ["/nowhere", "/knowledge-bases/None"])
def test_the_refusal_of_a_path_that_has_no_route_can_be_asserted(mockserver, evoai, kb, path):
    for each in (path, "/elsewhere"):
        kb.request("GET", each)
    evoai.assert_called(f"GET /v1{path}", status=404, times=1)
    assert ["/elsewhere" in each.text for each in mockserver.problems()] == [True]


def test_an_open_websocket_casts_no_doubt_on_what_it_cannot_become(jevalan):
    with connect(f"ws{jevalan.url[4:]}/events", proxy=None):
        jevalan.assert_not_called(response={"json": {"outcome": "deny"}})
        jevalan.assert_not_called(response={"status": 401})


def test_a_wrong_request_that_was_made_can_still_be_matched(evoai, agent):
    agent.request("POST", "/chat", json={"query": "a", "user": 42})
    evoai.assert_called("sendMessage", json={"user": 42}, status=400, times=1)
    evoai.assert_not_called("sendMessage", json={"query": ""}, headers={"X-Debug": "1"})


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_dropped_reply_has_no_status_to_rule_out(evoai, kb, when):
    evoai.fail("connection_reset", on=CREATE, when=when, times=1)
    with pytest.raises(httpx2.TransportError):
        kb.post("/knowledge-bases", name="A")
    with pytest.raises(CheckFailed, match="#1 was made and got no reply"):
        evoai.assert_not_called(CREATE, status=201)
    evoai.assert_not_called(CREATE, status=400)
    kb.post("/knowledge-bases", name="A")
    evoai.assert_called(CREATE, status=201, times=1)
    assert [(each.response.status, each.response.damage) for each in evoai.calls()] == [(None, "dropped"), (201, None)]


def test_a_status_is_not_ruled_out_while_its_request_is_in_flight(evoai, kb):
    with ThreadPoolExecutor() as pool, evoai.hold(on="listTags"):
        pool.submit(kb.get, "/tags")
        assert evoai.wait_for("listTags")[0].response is None
        with pytest.raises(CheckFailed, match="#1 is still in flight"):
            evoai.assert_not_called("listTags", status=200)
    evoai.assert_called("listTags", status=200, times=1)


def test_the_journal_has_the_reply_that_the_client_got(evoai, kb):
    evoai.fail("malformed_body", on="listTags", skip=1, times=1)
    replies = [kb.request(method, "/tags") for method in ("GET", "GET", "HEAD")]
    kept = [each.response for each in evoai.calls()]
    assert [(each.status, each.headers, each.body) for each in kept] == [
        (each.status_code, {name: value for name, value in each.headers.items() if name != "connection"}, each.text)
        for each in replies
    ]
    assert (kept[0].json, kept[0].frames, kept[1].damage) == (replies[0].json(), None, "malformed")


def test_a_stream_has_its_frames_and_a_cut_one_shows_as_cut(evoai, agent):
    evoai.reply("one two three")
    evoai.fail("stream_split", on="sendMessage", times=1)
    evoai.fail("stream_cut", on="sendMessage", after_frames=2, times=1)
    with agent.stream() as events:
        received = list(events)
    with pytest.raises(httpx2.TransportError), agent.stream() as events:
        list(events)
    whole, cut = (each.response for each in evoai.calls())
    assert (whole.frames, whole.damage, len(cut.frames), cut.damage) == (received, None, 2, "cut")
    evoai.assert_called("sendMessage", times=1, response={"frames": [received[0], received[-1]]})
    evoai.assert_not_called("sendMessage", response={"frames": [received[-1], received[0]]})


def test_a_websocket_has_its_frames_while_it_is_open(jevalan):
    with connect(f"ws{jevalan.url[4:]}/events", proxy=None):
        [call] = jevalan.wait_for("streamEvents", response={"frames": [{"type": "BACKENDS"}]})
    assert (call.response.status, call.response.frames[0]["type"]) == (101, "BACKENDS")


def test_old_replies_are_given_up_before_any_request_is(evoai, kb):
    evoai.fail(200, reply_body="x" * 1_000_000)
    for _ in range(35):
        kb.request("GET", "/tags")
    evoai.assert_called("listTags", times=35)
    [first] = evoai.calls("listTags")[:1]
    assert (first.response.body_clipped, first.response.headers["content-length"]) == (True, "1000000")
    with pytest.raises(CheckFailed, match="no longer whole"):
        evoai.assert_not_called("listTags", response={"body": "y"})


def test_a_repeated_header_keeps_all_its_values(evoai, kb):
    http().get(f"{evoai.url}/tags", headers=[*kb.headers.items(), ("X-Tag", "a"), ("X-Tag", "b"), ("X-Author", "c")])
    headers = evoai.calls()[0].headers
    assert (headers["x-tag"], headers["x-author"]) == ("a, b", "c")
    assert [evoai.count(headers={"X-Tag": value}) for value in ("a", "b", "a, b", "c")] == [1, 1, 1, 0]


def test_a_field_from_a_newer_sidecar_is_ignored(evoai, kb):
    kb.get("/tags")
    [call] = evoai.calls()
    assert record(Request, vars(call) | {"added_later": 1}) == call


def test_a_fault_is_narrowed_by_a_match_and_a_position(evoai, kb):
    evoai.fail(503, on="createTag", json={"name": re.compile("^b")}, skip=1, times=1)
    statuses = [kb.request("POST", "/tags", json={"name": name}).status_code for name in ("a", "b1", "a2", "b2", "b3")]
    assert statuses == [201, 201, 201, 503, 201]
    with pytest.raises(MockServerError, match='did you mean "name"'):
        evoai.fail(503, on="createTag", json={"nmae": "b"})


def test_a_whole_service_fails_where_its_error_can_occur(evoai, jevalan, kb):
    with evoai.fail("rate_limited"):
        assert kb.request("GET", "/tags").status_code == 200
        assert kb.refusal("POST", "/knowledge-bases", json={"name": "a"}) == (429, "rate_limited")
    with evoai.fail("bad_gateway"):
        reply = kb.request("GET", "/tags")
        assert (reply.status_code, reply.headers["content-type"], reply.text[:6]) == (502, "text/html", "<html>")
        assert http().get(f"{jevalan.url}/healthz").text == "ok"


@pytest.mark.parametrize("body", ["ёж", b"\xff\x00", ""])
def test_a_raw_reply_is_sent_as_it_is(evoai, kb, body):
    evoai.fail(418, on="listTags", reply_headers={"X-Why": "tea"}, reply_body=body)
    reply = kb.request("GET", "/tags")
    assert (reply.status_code, reply.headers["x-why"]) == (418, "tea")
    assert reply.content == (body if isinstance(body, bytes) else body.encode())
    evoai.assert_called("listTags", status=418)


@pytest.mark.parametrize("headers", [{"X-A": "1\r\nX-B: 2"}, {"X A": "1"}, {"Content-Length": "1"}])
def test_a_raw_header_cannot_break_the_reply(evoai, headers):
    with pytest.raises(MockServerError, match="reply_headers goes with"):
        evoai.fail(503, reply_headers=headers)
