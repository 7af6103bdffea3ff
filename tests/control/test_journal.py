import asyncio
from urllib.parse import urlsplit

import pytest

from mockserver import MockServerError
from tests.support import Caller, http, raw_socket

CREATE = "POST /v1/knowledge-bases"


def failure(check, *arguments, **options):
    with pytest.raises(AssertionError) as failed:
        check(*arguments, **options)
    return str(failed.value)


def test_requests_are_listed_filtered_and_counted(mockserver, evoai, jevalan, kb):
    kb.post("/knowledge-bases", name="A", retrieval={"top_k": 1})
    kb.request("POST", "/knowledge-bases", json={"name": ""})
    kb.get("/knowledge-bases", limit=5, keyword="ё ж")
    http().get(f"{jevalan.url}/healthz")
    assert [(each.number, each.service, each.status) for each in mockserver.journal] == [
        (1, "evoai", 201),
        (2, "evoai", 400),
        (3, "evoai", 200),
        (4, "jevalan", 200),
    ]
    assert [each.number for each in mockserver.journal.latest(2)] == [3, 4]
    assert [each.number for each in evoai.latest(1)] == [3]
    assert (evoai.count(), evoai.count(CREATE), evoai.count(error="invalid_request"), jevalan.count()) == (3, 2, 1, 1)
    [listed] = evoai.assert_called("listKnowledgeBases", times=1, query={"limit": 5, "keyword": "ё ж"})
    assert listed.params == {"limit": "5", "keyword": "ё ж"}
    evoai.assert_called(CREATE, json={"retrieval": {"top_k": 1}}, headers={"Authorization": "Bearer evo_kb_test"})
    evoai.assert_not_called("POST /v1/chat")


@pytest.mark.parametrize(
    ("match", "difference"),
    [
        ({"json": {"name": "B"}}, 'json.name: expected "B", got "A"'),
        ({"json": {"retrieval": {"top_k": 2}}}, "json.retrieval.top_k: expected 2, got 1"),
        ({"json": {"retrieval": {}}}, 'json.retrieval: expected {}, got {"top_k":1}'),
        ({"json": {"retrieval": {"score_threshold": 0}}}, "score_threshold: expected 0, got nothing"),
        ({"json": {"description": "x" * 300 + "b"}}, 'xxb", got ...xxx'),
        ({"status": 400}, "status: expected 400, got 201"),
        ({"headers": {"X-Trace": "1"}}, 'headers.X-Trace: expected "1", got nothing'),
    ],
)
def test_a_failed_assertion_names_the_field_that_differs(evoai, kb, match, difference):
    kb.post("/knowledge-bases", name="A", description="x" * 300 + "a", retrieval={"top_k": 1})
    message = failure(evoai.assert_called, CREATE, **match)
    assert f"#1 evoai   {CREATE} -> 201" in message
    assert difference in message


def test_a_failed_assertion_shows_the_nearest_request_first(evoai, kb):
    kb.get("/tags")
    Caller(evoai.url.removesuffix("/v1"), evoai.kb_key).request("POST", "/knowledge-bases")
    kb.get("/tags")
    lines = failure(evoai.assert_called, CREATE).splitlines()
    assert lines[:2] == [f"expected at least 1 request to {CREATE}, found 0", "nearest:"]
    assert "the path lacks /v1" in lines[2]


def test_too_many_calls_fail_too(evoai, kb):
    for _ in range(2):
        kb.get("/tags")
    assert failure(evoai.assert_called, "listTags", times=1).startswith("expected 1 request to listTags, found 2")
    assert failure(evoai.assert_not_called, "listTags").startswith("expected no requests to listTags, found 2")


def test_an_empty_query_matches_only_a_request_without_one(evoai, kb):
    kb.get("/knowledge-bases", limit=1)
    assert "query: expected none" in failure(evoai.assert_called, "listKnowledgeBases", query={})
    kb.get("/knowledge-bases")
    evoai.assert_called("listKnowledgeBases", times=1, query={})


@pytest.mark.parametrize(
    ("on", "match", "message"),
    [
        ("POST /v1/chats", {}, 'did you mean "POST /v1/chat"'),
        ("GET /v1/knowledge-bases?limit=1", {}, "unknown operation"),
        ("POST /v1/chat", {"json": {"qeury": "a"}}, 'did you mean "query"'),
        (CREATE, {"json": {"retrieval": {"topk": 1}}}, 'did you mean "top_k"'),
        ("listKnowledgeBases", {"query": {"limt": 1}}, 'did you mean "limit"'),
        ("POST /v1/chat", {"query": {"user": "anna"}}, "takes no query parameters"),
        ("uploadFile", {"json": {"user": "a"}}, "takes no json body"),
        ("uploadFile", {"form": {"user": 42}}, "expected text"),
        ("uploadFile", {"form": {"file": "a.txt"}}, "expected a dict of the file's name and size"),
        ("uploadFile", {"form": {"file": {"filename": "a.txt"}}}, 'form.file has no field "filename"'),
        (None, {"error": "ratelimited"}, 'did you mean "rate_limited"'),
        ("POST /v1/chat", {"json": {"response_mode": "stream"}}, 'did you mean "streaming"'),
        ("POST /v1/chat", {"json": '{"query": "a"}'}, "expected a dict"),
        ("POST /v1/chat", {"json": None}, "expected a dict"),
        ("POST /v1/chat", {"error": None}, "error: null is not"),
        (None, {"json": {"qeury": "a"}}, 'did you mean "query"'),
        (None, {"query": {"limt": 1}}, 'did you mean "limit"'),
        (None, {"staus": 200}, 'did you mean "status"'),
    ],
)
def test_a_typo_in_an_assertion_cannot_pass(evoai, on, match, message):
    with pytest.raises(MockServerError, match=message):
        evoai.assert_not_called(on, **match)


