"""What becomes of the files of browsers and proxies, and of several files at once."""

import json
import shutil

from tests.conformance.replay.support import EVERYTHING, only
from tests.conformance.support import account_data
from tests.support import Caller


def browsers_entry(response):
    request = response.request
    url = str(request.url).replace(str(request.url).partition("/v1")[0], "https://gateway.example/evoai")
    headers = [{"name": ":authority", "value": "gateway.example"}, {"name": "Cookie", "value": "id=cookie-crumbs"}]
    posted = {"postData": {"mimeType": "application/json", "text": request.content.decode()}} if request.content else {}
    return {
        "pageref": "page_1",
        "request": {"method": request.method, "url": url, "headers": headers, **posted},
        "response": {
            "status": response.status_code,
            "content": {"mimeType": response.headers.get("content-type", "x-unknown"), "text": response.text},
        },
    }


def test_a_browsers_file_is_replayed_as_far_as_it_goes(replay, evoai, other, tmp_path):
    kb, agent = Caller(evoai.url, evoai.kb_key), Caller(evoai.url, evoai.agent_key)
    listed, made = kb.request("GET", "/knowledge-bases"), kb.request("POST", "/tags", json={"name": "New"})
    theirs = f"/knowledge-bases/{listed.json()['items'][0]['id']}"
    later = [kb.request("GET", theirs), kb.request("DELETE", f"/tags/{made.json()['id']}")]
    later.append(agent.request("GET", "/conversations?user=demo"))
    picture = {"request": {"method": "GET", "url": "https://cdn.example/v1/tags"}, "response": {"status": 0}}
    entries = [picture, *map(browsers_entry, (listed, made, *later))]
    pages = [{"id": "page_1", "title": "https://app.example/?token=t0ken"}]
    path = tmp_path / "browser.har"
    path.write_text(json.dumps({"log": {"pages": pages, "entries": entries}}))

    before = account_data(other)
    for outcome in (replay(path), replay(path, "--evoai-url", other.evoai.url, *EVERYTHING)):
        assert (outcome.status, list(outcome.tests("passed"))) == (0, ["https://app.example/"]), outcome.output
        assert list(outcome.tests("skipped")) == [f"https://app.example/: GET /v1{theirs}"]
        assert "Replies compared: 4." in outcome.output
    outcome = replay(path, "--evoai-url", other.evoai.url)
    assert outcome.tests("skipped")["https://app.example/: POST /v1/tags"] == "needs --allow-writes"
    assert (outcome.status, "Replies compared: 2." in outcome.output) == (0, True)
    assert account_data(other) == before
    assert [call for call in other.evoai.calls() if "cookie" in call.headers] == []

    path.write_text(json.dumps({"log": {"entries": [picture | {"request": {"method": "GET", "url": "http://a/b"}}]}}))
    outcome = replay(path)
    assert (outcome.status, "none of its requests fits the contract" in outcome.output) == (2, True)


def test_only_what_depends_on_an_unusable_request_is_left_out(replay, evoai, other, tmp_path):
    kb, entries = Caller(evoai.url, evoai.kb_key), []

    def call(method, path, *, is_usable=True, **options):
        response = kb.request(method, path, **options)
        entries.append(browsers_entry(response))
        if not is_usable:
            entries[-1]["response"]["status"] = 0 if method == "DELETE" else response.status_code
            entries[-1]["request"] |= {"postData": {"params": [{"name": "file"}]}}
        return response.json()["id"] if method == "POST" else None

    base, tag = (
        "/knowledge-bases/" + call("POST", "/knowledge-bases", json={"name": "A"}),
        call("POST", "/tags", json={"name": "a"}),
    )
    lost = call("POST", f"{base}/documents/text", json={"name": "a", "text": "A"}, is_usable=False)
    call("GET", f"{base}/documents/{lost}")
    kept = call("POST", f"{base}/documents/text", json={"name": "b", "text": "B"})
    call("DELETE", f"/tags/{tag}", is_usable=False)
    for path in (f"{base}/documents/{kept}/chunks", f"{base}/documents", base, "/tags"):
        call("GET", path)
    call("DELETE", base)
    entries.append(entries[-1] | {"request": {"method": "GET", "url": "https://gateway.example/evoai/v1/datasets"}})
    path = tmp_path / "browser.har"
    path.write_text(json.dumps({"log": {"entries": entries}}))

    before = account_data(other)
    for outcome in (replay(path), replay(path, "--evoai-url", other.evoai.url, "--allow-writes")):
        assert "PASSED. Tests: 1 passed. Replies compared: 8. Left out: 4 of 12 requests.\n" in outcome.output
        assert outcome.tests("skipped")["page_1: GET /v1/datasets"] == "the contract has no such operation"
    assert account_data(other) == before

    entries[7]["response"]["content"]["text"] = entries[7]["response"]["content"]["text"].replace('"source"', '"kind"')
    path.write_text(json.dumps({"log": {"entries": entries}}))
    assert ("items[].source", "missing", "string") in replay(path).differences()


def test_files_and_folders_are_replayed_together_and_each_has_its_own_page_ids(replay, usage, tmp_path):
    (tmp_path / "hars" / "deeper").mkdir(parents=True)
    for test, name in (("test_tags", "a.har"), ("test_it", "deeper/b.har")):
        shutil.move(only(usage, tmp_path, test), tmp_path / "hars" / name)
    (tmp_path / "hars" / "weather.har").write_text('{"log": {"entries": []}}')
    outcome = replay(tmp_path / "hars", only(usage, tmp_path, "test_drafts"), tmp_path / "hars" / "a.har")
    assert (outcome.status, sorted(outcome.tests("passed"))) == (0, ["test_drafts", "test_it", "test_tags"])
    assert "weather.har: none of its requests fits" in outcome.output
    assert replay(tmp_path / "hars", "--save", tmp_path / "hars" / "a.har").status == 2
