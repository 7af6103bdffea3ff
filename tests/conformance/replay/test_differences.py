"""Each difference is planted by a relay before a second fake, and must be named. What is no difference must not be."""

import re
from dataclasses import replace

import pytest

from tests.conformance.replay.support import EVERYTHING, only, relayed
from tests.conformance.support import on_reply, rewrite

ANSWER, BASE = "test_a_question_is_answered", "test_a_base_from_birth_to_death"
STREAM, PAGES = "test_a_letter_split_between_chunks_is_put_together", "test_it_finds_bases_past_the_first_page"
DOCUMENTS, TALK, READS = "test_documents_and_chunks", "test_a_conversation_is_paged_and_rated", "test_only_reads"
RULES, HUB = "test_a_flow_of_rules", "test_the_hub_and_the_passthrough"


def items(pattern, change):
    return on_reply(pattern, lambda reply: reply.having(reply.data | {"items": change(reply.data["items"])}))


def events(change):
    def in_stream(reply):
        return replace(reply, body=b"".join(each + b"\n\n" for each in change(reply.body.split(b"\n\n")[:-1])))

    return on_reply("POST /v1/chat 200", in_stream)


PLANTED = {
    "status": (BASE, on_reply(" 201$", lambda reply: replace(reply, status=200)), ("the status", "201", "200")),
    "refusal": (
        BASE,
        on_reply("GET .* 404$", lambda r: replace(r, status=410)),
        ("the status", "404 not_found", "410 not_found"),
    ),
    "error-code": (BASE, rewrite(b"not_found", b"missing"), ("error.code", '"not_found"', '"missing"')),
    "flat-error": (BASE, on_reply(" 404$", lambda r: r.having(r.data["error"])), ("error", "object", "missing")),
    "details": (
        "test_refusals",
        rewrite(b'"details":{"name"', b'"details":{"x"'),
        ("error.details.name", "string", "missing"),
    ),
    "media-type": (
        ANSWER,
        on_reply("", lambda reply: replace(reply, headers={"content-type": "text/plain"})),
        ("the media type", "application/json", "text/plain"),
    ),
    "no-json": (ANSWER, on_reply("POST", lambda reply: replace(reply, body=b"<p>")), ("the body", "JSON", "not JSON")),
    "renamed-field": (ANSWER, rewrite(b'"answer"', b'"text"'), ("answer", "string", "missing")),
    "nested-field": (ANSWER, rewrite(b'"total_tokens"', b'"all"'), ("usage.total_tokens", "number", "missing")),
    "null": (BASE, rewrite(b'"description":""', b'"description":null'), ("description", 'string ""', "null")),
    "number-as-text": (PAGES, rewrite(b'"total":21', b'"total":"21"'), ("total", "number 21", 'string "21"')),
    "fraction": (BASE, rewrite(b'"top_k":5', b'"top_k":5.0'), ("retrieval.top_k", "number 5", "number 5.0")),
    "time-format": (
        BASE,
        rewrite(rb'"20\d\d-[^"]+Z"', b'"03.02.2001 04:05"'),
        ("created_at", "an ISO 8601 time", '"03.02.2001 04:05"'),
    ),
    "bound": (DOCUMENTS, rewrite(b'"position":1,', b'"position":0,'), ("items[].position", "at least 1", "0")),
    "bound-of-others-items": (
        READS,
        rewrite(b'"top_k":3', b'"top_k":30'),
        ("items[].retrieval.top_k", "at most 20", "30"),
    ),
    "choice": (ANSWER, rewrite(b'"completed"', b'"done"'), ("status", '"completed"', '"done"')),
    "other-choice": (DOCUMENTS, rewrite(b'"source":"file"', b'"source":"text"'), ("source", '"file"', '"text"')),
    "echo": (
        BASE,
        rewrite(b"What things", b"what things"),
        ("description", '"What things cost"', '"what things cost"'),
    ),
    "echoed-name": (PAGES, rewrite(b'"Prices-', b'"The Prices-'), ("items[].name", '"Prices"', '"The Prices"')),
    "echoed-input": (TALK, rewrite(b'"ru"', b'"en"'), ("inputs.language", '"ru"', '"en"')),
    "echoed-id": (
        DOCUMENTS,
        rewrite(rb'"knowledge_base_id":"........', b'"knowledge_base_id":"00000000'),
        ("knowledge_base_id", "the id that the request sent", "another id"),
    ),
    "switch": (DOCUMENTS, rewrite(b'"enabled":false', b'"enabled":true'), ("enabled", "false", "true")),
    "paging": (PAGES, rewrite(b'"has_more":true', b'"has_more":false'), ("has_more", "true", "false")),
    "short-page": (PAGES, items("keyword.*page=1", lambda found: found[:10]), ("items", "20 items", "10 items")),
    "list-order": (
        PAGES,
        items("keyword", lambda found: found[::-1]),
        ("items", "the test's objects", "the same in another order"),
    ),
    "unlisted": (
        "test_tags",
        items("GET /v1/tags", lambda found: found[:1]),
        ("items", "2 of the test's objects", "0 of the test's objects"),
    ),
    "field-of-others-items": (READS, rewrite(b'"word_count"', b'"words"'), ("items[].word_count", "number", "missing")),
    "type-of-others-items": (
        READS,
        rewrite(rb'"top_k":3', b'"top_k":"3"'),
        ("items[].retrieval.top_k", "number", "string"),
    ),
    "choice-of-others-items": (
        READS,
        rewrite(b'"dislike"', b'"down"'),
        ("items[].rating", 'one of ["like", "dislike"]', '"down"'),
    ),
    "event-order": (
        STREAM,
        events(lambda sent: sent[-1:] + sent[:-1]),
        ("the order of events", "message, message_end", "message_end, message"),
    ),
    "no-last-event": (
        STREAM,
        events(lambda sent: sent[:-1]),
        ("the order of events", "message, message_end", "message"),
    ),
    "last-event-twice": (
        STREAM,
        events(lambda sent: sent + sent[-1:]),
        ("the order of events", "message, message_end", "message, message_end, message_end"),
    ),
    "event-field": (STREAM, rewrite(b'"usage"', b'"cost"'), ("message_end event: usage", "object", "missing")),
    "late-piece": (
        STREAM,
        events(lambda sent: [*sent[:-2], sent[-2].replace(b'"message_id"', b'"id"'), sent[-1]]),
        ("message event: message_id", "string", "missing"),
    ),
    "decision": (RULES, rewrite(b'"team":"oncall"', b'"team":"sales"'), ("data.team", '"oncall"', '"sales"')),
    "step": (RULES, rewrite(b'"port"', b'"exit"'), ("path[].port", "string", "missing")),
    "trace-echo": (RULES, rewrite(b'"c-1"', b'"c-2"'), ("client_trace_id", '"c-1"', '"c-2"')),
    "health": (RULES, rewrite(b"^ok$", b"fine"), ("the body", '"ok"', '"fine"')),
    "hub-status": (HUB, rewrite(b'"status":"ok"', b'"status":"done"'), ("status", '"ok"', '"done"')),
}

