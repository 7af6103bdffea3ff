"""The journal's rows, as the dashboard asks for them. These need no browser."""

import json
from contextlib import suppress
from urllib.parse import quote

import httpx2
import pytest

from mockserver import MockServer
from mockserver.control import browsing
from tests.support import Sidecar, http


@pytest.fixture
def read(mockserver):
    def get(path, **query):
        return http().get(f"{mockserver.control_url}/sandboxes/{mockserver.name}{path}", params=query)

    return get


@pytest.fixture
def found(read):
    return lambda **query: [row["number"] for row in read("/journal/rows", **query).json()["rows"]]


def test_rows_are_light_and_newest_first(read, kb, agent):
    kb.get("/knowledge-bases", keyword="я" * 200)
    for _ in range(3):
        agent.chat("x" * 5000)
    reply = read("/journal/rows", before=4, limit=3)
    page = reply.json()
    assert [row["number"] for row in page["rows"]] == [3, 2, 1]
    assert (page["matching"], page["newer"], page["total"]) == (4, 1, 4)
    assert len(reply.content) < 2000
    assert "x" * 5000 in read("/journal/rows/2").json()["body"]


def test_words_are_found_wherever_they_stand(found, evoai, jevalan, kb, agent):
    evoai.expect_refusal(404)
    evoai.reply("Только в ответе")
    kb.request("GET", "/База", params={"q": "два слова"})
    kb.request(
        "POST", "/tags", content=json.dumps({"name": "Справка 🙂"}), headers={"Content-Type": "application/json"}
    )
    kb.request("GET", "/tags", headers={"X-Trace": "Abc404"})
    with agent.stream() as frames:
        list(frames)
    http().post(f"{jevalan.url}/v1/decide/command-guard", json={"state": "rm -rf /"})
    http().post(f"{jevalan.url}/v1/decide/command-guard", json={"state": "ls \\u0416"})
    agent.ok("POST", "/files", data={"user": "u"}, files={"file": ("Акт.txt", b"a")})
    expected = {
        "/база": [1],
        "%D0%91%D0%B0": [1],
        "СЛОВА два": [1],
        "get 404 not_found": [1],
        "x-trace 404": [],
        "справка 🙂 post": [2],
        "\\u0421": [2],
        "x-trace: abc404": [3],
        "text/event-stream ответе": [4],
        "deny": [5],
        "≥": [5],
        "ж jevalan": [],
        "акт.txt": [7],
        "#3": [3],
        "база x-trace": [],
    }
    assert {text: found(text=text) for text in expected} == expected


def test_a_reply_that_ends_after_a_search_is_found_by_the_next(found, evoai, agent):
    stall = evoai.fail("stream_stall", on="POST /v1/chat", after_frames=1, times=1)
    with agent.stream() as frames:
        next(frames)
        assert (found(text="message_end"), found(failed=True)) == ([], [])
        stall.release()
        list(frames)
    evoai.wait_for(done=True)
    assert found(text="message_end") == [1]


def test_failed_means_anything_but_a_whole_success(found, mockserver, evoai, jevalan, kb, agent):
    kb.get("/tags")
    for fault in ("truncated_body", "malformed_body", "connection_reset", 503):
        evoai.fail(fault, times=1)
        with suppress(httpx2.TransportError):
            kb.request("GET", "/tags")
    for fault in ("stream_cut", "stream_error"):
        evoai.fail(fault, on="POST /v1/chat", after_frames=1, times=1)
        with suppress(httpx2.TransportError), agent.stream() as frames:
            list(frames)
    question = {"model": "m", "state": "a", "questions": {"unscripted": {"type": "noul", "instructions": "So?"}}}
    assert http().post(f"{jevalan.url}/v1/systemone", json=question).status_code == 200
    kb.get("/tags")
    assert found(failed=True) == [8, 7, 6, 5, 4, 3, 2]
    assert found(failed=True, text="chat") == [7, 6]
    with pytest.raises(AssertionError, match="nobody scripted"):
        mockserver.verify()
    mockserver.reset()


@pytest.mark.parametrize("how", ["reset", "forget"])
def test_a_number_never_comes_to_name_another_request(how, read, mockserver, kb):
    kb.get("/tags")
    journal = read("/journal/rows").json()["journal"]
    assert read("/journal/rows/1", journal=journal).json()["path"] == "/v1/tags"
    if how == "reset":
        mockserver.reset()
    else:
        http().delete(f"{mockserver.control_url}/sandboxes/{mockserver.name}/journal")
    kb.get("/knowledge-bases")
    assert read("/journal/rows").json()["journal"] != journal
    assert read("/journal/rows/1", journal=journal).status_code == 404
    assert read("/journal/rows/1").json()["path"] == "/v1/knowledge-bases"
    assert read("/journal/rows/2").status_code == 404


