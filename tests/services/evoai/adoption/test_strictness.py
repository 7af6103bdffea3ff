"""What the file, or the platform's rules on top of it, refuse."""

import pytest

from mockserver import MockServer
from tests.services.evoai.adoption.support import COUNT, TEXT, callers, fields, operation, write_contract
from tests.support import NOBODY

INVALID, MISSING = (400, "invalid_request"), (404, "not_found")


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ({"name": "ours"}, ["name", "title"]),
        ({"title": "x" * 121}, ["title"]),
        ({"title": None}, ["title"]),
        ({"title": "a", "colour": "blue"}, ["colour"]),
        ({"title": "a", "search": {"maxResults": 51, "other": 1}}, ["search.maxResults", "search.other"]),
        ({"title": "a", "search": {"maxResults": 2.0}}, ["search.maxResults"]),
        ([], []),
    ],
)
def test_a_bad_body_is_refused_under_the_vendors_names(collections, body, names):
    _, kb = callers(collections)
    before = collections.snapshot()["evoai"]
    assert kb.refusal("POST", "/collections", json=body) == (*INVALID, *names)
    assert collections.snapshot()["evoai"] == before


def test_our_own_paths_and_parameters_are_gone(collections):
    _, kb = callers(collections)
    assert kb.refusal("GET", "/knowledge-bases") == MISSING
    assert kb.refusal("GET", "/collections", params={"limit": 5, "pageSize": 0}) == (*INVALID, "limit", "pageSize")
    collections.evoai.expect_refusal(405)
    response = kb.request("PATCH", f"/collections/{NOBODY}", json={})
    assert (response.status_code, response.headers["allow"]) == (405, "GET, PUT, DELETE")


def test_ids_are_uuids_where_the_file_does_not_say_so(libraries):
    agent, kb = callers(libraries)
    assert kb.refusal("DELETE", "/libraries/7") == MISSING
    assert kb.refusal("POST", f"/libraries/{NOBODY}/articles/7/reindex") == MISSING
    asked = {"json": {"phrase": "a", "dialog": "7"}, "headers": {"X-Client-Id": "anna"}}
    assert agent.refusal("POST", "/chat", **asked) == (*INVALID, "dialog")


def test_a_patch_needs_its_media_type_and_cannot_clear_a_title(collections):
    _, kb = callers(collections)
    path = f"/documents/{collections.evoai.add_document('FAQ', 'a', 'Текст')}"
    patch = {"headers": {"Content-Type": "application/merge-patch+json"}}
    assert kb.refusal("PATCH", path, json={"isActive": False}) == INVALID
    assert kb.refusal("PATCH", path, json={"title": None}, **patch) == (*INVALID, "title")
    assert kb.ok("PATCH", path, json={"isActive": False}, **patch)["data"]["isActive"] is False
    assert kb.refusal("POST", f"{path}/passages", json={"text": "a", "ordinal": 1}) == (*INVALID, "ordinal")


def test_the_handlers_own_refusal_names_the_vendors_field(collections):
    _, kb = callers(collections)
    body = {"collectionId": NOBODY, "title": "a", "body": "b", "splitting": {"maxLength": 60, "overlap": 60}}
    assert kb.refusal("POST", "/documents", json=body) == (*INVALID, "splitting.overlap")


def test_a_recursive_schema_is_checked_at_depth(collections):
    _, kb = callers(collections)
    nested = {"anyOf": [{"anyOf": [{"anyOf": [{"field": 1}]}]}]}
    refusal = kb.refusal("POST", f"/collections/{NOBODY}/query", json={"text": "a", "filter": nested})
    assert refusal == (*INVALID, "filter.anyOf.0.anyOf.0.anyOf.0.field")


def test_errors_that_only_the_file_names(collections):
    agent, kb = callers(collections)
    assert kb.refusal("POST", "/collections", json={"title": "FAQ"}) == (409, "duplicate_title")
    upload = {"data": {"endUserId": "anna"}, "files": {"blob": ("a.exe", b"1")}}
    assert agent.refusal("POST", "/uploads", **upload) == (415, "unsupported_format")
    collections.evoai.set_indexing(seconds=60)
    base = kb.get("/collections")["data"][0]["id"]
    passages = f"/documents/{kb.post('/documents', collectionId=base, title='a', body='b')['data']['id']}/passages"
    assert kb.refusal("POST", passages, json={"text": "c"}) == (409, "still_indexing")
    collections.clock.advance(60)
    assert kb.post(passages, text="c")["data"]["ordinal"] == 2


def test_alternatives_stay_alternatives(tmp_path):
    body = fields("name", name=TEXT) | {"oneOf": [fields("size", size=COUNT), fields("url", url=TEXT)]}
    with MockServer(evoai_contract=write_contract(tmp_path, {"POST /datasets": operation(body, body)})) as server:
        _, kb = callers(server)
        assert kb.post("/datasets", name="a", url="b") == {"name": "a", "url": "b"}
        for bad in ({}, {"size": 1, "url": "b"}, {"size": "1"}, {"size": 1, "other": 1}):
            assert kb.refusal("POST", "/datasets", json={"name": "a", **bad})[:2] == INVALID