HARMLESS = {
    "model-text": rewrite(b"Words that", b"Quite other words, which"),
    "token-counts": rewrite(rb'_tokens":\d+', b'_tokens":7'),
    "times": rewrite(rb'"20\d\d-[^"]+Z"', b'"2001-02-03T04:05:06Z"'),
    "titles-by-a-model": rewrite('"name":"Как оформить возврат\\?"'.encode(), b'"name":"A question on returns"'),
    "charset": on_reply("", lambda r: replace(r, headers={k: f"{v}; charset=UTF-8" for k, v in r.headers.items()})),
    "line-ends-and-comments": rewrite(rb"\}\n\n", b"}\r\n\r\n: keep-alive\r\n\r\n"),
}


@pytest.mark.parametrize(("test", "defect", "difference"), PLANTED.values(), ids=PLANTED)
def test_a_planted_difference_is_named(replay, usage, other, tmp_path, test, defect, difference):
    with relayed(other, "jevalan" if test in (RULES, HUB) else "evoai", defect) as url:
        outcome = replay(only(usage, tmp_path, test), *url, *EVERYTHING)
    assert difference in outcome.differences(), outcome.output
    assert (outcome.status, list(outcome.tests("failed"))) == (1, [test])
    field, recorded, replayed = map(re.escape, difference)
    assert re.search(
        rf": {field} \(our side: \w+\)\n +recorded: {recorded}\n +replayed: {replayed}\n.*{test}", outcome.output
    )