def test_no_credential_is_shown_or_found(read, found, jevalan):
    token, url = "hunter2-hunter2", f"{jevalan.url}/v1/decide/command-guard"
    http().post(url, json={"state": f"curl -H {token}"})
    assert found(text="hunter2") == [1], "it is no credential yet"
    jevalan.require_token(token)
    bearer = {"Authorization": f"Bearer {token}"}
    http().get(f"{jevalan.url}/v1/flows", headers={"Authorization": token, "X-Note": token, "Cookie": "a=hunter2"})
    http().get(f"{jevalan.url}/{token}?token=hunter2&t=hunter%32-hunter2")
    http().post(url, content=b'{"state": "\\u0068unter2-hunter2"}', headers=bearer)
    http().post(url, json={"state": {"password": "hunter2", "api_key": 'a"hunter2', token: 1}}, headers=bearer)
    http().post(url, data={"client_secret": "hunter2"}, headers=bearer)
    http().post(url, json={"state": "a hunter2-of-mine"}, headers={**bearer, "X-Access-Key": "hunter2-of-mine"})
    shown = [read(f"/journal/rows/{number}") for number in range(1, 8)]
    shown += [read("/journal/rows"), read("/problems", masked=True)]
    assert [each.text for each in shown if "unter" in each.text or not each.is_success] == []
    assert (found(text="unter"), len(found(text="***"))) == ([], 7)
    decisions = read("/jevalan/decisions", masked=True, limit=3).text
    assert "***" in decisions
    assert "unter" not in decisions
    jevalan.expect_refusal(400)
    jevalan.expect_refusal(401)


def test_the_environments_token_is_masked_in_every_service():
    with Sidecar("--quiet", env={"JEVALAN_TOKEN": "настоящий"}) as server:
        http().post(f"{server.evoai_url}/{quote('настоящий')}", content=json.dumps({"note": "настоящий"}))
        rows = f"{server.control_url}/sandboxes/default/journal/rows"
        entry = http().get(f"{rows}/1").json()
        assert (entry["path"], entry["body"]) == ("/v1/***", '{"note": "***"}')
        assert http().get(rows, params={"text": "настоя"}).json()["rows"] == []


def test_what_is_no_credential_is_left_alone(read, jevalan):
    jevalan.require_token("secret")
    query = "keyword=a&author=b&authorId=c&page_token=d&max_tokens=5"
    headers = {"Authorization": "Bearer secret", "Idempotency-Key": "e", "X-Authority": "f"}
    body = '{"state":{"key":"g","secret_exposure":"h","monkey":"i"}}'
    http().post(f"{jevalan.url}/v1/decide/command-guard?{query}", headers=headers, content=body)
    entry = read("/journal/rows/1").json()
    assert (entry["query"], entry["body"]) == (query, body)
    assert [entry["headers"][name.lower()] for name in headers] == ["Bearer ***", "e", "f"]


def test_a_row_has_its_duration_and_size(read, evoai, kb):
    evoai.delay(0.02)
    size = len(kb.request("GET", "/tags").content)
    evoai.wait_for(done=True)
    [row] = read("/journal/rows").json()["rows"]
    assert (row["duration_ms"] > 0, row["reply_bytes"]) == (True, size)


def test_stored_data_is_searched_in_every_workspace_and_comes_newest_first(read, evoai, agent):
    evoai.add_workspace("Other")
    evoai.add_document(evoai.add_knowledge_base("Near"), "a.md", "Rare Слово")
    evoai.add_document(evoai.add_knowledge_base("Far", workspace="Other"), "b.md", "слово, and rare")

    def found(**query):
        page = read("/evoai/documents", all=True, newest=True, brief=True, **query).json()
        return [(each["name"], each["knowledge_base"], each["workspace"]) for each in page["items"]]

    far, near = ("b.md", "Far", "Other"), ("a.md", "Near", evoai.workspaces()[0].name)
    assert found(text="СЛОВО rare") == found(limit=2) == [far, near]
    assert found(knowledge_base="Far") == found(text="far b.md") == [far]
    assert found(text="indexing_status") == []
    agent.request(
        "POST", "/chat", json={"query": "is hunter2-key mine?", "user": "u"}, headers={"X-Key": "hunter2-key"}
    )
    totals = [read("/evoai/conversations", text="hunter2", masked=masked).json()["total"] for masked in (False, True)]
    assert totals == [1, 0]


def test_only_the_last_failed_tests_are_kept_with_their_newest_requests(monkeypatch):
    monkeypatch.setattr(browsing, "MAX_FAILED_TESTS", 2)
    monkeypatch.setattr(browsing, "MAX_FAILED_TEST_BYTES", 4000)
    with MockServer() as server:
        for _ in range(10):
            http().get(f"{server.jevalan.url}/healthz")
        for name in "abc":
            server.keep_failed_test(name, "it failed")
        server.reset()
        home = f"{server.control_url}/failed-tests"
        assert http().get(home).json()["tests"] == [{"number": 3, "name": "c"}, {"number": 2, "name": "b"}]
        page = http().get(f"{home}/3/journal/rows").json()
        assert 0 < page["dropped"] == 10 - len(page["rows"]) < 10
        assert http().get(f"{home}/3/journal/rows/10").json()["response"]["body"] == "ok"
        assert http().get(f"{home}/1").status_code == 404