def test_a_misspelt_flow_cannot_pass_for_one_that_was_not_called(jevalan):
    with pytest.raises(MockServerError, match='did you mean "ticket-triage"'):
        jevalan.assert_not_called("POST /v1/decide/tikcet-triage")
    with pytest.raises(MockServerError, match='did you mean "ollama"'):
        jevalan.fail(503, on="POST /olama/v1/systemone")
    with pytest.raises(MockServerError, match='there is no flow "retired"'):
        jevalan.assert_not_called("POST /v1/decide/retired")


@pytest.mark.parametrize("placeholder", [":flow", "<flow>", "$flow", "${flow}", "{flow", "*"])
def test_another_routers_placeholder_is_not_taken_for_a_name(jevalan, placeholder):
    with pytest.raises(MockServerError, match=r'did you mean "POST /v1/decide/\{flow\}"'):
        jevalan.assert_not_called(f"POST /v1/decide/{placeholder}")


@pytest.mark.parametrize("size", [3, 2**21])
def test_a_form_is_matched_by_its_fields(evoai, agent, size):
    agent.ok("POST", "/files", data={"user": "anna"}, files={"file": ("ёж.png", b"x" * size)})
    evoai.assert_called("uploadFile", times=1, form={"user": "anna", "file": {"name": "ёж.png", "size": size}})
    evoai.assert_not_called("uploadFile", form={"user": "boris"})


def test_a_form_is_matched_even_when_the_service_never_read_it(evoai):
    Caller(evoai.url, "wrong").request("POST", "/files", data={"user": "anna"}, files={"file": ("a.png", b"x")})
    evoai.assert_called("uploadFile", form={"user": "anna"}, status=401)


def test_no_count_is_given_over_a_body_that_was_not_kept(evoai, agent):
    agent.chat("x" * 2**21)
    assert "too large to keep" in failure(evoai.assert_not_called, "sendMessage", json={"user": "anna"})
    with pytest.raises(MockServerError, match="too large to keep"):
        evoai.count("sendMessage", json={"user": "anna"})
    evoai.assert_called("sendMessage", times=1)


def test_an_assertion_over_a_truncated_journal_says_so(mockserver, evoai, kb):
    kb.get("/tags")
    for _ in range(34):
        kb.request("POST", "/nowhere", content=b"x" * 1_000_000)
    kb.get("/knowledge-bases")
    assert "the journal is truncated" in failure(evoai.assert_not_called, "listTags")
    assert "the journal is truncated" in failure(evoai.assert_called, "listKnowledgeBases", times=1)
    with pytest.raises(MockServerError, match="truncated"):
        evoai.count("listTags")
    assert evoai.assert_called("listKnowledgeBases") == mockserver.journal.latest(1)


def test_credentials_that_are_not_fixture_keys_are_masked(mockserver, evoai, jevalan, kb):
    kb.get("/tags")
    headers = {"Authorization": "Bearer real-1", "X-Api-Key": "real-2", "Cookie": "s=real-3"}
    http().get(f"{evoai.url}/tags?api_key=real-4", headers=headers)
    http().get(f"{jevalan.url}/events?x=1&token=real-5", headers={"Authorization": "real-6"})
    known, unknown, events = mockserver.journal
    assert (known.headers["authorization"], unknown.headers["authorization"]) == ("Bearer evo_kb_test", "Bearer ***")
    assert events.query == "x=1&token=***"
    shown = [vars(unknown), vars(events), failure(evoai.assert_called, headers={"Authorization": "Bearer real-7"})]
    shown.append(failure(jevalan.assert_called, query={"token": "real-8"}))
    assert "real-" not in str(shown)


def test_a_request_is_entered_on_arrival_and_awaited_with_its_body(evoai):
    head = f"POST {urlsplit(evoai.url).path}/tags HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n"
    with raw_socket(evoai.url) as connection:
        connection.sendall(head.encode())
        assert b"100 Continue" in connection.recv(100)
        assert [each.done for each in evoai.calls("createTag")] == [False]
        assert "found 1" in failure(evoai.assert_not_called, "createTag")
        assert "still being received" in failure(evoai.assert_not_called, "createTag", json={})
        connection.sendall(b"{}")
        assert evoai.wait_for("createTag")[0].body == "{}"


def test_waiting_has_an_awaitable_form_and_a_timeout(evoai, kb):
    async def wait_and_call():
        return await asyncio.gather(evoai.async_wait_for("listTags", timeout=30), asyncio.to_thread(kb.get, "/tags"))

    assert [each.path for each in asyncio.run(wait_and_call())[0]] == ["/v1/tags"]
    assert "found 1 in 0.01 s" in failure(evoai.wait_for, "listTags", times=2, timeout=0.01)


def test_coverage_counts_successes_and_errors_across_resets(mockserver, evoai, kb):
    kb.get("/tags")
    mockserver.reset()
    kb.request("GET", "/tags?x=1")
    [row] = [row for row in mockserver.coverage() if row["label"] == "GET /v1/tags"]
    assert (row["successes"], row["errors"]) == (1, {"invalid_request": 1, "invalid_api_key": 0, "internal_error": 0})


def test_a_browsers_ways_to_carry_a_token_are_masked(evoai, kb):
    kb.request("GET", "/tags", headers={"Referer": "http://a/?token=hush", "Sec-WebSocket-Protocol": "bearer, hush"})
    (request,) = evoai.calls()
    assert (request.headers["referer"], request.headers["sec-websocket-protocol"]) == ("***", "***")