@pytest.mark.parametrize("defect", HARMLESS.values(), ids=HARMLESS)
def test_this_is_no_difference(replay, usage, other, tmp_path, defect):
    changed = []

    def watched(request, send):
        honest = send(request)
        changed.append((reply := defect(request, lambda _: honest)) != honest)
        return reply

    with relayed(other, "evoai", watched) as url:
        outcome = replay(only(usage, tmp_path, STREAM, TALK), *url, *EVERYTHING)
    assert (outcome.status, outcome.report["differences"], any(changed)) == (0, [], True), outcome.output


def test_what_only_the_real_service_sends_is_reported_in_both_directions(replay, usage, other, tmp_path):
    def add(request, send):
        reply = send(request)
        body = reply.body.replace(b'"usage":{', b'"usage":{"price":1,').replace(
            b"data:", b'data: {"event":"ping"}\n\ndata:', 1
        )
        return replace(reply, body=body)

    saved = tmp_path / "real.har"
    with relayed(other, "evoai", add) as url:
        online = replay(only(usage, tmp_path, ANSWER, STREAM), *url, *EVERYTHING, "--save", saved)
    for outcome in (online, replay(saved)):
        assert (outcome.status, outcome.differences()) == (0, set()), outcome.output
        added = {field for field, _, _ in outcome.differences(additions=True)}
        assert added == {"usage.price", "message_end event: usage.price", "ping event"}
        assert "POST /v1/chat: usage.price" in outcome.output


def test_saved_replies_show_the_same_difference_offline(replay, usage, other, tmp_path):
    saved = tmp_path / "real.har"
    with relayed(other, "evoai", rewrite(b'"word_count"', b'"words"')) as url:
        replay(only(usage, tmp_path, "test_the_fixtures_base"), *url, *EVERYTHING, "--save", saved)
    outcome = replay(saved)
    assert (outcome.status, outcome.differences()) == (1, {("items[].word_count", "missing", "number")})


def test_a_difference_is_told_once_with_all_its_tests_and_its_basis(replay, usage, other, tmp_path):
    tests = ANSWER, TALK, "test_the_previous_version"
    with relayed(other, "evoai", rewrite(b'"answer"', b'"text"')) as url:
        outcome = replay(only(usage, tmp_path, *tests), *url, *EVERYTHING)
    told = [each for each in outcome.report["differences"] if each["field"] == "answer"]
    assert [(each["operation"], each["basis"], len(each["tests"])) for each in told] == [
        ("POST /v1/chat", "inferred", 2),
        ("POST /v1/chat-messages", "observed", 1),
    ]


def test_a_decision_that_follows_another_answer_of_a_model_is_no_difference(replay, usage, other, tmp_path):
    part = only(usage, tmp_path, "test_scripted_answers")
    other.jevalan.answer("destructive", 0.99)
    assert replay(part, "--jevalan-url", other.jevalan.url, *EVERYTHING).status == 0

    other.jevalan.answer("destructive", 0.01)
    with relayed(other, "jevalan", rewrite(b'"outcome":"allow"', b'"outcome":"permit"')) as url:
        assert replay(part, *url, *EVERYTHING).differences() == {("outcome", '"allow"', '"permit"')}


def test_a_websocket_that_lacks_an_event_is_caught(replay, usage, other, tmp_path):
    part = only(usage, tmp_path, "test_events")
    part.write_text(part.read_text(encoding="utf-8").replace("NODE_END", "NODE_LEFT"), encoding="utf-8")
    outcome = replay(part, "--jevalan-url", other.jevalan.url)
    [(field, recorded, replayed)] = outcome.differences()
    assert (field, recorded.replace("NODE_LEFT", "NODE_END")) == ("the order of events", replayed)
